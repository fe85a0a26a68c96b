/* What a move becomes when its source is in L1. */
#ifndef TL_OPS_CUBE_FEED_H
#define TL_OPS_CUBE_FEED_H

#include "exec/call.h"
#include "machine/fractal.h"

const tl_op *tl_feed_op(const tl_instr *instr);

/* Some moves pack their destination over its valid shape, whatever its `compact` says. Their
 * `verify` calls the first, and their `locate` starts with the second. */
void tl_plan_compact_move(const tl_verifier *v);
void tl_compact_destination(tl_call *call);

/* The device counts a move's offset in the source's fractals, and drops the remainder. */
void tl_round_offset_down(const tl_call *call, tl_fractal_shape unit, tl_area *from);

#endif
