/* The arithmetic that all of the cube's matrix products share. */
#ifndef TL_OPS_CUBE_PRODUCT_H
#define TL_OPS_CUBE_PRODUCT_H

#include "ops/call.h"

typedef struct tl_factors {
    const tl_view *lhs; /* [m, k] and [k, n], of any layout. */
    const tl_view *rhs;
    const tl_view
        *start; /* [m, n], of the result's dtype, or NULL for zeros. It may be the result. */
} tl_factors;

/* result = start + lhs x rhs, in fp32 or int32. The result is an accumulator's view. */
void tl_multiply(const tl_call *call, const tl_view *result, const tl_factors *factors);

#endif
