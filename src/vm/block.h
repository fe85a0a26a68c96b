/* The cores of one block, and its observers. */
#ifndef TL_VM_BLOCK_H
#define TL_VM_BLOCK_H

#include "events/observer.h"

/* A thread keeps its block between launches: allocating the buffers costs more than a kernel. */
typedef struct tl_block {
    tl_core cores[TL_CORES_PER_BLOCK];
    tl_core *running[TL_CORES_PER_BLOCK]; /* Those that the program uses. */
    int running_count;
    tl_subscriber observers[TL_MAX_OBSERVERS + 1];
    tl_list kept;               /* A tl_subscriber for each observer that has ever watched it. */
    struct tl_block *next_kept; /* While it is not in use: the thread's other spare blocks, */
    int kept_count;             /* and how many there are with this one. */
} tl_block;

/* NULL without memory. */
tl_block *tl_block_acquire(void);
void tl_block_release(tl_block *block);

/* Readies the cores that the program uses, as block `index` of the launch. */
bool tl_block_start(tl_block *block, const tl_run *run, int64_t index, tl_team *team,
                    tl_report *report);
bool tl_block_has_ended(const tl_block *block);
/* Once it has: reports what its cores have left behind, and tells its observers. */
void tl_block_finish(tl_block *block);

#endif
