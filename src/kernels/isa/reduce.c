/* Reductions. Extremes are found among keys: signed integers that are greater the more extreme
 * the element is, so that one loop serves both ends and every dtype of a size. */
#include "kernels/reduce.h"

#include "kernels/simd/shuffle.h"

/* The bytes of one of the device's vector registers. */
enum { REGISTER_BYTES = 256 };

typedef enum method { SUM, PRODUCT, EXTREME, POSITION } method;

/* All but `flip` is constant in each kernel. Working it out once keeps the file quick to compile.
 */
typedef struct rule {
    method method;
    tl_dtype dtype; /* The signed twin of an unsigned dtype. */
    tl_dtype key_dtype;
    bool is_float;
    bool uses_keys;
    bool skips_nans; /* For positions: a NaN has the least key, and not the greatest. */
    bool in_fp32;    /* The lanes hold widened floats. */
    size_t size;     /* Of an element. */
    size_t lane_bytes;
    size_t lanes;
    uint64_t top_bit;
    uint64_t infinity;
    uint64_t nans; /* How many there are of each sign. */
    uint64_t flip; /* The bits to invert in a key. */
} rule;

TL_INLINE rule rule_for(method way, tl_dtype twin)
{
    rule how = {.method = way, .dtype = twin, .key_dtype = twin, .size = lane_size(twin)};
    how.is_float = tl_dtype_in(twin, TL_FLOATS);
    how.uses_keys = way == EXTREME || way == POSITION;
    how.in_fp32 = how.is_float && !how.uses_keys;
    how.lane_bytes = how.in_fp32 ? 4 : how.size;
    how.lanes = VECTOR_BYTES / how.lane_bytes;
    how.top_bit = UINT64_C(1) << ((8 * how.size) - 1);
    if (how.is_float) {
        uint32_t narrow_infinity = twin == TL_FP16 ? TL_FP16_INFINITY : TL_BF16_INFINITY;
        how.key_dtype = twin == TL_FP32 ? TL_INT32 : TL_INT16;
        how.infinity = twin == TL_FP32 ? TL_FP32_INFINITY : narrow_infinity;
        how.nans = how.top_bit - 1 - how.infinity;
    }
    return how;
}

static uint64_t flip_for(tl_reduction reduction, tl_dtype dtype, uint64_t top_bit)
{
    uint64_t flip = reduction == TL_REDUCE_MIN || reduction == TL_REDUCE_ARGMIN ? UINT64_MAX : 0;
    return tl_dtype_in(dtype, TL_UNSIGNED_INTS) ? flip ^ top_bit : flip;
}

TL_INLINE vu8 add_lanes(vu8 a, vu8 b, size_t size)
{
    if (size <= 2)
        return size == 1 ? a + b : (vu8)((vu16)a + (vu16)b);
    return size == 4 ? (vu8)((vu32)a + (vu32)b) : (vu8)((vu64)a + (vu64)b);
}

TL_INLINE vu8 multiply_lanes(vu8 a, vu8 b, size_t size)
{
    if (size <= 2)
        return size == 1 ? a * b : (vu8)((vu16)a * (vu16)b);
    return size == 4 ? (vu8)((vu32)a * (vu32)b) : (vu8)((vu64)a * (vu64)b);
}

/* All ones in the lanes of 2 or 4 bytes whose top bit is set. */
TL_INLINE vu8 signs_of(vu8 value, size_t size)
{
    return size == 2 ? (vu8)((vi16)value >> 15) : (vu8)((vi32)value >> 31);
}

/* Turns floats into integers of the same order, and back. */
TL_INLINE vu8 reorder_negatives(vu8 value, rule how)
{
    size_t size = how.size;
    return value ^ (signs_of(value, size) & splat(how.top_bit - 1, size));
}

/* For positions all NaNs share a key, and so do both zeros. */
TL_INLINE vu8 position_keys(vu8 value, rule how)
{
    size_t size = how.size;
    vu8 greatest = splat(how.top_bit - 1, size), magnitude = value & greatest;
    vu8 negate = signs_of(value, size) ^ splat(how.flip, size);
    vu8 key = add_lanes(magnitude, negate, size) ^ negate;
    vmask nan = mask_greater(magnitude, splat(how.infinity, size), how.key_dtype);
    return blend(nan, how.skips_nans ? ~greatest : greatest, key, size);
}

