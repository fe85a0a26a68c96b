#include "helpers/check.h"
#include "helpers/planes.h"
#include "kernels/copy.h"

static arena *target;
static arena *source;

static void check_copy(tl_isa isa, tl_extent extent, size_t to_gap, size_t from_gap)
{
    const tl_copy_table *table = tl_copy_kernels(isa);
    tl_copy_fn *const copies[] = {table->copy, table->copy_from_cold, table->copy_to_cold};

    for (size_t kind = 0; kind < 3; kind++) {
        tl_plane to = random_plane(target, extent.rows, extent.cols, to_gap);
        tl_plane from = random_plane(source, extent.rows, extent.cols, from_gap);

        for (size_t row = 0; row < extent.rows; row++)
            memcpy(expected_at(target, to, row, 0), byte_at(from, row, 0), extent.cols);
        copies[kind](to, from, extent);
        CHECK_MSG(as_expected(target) && as_expected(source),
                  "%s copy %zu of %ux%u, gaps %zu and %zu", tl_isa_name(isa), kind, extent.rows,
                  extent.cols, to_gap, from_gap);
    }
}

static void test_every_length_and_alignment(tl_isa isa)
{
    for (uint32_t cols = 1; cols <= 600; cols++) {
        check_copy(isa, (tl_extent){1, cols}, 0, 0);
        check_copy(isa, (tl_extent){3, cols}, 0, 0);
        check_copy(isa, (tl_extent){5, cols}, random_bits() % 70, random_bits() % 70);
    }
}

static void test_whole_tiles(tl_isa isa)
{
    for (uint32_t cols = 64; cols <= 4096; cols *= 2)
        for (size_t gap = 0; gap <= 64; gap += 16) {
            check_copy(isa, (tl_extent){37, cols}, gap, 0);
            check_copy(isa, (tl_extent){37, cols}, 0, gap);
        }
}

static void test_source_pitch_may_be_zero_or_negative(tl_isa isa)
{
    for (ptrdiff_t pitch = -100; pitch <= 0; pitch += 100) {
        tl_plane to = random_plane(target, 4, 100, 0);
        tl_plane from = {byte_at(random_plane(source, 4, 100, 0), 3, 0), pitch};

        for (size_t row = 0; row < 4; row++)
            memcpy(expected_at(target, to, row, 0), byte_at(from, row, 0), 100);
        tl_copy_kernels(isa)->copy(to, from, (tl_extent){4, 100});
        CHECK(as_expected(target));
    }
}

int main(void)
{
    target = new_arena();
    source = new_arena();
    CHECK(tl_isa_available(TL_ISA_BASELINE));
    for (tl_isa isa = TL_ISA_BASELINE; tl_isa_available(isa); isa++) {
        test_every_length_and_alignment(isa);
        test_whole_tiles(isa);
        test_source_pitch_may_be_zero_or_negative(isa);
    }
    free_arena(target);
    free_arena(source);
    return check_status();
}
