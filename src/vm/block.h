/* The cores of one block. */
#ifndef TL_VM_BLOCK_H
#define TL_VM_BLOCK_H

#include "vm/launch.h"

/* A thread keeps its block between launches: allocating the buffers costs more than a kernel. */
typedef struct tl_block {
    tl_core cores[TL_CORES_PER_BLOCK];
    tl_watch *watch;
} tl_block;

/* NULL without memory. */
tl_block *tl_block_acquire(void);
void tl_block_release(tl_block *block);

/* Readies the cores that the program uses as block `index`, and adds them to the team. */
bool tl_block_start(tl_block *block, const tl_run *run, int64_t index, tl_team *team,
                    tl_report *report);

#endif
