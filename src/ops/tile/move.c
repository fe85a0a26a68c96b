/* Moves from tile to tile. */
#include <inttypes.h>

#include "ops/cube/fixpipe.h"
#include "ops/tile/strided.h"
#include "ops/tile/tile.h"

enum { DST, SRC, OFFSET };
enum { MOVE, INSERT };

static bool holds(const tl_tile_type *outer, const tl_tile_type *inner)
{
    return outer->rows >= inner->rows && outer->cols >= inner->cols;
}

/* The offset is a place in the larger tile; of two equal ones, in the source. */
static int larger_operand(const tl_instr *instr)
{
    if (instr->op->kernel == INSERT)
        return DST;
    return holds(tl_tile_type_of(instr, SRC), tl_tile_type_of(instr, DST)) ? SRC : DST;
}

static bool check_offset(const tl_verifier *v)
{
    const tl_tile_type *larger = tl_tile_type_of(v->instr, larger_operand(v->instr));
    const tl_value *offset = v->instr->arg[OFFSET].items;
    return tl_require_items(v, OFFSET, 2) &&
           tl_require_range(v, "the row offset", &offset[0], 0, larger->rows - 1) &&
           tl_require_range(v, "the column offset", &offset[1], 0, larger->cols - 1);
}

static bool verify_move(tl_verifier *v)
{
    const tl_instr *instr = v->instr;
    const tl_tile_type *dst = tl_tile_type_of(instr, DST), *src = tl_tile_type_of(instr, SRC);
    const char *dst_name = tl_name_of(instr, DST), *src_name = tl_name_of(instr, SRC);
    if (tl_leaves_acc(instr))
        return tl_become(v, instr->op->kernel == INSERT ? &tl_acc_insert_op : &tl_acc_move_op);
    if (!tl_refuse_fixpipe_options(v) || !tl_require_strided(v, SRC) || !tl_require_strided(v, DST))
        return false;
    if (dst->dtype != src->dtype)
        return tl_refuse(v, TL_INVALID_TYPE,
                         "`%s` is %s and `%s` is %s, but they must have one dtype" TL_HINT
                         "convert with pl.cast",
                         dst_name, tl_dtype_name(dst->dtype), src_name, tl_dtype_name(src->dtype));
    if (dst->layout != src->layout && tl_dtype_in(dst->dtype, TL_NIBBLES))
        return tl_refuse(v, TL_INVALID_FORMAT, "the 4-bit tiles `%s` and `%s` must have one layout",
                         dst_name, src_name);
    return !tl_given(instr, OFFSET) || check_offset(v);
}

static void pack_nibbles(tl_call *call)
{
    for (int i = DST; i <= SRC; i++)
        tl_pack_nibbles(&call->arg[i], call->tile[i]->type->layout);
}

/* A slice has its parent's type, so without an offset it is enough that the valid shapes fit. */
static bool check_nesting(const tl_call *call)
{
    const tl_tile_type *dst = call->tile[DST]->type, *src = call->tile[SRC]->type;
    const tl_view *to = &call->arg[DST], *from = &call->arg[SRC];
    bool valid_shapes_nest = (to->rows >= from->rows && to->cols >= from->cols) ||
                             (to->rows <= from->rows && to->cols <= from->cols);
    return holds(dst, src) || holds(src, dst) ||
           (valid_shapes_nest && !tl_given(call->instr, OFFSET)) ||
           tl_call_fail(call, TL_INVALID_SHAPE,
                        "`%s` is [%u, %u] and `%s` is [%u, %u], but one must fit in the other",
                        tl_name_of(call->instr, DST), dst->rows, dst->cols,
                        tl_name_of(call->instr, SRC), src->rows, src->cols);
}

