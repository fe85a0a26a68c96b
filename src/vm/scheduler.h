/* Runs blocks on one thread. Their cores take turns, in an order that repeats exactly. */
#ifndef TL_VM_SCHEDULER_H
#define TL_VM_SCHEDULER_H

#include "vm/block.h"
#include "vm/interleave.h"

/* It is plain data, so it can stop before any step and go on from there. It must not be moved. */
typedef struct tl_scheduler {
    tl_run *run;
    tl_report *report;
    tl_team team;
    int alive;      /* Blocks. */
    int most_alive; /* 1, unless they are co-scheduled. */
    int patience;   /* Rounds since a block last started. */
    tl_interleaving interleaving;

    /* The round in progress. */
    int next_core;
    const tl_step *pc_before; /* That core's. */
    uint64_t signals_before;
    bool has_moved;

    tl_block *blocks[TL_MOST_VECTOR_CORES];
    tl_core *cores[TL_MOST_VECTOR_CORES * TL_CORES_PER_BLOCK];
} tl_scheduler;

void tl_scheduler_init(tl_scheduler *s, tl_run *run, tl_report *report, bool on_caller);

/* Takes blocks from the launch until it has none left. Returns TL_DONE, TL_FAILED or TL_PAUSED.
 * After a pause, the next call goes on from there. */
tl_status tl_schedule(tl_scheduler *s);

/* Gives back the blocks that have not ended. */
void tl_scheduler_release(tl_scheduler *s);

#endif
