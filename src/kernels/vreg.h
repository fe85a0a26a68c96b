/* Kernels on one whole register, for the ops that take less time than a call on planes does. They
 * give the same bits as those. `out` may be an input. */
#ifndef TL_KERNELS_VREG_H
#define TL_KERNELS_VREG_H

#include "base/registers.h"
#include "kernels/compare.h"
#include "kernels/elementwise.h"

/* Returns `status`, so that an executor can end by jumping to its kernel. */
typedef unsigned tl_vreg_binary_fn(tl_vreg *out, const tl_vreg *lhs, const tl_vreg *rhs,
                                   unsigned status);

/* Sets the lanes that are active and for which the relation holds. */
typedef void tl_vreg_compare_fn(tl_vmask *out, const tl_vreg *lhs, const tl_vreg *rhs,
                                const tl_vmask *active);

typedef struct tl_vreg_table {
    tl_vreg_binary_fn *binary_fp32[TL_BINARY_COUNT]; /* NULL for the rarer ops. */
    tl_vreg_compare_fn *compare_fp32[TL_RELATIONS];
    void (*select)(tl_vreg *out, const tl_vreg *if_active, const tl_vreg *otherwise,
                   const tl_vmask *mask, size_t size);
    /* Copies the lanes of `src` whose sign bit is clear. They have 2 or 4 bytes. */
    void (*restore_positive)(tl_vreg *out, const tl_vreg *src, size_t size);
    /* Unlike memcpy, it stores whole vectors, which the next op can load without a stall. */
    void (*copy)(void *to, const void *from);
    void (*repeat)(tl_vreg *out, uint64_t word);
} tl_vreg_table;

TL_DECLARE_KERNELS(tl_vreg_table, tl_vreg_kernels)

#endif
