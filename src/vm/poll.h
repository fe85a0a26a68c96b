/* Tells when a core that polls is sure to go round the same loop until another core acts. */
#ifndef TL_VM_POLL_H
#define TL_VM_POLL_H

#include "ir/program.h"
#include "machine/core.h"

/* Call after each instruction. Returns whether the core is parked now. */
bool tl_note_step(tl_core *core, const tl_instr *instr);

static inline bool tl_is_parked(const tl_core *core)
{
    return core->poll.is_parked && core->poll.events == core->team->signals + core->team->writes;
}

#endif
