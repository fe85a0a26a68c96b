/* Moves from tile to tile. Those out of the vector buffer are carried out here. */
#include "ops/conv/conv.h"
#include "ops/cube/feed.h"
#include "ops/cube/fixpipe.h"
#include "ops/tile/offset.h"
#include "ops/tile/strided.h"

enum { DST, SRC, OFFSET };
enum { MOVE, INSERT };

/* Into L1 the bytes go as they are, so an NZ tile arrives in a ZN one as its transpose. Shapes and
 * offsets are then those of the source's side. */
static bool arrives_turned(const tl_instr *instr)
{
    const tl_tile_type *dst = tl_tile_type_of(instr, DST);
    return dst->space == TL_MAT && dst->layout == TL_ZN &&
           tl_tile_type_of(instr, SRC)->layout == TL_NZ;
}

/* ND rows arrive in a fractal tile of L1 as they are too, so the cube will see them shuffled. */
static bool arrives_flat(const tl_instr *instr)
{
    const tl_tile_type *dst = tl_tile_type_of(instr, DST);
    return dst->space == TL_MAT && tl_tile_type_of(instr, SRC)->layout == TL_ND &&
           (dst->layout == TL_ZN || (dst->layout == TL_NZ && dst->rows > 1));
}

static tl_extent declared_shape(const tl_instr *instr, int operand)
{
    const tl_tile_type *type = tl_tile_type_of(instr, operand);
    bool turned = operand == DST && arrives_turned(instr);
    return turned ? (tl_extent){type->cols, type->rows} : (tl_extent){type->rows, type->cols};
}

static bool holds(tl_extent outer, tl_extent inner)
{
    return outer.rows >= inner.rows && outer.cols >= inner.cols;
}

/* The offset is a place in the larger tile; of two equal ones, in the source. */
static int larger_operand(const tl_instr *instr)
{
    bool extracts = holds(declared_shape(instr, SRC), declared_shape(instr, DST));
    return extracts && instr->op->kernel != INSERT ? SRC : DST;
}

static bool check_layouts(const tl_verifier *v)
{
    const tl_instr *instr = v->instr;
    const tl_tile_type *dst = tl_tile_type_of(instr, DST), *src = tl_tile_type_of(instr, SRC);
    const char *dst_name = tl_name_of(instr, DST), *src_name = tl_name_of(instr, SRC);
    if (dst->layout == src->layout || arrives_turned(instr) || arrives_flat(instr))
        return true;
    bool one_row = src->layout == TL_ND && dst->layout == TL_NZ && dst->rows == 1;
    if (dst->space == TL_MAT && !one_row)
        return tl_refuse(v, TL_INVALID_FORMAT,
                         "`%s` has layout %s and `%s` has %s, but a copy from Vec to Mat converts "
                         "no layout" TL_HINT "first pl.move it to a tile in Vec with layout=pl.NZ",
                         dst_name, tl_layout_names[dst->layout], src_name,
                         tl_layout_names[src->layout]);
    if (tl_is_fractal(src->layout))
        return tl_refuse_by(v, "move-from-fractal",
                            "`%s` has layout %s, so `%s` must have it too, not %s", src_name,
                            tl_layout_names[src->layout], dst_name, tl_layout_names[dst->layout]);
    return !tl_dtype_in(dst->dtype, TL_NIBBLES) ||
           tl_is_turned(dst->layout) == tl_is_turned(src->layout) ||
           tl_refuse(v, TL_INVALID_FORMAT, "the 4-bit tiles `%s` and `%s` must have one layout",
                     dst_name, src_name);
}

static bool verify_move(tl_verifier *v)
{
    tl_instr *instr = v->instr;
    tl_space to = tl_tile_type_of(instr, DST)->space, from = tl_tile_type_of(instr, SRC)->space;
    if (tl_leaves_acc(instr))
        return tl_become(v, instr->op->kernel == INSERT ? &tl_acc_insert_op : &tl_acc_move_op);
    if (!tl_refuse_fixpipe_options(v))
        return false;
    if (tl_is_conv_tile(tl_tile_type_of(instr, SRC)))
        return tl_become(v, &tl_conv_move);
    if (from == TL_MAT && instr->op->kernel == MOVE)
        return tl_become(v, tl_feed_op(instr));
    if (from != TL_VEC || (to != TL_VEC && to != TL_MAT))
        return tl_refuse_route(v);
    instr->pipe = to == TL_MAT ? TL_PIPE_MTE3 : TL_PIPE_V;
    instr->cores = TL_BIT(TL_VECTOR_CORE);
    return tl_require_one_dtype(v) && check_layouts(v) &&
           (!tl_given(instr, OFFSET) ||
            tl_verify_offset(v, declared_shape(instr, larger_operand(instr))));
}

static tl_extent valid_shape(const tl_call *call, int operand)
{
    tl_view valid = call->tile[operand]->view;
    if (operand == DST && arrives_turned(call->instr))
        valid = tl_transposed(valid);
    return tl_extent_of(&valid);
}

/* A slice has its parent's type, so without an offset it is enough that the valid shapes fit. */
static bool shape_move(tl_call *call)
{
    const tl_instr *instr = call->instr;
    tl_extent dst = declared_shape(instr, DST), src = declared_shape(instr, SRC);
    tl_extent to = valid_shape(call, DST), from = valid_shape(call, SRC);
    bool by_valid_shapes = !tl_given(instr, OFFSET) || call->tile[SRC]->type->layout == TL_NZ ||
                           (instr->op->kernel == INSERT && instr->pipe == TL_PIPE_MTE3);
    return holds(dst, src) || holds(src, dst) ||
           (by_valid_shapes && (holds(to, from) || holds(from, to))) ||
           tl_call_fail(call, TL_INVALID_SHAPE,
                        "`%s` is [%u, %u] and `%s` is [%zu, %zu], but one must fit in the other%s",
                        tl_name_of(instr, DST), call->tile[DST]->type->rows,
                        call->tile[DST]->type->cols, tl_name_of(instr, SRC), (size_t)src.rows,
                        (size_t)src.cols, arrives_turned(instr) ? " when transposed" : "");
}