TL_INLINE vu8 keys_of(vu8 value, rule how)
{
    size_t size = how.size;
    if (!how.is_float)
        return value ^ splat(how.flip, size);
    if (how.method == POSITION)
        return position_keys(value, how);
    /* NaNs lie at both ends. The subtraction wraps the low ones round to the top. */
    return add_lanes(reorder_negatives(value, how) ^ splat(how.flip, size), splat(-how.nans, size),
                     size);
}

TL_INLINE vu8 elements_of(vu8 keys, rule how)
{
    size_t size = how.size;
    if (!how.is_float)
        return keys ^ splat(how.flip, size);
    vu8 flipped = add_lanes(keys, splat(how.nans, size), size);
    return reorder_negatives(flipped ^ splat(how.flip, size), how);
}

TL_INLINE vu8 with_canonical_nans(vu8 floats, rule how)
{
    size_t size = how.size;
    vu8 magnitude = floats & splat(how.top_bit - 1, size);
    return blend(mask_greater(magnitude, splat(how.infinity, size), how.key_dtype),
                 splat(how.top_bit - 1, size), floats, size);
}

TL_INLINE vu8 identity(rule how)
{
    if (how.method == PRODUCT)
        return how.is_float ? (vu8)splat_f32(1) : splat(1, how.lane_bytes);
    return splat(how.method == SUM ? 0 : how.top_bit, how.lane_bytes);
}

TL_INLINE vf32 rounded(vf32 value, tl_dtype dtype)
{
    if (dtype == TL_FP32)
        return value;
    return dtype == TL_FP16 ? widen_fp16(narrow_fp16(value)) : widen_bf16(narrow_bf16(value));
}

TL_INLINE vu8 greater_keys(vu8 a, vu8 b, rule how)
{
    size_t size = how.lane_bytes;
    if (size == 2 || size == 4)
        return size == 2 ? (vu8)max_i16((vi16)a, (vi16)b) : (vu8)max_i32((vi32)a, (vi32)b);
    return blend(mask_greater(a, b, how.key_dtype), a, b, size);
}

TL_INLINE vu8 combine(vu8 a, vu8 b, rule how)
{
    size_t size = how.lane_bytes;
    if (how.uses_keys)
        return greater_keys(a, b, how);
    if (how.is_float)
        return (vu8)rounded(how.method == SUM ? (vf32)a + (vf32)b : (vf32)a * (vf32)b, how.dtype);
    return how.method == SUM ? add_lanes(a, b, size) : multiply_lanes(a, b, size);
}

/* Not inlined, since it is long on some sets and every kernel has several tails. */
static __attribute__((noinline)) vu8 load_tail(const uint8_t *from, size_t bytes)
{
    return load_partial(from, bytes);
}

TL_INLINE vu8 fetch_whole(const uint8_t *row, size_t col, rule how)
{
    const uint8_t *from = row + (col * how.size);
    if (how.in_fp32)
        return (vu8)load_floats(from, LANES, how.dtype);
    vu8 elements = load(from, VECTOR_BYTES);
    return how.uses_keys ? keys_of(elements, how) : elements;
}

/* `count` elements from column `col`, or a vector's if that is fewer. Other lanes mean nothing. */
TL_INLINE vu8 fetch(const uint8_t *row, size_t col, size_t count, rule how)
{
    const uint8_t *from = row + (col * how.size);
    vu8 tail;
    if (count < how.lanes) {
        tail = load_tail(from, count * how.size);
        from = (const uint8_t *)&tail;
    }
    return fetch_whole(from, 0, how);
}

/* The vector at `col` of a row that has `cols` elements, with the identity past their end. */
TL_INLINE vu8 fetch_clipped(const uint8_t *row, size_t col, size_t cols, rule how)
{
    if (col >= cols)
        return identity(how);
    size_t count = cols - col;
    vu8 lanes = fetch(row, col, count, how);
    if (count >= how.lanes)
        return lanes;
    vmask present = mask_from_bits((UINT64_C(1) << count) - 1, how.lane_bytes);
    return blend(present, lanes, identity(how), how.lane_bytes);
}

