/* Errors and findings of a running core. */
#ifndef TL_EVENTS_FINDINGS_H
#define TL_EVENTS_FINDINGS_H

#include "ir/program.h"
#include "machine/core.h"

/* `core` may be NULL, before a launch. */
tl_origin tl_origin_on(const tl_core *core, const tl_instr *instr);

/* Stops the launch with an error. Returns TL_FAILED. */
tl_status tl_fault(tl_core *core, const tl_instr *instr, const char *code, const char *format, ...)
    TL_PRINTF(4);

/* Reports what the device would let pass. */
void tl_find(tl_core *core, const tl_instr *instr, const char *code, const char *format, ...)
    TL_PRINTF(4);

#endif
