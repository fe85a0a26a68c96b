/* The arithmetic that all of the cube's matrix products share. */
#ifndef TL_OPS_CUBE_PRODUCT_H
#define TL_OPS_CUBE_PRODUCT_H

#include "exec/call.h"

typedef struct tl_factors {
    const tl_view *lhs; /* [m, k] and [k, n], of any layout. */
    const tl_view *rhs;
    /* [m, n], of the result's dtype, or NULL for zeros. It may be the result. */
    const tl_view *start;
    bool hf32;           /* FP32 factors are first rounded to 10 fraction bits, */
    bool ties_away;      /* with ties away from zero or to even. */
    const tl_call *call; /* Unless it is NULL, what overflows follows that assumption. */
} tl_factors;

/* result = start + lhs x rhs, in fp32 or saturating int32. The result is an accumulator's view. */
void tl_multiply(const tl_call *call, const tl_view *result, const tl_factors *factors);

/* The same in the caller's memory, which has room for tl_product_floats(). */
void tl_multiply_within(tl_isa isa, float *memory, const tl_view *result,
                        const tl_factors *factors);
size_t tl_product_floats(const tl_view *result, uint32_t depth);

/* Host memory at `data`, with the shape and dtype of `like` and no gaps. */
static inline tl_view tl_row_major(const tl_view *like, void *data)
{
    return (tl_view){.data = data,
                     .pitch = (ptrdiff_t)like->cols * like->size,
                     .step = like->size,
                     .rows = like->rows,
                     .cols = like->cols,
                     .dtype = like->dtype,
                     .size = like->size};
}

#endif
