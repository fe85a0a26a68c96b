/* The shape of a kernel's loops, and of the work in them. */
#ifndef TL_HINTS_LOOPS_H
#define TL_HINTS_LOOPS_H

#include "ir/program.h"

enum { TL_RANGE_START, TL_RANGE_STOP, TL_RANGE_STEP };

/* False unless that bound of the counter's range is a constant of a plausible size. */
bool tl_read_bound(const tl_register *counter, int bound, int64_t *value);
/* How many turns a loop takes, or -1 if that is not known. */
int64_t tl_turn_count(const tl_body *body, const tl_region *loop);

/* The pipe of an op on memory, or of the function that it opens. TL_PIPE_ALL for anything else. */
tl_pipe tl_pipe_of_work(const tl_instr *instr);
/* The innermost loop around it that does work, unlike one that only primes or drains signals. */
const tl_region *tl_working_loop(const tl_body *body, const tl_instr *instr);
/* How many loops the region is or lies in. */
int tl_loop_depth(const tl_region *region);

#endif
