/* What a move becomes when its source is in L1. */
#ifndef TL_OPS_CUBE_FEED_H
#define TL_OPS_CUBE_FEED_H

#include "ops/call.h"

const tl_op *tl_feed_op(const tl_instr *instr);

#endif
