#include "ops/cube/mx.h"

#include <math.h>

#include "kernels/convert.h"
#include "numeric/half.h"
#include "ops/tile/copy.h"

/* Up to here every scaled element is exact in fp32, subnormal ones too. */
#define LARGEST_SAFE_SCALE 0x1p111F

/* A factor in fp32, without gaps. */
typedef struct decoded {
    float *elements;
    float *scales;
    uint32_t lines;
    size_t groups; /* In all lines. */
} decoded;

static void convert_row(tl_isa isa, tl_conversion how, void *to, void *from, size_t count)
{
    tl_convert_plane(isa, &how, (tl_plane){to}, (tl_plane){from}, (tl_extent){1, (uint32_t)count});
}

/* `staging` has three bytes for each element. */
static void decode(tl_isa isa, float *to, const tl_view *from, tl_dtype dtype, uint8_t *staging)
{
    size_t bytes = (size_t)from->rows * from->cols;
    tl_view packed = tl_row_major(from, staging);
    tl_copy_view(isa, &packed, from);
    if (!tl_dtype_in(dtype, TL_NIBBLES)) {
        convert_row(isa, (tl_conversion){dtype, TL_FP32}, to, staging, bytes);
        return;
    }
    convert_row(isa, (tl_conversion){dtype, TL_BF16}, staging + bytes, staging, 2 * bytes);
    convert_row(isa, (tl_conversion){TL_BF16, TL_FP32}, to, staging + bytes, 2 * bytes);
}

static bool may_overflow(const decoded *factor)
{
    for (size_t group = 0; group < factor->groups; group++)
        if (factor->scales[group] > LARGEST_SAFE_SCALE)
            return true;
    return false;
}

static tl_view scaled(const decoded *factor, uint32_t depth)
{
    for (size_t group = 0; group < factor->groups; group++) {
        float scale = factor->scales[group], *elements = factor->elements + (group * TL_MX_GROUP);
        for (int i = 0; i < TL_MX_GROUP; i++)
            elements[i] *= scale;
    }
    tl_view shape = {.rows = factor->lines, .cols = depth, .dtype = TL_FP32, .size = sizeof(float)};
    return tl_row_major(&shape, factor->elements);
}

static double element_of(const decoded *factor, size_t index)
{
    return (double)factor->elements[index] * factor->scales[index / TL_MX_GROUP];
}

static float *sum_at(const tl_view *sums, uint32_t row, uint32_t col)
{
    return (float *)(sums->data + tl_element_offset(sums, row, col));
}

/* One factor's huge scale may cancel the other's tiny one. A double holds any term. */
static void multiply_in_doubles(const tl_view *result, const decoded *lhs, const decoded *rhs,
                                const tl_view *start, size_t depth)
{
    for (uint32_t row = 0; row < result->rows; row++) {
        for (uint32_t col = 0; col < result->cols; col++) {
            float sum = start != NULL ? *sum_at(start, row, col) : 0;
            for (size_t k = 0; k < depth; k++)
                sum = (float)(sum + (element_of(lhs, (row * depth) + k) *
                                     element_of(rhs, (col * depth) + k)));
            *sum_at(result, row, col) = isnan(sum) ? tl_fp32_from_bits(TL_FP32_DEVICE_NAN) : sum;
        }
    }
}

void tl_multiply_mx(const tl_call *call, const tl_view *result, const tl_mx_factor *lhs,
                    const tl_mx_factor *rhs, const tl_view *start)
{
    uint32_t depth = lhs->scales.cols * TL_MX_GROUP;
    size_t elements = (size_t)(result->rows + result->cols) * depth;
    size_t shared = tl_product_floats(result, depth); /* Also serves as staging, before. */
    float *memory =
        tl_call_scratch(call, sizeof(float) * (shared + elements + (elements / TL_MX_GROUP)));
    if (memory == NULL)
        return;

    float *next = memory + shared;
    const tl_mx_factor *given[] = {lhs, rhs};
    decoded factors[2];
    for (int i = 0; i < 2; i++) {
        size_t groups = (size_t)given[i]->scales.rows * given[i]->scales.cols;
        factors[i] = (decoded){next, next + (groups * TL_MX_GROUP), given[i]->scales.rows, groups};
        next = factors[i].scales + groups;
        decode(call->isa, factors[i].elements, &given[i]->elements, given[i]->dtype,
               (uint8_t *)memory);
        decode(call->isa, factors[i].scales, &given[i]->scales, TL_FP8E8M0, (uint8_t *)memory);
    }
    if (may_overflow(&factors[0]) || may_overflow(&factors[1])) {
        multiply_in_doubles(result, &factors[0], &factors[1], start, depth);
        return;
    }
    tl_view left = scaled(&factors[0], depth), right = tl_transposed(scaled(&factors[1], depth));
    tl_multiply_within(call->isa, memory, result, &(tl_factors){&left, &right, start});
}
