/* Runs cores in turn on one thread, in an order that repeats exactly. */
#ifndef TL_VM_TEAM_H
#define TL_VM_TEAM_H

#include "vm/launch.h"

/* Returns when all have ended, one has failed, none can go on, or their block is abandoned. */
void tl_team_run(tl_team *team, tl_run *run, bool on_caller);

#endif
