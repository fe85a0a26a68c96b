/* Reduces each row, or each column, to one element, in the order that docs/fidelity.md gives. */
#ifndef TL_KERNELS_REDUCE_H
#define TL_KERNELS_REDUCE_H

#include "kernels/kernels.h"

/* Integers wrap. A maximum or minimum is NaN if any element is, and has -0 below +0. An index is
 * the uint32 position of the first extreme. In a row, each 256 bytes that hold a NaN are passed
 * over, and -0 is below +0 only within 256 bytes. In a column the zeros tie, and a NaN wins only in
 * the first row. */
typedef enum tl_reduction {
    TL_REDUCE_SUM,
    TL_REDUCE_PROD,
    TL_REDUCE_MAX,
    TL_REDUCE_MIN,
    TL_REDUCE_ARGMAX,
    TL_REDUCE_ARGMIN,
    TL_REDUCTIONS
} tl_reduction;

/* `extent` is that of src, which `out` does not overlap. */
typedef void tl_reduce_fn(tl_plane out, tl_plane src, tl_extent extent, tl_reduction reduction,
                          tl_dtype dtype);

/* Only TL_NUMBERS have entries; for an index, only those of up to 32 bits. */
typedef struct tl_reduce_table {
    tl_reduce_fn *each_row[TL_REDUCTIONS][TL_DTYPE_COUNT];    /* Into a column. */
    tl_reduce_fn *each_column[TL_REDUCTIONS][TL_DTYPE_COUNT]; /* Into a row. */
} tl_reduce_table;

TL_DECLARE_KERNELS(tl_reduce_table, tl_reduce_kernels)

#endif
