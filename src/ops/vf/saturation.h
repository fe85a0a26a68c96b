/* The saturation that CTRL can turn on for arithmetic on registers. */
#ifndef TL_OPS_VF_SATURATION_H
#define TL_OPS_VF_SATURATION_H

#include "ops/vf/special.h"
#include "ops/vf/vf.h"

/* If CTRL says so, turns an FP16 infinity into the nearest finite value, and a NaN into 0. `mask`
 * has the lanes that count, or is NULL for all. */
void tl_vf_saturate_halves(tl_core *core, const tl_step *step, tl_vreg *lanes,
                           const tl_vmask *mask);

static inline bool tl_vf_saturates_integers(const tl_core *core, tl_binary op, tl_dtype dtype)
{
    return tl_ctrl_bit(core, TL_CTRL_INTEGERS_SATURATE) && tl_dtype_in(dtype, TL_INTS) &&
           tl_dtype_size(dtype) < sizeof(int64_t) &&
           (op == TL_BINARY_ADD || op == TL_BINARY_SUB || op == TL_BINARY_MUL);
}

/* The result where tl_vf_saturates_integers holds. */
void tl_vf_saturating_binary(tl_binary op, tl_dtype dtype, tl_vreg *out, const tl_vreg *lhs,
                             const tl_vreg *rhs);

#endif
