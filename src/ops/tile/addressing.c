#include "ops/tile/addressing.h"

#include <inttypes.h>

#include "ops/tile/strided.h"

bool tl_verify_addressing(const tl_verifier *v, tl_addressing *addressing, int order)
{
    const tl_instr *instr = v->instr;
    int rank = tl_type_of(instr, addressing->tensor)->rank;
    uint32_t offsets = instr->arg[addressing->offsets].count;
    if (offsets != (uint32_t)rank)
        return tl_refuse(v, TL_INVALID_SHAPE, "`%s` has %d dimensions, but there are %u offsets",
                         tl_name_of(instr, addressing->tensor), rank, offsets);
    bool column_of_vector = rank == 1 && tl_tile_type_of(instr, addressing->tile)->cols == 1;
    addressing->axis[0] = column_of_vector ? 0 : rank - 2;
    addressing->axis[1] = column_of_vector ? -1 : rank - 1;
    if (!tl_given(instr, order))
        return true;

    if (!tl_require_items(v, order, 2))
        return false;
    for (int side = 0; side < 2; side++) {
        const tl_value *axis = &instr->arg[order].items[side];
        if (!tl_require_range(v, "an axis in order", axis, 0, rank - 1))
            return false;
        addressing->axis[side] = (int)axis->constant;
    }
    return addressing->axis[0] != addressing->axis[1] ||
           tl_refuse(v, TL_INVALID_ARGUMENT, "order names axis %d twice", addressing->axis[0]);
}

/* The window in the tensor's own coordinates. */
typedef struct region {
    int64_t start[TL_MAX_RANK];
    int64_t extent[TL_MAX_RANK];
} region;

static bool fits_axis(const tl_tensor *tensor, const region *r, int axis)
{
    return r->start[axis] >= 0 && r->start[axis] <= tensor->shape[axis] - r->extent[axis];
}

static void describe_overrun(tl_phrase *cause, const tl_tensor *tensor, const region *r, int axis)
{
    int64_t start = r->start[axis];
    uint64_t last = (uint64_t)start + (uint64_t)r->extent[axis] - 1;
    if (start < 0)
        tl_phrase_add(cause, "axis %d starts at %" PRId64 ", before its first element", axis,
                      start);
    else
        tl_phrase_add(cause, "%" PRId64 "..%" PRIu64 " on axis %d is %" PRIu64 " over", start, last,
                      axis, last + 1 - (uint64_t)tensor->shape[axis]);
}

static void report_overrun(const tl_call *call, const tl_addressing *addressing, const region *r,
                           const tl_window *window)
{
    const tl_instr *instr = call->instr;
    const tl_tensor *tensor = tl_handle_at(call->core, instr, addressing->tensor);
    const tl_view *valid = &call->tile[addressing->tile]->view;
    bool writes = tl_operand_of(instr, addressing->tensor)->is & TL_WRITE;
    int axis = 0;
    while (axis < tensor->rank && fits_axis(tensor, r, axis))
        axis++;

    tl_phrase cause = {""};
    if (window->lost)
        tl_phrase_add(&cause, "the address overflows 64 bits");
    else if (axis < tensor->rank)
        describe_overrun(&cause, tensor, r, axis);
    else if (tl_window_is_inside(window))
        tl_phrase_add(&cause, "a tensor of one dimension has room for one row");
    else
        tl_phrase_add(&cause, "it leaves the %zu bytes of `%s`", tensor->memory->size,
                      tensor->memory->name);
    if (!tl_window_is_inside(window))
        tl_phrase_add(&cause, "; what lies outside the argument %s",
                      writes ? "was dropped" : "reads as poison");

    tl_phrase hint = {"nothing clips a transfer; "};
    if (!window->lost && axis < tensor->rank && r->start[axis] >= 0 &&
        r->start[axis] < tensor->shape[axis])
        tl_phrase_add(&hint, "narrow the tile first with pl.set_validshape(%s, [rows, cols])",
                      tl_name_of(instr, addressing->tile));
    else
        tl_phrase_add(&hint, "check the offsets, which count %s",
                      addressing->in_tiles ? "tiles" : "elements");

    tl_find(call->core, instr, TL_OUT_OF_BOUNDS,
            "the [%u, %u] window at %s is out of bounds of `%s`, whose shape is %s: %s" TL_HINT
            "%s",
            valid->rows, valid->cols, tl_list_phrase(r->start, tensor->rank).text,
            tl_name_of(instr, addressing->tensor), tl_list_phrase(tensor->shape, tensor->rank).text,
            cause.text, hint.text);
}

