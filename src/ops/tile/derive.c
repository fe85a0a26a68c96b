/* New handles on the bytes of a tile: slices and reinterpretations. */
#include <inttypes.h>

#include "ir/releases.h"
#include "machine/fractal.h"
#include "ops/tile/tile.h"

enum { SOURCE, STARTS, STOPS };
enum { MOST_USES_SEARCHED = 64 };

#define OFF_FRACTAL                                                                                \
    "the slice starts at %s %" PRId64 ", but in the %s tile `%s` it must start at a multiple of "  \
    "%u"

static const char *const axis_names[] = {"row", "column"};

static uint32_t start_unit(const tl_tile_type *type, int axis)
{
    if (!tl_is_fractal(type->layout))
        return 1;
    return axis == 0 ? tl_fractal_of(type).rows : tl_fractal_of(type).cols;
}

static bool verify_slice(tl_verifier *v)
{
    tl_instr *instr = v->instr;
    tl_type type = *tl_type_of(instr, SOURCE);
    if (TL_BIT(type.tile->layout) & TL_CONV_LAYOUTS)
        return tl_refuse(v, TL_NOT_SUPPORTED, "slices of a convolution tile are not supported");
    tl_space space = type.tile->space;
    if ((space != TL_VEC && space != TL_MAT && space != TL_ACC) || tl_holds_scales(type.tile))
        return tl_refuse_by(
            v, "slice-space",
            "`%s` has layout %s in %s, but only data in Vec, Mat and Acc can be sliced",
            tl_name_of(instr, SOURCE), tl_layout_names[type.tile->layout], tl_space_names[space]);
    if (!tl_is_fractal(type.tile->layout) && tl_dtype_in(type.dtype, TL_NIBBLES))
        return tl_refuse(v, TL_NOT_SUPPORTED, "slices of %s %s tiles are not supported",
                         tl_layout_names[type.tile->layout], tl_dtype_name(type.dtype));
    if (!tl_require_items(v, STARTS, 2) || !tl_require_items(v, STOPS, 2))
        return false;
    for (int axis = 0; axis < 2; axis++) {
        const tl_value *start = &instr->arg[STARTS].items[axis];
        int64_t extent = axis == 0 ? type.tile->rows : type.tile->cols;
        if (!tl_require_range(v, "the slice's start", start, 0, extent - 1) ||
            !tl_require_range(v, "the slice's stop", &instr->arg[STOPS].items[axis],
                              start->constant + 1, INT64_MAX))
            return false;
        uint32_t unit = start_unit(type.tile, axis);
        if (start->reg->constant && start->constant % unit != 0)
            return tl_refuse_by(v, "slice-corner", OFF_FRACTAL, axis_names[axis], start->constant,
                                tl_layout_names[type.tile->layout], tl_name_of(instr, SOURCE),
                                unit);
    }
    type.maker = NULL;
    instr->storage_size = sizeof(tl_tile);
    return tl_yield(v, type);
}

static tl_status exec_slice(tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    tl_tile *slice = tl_storage(core, step);
    *slice = *(const tl_tile *)tl_handle_at(core, step, SOURCE);
    slice->derived = true;
    if (tl_is_fractal(slice->type->layout))
        slice->strip_lines = tl_strip_lines(slice);
    tl_area corner = {0};
    uint32_t *room[] = {&slice->room_rows, &slice->room_cols};
    uint32_t *valid[] = {&slice->view.rows, &slice->view.cols};
    for (int axis = 0; axis < 2; axis++) {
        int64_t start = tl_item_at(core, step, STARTS, axis);
        if (start < 0 || start >= *room[axis])
            return tl_fault(core, instr, TL_OUT_OF_RANGE,
                            "the slice starts at %s %" PRId64 ", but `%s` has %u", axis_names[axis],
                            start, tl_name_of(instr, SOURCE), *room[axis]);
        uint32_t unit = start_unit(slice->type, axis);
        if (unit > 1 && start % unit != 0)
            return tl_fault(core, instr, TL_INVALID_ARGUMENT, OFF_FRACTAL, axis_names[axis], start,
                            tl_layout_names[slice->type->layout], tl_name_of(instr, SOURCE), unit);
        int64_t stop = tl_clamp(tl_item_at(core, step, STOPS, axis), *valid[axis]);
        *valid[axis] = (uint32_t)(stop > start ? stop - start : 0);
        *room[axis] -= (uint32_t)start;
        *(axis == 0 ? &corner.row : &corner.col) = (uint32_t)start;
    }
    slice->view.data = tl_tile_part(slice, corner).data;
    return tl_give_handle(core, step, slice);
}

