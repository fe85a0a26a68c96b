/* The control register, CTRL. */
#ifndef TL_OPS_VF_SPECIAL_H
#define TL_OPS_VF_SPECIAL_H

#include "exec/contested.h"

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

/* Whether bit 48 is still as the kernel found it, and that assumption is not yet noted. */
static inline bool tl_ctrl_entry_is_unnoted(const tl_core *core)
{
    return !core->control.sets_overflow && tl_is_unnoted(core, TL_ASSUME_CTRL_ENTRY);
}

#endif
