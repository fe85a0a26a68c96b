/* Compares into bit masks, and selects by them. Column c is bit c % 8 of byte c / 8 of its row. */
#ifndef TL_KERNELS_COMPARE_H
#define TL_KERNELS_COMPARE_H

#include "kernels/kernels.h"

typedef enum tl_relation { TL_EQ, TL_NE, TL_LT, TL_LE, TL_GT, TL_GE, TL_RELATIONS } tl_relation;

/* The device writes whole groups of mask bytes; the surplus bits are 0. */
static inline uint32_t tl_mask_bytes_written(size_t element_size, uint32_t cols)
{
    return element_size == 1 ? (cols + 255) / 256 * 32 : (cols + 127) / 128 * 16;
}

/* Writes tl_mask_bytes_written() bytes of each mask row. The mask overlaps neither input. */
typedef void tl_compare_fn(tl_plane mask, tl_plane lhs, tl_plane rhs, tl_extent extent);

/* Takes lhs where the bit is set, keeping every bit of the element. Reads ceil(cols / 8) bytes of
 * each mask row. `out` is an input exactly, or does not overlap it. */
typedef void tl_select_fn(tl_plane out, tl_plane mask, tl_plane lhs, tl_plane rhs,
                          tl_extent extent);

/* In the scalar forms rhs.data points at one element. Only TL_NUMBERS have entries. */
typedef struct tl_compare_table {
    tl_compare_fn *compare[TL_RELATIONS][TL_DTYPE_COUNT];
    tl_compare_fn *compare_scalar[TL_RELATIONS][TL_DTYPE_COUNT];
    tl_select_fn *select[TL_DTYPE_COUNT];
    tl_select_fn *select_scalar[TL_DTYPE_COUNT];
} tl_compare_table;

TL_DECLARE_KERNELS(tl_compare_table, tl_compare_kernels)

#endif
