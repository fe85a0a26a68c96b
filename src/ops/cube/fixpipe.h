/* What store, store_tile, move and insert become when their source is in the accumulator. */
#ifndef TL_OPS_CUBE_FIXPIPE_H
#define TL_OPS_CUBE_FIXPIPE_H

#include "ops/call.h"
#include "ops/tile/movement.h"

extern const tl_op tl_acc_store_ops[]; /* By TL_IN_ELEMENTS and TL_IN_TILES. */
extern const tl_op tl_acc_move_op, tl_acc_insert_op;

static inline bool tl_leaves_acc(const tl_instr *instr)
{
    return tl_tile_type_of(instr, TL_MOVE_SRC)->space == TL_ACC;
}

#endif
