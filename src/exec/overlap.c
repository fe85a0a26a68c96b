#include "exec/overlap.h"

static bool is_touched_tile(const tl_instr *instr, int i)
{
    return (instr->touches & TL_BIT(i)) && tl_kind_of(&instr->arg[i]) == TL_TILE;
}

static bool is_scratch(const tl_instr *instr, int i)
{
    return (tl_operand_of(instr, i)->is & TL_SCRATCH) != 0;
}

/* Whether each element of the output is computed from the same element of the other operand. */
static bool goes_lane_by_lane(const tl_instr *instr, tl_operand_pair pair)
{
    tl_flow flow = instr->op->family->flow;
    if (is_scratch(instr, pair.written) || is_scratch(instr, pair.other))
        return false;
    if (flow == TL_FLOW_SELECT) /* Its mask has a bit for each element. */
        return (tl_operand_of(instr, pair.other)->is & TL_TYPED) != 0;
    return flow == TL_FLOW_LANEWISE || flow == TL_FLOW_BITWISE || flow == TL_FLOW_COPY;
}

static bool may_clash(const tl_instr *instr, tl_operand_pair pair)
{
    const tl_type *a = tl_type_of(instr, pair.written), *b = tl_type_of(instr, pair.other);
    /* The commonest overlap, as in pl.add(a, a, b), needs no test at run time. */
    bool is_in_place = instr->arg[pair.written].reg == instr->arg[pair.other].reg &&
                       instr->op->family->locate == NULL && goes_lane_by_lane(instr, pair);
    return !is_in_place && a->tile->space == b->tile->space && a->first_byte < b->end_byte &&
           b->first_byte < a->end_byte;
}

tl_overlap_plan tl_plan_overlaps(tl_arena *arena, const tl_instr *instr)
{
    tl_operand_pair *pairs = NULL;
    size_t count = 0;
    /* A product never reads the accumulator that it is given, and has its own finding for that. */
    if (instr->op->family->flow == TL_FLOW_CONTRACT)
        return (tl_overlap_plan){0};
    for (unsigned writers = instr->writes; writers != 0; writers &= writers - 1) {
        int written = __builtin_ctz(writers);
        unsigned others = instr->touches & (~instr->writes | (writers & (writers - 1)));
        for (; others != 0 && is_touched_tile(instr, written); others &= others - 1) {
            tl_operand_pair pair = {(uint8_t)written, (uint8_t)__builtin_ctz(others)};
            if (is_touched_tile(instr, pair.other) && may_clash(instr, pair)) {
                pairs = tl_arena_extend(arena, pairs, count, sizeof *pairs);
                pairs[count++] = pair;
            }
        }
    }
    return (tl_overlap_plan){pairs, count};
}

/* Equal runs of bytes at a fixed distance. */
typedef struct lines {
    ptrdiff_t start;
    ptrdiff_t length;
    ptrdiff_t pitch;
    ptrdiff_t count;
} lines;

/* Of a view that is not cut into boxes. A line includes the elements that a step passes over. */
static lines lines_of(tl_view view)
{
    if (view.step > view.pitch)
        view = tl_transposed(view);
    if (view.step == 0) /* It is broadcast along its lines, so the other axis is the line. */
        view.cols = 1;
    return (lines){view.data - view.memory->base, ((view.cols - 1) * view.step) + view.size,
                   view.pitch > 0 ? view.pitch : 1, view.pitch > 0 ? view.rows : 1};
}

static bool lines_meet(lines a, lines b)
{
    for (ptrdiff_t i = 0; i < a.count; i++) {
        ptrdiff_t first = a.start + (i * a.pitch) - b.start;
        ptrdiff_t next = first < b.length ? 0 : ((first - b.length) / b.pitch) + 1;
        if (next < b.count && next * b.pitch < first + a.length)
            return true;
    }
    return false;
}

static bool spans_meet(const tl_view *a, const tl_view *b)
{
    return a->data < b->data + tl_view_span(b) && b->data < a->data + tl_view_span(a);
}

/* Slices of one tile may lie between each other's rows, so their spans are not enough. */
static bool share_bytes(const tl_view *a, const tl_view *b)
{
    for (tl_piece x = {0}; tl_next_piece(a, &x);)
        for (tl_piece y = {0}; spans_meet(&x.view, b) && tl_next_piece(b, &y);)
            if (spans_meet(&x.view, &y.view) && lines_meet(lines_of(x.view), lines_of(y.view)))
                return true;
    return false;
}

/* An axis that stays within one box is not cut. */
static bool boxes_agree(tl_boxes a, tl_boxes b)
{
    return a.length == 0 || b.length == 0 || (a.length == b.length && a.stride == b.stride);
}

static bool lie_in_one_place(const tl_view *a, const tl_view *b)
{
    return a->data == b->data && a->size == b->size && (a->pitch == b->pitch || b->rows == 1) &&
           (a->step == b->step || b->cols == 1) && boxes_agree(a->down, b->down) &&
           boxes_agree(a->across, b->across);
}

/* The writes then stay behind the reads. */
static bool is_narrowed_in_place(const tl_view *out, const tl_view *in)
{
    return out->data == in->data && out->dtype == TL_FP16 && in->dtype == TL_FP32 &&
           (out->pitch <= in->pitch || in->rows == 1);
}

static const tl_view *view_of(const tl_call *call, int i)
{
    if (is_scratch(call->instr, i))
        return &((const tl_tile *)tl_handle_at(call->core, call->step, i))->view;
    return &call->arg[i];
}

static void report_overlap(const tl_call *call, tl_operand_pair pair, const tl_view *written,
                           const tl_view *other)
{
    const tl_instr *instr = call->instr;
    size_t at = (size_t)(written->data - written->memory->base);
    size_t other_at = (size_t)(other->data - other->memory->base);
    tl_find(call->core, instr, TL_OPERAND_OVERLAP,
            "%s `%s` at %s[0x%zx, 0x%zx) overlaps %s `%s` at [0x%zx, 0x%zx), so the device may "
            "overwrite bytes that it still needs" TL_HINT "give `%s` an address of its own%s",
            tl_operand_of(instr, pair.written)->name, tl_name_of(instr, pair.written),
            written->memory->name, at, at + tl_view_span(written),
            tl_operand_of(instr, pair.other)->name, tl_name_of(instr, pair.other), other_at,
            other_at + tl_view_span(other),
            tl_name_of(instr, is_scratch(instr, pair.other) ? pair.other : pair.written),
            goes_lane_by_lane(instr, pair)
                ? "; to work in place, the two need one address, element size and pitch"
                : "");
}

void tl_find_overlaps(const tl_call *call, tl_overlap_plan plan)
{
    const tl_instr *instr = call->instr;
    for (const tl_operand_pair *pair = plan.pairs; plan.count-- > 0; pair++) {
        const tl_view *written = view_of(call, pair->written), *other = view_of(call, pair->other);
        if (tl_view_is_empty(written) || tl_view_is_empty(other) || !spans_meet(written, other))
            continue;
        bool is_allowed =
            (goes_lane_by_lane(instr, *pair) && lie_in_one_place(written, other)) ||
            (instr->op->family->narrows_in_place && is_narrowed_in_place(written, other));
        if (!is_allowed && share_bytes(written, other)) {
            report_overlap(call, *pair, written, other);
            return;
        }
    }
}
