#include "ops/cube/product.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "exec/contested.h"
#include "kernels/convert.h"
#include "kernels/matmul.h"
#include "machine/fractal.h"
#include "ops/tile/copy.h"

/* This many products of 8-bit integers sum exactly in fp32. */
enum { EXACT_INTEGER_DEPTH = 1024 };

static uint32_t strips_in(uint32_t cols) { return (cols + TL_STRIP_COLS - 1) / TL_STRIP_COLS; }

/* Host memory with the shape and dtype of `like`, in strips `stride` elements apart. */
static tl_view in_strips(const tl_view *like, void *data, size_t stride)
{
    tl_view view = tl_row_major(like, data);
    view.pitch = TL_STRIP_COLS * view.step;
    view.across = (tl_boxes){TL_STRIP_COLS, 0, (int32_t)(stride * view.size)};
    return view;
}

static bool has_whole_strips(const tl_view *view)
{
    return view->across.length == TL_STRIP_COLS && view->across.skipped == 0 &&
           view->down.length == 0 && view->pitch == TL_STRIP_COLS * view->step &&
           view->cols % TL_STRIP_COLS == 0;
}

static void widen(tl_isa isa, tl_float_strips to, const tl_view *from, void *staging)
{
    uint32_t strips = strips_in(from->cols), elements = from->rows * TL_STRIP_COLS;
    if (from->dtype == TL_FP32) {
        tl_view target = in_strips(from, to.data, to.stride);
        tl_copy_view(isa, &target, from);
        return;
    }
    tl_view source = has_whole_strips(from) ? *from : in_strips(from, staging, elements);
    if (from->cols % TL_STRIP_COLS != 0)
        memset(source.data + ((ptrdiff_t)(strips - 1) * source.across.stride), 0,
               (size_t)source.across.stride);
    if (source.data == staging)
        tl_copy_view(isa, &source, from);
    tl_convert_plane(isa, &(tl_conversion){from->dtype, TL_FP32},
                     (tl_plane){(uint8_t *)to.data, (ptrdiff_t)(to.stride * sizeof(float))},
                     (tl_plane){source.data, source.across.stride}, (tl_extent){strips, elements});
}

/* Padding is zeroed: its sums are thrown away, but stale subnormals would slow them. */
static void pack(tl_isa isa, const tl_product *p, const tl_view *lhs, const tl_view *rhs,
                 void *staging)
{
    size_t used = (size_t)lhs->rows * TL_STRIP_COLS, all = (size_t)p->rows * TL_STRIP_COLS;
    for (size_t strip = 0; used < all && strip < strips_in(p->depth); strip++)
        memset(p->lhs.data + (strip * p->lhs.stride) + used, 0, sizeof(float) * (all - used));
    size_t whole = rhs->cols / TL_STRIP_COLS;
    memset(p->rhs.data + (whole * p->rhs.stride), 0,
           sizeof(float) * (strips_in(p->cols) - whole) * p->rhs.stride);
    widen(isa, p->lhs, lhs, staging);
    widen(isa, p->rhs, rhs, staging);
}

static void round_to_hf32(tl_isa isa, tl_float_strips packed, const tl_view *factor, bool ties_away)
{
    for (size_t strip = 0; strip < strips_in(factor->cols); strip++)
        tl_matmul_kernels(isa)->round_to_hf32(packed.data + (strip * packed.stride),
                                              (size_t)factor->rows * TL_STRIP_COLS, ties_away);
}

static bool has_non_finite(tl_isa isa, tl_float_strips strips, uint32_t rows, uint32_t cols)
{
    tl_plane plane = {(uint8_t *)strips.data, (ptrdiff_t)(strips.stride * sizeof(float))};
    return tl_has_non_finite(isa, TL_FP32, plane,
                             (tl_extent){strips_in(cols), rows * TL_STRIP_COLS});
}

/* Turns an infinity into the largest number of the view's dtype, and a NaN into 0. */
static void saturate(const tl_call *call, tl_float_strips strips, const tl_view *view)
{
    static const float largest[TL_DTYPE_COUNT] = {[TL_FP32] = FLT_MAX,
                                                  [TL_BF16] = 0x1.fep127F,
                                                  [TL_FP16] = 65504,
                                                  [TL_FP8E5M2] = 57344,
                                                  [TL_HF8] = 32768};
    if (!has_non_finite(call->isa, strips, view->rows, view->cols))
        return;
    tl_rely_on(call->core, call->instr, TL_ASSUME_MATMUL_OVERFLOW);
    for (size_t strip = 0; strip < strips_in(view->cols); strip++) {
        float *at = strips.data + (strip * strips.stride);
        for (size_t i = 0; i < (size_t)view->rows * TL_STRIP_COLS; i++)
            if (!isfinite(at[i]))
                at[i] = isnan(at[i]) ? 0 : copysignf(largest[view->dtype], at[i]);
    }
}

/* Terms of narrow factors cannot overflow. An infinite or NaN factor shows in a whole row or column
 * of the sums, so there the first of each is enough to look at. */
static bool has_overflowed(tl_isa isa, const tl_product *p, const tl_view *result)
{
    if (!p->exact_terms)
        return has_non_finite(isa, p->sums, result->rows, result->cols);
    return has_non_finite(isa, p->sums, result->rows, 1) ||
           has_non_finite(isa, p->sums, 1, result->cols);
}

