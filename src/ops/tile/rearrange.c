/* Rearrangements that follow a fixed pattern: transposes, and every second or fourth column. */
#include "kernels/rearrange.h"

#include "ops/tile/copy.h"
#include "ops/tile/strided.h"

enum { OUT, SRC, PATTERN };

static bool fail_room(const tl_call *call)
{
    const tl_view *result = &call->arg[SRC];
    const tl_tile *out = call->tile[OUT];
    return tl_call_fail(call, TL_INVALID_SHAPE,
                        "`%s` is [%u, %u], which is too small for the [%u, %u] elements from `%s`",
                        tl_name_of(call->instr, OUT), out->room_rows, out->room_cols, result->rows,
                        result->cols, tl_name_of(call->instr, SRC));
}

#define IN_PLACE "`%s` cannot be transposed in place" TL_HINT "give `out` an address of its own"

static bool verify_transpose(tl_verifier *v)
{
    return v->instr->arg[OUT].reg != v->instr->arg[SRC].reg ||
           tl_refuse_by(v, "transpose-in-place", IN_PLACE, tl_name_of(v->instr, SRC));
}

static bool shape_transpose(tl_call *call)
{
    tl_view *out = &call->arg[OUT], *src = &call->arg[SRC];
    const tl_tile *tile = call->tile[OUT];
    *src = tl_transposed(*src);
    out->rows = src->rows;
    out->cols = src->cols;
    return (out->rows <= tile->room_rows && out->cols <= tile->room_cols) || fail_room(call);
}

static bool locate_transpose(tl_call *call)
{
    return call->arg[OUT].data != call->arg[SRC].data ||
           tl_call_fail(call, TL_INVALID_ARGUMENT, IN_PLACE, tl_name_of(call->instr, SRC));
}

static void run_transpose(tl_call *call)
{
    tl_copy_view(call->isa, &call->arg[OUT], &call->arg[SRC]);
}

static const struct {
    uint32_t first, period;
} patterns[] = {[1] = {0, 2}, {1, 2}, {0, 4}, {1, 4}, {2, 4}, {3, 4}, {0, 1}};

static bool verify_gathermask(tl_verifier *v)
{
    return tl_require_same_width(v, OUT, SRC) &&
           tl_require_range(v, "pattern_mode", &v->instr->arg[PATTERN], 1, 7);
}

static bool shape_gathermask(tl_call *call)
{
    tl_view *out = &call->arg[OUT], *src = &call->arg[SRC];
    const tl_tile *tile = call->tile[OUT];
    uint32_t first = patterns[call->instr->arg[PATTERN].constant].first;
    uint32_t period = patterns[call->instr->arg[PATTERN].constant].period;
    src->cols = (src->cols + period - 1 - first) / period;
    src->step *= period;

    if (src->rows > 1 && out->rows > 1 && out->cols == src->cols && out->cols < tile->room_cols)
        tl_call_find(call, TL_VALID_SHAPE,
                     "`%s` has %u valid columns of %u, but its rows are written end to end" TL_HINT
                     "declare it with %u columns",
                     tl_name_of(call->instr, OUT), out->cols, tile->room_cols, out->cols);
    /* The rows follow each other without a gap, whatever the shape of out. */
    out->rows = tile->room_rows;
    out->cols = tile->room_cols;
    size_t room = tl_view_is_empty(out) ? 0 : tl_view_span(out) / out->size;
    out->rows = src->rows;
    out->cols = src->cols;
    out->pitch = (ptrdiff_t)out->cols * out->size;
    return (size_t)out->rows * out->cols <= room || fail_room(call);
}

static bool locate_gathermask(tl_call *call)
{
    tl_view *src = &call->arg[SRC];
    if (!tl_view_is_empty(src))
        src->data += (size_t)patterns[call->instr->arg[PATTERN].constant].first * src->size;
    return true;
}

static void run_gathermask(tl_call *call)
{
    const tl_view *out = &call->arg[OUT], *src = &call->arg[SRC];
    if (tl_rows_are_contiguous(src))
        tl_copy_view(call->isa, out, src);
    else
        tl_rearrange_kernels(call->isa)->pick(tl_plane_of(out), tl_plane_of(src), tl_extent_of(out),
                                              src->size, (size_t)src->step / src->size);
}

static const tl_family transpose = {
    .pipe = TL_PIPE_V,
    .flow = TL_FLOW_COPY,
    .operands = {{"out", TL_OUT | TL_TYPED | TL_ANY_VALID}, {"src", TL_IN | TL_TYPED}},
    .verify = verify_transpose,
    .shape = shape_transpose,
    .locate = locate_transpose,
    .run = run_transpose,
};

static const tl_family gathermask = {
    .pipe = TL_PIPE_V,
    .flow = TL_FLOW_COPY,
    .operands = {{"out", TL_OUT | TL_ANY_VALID},
                 {"src", TL_IN | TL_TYPED},
                 {"pattern_mode", TL_FIXED | TL_KEYWORD}},
    .verify = verify_gathermask,
    .shape = shape_gathermask,
    .locate = locate_gathermask,
    .run = run_gathermask,
};

const tl_op tl_rearrange_ops[] = {
    {"transpose", &transpose, 0, TL_SHORT_NUMBERS,
     "Store the transpose of src's valid region in out, which is another tile."},
    {"gathermask", &gathermask, 0, TL_NUMBERS | TL_BYTE_FLOATS,
     "Store some of src's valid columns in out, whose elements are as wide: for pattern_mode 1 and "
     "2, columns 0::2 and 1::2; for 3 to 6, 0::4 to 3::4; for 7, all. The rows are joined end to "
     "end from the start of out, whatever its shape."},
    {0},
};
