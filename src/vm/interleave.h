/* Makes cores take turns at atomics. Left to run on, block 0 would take every job of a queue, and
 * a counter would be full before anyone looked at it, which hides the races of such kernels. So a
 * core stops before each atomic that may write, and one is let through when the others have gone as
 * far as they can. A core that polls thus goes on at the first value that allows it. */
#ifndef TL_VM_INTERLEAVE_H
#define TL_VM_INTERLEAVE_H

#include "events/step.h"

typedef struct tl_interleaving {
    uint32_t turns;      /* Given so far. */
    int rounds;          /* Since the last. */
    uint64_t idle_polls; /* The team's, at that time. */
} tl_interleaving;

/* For a core that has just started. */
void tl_start_holding(const tl_interleaving *state, tl_core *core);

/* Before a step with TL_TRAP_HOLD. Returns whether the core has to wait. */
static inline bool tl_must_hold(tl_core *core)
{
    core->hold.is_held = !core->hold.may_pass;
    core->hold.may_pass = false;
    return core->hold.is_held;
}

/* After a round. Returns whether it has let a core through. */
bool tl_give_turn(tl_interleaving *state, const tl_team *team, bool has_moved);

#endif
