/* Tells when a core that polls memory is sure to go round the same loop until another core acts. */
#ifndef TL_VM_POLL_H
#define TL_VM_POLL_H

#include "events/step.h"

/* After a step with TL_TRAP_PROGRESS. Returns whether the core is parked now. */
bool tl_note_progress(tl_core *core, const tl_step *step);

static inline bool tl_is_parked(const tl_core *core)
{
    return core->poll.is_parked && core->poll.events == core->team->signals + core->team->writes;
}

#endif
