/* Runs a program's blocks on the thread pool. */
#ifndef TL_VM_LAUNCH_H
#define TL_VM_LAUNCH_H

#include <stdatomic.h>

#include "base/cancellation.h"
#include "check/watch.h"

typedef struct tl_run {
    const tl_program *program;
    const tl_binding *bindings;
    tl_options options; /* Its check and isa are not the defaults. */
    int64_t block_count;
    tl_launch_watch *watch; /* NULL with checks off. */

    _Atomic int64_t next_block;
    /* Blocks from here on are abandoned. Those before a failed one still run, so that the error
     * is the one that a single thread would meet. */
    _Atomic int64_t end_block;
    tl_cancellation cancellation;
} tl_run;

void tl_run_blocks(tl_run *run, tl_report *report);

#endif