/* The lanes as elements of the dtype, side by side. */
TL_INLINE vu8 results_of(vu8 lanes, rule how)
{
    vu8 results = how.uses_keys ? elements_of(lanes, how) : lanes;
    if (how.in_fp32)
        store_floats(&results, (vf32)lanes, LANES, how.dtype);
    return how.is_float ? with_canonical_nans(results, how) : results;
}

TL_INLINE uint64_t first_result(vu8 lanes, rule how) { return ((vu64)results_of(lanes, how))[0]; }

/* Combines the first half with the second until only the first lane is left. */
TL_INLINE vu8 fold_halves(vu8 lanes, rule how)
{
#pragma GCC unroll 6
    for (size_t bytes = VECTOR_BYTES / 2; bytes >= how.lane_bytes; bytes /= 2)
        lanes = combine(lanes, second_part(lanes, bytes), how);
    return lanes;
}

/* For the reductions whose result does not depend on the order. */
TL_INLINE vu8 fold_row(const uint8_t *row, size_t cols, rule how)
{
    size_t step = how.lanes, col = 0;
    vu8 even = identity(how), odd = even;
    for (; col + (2 * step) <= cols; col += 2 * step) {
        even = combine(even, fetch_whole(row, col, how), how);
        odd = combine(odd, fetch_whole(row, col + step, how), how);
    }
    for (; col < cols; col += step)
        even = combine(even, fetch_clipped(row, col, cols, how), how);
    return fold_halves(combine(even, odd, how), how);
}

TL_INLINE void fold_rows(tl_plane out, tl_plane src, tl_extent extent, rule how)
{
    for (size_t r = 0; r < extent.rows; r++) {
        vu8 folded = fold_row(tl_plane_row(src, r), extent.cols, how);
        store_word(tl_plane_row(out, r), first_result(folded, how), how.size);
    }
}

/* Registers are multiplied lane by lane, and then the halves of the result. */
TL_INLINE vu8 multiply_row(const uint8_t *row, size_t cols, rule how)
{
    size_t width = REGISTER_BYTES / how.size;
    vu8 parts[REGISTER_BYTES / 2 / LANES];
    for (size_t i = 0; i < width / LANES; i++) {
        vu8 part = identity(how);
        for (size_t col = i * LANES; col < cols; col += width)
            part = combine(part, fetch_clipped(row, col, cols, how), how);
        parts[i] = part;
    }
    for (size_t half = width / LANES / 2; half > 0; half /= 2)
        for (size_t i = 0; i < half; i++)
            parts[i] = combine(parts[i], parts[half + i], how);
    return fold_halves(parts[0], how);
}

TL_INLINE void multiply_float_rows(tl_plane out, tl_plane src, tl_extent extent, rule how)
{
    for (size_t r = 0; r < extent.rows; r++) {
        vu8 product = multiply_row(tl_plane_row(src, r), extent.cols, how);
        store_word(tl_plane_row(out, r), first_result(product, how), how.size);
    }
}

/* Adds neighbours until `count` vectors, a power of two, have become one. */
TL_INLINE vf32 add_neighbours(vf32 *parts, size_t count)
{
#pragma GCC unroll 5
    for (size_t half = count / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
        for (size_t i = 0; i < half; i++)
            parts[i] = add_pairs(parts[2 * i], parts[(2 * i) + 1]);
    }
    return parts[0];
}

/* The first levels of the tree over the register at `col`. */
TL_INLINE vf32 add_register(const uint8_t *row, size_t col, size_t cols, rule how)
{
    size_t width = REGISTER_BYTES / how.size;
    vf32 parts[REGISTER_BYTES / 2 / LANES];
    if (col + width <= cols) {
#pragma GCC unroll 8
        for (size_t i = 0; i < width / LANES; i++)
            parts[i] = (vf32)fetch_whole(row, col + (i * LANES), how);
    } else {
        for (size_t i = 0; i < width / LANES; i++)
            parts[i] = (vf32)fetch_clipped(row, col + (i * LANES), cols, how);
    }
    return add_neighbours(parts, width / LANES);
}

/* A register is summed as a tree of neighbours, and the registers in order. LANES rows share the
 * top of the tree, so that no lane idles. */
