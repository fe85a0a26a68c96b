/* The move of a convolution's weights to L0B. Their bytes are those of a ZN matrix [K, N]. */
#include <inttypes.h>

#include "machine/fractal.h"
#include "ops/conv/conv.h"
#include "ops/cube/feed.h"
#include "ops/tile/copy.h"
#include "ops/tile/movement.h"
#include "ops/tile/offset.h"
#include "ops/tile/tile.h"

enum { DST, SRC, OFFSET };

static bool verify_move(tl_verifier *v)
{
    const tl_instr *instr = v->instr;
    const tl_tile_type *dst = tl_tile_type_of(instr, DST), *src = tl_tile_type_of(instr, SRC);
    if (!(TL_BIT(src->layout) & TL_WEIGHTS) || dst->space != TL_RIGHT)
        return tl_refuse_by(
            v, "conv-move-route",
            "`%s` is %s and `%s` is in %s, but of the convolution tiles only weights "
            "are moved, and only to MemorySpace.Right" TL_HINT
            "pl.img2col takes a feature map to MemorySpace.Left",
            tl_name_of(instr, SRC), tl_layout_names[src->layout], tl_name_of(instr, DST),
            tl_space_names[dst->space]);
    tl_plan_compact_move(v);
    return tl_require_one_dtype(v) && (!tl_given(instr, OFFSET) || tl_require_items(v, OFFSET, 2));
}

static tl_view as_matrix(const tl_tile *weights)
{
    tl_conv_shape shape = tl_conv_shape_of(weights);
    tl_view view = weights->view;
    view.rows = tl_round_up(shape.n, TL_FRACTAL_LINES);
    view.cols = shape.c1 * shape.h * shape.w * shape.c0;
    view.across = (tl_boxes){(uint16_t)shape.c0, 0, (int32_t)(view.rows * TL_BLOCK_BYTES)};
    return tl_transposed(view);
}

static bool locate_move(tl_call *call)
{
    const tl_instr *instr = call->instr;
    tl_compact_destination(call);
    tl_view whole = as_matrix(call->tile[SRC]), wanted = tl_logical_view(call->tile[DST]);
    bool placed = tl_given(instr, OFFSET);
    int64_t row = placed ? tl_item_at(call->core, call->step, OFFSET, 0) : 0;
    int64_t col = placed ? tl_item_at(call->core, call->step, OFFSET, 1) : 0;
    bool inside = row >= 0 && col >= 0 && row < whole.rows && col < whole.cols;
    uint32_t rows = inside ? (uint32_t)tl_clamp(whole.rows - row, wanted.rows) : 0;
    uint32_t cols = inside ? (uint32_t)tl_clamp(whole.cols - col, wanted.cols) : 0;
    if (placed && !tl_view_is_empty(&wanted) && (rows < wanted.rows || cols < wanted.cols))
        tl_find(call->core, instr, TL_OUT_OF_BOUNDS,
                "the [%u, %u] window at [%" PRId64 ", %" PRId64 "] is out of bounds of `%s`, whose "
                "valid weights are a [%u, %u] matrix; what lies outside was not moved" TL_HINT
                "check the offset, or narrow `%s` with pl.set_validshape",
                wanted.rows, wanted.cols, row, col, tl_name_of(instr, SRC), whole.rows, whole.cols,
                tl_name_of(instr, DST));
    tl_area from = {inside ? (uint32_t)row : 0, inside ? (uint32_t)col : 0};
    tl_round_offset_down(call, (tl_fractal_shape){call->tile[SRC]->type->cols, TL_FRACTAL_LINES},
                         &from);
    call->arg[DST] = tl_view_part(&wanted, 0, 0, rows, cols);
    call->arg[SRC] = tl_view_part(&whole, from.row, from.col, rows, cols);
    return true;
}

static void run_move(tl_call *call) { tl_copy_view(call->isa, &call->arg[DST], &call->arg[SRC]); }

static const tl_family move = {
    .pipe = TL_PIPE_MTE1,
    .flow = TL_FLOW_COPY,
    .operands = {TL_MOVE_OPERANDS},
    .verify = verify_move,
    .locate = locate_move,
    .run = run_move,
};

const tl_op tl_conv_move = {"move", &move, .doc = ""};
