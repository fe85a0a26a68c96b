/* What store, store_tile, move and insert become when their source is in the accumulator. */
#ifndef TL_OPS_CUBE_FIXPIPE_H
#define TL_OPS_CUBE_FIXPIPE_H

#include "exec/call.h"
#include "ops/tile/movement.h"

extern const tl_op tl_acc_store_ops[]; /* By TL_IN_ELEMENTS and TL_IN_TILES. */
extern const tl_op tl_acc_move_op, tl_acc_insert_op;

static inline bool tl_leaves_acc(const tl_instr *instr)
{
    return tl_tile_type_of(instr, TL_MOVE_SRC)->space == TL_ACC;
}

static inline bool tl_scales_by_channel(const tl_instr *instr)
{
    return tl_kind_of(&instr->arg[TL_MOVE_SCALE]) == TL_TILE;
}

/* The paths that stay on the chip have no mode that scales FP32 to FP32. */
static inline bool tl_drops_scale(const tl_instr *instr)
{
    const tl_type *dst = tl_type_of(instr, TL_MOVE_DST);
    return dst->kind == TL_TILE && dst->dtype == TL_FP32 && tl_given(instr, TL_MOVE_SCALE);
}

/* The rules that all four share: dtypes, `scale` and `phase`. */
bool tl_verify_fixpipe(const tl_verifier *v);

/* For `locate`, once the source's view is placed: gives a tile of scales a view of that shape,
 * from scale number `first` on. */
void tl_locate_scales(tl_call *call, uint32_t first);

/* For `run`: applies ReLU and scale to the source's view, converts it, and writes it or adds it to
 * the destination's. Both have one shape. */
void tl_drain_acc(const tl_call *call);

#endif