TL_INLINE void add_float_rows(tl_plane out, tl_plane src, tl_extent extent, rule how)
{
    size_t size = how.size;
    for (size_t first = 0; first < extent.rows; first += LANES) {
        size_t rows = extent.rows - first < LANES ? extent.rows - first : LANES;
        vu8 sums = identity(how);
        for (size_t col = 0; col < extent.cols; col += REGISTER_BYTES / size) {
            vf32 parts[LANES];
            for (size_t r = 0; r < LANES; r++)
                parts[r] = r < rows
                               ? add_register(tl_plane_row(src, first + r), col, extent.cols, how)
                               : splat_f32(0);
            sums = combine(sums, (vu8)rounded(add_neighbours(parts, LANES), how.dtype), how);
        }
        vu8 results = results_of(sums, how);
        for (size_t r = 0; r < rows; r++)
            memcpy(tl_plane_row(out, first + r), (const uint8_t *)&results + (r * size), size);
    }
}

TL_INLINE uint64_t equal_lanes(vu8 a, vu8 b, rule how)
{
    return mask_to_bits(mask_equal(a, b, how.key_dtype), how.lane_bytes);
}

/* The first column that has exactly these bits. The row must have one. */
TL_INLINE uint32_t find_column(const uint8_t *row, size_t cols, uint64_t bits, rule how)
{
    rule exact = rule_for(POSITION, how.key_dtype);
    vu8 wanted = splat(bits, exact.lane_bytes);
    for (size_t col = 0;; col += exact.lanes) {
        uint64_t found = equal_lanes(fetch(row, col, cols - col, exact), wanted, exact);
        if (found != 0)
            return (uint32_t)col + (uint32_t)__builtin_ctzll(found);
    }
}

/* The device takes the extreme of one register after another, and keeps it if it beats the best so
 * far. A NaN wins its register and then beats nothing, and -0 is below +0 only within a register.
 */
TL_INLINE uint32_t search_registers(const uint8_t *row, size_t cols, rule extreme)
{
    size_t width = REGISTER_BYTES / extreme.size;
    int64_t best = -(int64_t)extreme.infinity;
    uint32_t index = 0;
    for (size_t col = 0; col < cols; col += width) {
        const uint8_t *part = row + (col * extreme.size);
        size_t count = cols - col < width ? cols - col : width;
        uint64_t bits = first_result(fold_row(part, count, extreme), extreme);
        int64_t magnitude = (int64_t)(bits & (extreme.top_bit - 1));
        int64_t key = (bits ^ extreme.flip) & extreme.top_bit ? -magnitude : magnitude;
        if (magnitude <= (int64_t)extreme.infinity && key > best) {
            best = key;
            index = (uint32_t)col + find_column(part, count, bits, extreme);
        }
    }
    return index;
}

/* Unless a row's extreme is a zero or a NaN, the registers make no difference. */
TL_INLINE void search_rows(tl_plane out, tl_plane src, tl_extent extent, rule how)
{
    rule extreme = how;
    extreme.method = EXTREME;
    for (size_t r = 0; r < extent.rows; r++) {
        const uint8_t *row = tl_plane_row(src, r);
        uint64_t bits = first_result(fold_row(row, extent.cols, extreme), extreme);
        uint64_t magnitude = bits & (how.top_bit - 1);
        uint32_t index = how.is_float && (magnitude == 0 || magnitude > how.infinity)
                             ? search_registers(row, extent.cols, extreme)
                             : find_column(row, extent.cols, bits, how);
        store_word(tl_plane_row(out, r), index, 4);
    }
}

/* Stores, for each of `count` columns from `col`, the first row whose key is in `best`. */
TL_INLINE void find_rows(uint8_t *out, tl_plane src, size_t col, size_t count, vu8 best, rule how)
{
    uint64_t pending = UINT64_MAX >> (64 - count);
    for (size_t r = 0; pending != 0; r++) {
        vu8 keys = fetch(tl_plane_row(src, r), col, count, how);
        uint64_t found = equal_lanes(keys, best, how) & pending;
        for (pending ^= found; found != 0; found &= found - 1)
            store_word(out + (4 * (col + __builtin_ctzll(found))), r, 4);
    }
}

