/* Products whose factors have a power-of-two scale for each 32 elements along K. */
#ifndef TL_OPS_CUBE_MX_H
#define TL_OPS_CUBE_MX_H

#include "ops/cube/product.h"

enum { TL_MX_GROUP = 32 };

typedef struct tl_mx_factor {
    tl_view elements; /* [lines, K], so the right factor is transposed. FP4 is viewed as bytes. */
    tl_view scales;   /* [lines, K / TL_MX_GROUP] */
    tl_dtype dtype;
} tl_mx_factor;

/* As tl_multiply. Each term is exact until it is added to its sum. */
void tl_multiply_mx(const tl_call *call, const tl_view *result, const tl_mx_factor *lhs,
                    const tl_mx_factor *rhs, const tl_view *start);

#endif
