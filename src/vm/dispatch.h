/* Runs one core's steps. */
#ifndef TL_VM_DISPATCH_H
#define TL_VM_DISPATCH_H

#include "exec/exec.h"

/* The start of a block is a checkpoint too. */
enum { TL_CHECKPOINTS_PER_CLOCK_READ = 8 };

/* The traps that are armed in every core. */
enum { TL_STANDING_TRAPS = TL_TRAP_CHECKPOINT | TL_TRAP_PREEMPT | TL_TRAP_PROGRESS };

/* Starts the core's turn, or takes up the one in which it was paused. Returns why the turn ended:
 * TL_YIELD, TL_PREEMPTED, TL_BLOCKED, TL_DONE, TL_PAUSED or TL_FAILED. */
tl_status tl_take_turn(tl_core *core, const tl_program *program);

#endif
