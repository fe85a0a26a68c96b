/* The cores of one block, and the interpreter that runs them. */
#ifndef TL_VM_BLOCK_H
#define TL_VM_BLOCK_H

#include "vm/launch.h"

enum { TL_CORES_PER_BLOCK = 3 };

/* A thread keeps its block between launches: allocating the buffers costs more than a kernel. */
typedef struct tl_block {
    tl_core cores[TL_CORES_PER_BLOCK]; /* The cube core, then the vector cores. */
} tl_block;

/* NULL without memory. */
tl_block *tl_block_acquire(void);
void tl_block_release(tl_block *block);

/* Runs block `index` until it ends, fails or is abandoned. */
void tl_block_run(tl_block *block, tl_run *run, int64_t index, tl_report *report, bool on_caller);

#endif
