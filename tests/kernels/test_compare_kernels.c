#include "helpers/check.h"
#include "helpers/planes.h"
#include "kernels/compare.h"
#include "numeric/number.h"

static arena *masks;
static arena *lefts;
static arena *rights;
static arena *results;

typedef struct trial {
    tl_isa isa;
    tl_dtype dtype;
    tl_extent extent;
    bool scalar;
} trial;

/* Zeros, subnormals, infinities, NaNs, the ends of the range, and their neighbours. */
static uint64_t edge_value(tl_dtype dtype)
{
    uint64_t sign = UINT64_C(1) << (tl_dtypes[dtype].bits - 1);
    uint64_t infinity = dtype == TL_FP16 ? 0x7c00 : dtype == TL_BF16 ? 0x7f80 : 0x7f800000;
    uint64_t centres[] = {0, 0, infinity, UINT64_C(1) << (tl_dtypes[dtype].bits / 2)};
    uint64_t choice = random_bits() >> 8;

    return (centres[choice % 4] + ((choice >> 8) % 3) - 1) ^ ((choice & 4) ? sign : 0);
}

static tl_plane random_operand(arena *space, tl_dtype dtype, tl_extent extent)
{
    size_t size = tl_dtype_size(dtype);
    tl_plane plane = random_plane(space, extent.rows, extent.cols * size, random_bits() % 4);

    for (size_t row = 0; row < extent.rows; row++)
        for (size_t col = 0; col < extent.cols; col++) {
            uint64_t value = edge_value(dtype);
            if (random_bits() % 4 != 0)
                memcpy(byte_at(plane, row, col * size), &value, size);
        }
    remember(space);
    return plane;
}

static tl_plane random_rhs(trial t)
{
    return random_operand(rights, t.dtype, t.scalar ? (tl_extent){1, 1} : t.extent);
}

static const uint8_t *rhs_at(trial t, tl_plane rhs, size_t row, size_t col)
{
    return t.scalar ? rhs.data : byte_at(rhs, row, col * tl_dtype_size(t.dtype));
}

static bool holds(tl_relation relation, const uint8_t *lhs, const uint8_t *rhs, tl_dtype dtype)
{
    tl_number a = tl_number_load(lhs, dtype);
    tl_number b = tl_number_load(rhs, dtype);
    bool equal = a.u == b.u;
    bool less = tl_dtype_in(dtype, TL_SIGNED_INTS) ? a.i < b.i : a.u < b.u;
    bool greater = !equal && !less;

    if (tl_dtype_in(dtype, TL_FLOATS)) {
        equal = a.f == b.f;
        less = a.f < b.f;
        greater = a.f > b.f;
    }
    const bool answers[] = {[TL_EQ] = equal,         [TL_NE] = !equal,  [TL_LT] = less,
                            [TL_LE] = less || equal, [TL_GT] = greater, [TL_GE] = greater || equal};
    return answers[relation];
}

static void check_compares(trial t)
{
    const tl_compare_table *table = tl_compare_kernels(t.isa);
    size_t size = tl_dtype_size(t.dtype);
    size_t written = tl_mask_bytes_written(size, t.extent.cols);
    tl_plane lhs = random_operand(lefts, t.dtype, t.extent);
    tl_plane rhs = random_rhs(t);

    for (tl_relation relation = TL_EQ; relation < TL_RELATIONS; relation++) {
        tl_plane mask = random_plane(masks, t.extent.rows, written, random_bits() % 3);

        for (size_t row = 0; row < t.extent.rows; row++) {
            uint8_t *bits = expected_at(masks, mask, row, 0);
            memset(bits, 0, written);
            for (size_t col = 0; col < t.extent.cols; col++)
                if (holds(relation, byte_at(lhs, row, col * size), rhs_at(t, rhs, row, col),
                          t.dtype))
                    bits[col / 8] |= (uint8_t)(1U << (col % 8));
        }
        (t.scalar ? table->compare_scalar : table->compare)[relation][t.dtype](mask, lhs, rhs,
                                                                               t.extent);
        CHECK_MSG(as_expected(masks) && as_expected(lefts) && as_expected(rights),
                  "%s relation %d of %s %ux%u, scalar %d", tl_isa_name(t.isa), (int)relation,
                  tl_dtypes[t.dtype].name, t.extent.rows, t.extent.cols, t.scalar);
    }
}

static void check_select(trial t, arena *target)
{
    const tl_compare_table *table = tl_compare_kernels(t.isa);
    size_t size = tl_dtype_size(t.dtype);
    tl_plane mask = random_plane(masks, t.extent.rows, (t.extent.cols + 7) / 8, random_bits() % 3);
    tl_plane lhs = random_operand(lefts, t.dtype, t.extent);
    tl_plane rhs = random_rhs(t);
    tl_plane out = random_operand(results, t.dtype, t.extent);

    if (target != results)
        out = target == lefts ? lhs : rhs;
    for (size_t row = 0; row < t.extent.rows; row++)
        for (size_t col = 0; col < t.extent.cols; col++) {
            bool set = (*byte_at(mask, row, col / 8) >> (col % 8)) & 1;
            memcpy(expected_at(target, out, row, col * size),
                   set ? byte_at(lhs, row, col * size) : rhs_at(t, rhs, row, col), size);
        }
    (t.scalar ? table->select_scalar : table->select)[t.dtype](out, mask, lhs, rhs, t.extent);
    CHECK_MSG(as_expected(results) && as_expected(lefts) && as_expected(rights) &&
                  as_expected(masks),
              "%s select of %s %ux%u, scalar %d", tl_isa_name(t.isa), tl_dtypes[t.dtype].name,
              t.extent.rows, t.extent.cols, t.scalar);
}

static void check_extent(tl_isa isa, tl_dtype dtype, tl_extent extent)
{
    trial tiles = {isa, dtype, extent, false};
    trial scalar = {isa, dtype, extent, true};

    check_compares(tiles);
    check_compares(scalar);
    check_select(tiles, results);
    check_select(tiles, extent.cols % 2 ? lefts : rights);
    check_select(scalar, extent.cols % 2 ? results : lefts);
}

static void test_dtype(tl_isa isa, tl_dtype dtype)
{
    static const tl_extent extents[] = {{9, 32},  {9, 64},  {2, 96},  {2, 127}, {9, 128},
                                        {2, 129}, {2, 192}, {2, 255}, {5, 256}, {3, 257},
                                        {4, 384}, {1, 512}, {2, 1101}};

    for (uint32_t cols = 1; cols <= 66; cols++)
        check_extent(isa, dtype, (tl_extent){1 + (cols % 2), cols});
    for (size_t i = 0; i < sizeof extents / sizeof *extents; i++)
        check_extent(isa, dtype, extents[i]);
}

int main(void)
{
    arena **const arenas[] = {&masks, &lefts, &rights, &results};

    for (size_t i = 0; i < 4; i++)
        *arenas[i] = new_arena();
    for (tl_isa isa = TL_ISA_BASELINE; tl_isa_available(isa); isa++)
        for (tl_dtype dtype = TL_BOOL; dtype < TL_DTYPE_COUNT; dtype++)
            if (tl_dtype_in(dtype, TL_NUMBERS))
                test_dtype(isa, dtype);
    for (size_t i = 0; i < 4; i++)
        free_arena(*arenas[i]);
    return check_status();
}