/* Without an offset, what is valid in both tiles is moved. */
static bool shape_move(tl_call *call)
{
    tl_view *dst = &call->arg[DST], *src = &call->arg[SRC];
    if (!check_nesting(call))
        return false;
    if (tl_given(call->instr, OFFSET))
        return true;
    dst->rows = src->rows = dst->rows < src->rows ? dst->rows : src->rows;
    dst->cols = src->cols = dst->cols < src->cols ? dst->cols : src->cols;
    pack_nibbles(call);
    return true;
}

static void report_overrun(const tl_call *call, int larger, int64_t row, int64_t col)
{
    const tl_view *wanted = &call->arg[larger == SRC ? DST : SRC];
    const tl_tile *tile = call->tile[larger];
    tl_find(call->core, call->instr, TL_OUT_OF_BOUNDS,
            "the [%u, %u] window at [%" PRId64 ", %" PRId64 "] is out of bounds of `%s`, whose "
            "shape is [%u, %u]; what lies outside %s" TL_HINT
            "check the offset, or narrow `%s` with pl.set_validshape",
            wanted->rows, wanted->cols, row, col, tl_name_of(call->instr, larger), tile->room_rows,
            tile->room_cols, larger == SRC ? "reads as poison" : "was dropped",
            tl_name_of(call->instr, larger == SRC ? DST : SRC));
}

/* The smaller tile's valid region is moved, as far as the larger tile has room for it. */
static bool locate_move(tl_call *call)
{
    const tl_instr *instr = call->instr;
    if (!tl_given(instr, OFFSET))
        return true;
    int larger = larger_operand(instr);
    const tl_tile *tile = call->tile[larger];
    tl_view *window = &call->arg[larger], *wanted = &call->arg[larger == SRC ? DST : SRC];
    int64_t row = tl_item_at(call->core, instr, OFFSET, 0);
    int64_t col = tl_item_at(call->core, instr, OFFSET, 1);
    bool starts_inside = row >= 0 && col >= 0 && row < tile->room_rows && col < tile->room_cols;
    window->rows = starts_inside ? (uint32_t)tl_clamp(tile->room_rows - row, wanted->rows) : 0;
    window->cols = starts_inside ? (uint32_t)tl_clamp(tile->room_cols - col, wanted->cols) : 0;
    if (!tl_view_is_empty(wanted) && (window->rows < wanted->rows || window->cols < wanted->cols))
        report_overrun(call, larger, row, col);
    if (larger == DST) {
        wanted->rows = window->rows;
        wanted->cols = window->cols;
    }

    if (tl_dtype_in(window->dtype, TL_NIBBLES)) {
        int64_t *along = tile->type->layout == TL_DN ? &row : &col;
        if (*along % 2 != 0)
            return tl_call_fail(call, TL_INVALID_ARGUMENT,
                                "the offset %" PRId64 " splits a byte of the 4-bit tile `%s`",
                                *along, tl_name_of(instr, larger));
        *along /= 2;
        pack_nibbles(call);
    }
    if (starts_inside)
        window->data = tl_element(window, (size_t)row, (size_t)col);
    return true;
}

static void run_move(tl_call *call)
{
    tl_copy_and_pad(call->isa, &call->arg[DST], &call->arg[SRC],
                    TL_POISON * UINT64_C(0x0101010101010101));
}

#define FAMILY(list)                                                                               \
    {.pipe = TL_PIPE_V,                                                                            \
     .flow = TL_FLOW_COPY,                                                                         \
     .operands = {list},                                                                           \
     .verify = verify_move,                                                                        \
     .shape = shape_move,                                                                          \
     .locate = locate_move,                                                                        \
     .run = run_move,                                                                              \
     .runs_when_empty = true}

static const tl_family move = FAMILY(TL_MOVE_OPERANDS), insert = FAMILY(TL_INSERT_OPERANDS);

const tl_op tl_move_ops[] = {
    {"move", &move, MOVE,
     .doc = "Copy what is valid in both tiles. With `offset`, copy the smaller tile's valid region "
            "from, or to, that [row, column] of the larger one."},
    {"insert", &insert, INSERT,
     .doc = "Copy the source's valid region to that [row, column] of the destination."},
    {0},
};