/* A tile op that takes the handle, or a copy of it; NULL if there is none. Register ops and scalar
 * accesses do not count, because they can start within a block. */
static const tl_instr *find_tile_op(const tl_register *handle, int *budget)
{
    for (const tl_site *use = handle->uses; use != NULL && --*budget > 0; use = use->next) {
        const tl_instr *user = use->instr;
        const tl_family *family = user->op->family;
        if (family->run != NULL && family->pipe != TL_PIPE_S &&
            (tl_operand_of(user, use->index)->is & (TL_READ | TL_WRITE)))
            return user;
        bool keeps_address = user->result_count == 1 && family->exec != exec_slice &&
                             user->result[0]->type.kind == TL_TILE;
        const tl_instr *found = keeps_address ? find_tile_op(user->result[0], budget) : NULL;
        if (found != NULL)
            return found;
    }
    return NULL;
}

static const tl_instr *tile_op_on(const tl_instr *slice)
{
    int budget = MOST_USES_SEARCHED;
    return find_tile_op(slice->result[0], &budget);
}

static tl_status exec_aligned_slice(tl_core *core, const tl_step *step)
{
    tl_status status = exec_slice(core, step);
    const tl_view *view = &((const tl_tile *)tl_storage(core, step))->view;
    size_t excess = (size_t)(view->data - view->memory->base) % TL_BLOCK_BYTES;
    if (status == TL_GO_ON && excess != 0 && !tl_view_is_empty(view))
        tl_find(core, step->instr, TL_MISALIGNED,
                "this slice of `%s` starts %zu bytes into a block of 32, but pl.%s needs a tile "
                "that starts with a block" TL_HINT
                "start it at a %s that is a multiple of %u; pl.move takes any offset within Vec",
                tl_name_of(step->instr, SOURCE), excess, tile_op_on(step->instr)->name,
                axis_names[tl_tile_type_of(step->instr, SOURCE)->layout != TL_DN],
                TL_BLOCK_BYTES / view->size);
    return status;
}

static tl_exec_fn *select_slice(const tl_instr *instr)
{
    bool is_strided = !tl_is_fractal(tl_tile_type_of(instr, SOURCE)->layout);
    return is_strided && tile_op_on(instr) != NULL ? exec_aligned_slice : NULL;
}

enum { DTYPE = 1, SHAPE, LAYOUT };

static bool read_new_type(const tl_verifier *v, tl_tile_type *tile)
{
    const tl_instr *instr = v->instr;
    if (!tl_given(instr, DTYPE) && !tl_given(instr, SHAPE) && !tl_given(instr, LAYOUT))
        return tl_refuse_by(v, "reinterpret-options",
                            "give at least one of dtype, shape and layout");
    if (tl_given(instr, DTYPE) && !tl_given(instr, SHAPE))
        return tl_refuse_by(v, "reinterpret-options", "a new dtype needs a shape too");
    if (tl_given(instr, DTYPE))
        tile->dtype = (tl_dtype)instr->arg[DTYPE].constant;
    if (tl_given(instr, LAYOUT))
        tile->layout = (tl_layout)instr->arg[LAYOUT].constant;
    tile->has_default_layout &= !tl_given(instr, LAYOUT);
    tile->has_fixed_valid_shape = false;
    tile->valid_rows = tile->rows;
    tile->valid_cols = tile->cols;
    bool was_column = tile->layout == TL_DN && tile->cols == 1 && !tl_given(instr, LAYOUT);
    if (tl_given(instr, SHAPE) && !tl_read_tile_shape(v, SHAPE, tile))
        return false;
    /* One column is column-major by its shape alone, so a shape that cannot be is row-major. */
    if (was_column && !v->program->padded_rows &&
        tl_dtype_bytes(tile->dtype, tile->rows) % TL_BLOCK_BYTES != 0)
        tile->layout = TL_ND;
    return tl_lay_out_tile(v, tile);
}

