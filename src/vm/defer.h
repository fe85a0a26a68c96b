/* Work that auto_mutex makes wait, because another pipe holds one of its ids by an explicit lock.
 * It joins its pipe's queue with a copy of the core's registers, and the core goes on. */
#ifndef TL_VM_DEFER_H
#define TL_VM_DEFER_H

#include "ir/program.h"
#include "machine/core.h"

typedef enum tl_admission {
    TL_RUN_NOW,
    TL_DEFERRED,
    TL_CORE_WAITS, /* The scalar unit itself needs the id. */
    TL_NO_ROOM,    /* Only its wait was queued. */
} tl_admission;

/* Whether it is the call of a vector function or a SIMT launch. */
bool tl_starts_function(const tl_instr *work);

/* For work whose pipe is free, or waits behind other deferred work. */
tl_admission tl_defer_if_locked(tl_core *core, const tl_instr *work);

#endif