/* Turns the window and the tile's view from 4-bit elements into bytes. So far the window's strides,
 * and its offset from the tensor's, have counted elements. */
static bool pack_window(tl_call *call, const tl_addressing *addressing, int64_t origin,
                        tl_window *window)
{
    tl_view *tile = &call->arg[addressing->tile];
    tl_layout layout = call->tile[addressing->tile]->type->layout;
    tl_view lines = layout == TL_DN ? tl_transposed(window->view) : window->view;
    bool stores = tl_operand_of(call->instr, addressing->tensor)->is & TL_WRITE;
    int64_t start = 0;
    window->lost |= __builtin_sub_overflow(window->offset, origin, &start);
    const char *fault = NULL;
    if (lines.step != 1)
        fault = "the tile's contiguous axis must have a stride of 1 in the tensor";
    else if (start % 2 != 0 || (lines.rows > 1 && lines.pitch % 2 != 0))
        fault = "offsets and strides must be even";
    else if (stores && lines.cols % 2 != 0)
        fault = "a store's valid extent must be even";
    if (fault != NULL && !window->lost && !tl_view_is_empty(tile))
        return tl_call_fail(call, TL_INVALID_ARGUMENT, "`%s` has two elements in each byte, so %s",
                            tl_name_of(call->instr, addressing->tensor), fault);
    window->offset = origin + (window->lost ? 0 : start / 2);
    lines.pitch /= 2;
    window->view = layout == TL_DN ? tl_transposed(lines) : lines;
    tl_pack_nibbles(&window->view, layout);
    tl_pack_nibbles(tile, layout);
    return true;
}

bool tl_locate_transfer(tl_call *call, const tl_addressing *addressing)
{
    const tl_tensor *tensor = tl_handle_at(call->core, call->instr, addressing->tensor);
    const tl_tile_type *type = call->tile[addressing->tile]->type;
    const tl_view *tile = &call->arg[addressing->tile];
    tl_window window = {.view = *tile, .offset = tensor->offset, .lost = tensor->lost};
    window.view.memory = tensor->memory;
    window.view.dtype = tensor->dtype;
    /* Rows that have no axis follow each other at the length of the whole vector. */
    window.lost |= __builtin_mul_overflow(tensor->shape[0], tile->size, &window.view.pitch);

    region r;
    bool fits = addressing->axis[0] >= 0 || tile->rows == 1;
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t stride = 0;
        window.lost |= __builtin_mul_overflow(tensor->stride[axis], tile->size, &stride);
        int64_t walk = stride;
        if (tensor->restrided)
            window.lost |= __builtin_mul_overflow(tensor->walk[axis], tile->size, &walk);
        r.start[axis] = tl_item_at(call->core, call->instr, addressing->offsets, axis);
        r.extent[axis] = 1;
        int64_t unit = 1;
        if (axis == addressing->axis[0]) {
            r.extent[axis] = tile->rows;
            window.view.pitch = walk;
            unit = type->rows;
        } else if (axis == addressing->axis[1]) {
            r.extent[axis] = tile->cols;
            window.view.step = walk;
            unit = type->cols;
        }
        if (walk != stride) /* It no longer follows the axis. */
            r.extent[axis] = 1;
        int64_t start = r.start[axis];
        if (addressing->in_tiles && __builtin_mul_overflow(r.start[axis], unit, &start))
            window.lost = true;
        else
            r.start[axis] = start;
        tl_window_advance(&window, r.start[axis], stride);
        if (tensor->in_bytes && axis == tensor->rank - 1) {
            tl_window_advance(&window, r.start[axis], stride);
            r.extent[axis] = (r.extent[axis] + 1) / 2;
        }
        fits &= fits_axis(tensor, &r, axis);
    }

    if (tl_dtype_in(tile->dtype, TL_NIBBLES) &&
        !pack_window(call, addressing, tensor->offset, &window))
        return false;
    if (!tl_call_open_window(call, addressing->tensor, &window))
        return false;
    if ((!fits || call->strayed != 0) && !tl_view_is_empty(tile))
        report_overrun(call, addressing, &r, &window);
    return true;
}
