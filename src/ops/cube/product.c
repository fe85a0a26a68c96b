#include "ops/cube/product.h"

#include <string.h>

#include "kernels/convert.h"
#include "kernels/matmul.h"
#include "machine/fractal.h"
#include "ops/tile/copy.h"

/* This many products of 8-bit integers sum exactly in fp32. */
enum { EXACT_INTEGER_DEPTH = 1024 };

typedef struct workspace {
    float *lhs;
    float *rhs;
    uint8_t *staging;
} workspace;

/* Row-major fp32, `pitch` elements apart. */
static void widen(tl_isa isa, float *to, size_t pitch, const tl_view *from, uint8_t *staging)
{
    tl_plane target = {(uint8_t *)to, (ptrdiff_t)(pitch * sizeof *to)};
    tl_view packed = tl_row_major(from, staging);
    if (from->dtype == TL_FP32) {
        packed.data = target.data;
        packed.pitch = target.pitch;
    }
    tl_copy_view(isa, &packed, from);
    if (from->dtype != TL_FP32)
        tl_convert_plane(isa, &(tl_conversion){from->dtype, TL_FP32}, target, tl_plane_of(&packed),
                         tl_extent_of(from));
}

/* Padding is zeroed: its sums are thrown away, but stale subnormals would slow them. */
static void pack(tl_isa isa, const tl_product *p, const workspace *w, const tl_view *lhs,
                 const tl_view *rhs)
{
    widen(isa, w->lhs, p->lhs_pitch, lhs, w->staging);
    memset(w->lhs + (lhs->rows * p->lhs_pitch), 0,
           (p->rows - lhs->rows) * p->lhs_pitch * sizeof(float));
    for (uint32_t col = 0; col < rhs->cols; col += TL_PANEL_COLS) {
        uint32_t cols = rhs->cols - col < TL_PANEL_COLS ? rhs->cols - col : TL_PANEL_COLS;
        float *panel = w->rhs + ((size_t)col * p->depth);
        tl_view part = tl_view_part(rhs, 0, col, rhs->rows, cols);
        if (cols < TL_PANEL_COLS)
            memset(panel, 0, sizeof(float) * TL_PANEL_COLS * p->depth);
        widen(isa, panel, TL_PANEL_COLS, &part, w->staging);
    }
}

static tl_view view_of_sums(const tl_product *p, const tl_view *result)
{
    tl_view sums = tl_row_major(result, p->sums);
    sums.pitch = TL_SUM_STRIP_COLS * sizeof(float);
    sums.across = (tl_boxes){TL_SUM_STRIP_COLS, 0, (int32_t)(p->strip_stride * sizeof(float))};
    return sums;
}

static void multiply_floats(tl_isa isa, tl_product *p, const workspace *w, const tl_view *result,
                            const tl_factors *f)
{
    bool in_place = p->rows == result->rows && p->cols == result->cols &&
                    result->across.length == TL_SUM_STRIP_COLS && result->across.skipped == 0 &&
                    result->across.stride >= result->rows * result->pitch;
    if (in_place) {
        p->sums = (float *)result->data;
        p->strip_stride = (size_t)result->across.stride / sizeof(float);
    }
    tl_view sums = view_of_sums(p, result);
    p->accumulates = f->start != NULL;
    if (p->accumulates && !in_place)
        memset(p->sums, 0, sizeof(float) * p->rows * p->cols);
    if (p->accumulates && f->start->data != sums.data)
        tl_copy_view(isa, &sums, f->start);
    pack(isa, p, w, f->lhs, f->rhs);
    tl_matmul_kernels(isa)->multiply(p);
    if (!in_place)
        tl_copy_view(isa, result, &sums);
}

static void multiply_integers(tl_isa isa, tl_product *p, const workspace *w, const tl_view *result,
                              const tl_factors *f)
{
    tl_view sums = view_of_sums(p, result);
    tl_plane all = {(uint8_t *)p->sums};
    if (f->start != NULL && f->start->data != result->data)
        tl_copy_view(isa, result, f->start);
    for (uint32_t k = 0; k < f->lhs->cols; k += EXACT_INTEGER_DEPTH) {
        p->depth = f->lhs->cols - k < EXACT_INTEGER_DEPTH ? f->lhs->cols - k : EXACT_INTEGER_DEPTH;
        tl_view lhs = tl_view_part(f->lhs, 0, k, result->rows, p->depth);
        tl_view rhs = tl_view_part(f->rhs, k, 0, p->depth, result->cols);
        pack(isa, p, w, &lhs, &rhs);
        tl_matmul_kernels(isa)->multiply(p);
        tl_convert_plane(isa, &(tl_conversion){TL_FP32, TL_INT32, .saturation = TL_SATURATED}, all,
                         all, (tl_extent){1, p->rows * p->cols});
        (k == 0 && f->start == NULL ? tl_copy_view : tl_add_view)(isa, result, &sums);
    }
}

static tl_product padded(const tl_view *result, uint32_t depth)
{
    return (tl_product){
        .rows = tl_round_up(result->rows, TL_PRODUCT_ROWS),
        .cols = tl_round_up(result->cols, TL_PANEL_COLS),
        .depth = depth,
        /* An odd number of cache lines, so that a block's rows fall in different sets. */
        .lhs_pitch = tl_round_up(depth, 32) + 16};
}

size_t tl_product_floats(const tl_view *result, uint32_t depth)
{
    tl_product p = padded(result, depth);
    size_t lhs = p.rows * p.lhs_pitch, rhs = (size_t)p.cols * depth;
    return lhs + rhs + ((size_t)p.rows * p.cols) + (lhs > rhs ? lhs : rhs);
}

void tl_multiply_within(tl_isa isa, float *memory, const tl_view *result, const tl_factors *factors)
{
    tl_product p = padded(result, factors->lhs->cols);
    workspace w = {.lhs = memory};
    p.lhs = w.lhs;
    p.rhs = w.rhs = w.lhs + (p.rows * p.lhs_pitch);
    p.sums = w.rhs + ((size_t)p.cols * p.depth);
    w.staging = (uint8_t *)(p.sums + ((size_t)p.rows * p.cols));
    p.strip_stride = (size_t)p.rows * TL_SUM_STRIP_COLS;
    p.exact_terms = !tl_dtype_in(factors->lhs->dtype, TL_DT(BF16) | TL_DT(FP32));
    (result->dtype == TL_INT32 ? multiply_integers : multiply_floats)(isa, &p, &w, result, factors);
}

void tl_multiply(const tl_call *call, const tl_view *result, const tl_factors *factors)
{
    float *memory =
        tl_call_scratch(call, sizeof(float) * tl_product_floats(result, factors->lhs->cols));
    if (memory != NULL)
        tl_multiply_within(call->isa, memory, result, factors);
}