/* The device starts from the first row, and combines each later pair before it takes it in.
 * For a position it compares each later row with the best so far, which a NaN never beats. */
TL_INLINE void reduce_strip(uint8_t *out, tl_plane src, size_t rows, size_t col, size_t count,
                            rule how)
{
    vu8 total = fetch(src.data, col, count, how);
    rule later = how;
    later.skips_nans = true;
    for (size_t r = 1; r < rows; r += 2) {
        vu8 pair = fetch(tl_plane_row(src, r), col, count, later);
        if (r + 1 < rows)
            pair = combine(pair, fetch(tl_plane_row(src, r + 1), col, count, later), how);
        total = combine(total, pair, how);
    }
    if (how.method == POSITION)
        find_rows(out, src, col, count, total, how);
    else
        store(out + (col * how.size), results_of(total, how), count * how.size);
}

TL_INLINE void reduce_columns(tl_plane out, tl_plane src, tl_extent extent, rule how)
{
    for (size_t col = 0; col < extent.cols; col += how.lanes) {
        size_t count = extent.cols - col < how.lanes ? extent.cols - col : how.lanes;
        reduce_strip(out.data, src, extent.rows, col, count, how);
    }
}

#define KERNEL(name, loop, method, twin)                                                           \
    static void name##_##method##_##twin(tl_plane out, tl_plane src, tl_extent extent,             \
                                         tl_reduction reduction, tl_dtype dtype)                   \
    {                                                                                              \
        rule how = rule_for(method, TL_##twin);                                                    \
        how.flip = flip_for(reduction, dtype, how.top_bit);                                        \
        loop(out, src, extent, how);                                                               \
    }

#define BOTH_WAYS(method, twin, row_loop)                                                          \
    KERNEL(rows, row_loop, method, twin) KERNEL(columns, reduce_columns, method, twin)
#define VALUE_KERNELS(twin, add, multiply)                                                         \
    BOTH_WAYS(SUM, twin, add) BOTH_WAYS(PRODUCT, twin, multiply) BOTH_WAYS(EXTREME, twin, fold_rows)
#define INT_KERNELS(twin)                                                                          \
    VALUE_KERNELS(twin, fold_rows, fold_rows) BOTH_WAYS(POSITION, twin, search_rows)
#define FLOAT_KERNELS(type)                                                                        \
    VALUE_KERNELS(type, add_float_rows, multiply_float_rows) BOTH_WAYS(POSITION, type, search_rows)

#define ENTRY(reduction, method, type, twin)                                                       \
    .each_row[TL_REDUCE_##reduction][TL_##type] = rows_##method##_##twin,                          \
    .each_column[TL_REDUCE_##reduction][TL_##type] = columns_##method##_##twin
#define VALUE_ENTRIES(type, twin)                                                                  \
    ENTRY(SUM, SUM, type, twin), ENTRY(PROD, PRODUCT, type, twin),                                 \
        ENTRY(MAX, EXTREME, type, twin), ENTRY(MIN, EXTREME, type, twin)
#define ALL_ENTRIES(type, twin)                                                                    \
    VALUE_ENTRIES(type, twin), ENTRY(ARGMAX, POSITION, type, twin),                                \
        ENTRY(ARGMIN, POSITION, type, twin)

// clang-format off
INT_KERNELS(INT8) INT_KERNELS(INT16) INT_KERNELS(INT32) VALUE_KERNELS(INT64, fold_rows, fold_rows)
FLOAT_KERNELS(FP16) FLOAT_KERNELS(BF16) FLOAT_KERNELS(FP32)

const tl_reduce_table TL_KERNELS(tl_reduce_kernels) = {
    ALL_ENTRIES(INT8, INT8),     ALL_ENTRIES(UINT8, INT8),
    ALL_ENTRIES(INT16, INT16),   ALL_ENTRIES(UINT16, INT16),
    ALL_ENTRIES(INT32, INT32),   ALL_ENTRIES(UINT32, INT32),
    VALUE_ENTRIES(INT64, INT64), VALUE_ENTRIES(UINT64, INT64),
    ALL_ENTRIES(FP16, FP16),     ALL_ENTRIES(BF16, BF16),
    ALL_ENTRIES(FP32, FP32),
};
// clang-format on
