#include "ops/tile/row_sum.h"

#include <string.h>

#include "exec/contested.h"
#include "kernels/elementwise.h"
#include "kernels/reduce.h"
#include "numeric/half.h"

enum { LANES = 128 };

static tl_plane plane_of(uint16_t *halves) { return (tl_plane){(uint8_t *)halves, 2}; }

static void sum_in_fp32(tl_isa isa, tl_plane out, tl_plane rows, tl_extent extent)
{
    tl_reduce_kernels(isa)->each_row[TL_REDUCE_SUM][TL_FP16](out, rows, extent, TL_REDUCE_SUM,
                                                             TL_FP16);
}

/* Adds neighbours until one lane is left of each 128, rounding every level. */
static void add_levels(tl_isa isa, uint16_t *lanes, uint16_t *odd, size_t count)
{
    tl_binary_fn *add = tl_binary_kernels(isa)->binary[TL_BINARY_ADD][TL_FP16];
    tl_conversion low_half = {TL_UINT32, TL_UINT16};
    uint16_t *even = odd + (count / 2);
    for (size_t left = count / 2; left >= count / LANES; left /= 2) {
        tl_extent extent = {1, (uint32_t)left};
        tl_convert_plane(isa, &low_half, plane_of(even), plane_of(lanes), extent);
        tl_convert_plane(isa, &low_half, plane_of(odd), plane_of(lanes + 1), extent);
        add(plane_of(lanes), plane_of(even), plane_of(odd), false, extent);
    }
}

/* `lanes` has room for twice the padded rows. The sums end up at its start. */
static void sum_in_fp16(tl_isa isa, uint16_t *lanes, const tl_view *src, size_t registers)
{
    size_t width = registers * LANES, count = src->rows * width;
    memset(lanes, 0, (count + 1) * sizeof *lanes);
    for (size_t row = 0; row < src->rows; row++)
        memcpy(lanes + (row * width), tl_row(src, row), src->cols * sizeof *lanes);
    add_levels(isa, lanes, lanes + count + 1, count);
    for (size_t row = 0; row < src->rows; row++) {
        uint16_t sum = 0;
        for (size_t i = 0; i < registers; i++)
            sum = tl_fp16_narrow(tl_fp16_widen(sum) + tl_fp16_widen(lanes[(row * registers) + i]));
        bool is_nan = (sum & 0x7fffU) > TL_FP16_INFINITY;
        lanes[row] = is_nan ? 0x7fff : sum;
    }
}

void tl_sum_half_rows(const tl_call *call, const tl_view *out, const tl_view *src)
{
    size_t registers = (src->cols + LANES - 1) / LANES;
    uint16_t *sums =
        tl_call_scratch(call, ((src->rows * registers * 2 * LANES) + 1) * sizeof *sums);
    if (sums == NULL || tl_view_is_empty(src))
        return;
    sum_in_fp16(call->isa, sums, src, registers);
    sum_in_fp32(call->isa, tl_plane_of(out), tl_plane_of(src), tl_extent_of(src));
    for (size_t row = 0; row < src->rows; row++) {
        if (memcmp(tl_row(out, row), &sums[row], sizeof *sums) == 0)
            continue;
        tl_rely_on(call->core, call->instr, TL_ASSUME_ROW_SUM);
        if (tl_assumed(call->core, TL_ASSUME_ROW_SUM) != 0)
            memcpy(tl_row(out, row), &sums[row], sizeof *sums);
    }
}
