#include "check/contract.h"

#include <string.h>

#include "check/watch.h"

enum { MOST_LINES = 4096 };

/* What makes each row, or each column, of the output unwritten. */
typedef struct lines {
    uint32_t count;
    bool any;
    tl_source_id source[MOST_LINES];
} lines;

/* Unwritten bytes that no op has carried yet have this step as their source. */
static tl_source_id claim(const tl_step *step, const tl_port *port, const tl_piece *piece,
                          uint32_t line, bool by_rows)
{
    const tl_view *view = port->view;
    uint32_t first = (uint32_t)(view->data - view->memory->base);
    return tl_source_id_of(
        &step->core->watch->flows.sources,
        &(tl_source){.instr = step->instr,
                     .core = step->core,
                     .memory = view->memory,
                     .operand = port->operand,
                     .first_byte = (uint32_t)(tl_row(&piece->view, line) - view->memory->base),
                     .end_byte = first + (uint32_t)tl_view_span(view),
                     .row = by_rows ? piece->row + line : piece->col,
                     .col = by_rows ? piece->col : piece->row + line});
}

/* Returns false if the input holds a mask. */
static bool gather_lines(const tl_step *step, const tl_port *port, tl_shadow *shadow, lines *out)
{
    bool by_rows = tl_spoils_rows(port->view);
    tl_view view = by_rows ? *port->view : tl_transposed(*port->view);
    tl_source_id claimed = TL_NO_SOURCE;
    view.cols = view.step == 0 ? 1 : view.cols;
    for (tl_piece piece = {0}; tl_next_piece(&view, &piece);) {
        if (tl_shadow_span_is_clean(shadow, &piece.view))
            continue;
        size_t bytes = (size_t)piece.view.cols * view.size;
        for (uint32_t line = 0; line < piece.view.rows; line++) {
            tl_cell cell = tl_shadow_first_flaw(shadow, tl_row(&piece.view, line), bytes);
            if (cell.mask != 0)
                return false;
            if (cell.unwritten == 0 || out->source[piece.row + line] != TL_NO_SOURCE)
                continue;
            if (cell.read_at == TL_NO_SOURCE && claimed == TL_NO_SOURCE)
                claimed = claim(step, port, &piece, line, by_rows);
            out->source[piece.row + line] = cell.read_at != TL_NO_SOURCE ? cell.read_at : claimed;
            out->any = true;
        }
    }
    return true;
}

static void spoil_lines(tl_shadow *shadow, const tl_view *view, const lines *spoilt)
{
    for (uint32_t first = 0, end = 0; spoilt->any && first < spoilt->count; first = end) {
        tl_source_id source = spoilt->source[first];
        while (end < spoilt->count && spoilt->source[end] == source)
            end++;
        tl_view part = tl_view_part(view, first, 0, end - first, view->cols);
        for (tl_piece piece = {0}; source != TL_NO_SOURCE && tl_next_piece(&part, &piece);)
            tl_shadow_spoil(shadow, &piece.view, source);
    }
}

/* Sums in place can keep their shadow, unless some are blank and must first be poisoned. */
static bool can_be_kept(tl_shadow *shadow, const tl_view *sums, const tl_view *out)
{
    if (sums->data != out->data)
        return false;
    for (tl_piece piece = {0}; tl_next_piece(sums, &piece);)
        if (tl_shadow_span_has_blank(shadow, &piece.view))
            return false;
    return true;
}

bool tl_follow_contract(const tl_step *step, const tl_port *ports, tl_shadow *const *shadows,
                        int count)
{
    const tl_view *out = ports[0].view;
    if (out->rows > MOST_LINES || out->cols > MOST_LINES)
        return false;
    lines rows, cols;
    rows.count = out->rows;
    cols.count = out->cols;
    rows.any = cols.any = false;
    memset(rows.source, TL_NO_SOURCE, rows.count);
    memset(cols.source, TL_NO_SOURCE, cols.count);

    bool accumulates = false;
    for (int i = 1; i < count; i++) {
        const tl_view *in = ports[i].view;
        bool is_sums = in->memory == out->memory;
        accumulates |= is_sums && in->data == out->data;
        if (tl_shadow_span_is_clean(shadows[i], in))
            continue;
        if (is_sums
                ? !can_be_kept(shadows[i], in, out)
                : !gather_lines(step, &ports[i], shadows[i], tl_spoils_rows(in) ? &rows : &cols))
            return false;
    }
    if (!accumulates && !tl_shadow_span_is_clean(shadows[0], out))
        for (tl_piece piece = {0}; tl_next_piece(out, &piece);)
            tl_shadow_clean(shadows[0], &piece.view);
    tl_view columns = tl_transposed(*out);
    spoil_lines(shadows[0], &columns, &cols);
    spoil_lines(shadows[0], out, &rows);
    return true;
}
