/* The saturation that CTRL can turn on for arithmetic on registers. */
#ifndef TL_OPS_VF_SATURATION_H
#define TL_OPS_VF_SATURATION_H

#include "ops/vf/special.h"
#include "ops/vf/vf.h"

void tl_vf_clamp_halves(tl_vreg *lanes);

/* If CTRL says so, turns an FP16 infinity into the nearest finite value, and a NaN into 0. */
static inline void tl_vf_saturate(const tl_core *core, tl_dtype dtype, tl_vreg *lanes)
{
    if (dtype == TL_FP16 && !tl_ctrl_bit(core, TL_CTRL_FLOATS_OVERFLOW) &&
        tl_ctrl_bit(core, TL_CTRL_FLAGS_APPLY))
        tl_vf_clamp_halves(lanes);
}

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
