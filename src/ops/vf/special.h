/* The control register, CTRL. */
#ifndef TL_OPS_VF_SPECIAL_H
#define TL_OPS_VF_SPECIAL_H

#include "machine/core.h"

/* A kernel starts with floats that overflow, but pl.reset_ctrl_spr makes them saturate. */
#define TL_CTRL_AT_ENTRY UINT64_C(0x1001000000000008)
#define TL_CTRL_AFTER_RESET UINT64_C(0x1000000000000008)

/* What each bit means when it is set. */
enum {
    TL_CTRL_FLOATS_OVERFLOW = 48,
    TL_CTRL_FP8_KEEPS_NAN = 50,
    TL_CTRL_INTEGERS_SATURATE = 53,
    TL_CTRL_CASTS_WRAP = 59,
    TL_CTRL_FLAGS_APPLY = 60,
};

static inline bool tl_ctrl_bit(const tl_core *core, int bit)
{
    return ((core->control.ctrl_flipped ^ TL_CTRL_AT_ENTRY) >> bit) & 1U;
}

#endif
