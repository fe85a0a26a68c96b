#include "check/flow_rules.h"

#include <string.h>

#include "check/flow_report.h"
#include "check/padding.h"
#include "check/rerun.h"
#include "check/watch.h"

static tl_sources *sources_of(const tl_step *step) { return &step->core->watch->flows.sources; }

static bool reaches(const tl_lanes *in, size_t row, size_t col)
{
    return in->is_scalar || (row < in->rows && col < in->cols);
}

static tl_source_id unwritten_in_lane(const tl_lanes *in, size_t row, size_t col)
{
    return (in->has & TL_HAS_UNWRITTEN) && reaches(in, row, col)
               ? tl_unwritten_among(tl_lane(in, row, col), in->size)
               : TL_NO_SOURCE;
}

static tl_source_id unwritten_in_row(const tl_lanes *in, size_t row)
{
    return in->has & TL_HAS_UNWRITTEN
               ? tl_unwritten_among(tl_lane(in, row, 0), (size_t)in->cols * in->size)
               : TL_NO_SOURCE;
}

static tl_source_id unwritten_anywhere(const tl_lanes *in)
{
    return in->has & TL_HAS_UNWRITTEN ? tl_unwritten_among(in->cells, tl_cell_count(in))
                                      : TL_NO_SOURCE;
}

tl_source_id tl_unwritten_in_any_input(const tl_step *step)
{
    tl_source_id source = TL_NO_SOURCE;
    for (int i = 0; i < step->inputs && source == TL_NO_SOURCE; i++)
        source = unwritten_anywhere(&step->in[i]);
    return source;
}

/* Makes `count` lanes unwritten. One that is already keeps its source. */
static void spoil(const tl_lanes *out, size_t row, size_t col, size_t count, tl_source_id source)
{
    tl_cell *cells = tl_lane(out, row, col);
    for (size_t i = 0; source != TL_NO_SOURCE && i < count * out->size; i++)
        if (cells[i].unwritten == 0)
            cells[i] = (tl_cell){.unwritten = UINT8_MAX, .read_at = source};
}

static void spoil_lanewise(const tl_lanes *out, const tl_lanes *in)
{
    for (size_t row = 0; (in->has & TL_HAS_UNWRITTEN) && row < out->rows; row++)
        for (size_t col = 0; col < out->cols; col++)
            spoil(out, row, col, 1, unwritten_in_lane(in, row, col));
}

/* An input that is no element for element copy, such as a scale, spoils whole lanes. */
static void follow_bits(const tl_lanes *out, const tl_lanes *in)
{
    if (in->size != out->size || in->is_scalar) {
        spoil_lanewise(out, in);
        return;
    }
    size_t count = (size_t)(in->cols < out->cols ? in->cols : out->cols) * out->size;
    for (size_t row = 0; in->has != 0 && row < out->rows && row < in->rows; row++) {
        tl_cell *to = tl_lane(out, row, 0);
        const tl_cell *from = tl_lane(in, row, 0);
        for (size_t i = 0; i < count; i++)
            to[i] = (tl_cell){.unwritten = to[i].unwritten | from[i].unwritten,
                              .read_at = to[i].unwritten != 0 ? to[i].read_at : from[i].read_at,
                              .mask = to[i].mask | from[i].mask,
                              .made_at = to[i].mask != 0 ? to[i].made_at : from[i].made_at};
    }
}

tl_source_id tl_mask_source(const tl_step *step, const tl_port *mask, uint32_t bits)
{
    const tl_view *view = mask->view;
    uint32_t first = (uint32_t)(view->data - view->memory->base);
    return tl_source_id_of(sources_of(step),
                           &(tl_source){.instr = step->instr,
                                        .core = step->core,
                                        .memory = view->memory,
                                        .operand = mask->operand,
                                        .first_byte = first,
                                        .end_byte = first + (uint32_t)tl_view_span(view),
                                        .pitch = view->rows > 1 ? (uint32_t)view->pitch : 0,
                                        .bits = bits});
}

static void follow_compare(const tl_step *step, const tl_lanes *out)
{
    uint32_t cols = step->in[0].cols;
    tl_source_id made_at = tl_mask_source(step, out->port, TL_GRANULE_BITS);
    for (size_t row = 0; row < out->rows; row++) {
        for (size_t col = 0; col < cols; col++) {
            tl_cell *cell = tl_lane(out, row, 0) + (col / 8);
            cell->mask |= TL_BIT(col % 8);
            cell->made_at = made_at;
            for (int i = 0; i < step->inputs; i++) {
                tl_source_id source = unwritten_in_lane(&step->in[i], row, col);
                cell->unwritten |= source != TL_NO_SOURCE ? TL_BIT(col % 8) : 0;
                cell->read_at = cell->read_at != TL_NO_SOURCE ? cell->read_at : source;
            }
        }
    }
}

