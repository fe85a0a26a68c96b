/* The fp32 matrix product. Each sum takes its terms in the order of k, one fused multiply-add for
 * each, so its bits do not depend on the blocking or the instruction set. */
#ifndef TL_KERNELS_MATMUL_H
#define TL_KERNELS_MATMUL_H

#include "kernels/kernels.h"

enum { TL_PRODUCT_ROWS = 8, TL_PRODUCT_COLS = 32, TL_STRIP_COLS = 16 };

/* A matrix in strips of [rows][TL_STRIP_COLS], as in the accumulator. */
typedef struct tl_float_strips {
    float *data;
    size_t stride; /* In elements. */
} tl_float_strips;

typedef struct tl_product {
    tl_float_strips lhs, rhs, sums;
    uint32_t rows; /* A multiple of TL_PRODUCT_ROWS. */
    uint32_t cols; /* A multiple of TL_PRODUCT_COLS. */
    uint32_t depth;
    bool accumulates; /* Otherwise the sums start at 0. */
    bool exact_terms; /* No product needs rounding, so a CPU without FMA may add it as it is. */
} tl_product;

typedef struct tl_matmul_table {
    void (*multiply)(const tl_product *product);
    /* The next two work in place, on a multiple of TL_STRIP_COLS elements. */
    void (*round_to_hf32)(float *values, size_t count, bool ties_away);
    void (*add_saturating)(int32_t *sums, const int32_t *terms, size_t count);
} tl_matmul_table;

TL_DECLARE_KERNELS(tl_matmul_table, tl_matmul_kernels)

#endif
