/* Runs cores in turn on one thread, in an order that repeats exactly. */
#ifndef TL_VM_SCHEDULER_H
#define TL_VM_SCHEDULER_H

#include "vm/launch.h"

/* How blocks join and leave a team while it runs. */
typedef struct tl_roster {
    bool (*start_block)(void *context); /* False if there is none left, or no room. */
    void (*retire_blocks)(void *context);
    void *context;
} tl_roster;

/* Returns when all have ended, one has failed, none can go on, or their block is abandoned.
 * `roster` may be NULL. */
void tl_team_run(tl_team *team, tl_run *run, const tl_roster *roster);

#endif