void tl_judge_mask(const tl_step *step, const tl_view *out)
{
    const tl_lanes *mask = &step->in[0];
    const tl_source *sources = sources_of(step)->at;
    for (uint32_t row = 0; row < out->rows; row++) {
        const tl_cell *cells = tl_lane(mask, row, 0);
        for (uint32_t col = 0; col < out->cols; col += 8) {
            const tl_cell *cell = &cells[col / 8];
            unsigned needed = out->cols - col < 8 ? TL_BIT(out->cols - col) - 1 : UINT8_MAX;
            unsigned missing = needed & ~cell->mask;
            if (missing == 0 && tl_mask_pitch_fits(&sources[cell->made_at], out->rows, out->cols,
                                                   mask->port->view->pitch))
                continue;
            tl_report_not_a_mask(step, out, row, col + (missing != 0 ? __builtin_ctz(missing) : 0));
            return;
        }
    }
}

/* A bit that is no mask's has had its finding, and picks nothing. */
static void follow_select(const tl_step *step, const tl_lanes *out)
{
    const tl_lanes *mask = &step->in[0];
    for (size_t row = 0; row < out->rows; row++) {
        const tl_cell *cells = tl_lane(mask, row, 0);
        const uint8_t *bits = tl_row(mask->port->view, row);
        for (size_t col = 0; col < out->cols; col++) {
            const tl_cell *cell = &cells[col / 8];
            unsigned bit = TL_BIT(col % 8);
            int picked = bits[col / 8] & bit ? 1 : 2;
            if (!(cell->mask & bit))
                continue;
            if (cell->unwritten & bit)
                spoil(out, row, col, 1, cell->read_at);
            else if (picked < step->inputs && step->in[picked].has != 0)
                memcpy(tl_lane(out, row, col), tl_lane(&step->in[picked], row, col),
                       out->size * sizeof(tl_cell));
        }
    }
}

static void follow_reduce(const tl_lanes *out, const tl_lanes *in)
{
    for (size_t row = 0; row < in->rows; row++)
        for (size_t col = 0; col < in->cols; col++)
            spoil(out, out->rows > 1 ? row : 0, out->cols > 1 ? col : 0, 1,
                  unwritten_in_lane(in, row, col));
}

static void follow_rows(const tl_lanes *out, const tl_lanes *in)
{
    if (in->is_scalar || in->rows != out->rows) {
        spoil(out, 0, 0, (size_t)out->rows * out->cols, unwritten_anywhere(in));
        return;
    }
    for (size_t row = 0; row < out->rows; row++)
        spoil(out, row, 0, out->cols, unwritten_in_row(in, row));
}

static void follow_columns(const tl_lanes *out, const tl_lanes *in)
{
    for (size_t col = 0; (in->has & TL_HAS_UNWRITTEN) && col < out->cols; col++) {
        tl_source_id source = TL_NO_SOURCE;
        for (size_t row = 0; row < in->rows && source == TL_NO_SOURCE; row++)
            source = unwritten_in_lane(in, row, col);
        for (size_t row = 0; source != TL_NO_SOURCE && row < out->rows; row++)
            spoil(out, row, col, 1, source);
    }
}

static void follow_contract(const tl_step *step, const tl_lanes *out)
{
    for (const tl_lanes *in = step->in; in < step->in + step->inputs; in++) {
        if (in->is_scalar || in->port->view->memory == out->port->view->memory)
            spoil_lanewise(out, in);
        else if (tl_spoils_rows(in->port->view))
            follow_rows(out, in);
        else
            follow_columns(out, in);
    }
}

static void for_each_input(const tl_step *step, const tl_lanes *out,
                           void (*follow)(const tl_lanes *, const tl_lanes *))
{
    for (int i = 0; i < step->inputs; i++)
        follow(out, &step->in[i]);
}

/* A mask that an op has placed has the pitch of its new tile. */
static void forget_pitches(const tl_step *step, const tl_lanes *out)
{
    tl_source_id before = TL_NO_SOURCE, after = TL_NO_SOURCE;
    for (tl_cell *cell = out->cells, *end = cell + tl_cell_count(out); cell < end; cell++) {
        if (cell->mask == 0)
            continue;
        if (cell->made_at != before) {
            tl_source moved = sources_of(step)->at[cell->made_at];
            moved.pitch = 0;
            before = cell->made_at;
            after = tl_source_id_of(sources_of(step), &moved);
        }
        cell->made_at = after;
    }
}

bool tl_apply_flow(const tl_step *step, const tl_lanes *out)
{
    switch (step->flow) {
    case TL_FLOW_LANEWISE:
        for_each_input(step, out, spoil_lanewise);
        return true;
    case TL_FLOW_COMPARE:
        follow_compare(step, out);
        return true;
    case TL_FLOW_REDUCE:
        for_each_input(step, out, follow_reduce);
        return true;
    case TL_FLOW_CONTRACT:
        follow_contract(step, out);
        return true;
    case TL_FLOW_ROWS:
        for_each_input(step, out, follow_rows);
        return true;
    case TL_FLOW_NONE:
    case TL_FLOW_MIX:
        spoil(out, 0, 0, (size_t)out->rows * out->cols, tl_unwritten_in_any_input(step));
        return true;
    case TL_FLOW_COPY:
        for_each_input(step, out, follow_bits);
        break;
    case TL_FLOW_BITWISE:
        for_each_input(step, out, follow_bits);
        tl_forgive_decided_bits(step, out);
        break;
    case TL_FLOW_SELECT:
        follow_select(step, out);
        break;
    case TL_FLOW_GATHER:
        if (!tl_gather_cells(step, out))
            return false;
        break;
    }
    forget_pitches(step, out);
    return true;
}