static bool reinterpret(tl_core *core, const tl_step *step, tl_tile *to, const tl_tile *from)
{
    const tl_tile_type *type = step->plan;
    const tl_memory *buffer = from->view.memory;
    uint32_t mutex_ids = from->mutex_ids;
    tl_tile_init(to, type, buffer, from->view.data);
    to->mutex_ids = mutex_ids;
    bool fits = (size_t)(to->view.data - buffer->base) + type->bytes <= buffer->size;
    if (!fits)
        tl_fault(core, step->instr, TL_OUT_OF_RANGE,
                 "from the start of `%s`, %u bytes reach past the end of the %s buffer",
                 tl_name_of(step->instr, SOURCE), type->bytes, buffer->name);
    return fits;
}

static tl_status exec_reinterpret(tl_core *core, const tl_step *step)
{
    tl_tile *tile = tl_storage(core, step);
    if (!reinterpret(core, step, tile, tl_handle_at(core, step, SOURCE)))
        return TL_FAILED;
    tile->derived = true;
    return tl_give_handle(core, step, tile);
}

static tl_status exec_reinterpret_group(tl_core *core, const tl_step *step)
{
    const tl_group *from = tl_handle_at(core, step, SOURCE);
    tl_group *group = tl_storage(core, step);
    group->depth = from->depth;
    group->cursor = from->cursor;
    for (uint32_t i = 0; i < group->depth; i++)
        if (!reinterpret(core, step, &group->tiles[i], &from->tiles[i]))
            return TL_FAILED;
    return tl_give_handle(core, step, group);
}

/* A 4-bit tile may be given a byte for each element, and then covers what lies behind it. */
static bool make_room(const tl_verifier *v, tl_type *type, uint32_t bytes)
{
    const tl_tile_type *old = type->tile;
    if (bytes <= old->bytes)
        return true;
    bool packed = tl_dtype_in(old->dtype, TL_NIBBLES) &&
                  tl_release_defaults(v->program->api).packs_4_bit_slots;
    if (!packed || bytes > 2 * old->bytes)
        return tl_refuse_by(v, "reinterpret-size", "the new shape needs %u bytes, but `%s` has %u",
                            bytes, tl_name_of(v->instr, SOURCE), old->bytes);
    type->end_byte =
        (uint32_t)tl_clamp(type->end_byte + bytes - old->bytes, tl_buffers[old->space].capacity);
    if (type->end_byte > v->body->used_bytes[old->space])
        v->body->used_bytes[old->space] = type->end_byte;
    return true;
}

static tl_exec_fn *select_reinterpret(const tl_instr *instr)
{
    return tl_type_of(instr, SOURCE)->kind == TL_GROUP ? exec_reinterpret_group : NULL;
}

static bool verify_reinterpret(tl_verifier *v)
{
    tl_instr *instr = v->instr;
    tl_type type = *tl_type_of(instr, SOURCE);
    tl_tile_type *tile = tl_plan(v, sizeof *tile);
    *tile = *type.tile;
    if (!read_new_type(v, tile) || !make_room(v, &type, tile->bytes))
        return false;
    instr->storage_size = sizeof(tl_tile);
    if (type.kind == TL_GROUP) {
        if (type.length == 0)
            return tl_refuse(v, TL_NOT_SUPPORTED,
                             "the group's depth must be the same on every path");
        instr->storage_size = (uint32_t)(sizeof(tl_group) + (type.length * sizeof(tl_tile)));
    }
    type.tile = tile;
    type.dtype = tile->dtype;
    type.maker = NULL;
    return tl_yield(v, type);
}

static const tl_family slice = {
    .operands = {{"tile", TL_TILE}, {"starts", TL_INDEX | TL_LIST}, {"stops", TL_INDEX | TL_LIST}},
    .result = TL_TILE,
    .verify = verify_slice,
    .exec = exec_slice,
    .select = select_slice,
};

static const tl_family reinterpretation = {
    .operands = {{"tile", TL_TILE | TL_GROUP},
                 {"dtype", TL_DTYPE | TL_KEYWORD, "None"},
                 {"shape", TL_FIXED | TL_LIST | TL_KEYWORD, "None"},
                 {"layout", TL_CHOICE | TL_KEYWORD, "None", &tl_layout_enum}},
    .result = TL_TILE,
    .verify = verify_reinterpret,
    .exec = exec_reinterpret,
    .select = select_reinterpret,
};

const tl_op tl_derive_ops[] = {
    {"tile.slice", &slice},
    {"reinterpret", &reinterpretation,
     .doc = "Return a tile or group on the same bytes and mutex ids, all of it valid. A group "
            "shares the cursor."},
    {0},
};