static void multiply_floats(tl_isa isa, tl_product *p, const tl_view *result, const tl_factors *f,
                            void *staging)
{
    bool in_place = p->rows == result->rows && p->cols == result->cols &&
                    has_whole_strips(result) &&
                    result->across.stride >= result->rows * result->pitch;
    if (in_place)
        p->sums =
            (tl_float_strips){(float *)result->data, (size_t)result->across.stride / sizeof(float)};
    tl_view sums = in_strips(result, p->sums.data, p->sums.stride);
    p->accumulates = f->start != NULL;
    if (p->accumulates && !in_place)
        memset(p->sums.data, 0, sizeof(float) * p->rows * p->cols);
    if (p->accumulates && f->start->data != sums.data)
        tl_copy_view(isa, &sums, f->start);
    pack(isa, p, f->lhs, f->rhs, staging);
    if (f->hf32 && f->lhs->dtype == TL_FP32) {
        round_to_hf32(isa, p->lhs, f->lhs, f->ties_away);
        round_to_hf32(isa, p->rhs, f->rhs, f->ties_away);
    }
    bool saturates = f->call != NULL && tl_assumed(f->call->core, TL_ASSUME_MATMUL_OVERFLOW) != 0;
    if (saturates) {
        saturate(f->call, p->lhs, f->lhs);
        saturate(f->call, p->rhs, f->rhs);
    }
    tl_matmul_kernels(isa)->multiply(p);
    if (saturates)
        saturate(f->call, p->sums, result);
    else if (f->call != NULL && tl_is_unnoted(f->call->core, TL_ASSUME_MATMUL_OVERFLOW) &&
             has_overflowed(isa, p, result))
        tl_rely_on(f->call->core, f->call->instr, TL_ASSUME_MATMUL_OVERFLOW);
    if (!in_place)
        tl_copy_view(isa, result, &sums);
}

/* Once the factors are packed, `staging` takes the sums so far, in the strips of the new ones. */
static void multiply_integers(tl_isa isa, tl_product *p, const tl_view *result, const tl_factors *f,
                              void *staging)
{
    tl_view sums = in_strips(result, p->sums.data, p->sums.stride);
    tl_view totals = in_strips(result, staging, p->sums.stride);
    tl_plane all = {sums.data};
    const tl_view *start = f->start;
    for (uint32_t k = 0; k < f->lhs->cols; k += EXACT_INTEGER_DEPTH, start = result) {
        p->depth = f->lhs->cols - k < EXACT_INTEGER_DEPTH ? f->lhs->cols - k : EXACT_INTEGER_DEPTH;
        tl_view lhs = tl_view_part(f->lhs, 0, k, result->rows, p->depth);
        tl_view rhs = tl_view_part(f->rhs, k, 0, p->depth, result->cols);
        pack(isa, p, &lhs, &rhs, staging);
        tl_matmul_kernels(isa)->multiply(p);
        tl_convert_plane(isa, &(tl_conversion){TL_FP32, TL_INT32, .saturation = TL_SATURATED}, all,
                         all, (tl_extent){1, p->rows * p->cols});
        if (start != NULL) {
            tl_copy_view(isa, &totals, start);
            tl_matmul_kernels(isa)->add_saturating((int32_t *)sums.data, staging,
                                                   (size_t)p->rows * p->cols);
        }
        tl_copy_view(isa, result, &sums);
    }
}

static tl_product padded(const tl_view *result, uint32_t depth)
{
    uint32_t rows = tl_round_up(result->rows, TL_PRODUCT_ROWS);
    /* The spare rows put a block's strips in different sets of the cache. */
    return (tl_product){.lhs.stride = (size_t)(rows + TL_PRODUCT_ROWS) * TL_STRIP_COLS,
                        .rhs.stride = (size_t)depth * TL_STRIP_COLS,
                        .sums.stride = (size_t)rows * TL_STRIP_COLS,
                        .rows = rows,
                        .cols = tl_round_up(result->cols, TL_PRODUCT_COLS),
                        .depth = depth};
}

size_t tl_product_floats(const tl_view *result, uint32_t depth)
{
    tl_product p = padded(result, depth);
    size_t lhs = strips_in(depth) * p.lhs.stride, rhs = (size_t)p.cols * depth;
    size_t sums = (size_t)p.rows * p.cols, factor = lhs > rhs ? lhs : rhs;
    return lhs + rhs + sums + (factor > sums ? factor : sums);
}

void tl_multiply_within(tl_isa isa, float *memory, const tl_view *result, const tl_factors *factors)
{
    tl_product p = padded(result, factors->lhs->cols);
    p.lhs.data = memory;
    p.rhs.data = p.lhs.data + (strips_in(p.depth) * p.lhs.stride);
    p.sums.data = p.rhs.data + ((size_t)p.cols * p.depth);
    p.exact_terms = !tl_dtype_in(factors->lhs->dtype, TL_DT(BF16) | TL_DT(FP32));
    (result->dtype == TL_INT32 ? multiply_integers : multiply_floats)(
        isa, &p, result, factors, p.sums.data + ((size_t)p.rows * p.cols));
}

void tl_multiply(const tl_call *call, const tl_view *result, const tl_factors *factors)
{
    float *memory =
        tl_call_scratch(call, sizeof(float) * tl_product_floats(result, factors->lhs->cols));
    if (memory != NULL)
        tl_multiply_within(call->isa, memory, result, factors);
}