/* One run of whole blocks, as long as the destination's valid elements. */
static void locate_run(tl_call *call)
{
    const tl_tile *dst = call->tile[DST], *src = call->tile[SRC];
    size_t wanted = tl_dtype_bytes(dst->view.dtype, (size_t)dst->view.rows * dst->view.cols);
    size_t held = ((size_t)(src->room_rows - 1) * src->type->pitch) +
                  tl_dtype_bytes(src->view.dtype, src->room_cols);
    uint32_t bytes = (uint32_t)(wanted < held ? wanted : held) / TL_BLOCK_BYTES * TL_BLOCK_BYTES;
    tl_view_as_bytes(&call->arg[DST], 1, bytes);
    tl_view_as_bytes(&call->arg[SRC], 1, bytes);
}

/* A move from ND to NZ in Vec packs its strips even where `compact` is 0. */
static bool always_packs(const tl_instr *instr)
{
    const tl_tile_type *dst = tl_tile_type_of(instr, DST);
    return dst->space == TL_VEC && dst->layout == TL_NZ && dst->compact == 0 &&
           tl_tile_type_of(instr, SRC)->layout == TL_ND && !tl_given(instr, OFFSET);
}

static tl_view destination(const tl_call *call, tl_area area)
{
    const tl_tile *tile = call->tile[DST];
    if (arrives_turned(call->instr))
        return tl_transposed(tl_tile_part(tile, tl_turned_area(area)));
    if (!arrives_flat(call->instr)) {
        tl_tile placed = always_packs(call->instr) ? tl_with_packed_pitch(tile) : *tile;
        return tl_tile_part(&placed, area);
    }
    tl_tile_type type = *tile->type;
    type.layout = TL_ND;
    tl_tile rows = *tile;
    rows.type = &type;
    return tl_tile_part(&rows, area);
}

/* Into L1 and between NZ tiles, the device copies blocks. A constant offset within one breaks a
 * rule. */
static void require_whole_blocks(const tl_call *call, uint32_t column)
{
    const tl_instr *instr = call->instr;
    const tl_tile_type *src = call->tile[SRC]->type;
    if (instr->pipe != TL_PIPE_MTE3 && src->layout != TL_NZ)
        return;
    uint32_t unit = TL_BLOCK_BYTES * 8 / tl_dtype_bits(src->dtype);
    if (column % unit != 0 && !tl_is_turned(src->layout) &&
        !instr->arg[OFFSET].items[1].reg->constant)
        tl_find(call->core, instr, TL_MISALIGNED,
                "the column offset is %u, but `%s` is copied in blocks of %u elements" TL_HINT
                "make the offset a multiple of %u",
                column, tl_name_of(instr, SRC), unit, unit);
}

/* Without an offset, what is valid in both tiles is moved. With one, the smaller tile's valid
 * region, as far as the larger tile has room for it. */
static bool locate_move(tl_call *call)
{
    const tl_instr *instr = call->instr;
    if (!tl_given(instr, OFFSET) && arrives_flat(instr)) {
        locate_run(call);
        return true;
    }
    tl_extent to = valid_shape(call, DST), from = valid_shape(call, SRC);
    bool turned = arrives_turned(instr);
    tl_area area[2] = {{.rows = (uint32_t)(to.rows < from.rows ? to.rows : from.rows),
                        .cols = (uint32_t)(to.cols < from.cols ? to.cols : from.cols)}};
    area[SRC] = area[DST];
    if (tl_given(instr, OFFSET)) {
        int larger = larger_operand(instr);
        tl_extent wanted = larger == SRC ? to : from;
        if (!tl_locate_offset(call, larger, turned && larger == DST, wanted, &area[larger]))
            return false;
        require_whole_blocks(call, area[larger].col);
        area[!larger] = larger == SRC
                            ? (tl_area){.rows = (uint32_t)to.rows, .cols = (uint32_t)to.cols}
                            : (tl_area){.rows = area[DST].rows, .cols = area[DST].cols};
    }
    const tl_tile_type *src = call->tile[SRC]->type;
    if (instr->op->kernel == INSERT && instr->pipe == TL_PIPE_MTE3 && src->layout == TL_NZ) {
        uint32_t strip = tl_fractal_of(src).cols; /* Into L1, the device copies whole strips. */
        if (area[DST].col % strip == 0)
            area[DST].cols = area[SRC].cols = tl_round_up(area[SRC].cols, strip);
    }
    call->arg[SRC] = tl_tile_part(call->tile[SRC], area[SRC]);
    call->arg[DST] = destination(call, area[DST]);
    return true;
}

static void run_move(tl_call *call)
{
    tl_copy_and_pad(call->isa, &call->arg[DST], &call->arg[SRC], TL_POISON_BITS);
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
            "from, or to, that [row, column] of the larger one. From L1, the destination decides "
            "how much is copied. Into L1 the bytes keep their order, so make a tile NZ first."},
    {"insert", &insert, INSERT,
     .doc = "Copy the source's valid region to that [row, column] of the destination."},
    {0},
};
