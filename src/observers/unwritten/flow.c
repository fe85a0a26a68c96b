#include "observers/unwritten/flow.h"

#include <string.h>

#include "observers/unwritten/flow_report.h"
#include "observers/unwritten/padding.h"
#include "observers/unwritten/scalars.h"
#include "observers/unwritten/state.h"
#include "observers/unwritten/tile_moves.h"

void tl_flows_start(tl_flows *flows, tl_outputs *outputs)
{
    flows->outputs = outputs;
    if (outputs != NULL) {
        tl_written_bytes_clear(&flows->own_written);
        flows->written = outputs->is_shared ? &outputs->shared : &flows->own_written;
    }
    flows->sources.count = TL_FIRST_SOURCE;
    for (int owner = 0; owner < TL_CORES_PER_BLOCK; owner++)
        for (int space = 0; space < TL_SPACES; space++)
            flows->shadow[owner][space].known = 0;
}

void tl_flows_release(tl_flows *flows)
{
    for (int owner = 0; owner < TL_CORES_PER_BLOCK; owner++)
        for (int space = 0; space < TL_SPACES; space++)
            tl_shadow_release(&flows->shadow[owner][space]);
    tl_written_bytes_clear(&flows->own_written);
    free(flows->cells.data);
    free(flows->moved.data);
}

/* The ports of a step, and what the fast path has learnt of them. */
typedef struct wiring {
    const tl_port *ports;
    int count;
    tl_shadow *shadow[TL_MAX_OPERANDS]; /* NULL if it is not on chip, or has no elements. */
    unsigned has[TL_MAX_OPERANDS];
    const tl_port *first_input, *output;
    unsigned first_has, others_have; /* Of the inputs. */
    tl_flows *flows;
} wiring;

typedef enum action { SCAN, CLEAN, BLANK, READ, WRITE } action;

/* Only a scan has a result. */
static inline unsigned act_on_piece(tl_shadow *shadow, const tl_view *piece, action what,
                                    tl_cell *cells, size_t pitch)
{
    if (what == SCAN)
        return tl_shadow_scan(shadow, piece);
    if (what == CLEAN)
        tl_shadow_clean(shadow, piece);
    else if (what == BLANK)
        tl_shadow_blank(shadow, piece);
    else if (what == READ)
        tl_shadow_read(shadow, piece, cells, pitch);
    else
        tl_shadow_write(shadow, piece, cells, pitch);
    return 0;
}

static inline unsigned act(tl_shadow *shadow, const tl_port *port, action what, tl_cell *cells)
{
    const tl_view *view = port->view;
    size_t pitch = (size_t)view->cols * view->size;
    if (!tl_view_is_boxed(view))
        return act_on_piece(shadow, view, what, cells, pitch);
    if ((what == SCAN || what == CLEAN) && tl_shadow_span_is_clean(shadow, view))
        return 0;
    unsigned found = 0;
    for (tl_piece piece = {0}; tl_next_piece(view, &piece);) {
        size_t at = (piece.row * pitch) + ((size_t)piece.col * view->size);
        found |= act_on_piece(shadow, &piece.view, what, cells != NULL ? cells + at : NULL, pitch);
    }
    return found;
}

static bool is_on_chip(const tl_view *view)
{
    return view->memory != NULL && view->memory->space != TL_DDR && !tl_view_is_empty(view);
}

/* Whether each row starts a granule, so that the states alone can describe a mask. */
static bool is_in_granules(const tl_port *mask)
{
    const tl_view *view = mask->view;
    return !tl_view_is_boxed(view) &&
           ((view->data - view->memory->base) | view->pitch) % TL_GRANULE_BYTES == 0;
}

static uint32_t bits_in_granule(uint32_t cols, uint32_t granule)
{
    uint32_t before = granule * TL_GRANULE_BITS, left = cols > before ? cols - before : 0;
    return left < TL_GRANULE_BITS ? left : TL_GRANULE_BITS;
}

static bool mark_mask(const tl_transfer *transfer, const wiring *w)
{
    const tl_view *view = w->output->view;
    tl_shadow *shadow = w->shadow[w->output - w->ports];
    uint32_t bytes = view->cols * view->size, cols = w->first_input->view->cols;
    if (shadow == NULL || !is_in_granules(w->output) || bytes % TL_GRANULE_BYTES != 0)
        return false;
    uint8_t *states = tl_shadow_states(shadow, view);
    size_t pitch = (size_t)view->pitch / TL_GRANULE_BYTES, rows = view->rows;
    tl_source_id id = TL_NO_SOURCE;
    for (uint32_t granule = 0; granule < bytes / TL_GRANULE_BYTES; granule++) {
        uint32_t bits = bits_in_granule(cols, granule);
        if (granule == 0 || bits < TL_GRANULE_BITS)
            id = bits > 0 ? tl_mask_source(transfer, w->output, bits) : TL_CLEAN;
        if (id >= TL_MIXED || id == TL_UNKNOWN_SOURCE)
            return false;
        for (size_t row = 0; row < rows; row++)
            states[(row * pitch) + granule] = id;
    }
    return true;
}

/* Whether the states alone show that a select's mask is what it needs. */
static bool is_whole_mask(tl_shadow *shadow, const tl_port *mask, const tl_view *out)
{
    if (!is_in_granules(mask))
        return false;
    const uint8_t *states = tl_shadow_states(shadow, mask->view);
    size_t pitch = (size_t)mask->view->pitch / TL_GRANULE_BYTES;
    for (uint32_t granule = 0; granule * TL_GRANULE_BITS < out->cols; granule++) {
        unsigned id = states[granule], differences = 0;
        const tl_source *source = &shadow->sources->at[id];
        if (id >= TL_MIXED || source->bits < bits_in_granule(out->cols, granule) ||
            !tl_mask_pitch_fits(source, out->rows, out->cols, mask->view->pitch))
            return false;
        for (size_t row = 1; row < out->rows; row++)
            differences |= states[(row * pitch) + granule] ^ id;
        if (differences != 0)
            return false;
    }
    return true;
}

static bool open_shadows(tl_core *core, wiring *w)
{
    tl_flows *flows = w->flows = &tl_unwritten_of(core)->flows;
    for (int i = 0; i < w->count; i++) {
        const tl_port *port = &w->ports[i];
        const tl_memory *memory = port->view->memory;
        w->shadow[i] = NULL;
        w->has[i] = 0;
        if ((port->is & TL_WRITE) && w->output == NULL)
            w->output = port;
        if ((port->is & TL_READ) && w->first_input == NULL)
            w->first_input = port;
        if (!is_on_chip(port->view))
            continue;
        w->shadow[i] = &flows->shadow[tl_owner_of(core, memory)][memory->space];
        if (w->shadow[i]->state == NULL && !tl_shadow_init(w->shadow[i], memory, &flows->sources))
            return false;
    }
    return true;
}

/* Returns whether the step has a mask to select by that needs a closer look. */
static bool scan_inputs(const tl_transfer *transfer, wiring *w)
{
    bool needs_mask_check = false;
    for (int i = 0; i < w->count; i++) {
        const tl_port *port = &w->ports[i];
        if (!(port->is & TL_READ) || w->shadow[i] == NULL)
            continue;
        if (port == w->first_input && transfer->flow == TL_FLOW_SELECT) {
            needs_mask_check = !is_whole_mask(w->shadow[i], port, w->output->view);
            if (!needs_mask_check)
                continue;
        }
        w->has[i] = act(w->shadow[i], port, SCAN, NULL);
        *(port == w->first_input ? &w->first_has : &w->others_have) |= w->has[i];
    }
    return needs_mask_check;
}

/* Where a port lies in a followed output. The view of one that is out of bounds is a copy. */
static bool find_window(const tl_transfer *transfer, const wiring *w, const tl_port *port,
                        tl_window *window)
{
    const tl_call *call = transfer->call;
    if (!tl_is_followed(w->flows->outputs, port->view->memory) || tl_view_is_empty(port->view))
        return false;
    if (call != NULL && (call->out_of_bounds & TL_BIT(port->operand)))
        *window = call->window[port->operand];
    else
        *window = (tl_window){*port->view, port->view->data - port->view->memory->base};
    return !window->lost && window->view.rows == port->view->rows &&
           window->view.cols == port->view->cols && window->view.size == port->view->size;
}

static void scan_outputs(const tl_transfer *transfer, wiring *w)
{
    for (int i = 0; i < w->count; i++) {
        const tl_port *port = &w->ports[i];
        bool updates = transfer->instr->is_atomic && (port->is & TL_WRITE);
        tl_window window;
        if (!(updates || (port->is & TL_READ)) || !find_window(transfer, w, port, &window) ||
            !tl_find_unwritten(w->flows->written, &window.view, window.offset, NULL))
            continue;
        if (updates) {
            tl_report_unwritten_update(transfer, port);
        } else {
            w->has[i] = TL_HAS_UNWRITTEN;
            *(port == w->first_input ? &w->first_has : &w->others_have) |= TL_HAS_UNWRITTEN;
        }
    }
}

static bool mark_outputs(const tl_transfer *transfer, const wiring *w)
{
    tl_window window;
    for (const tl_port *port = w->ports; port < w->ports + w->count; port++)
        if ((port->is & TL_WRITE) && find_window(transfer, w, port, &window) &&
            !tl_mark_written(w->flows->written, &window.view, window.offset))
            return false;
    return true;
}

static bool overlaps_an_output(const wiring *w, const tl_view *view)
{
    for (int i = 0; i < w->count; i++) {
        const tl_view *out = w->ports[i].view;
        if ((w->ports[i].is & TL_WRITE) && w->shadow[i] != NULL && out->memory == view->memory &&
            out->data < view->data + tl_view_span(view) &&
            view->data < out->data + tl_view_span(out))
            return true;
    }
    return false;
}

static void blank_scratch_tiles(const wiring *w)
{
    for (int i = 0; i < w->count; i++)
        if ((w->ports[i].is & TL_SCRATCH) && w->shadow[i] != NULL &&
            !overlaps_an_output(w, w->ports[i].view))
            act(w->shadow[i], &w->ports[i], BLANK, NULL);
}

static void clean_outputs(const wiring *w)
{
    for (int i = 0; i < w->count; i++)
        if ((w->ports[i].is & TL_WRITE) && w->shadow[i] != NULL)
            act(w->shadow[i], &w->ports[i], CLEAN, NULL);
}

static tl_cell_grid grid_of(const tl_port *port, tl_cell *cells)
{
    const tl_view *view = port->view;
    return (tl_cell_grid){port, cells, view->rows, view->cols, view->size};
}

static uint32_t offset_of_cell(const tl_transfer *transfer, const tl_cell_grid *grid, size_t index)
{
    uint32_t lane = (uint32_t)(index / grid->size), row = lane / grid->cols,
             col = lane % grid->cols;
    const tl_view *view = grid->port->view;
    const tl_call *call = transfer->call;
    __int128 offset = view->data - view->memory->base;
    if (call != NULL && (call->out_of_bounds & TL_BIT(grid->port->operand))) {
        view = &call->window[grid->port->operand].view;
        offset = call->window[grid->port->operand].offset;
    }
    offset += tl_wide_offset(view->down, view->pitch, row) +
              tl_wide_offset(view->across, view->step, col);
    return (uint32_t)offset + (uint32_t)(index % grid->size);
}

static bool is_unread(const tl_cell *cell)
{
    return cell->unwritten != 0 && cell->read_at == TL_NO_SOURCE;
}

/* Makes this op the source of the unwritten bytes that it is the first to read. */
static void claim_unread_bytes(const tl_transfer *transfer, const tl_cell_grid *in)
{
    size_t first = 0, end = tl_cell_count(in);
    while (first < end && !is_unread(&in->cells[first]))
        first += tl_equal_at_start(in->cells + first, end - first);
    while (first < end && !is_unread(&in->cells[end - 1]))
        end--;
    if (first == end)
        return;
    uint32_t from = offset_of_cell(transfer, in, first), to = offset_of_cell(transfer, in, end - 1);
    tl_source_id id = tl_source_id_of(&tl_unwritten_of(transfer->core)->flows.sources,
                                      &(tl_source){.instr = transfer->instr,
                                                   .core = transfer->core,
                                                   .memory = in->port->view->memory,
                                                   .operand = in->port->operand,
                                                   .first_byte = from < to ? from : to,
                                                   .end_byte = (from < to ? to : from) + 1,
                                                   .row = (uint32_t)(first / in->size / in->cols),
                                                   .col = (uint32_t)(first / in->size % in->cols)});
    for (size_t count = 0; first < end; first += count) {
        tl_cell *run = in->cells + first, claimed = *run;
        count = tl_equal_at_start(run, end - first);
        claimed.read_at = id;
        if (is_unread(run))
            tl_fill_cells(run, count, claimed);
    }
}

static bool takes_numbers(tl_flow flow)
{
    return flow != TL_FLOW_NONE && flow != TL_FLOW_COPY && flow != TL_FLOW_BITWISE &&
           flow != TL_FLOW_SELECT && flow != TL_FLOW_GATHER;
}

static void judge_input(const tl_transfer *transfer, const tl_cell_grid *in)
{
    bool steers = (in->port->is & TL_STEERS) != 0;
    size_t count = tl_cell_count(in);
    if (steers && (in->has & TL_HAS_UNWRITTEN))
        tl_report_unwritten_among(transfer, in->cells, count, TL_INTO_ADDRESS, in->port->operand);
    if (!(in->has & TL_HAS_MASK) || !(steers || takes_numbers(transfer->flow)))
        return;
    for (size_t i = 0; i < count; i++) {
        if (in->cells[i].mask != 0 &&
            !tl_is_flow_silenced(transfer->core, transfer->instr, TL_MASK_AS_NUMBER,
                                 in->cells[i].made_at)) {
            tl_report_mask_as_number(transfer, in->port, in->cells[i].made_at);
            return;
        }
    }
}

static size_t cells_for(const tl_port *port)
{
    return (size_t)port->view->rows * port->view->cols * port->view->size;
}

enum { SCALAR_CELLS = sizeof(tl_number) };

/* Returns the first cell that is still free. */
static tl_cell *read_inputs(tl_transfer *transfer, const wiring *w, tl_cell *cells)
{
    for (int i = 0; i < w->count; i++) {
        if (!(w->ports[i].is & TL_READ))
            continue;
        tl_cell_grid *in = &transfer->in[transfer->inputs++];
        *in = grid_of(&w->ports[i], cells);
        in->has = w->has[i];
        cells += tl_cell_count(in);
        if (w->shadow[i] != NULL)
            act(w->shadow[i], in->port, READ, in->cells);
        else
            memset(in->cells, 0, tl_cell_count(in) * sizeof *cells);
        tl_window window;
        if (in->has != 0 && w->shadow[i] == NULL && find_window(transfer, w, in->port, &window))
            tl_find_unwritten(w->flows->written, &window.view, window.offset, in->cells);
        if (in->has & TL_HAS_UNWRITTEN)
            claim_unread_bytes(transfer, in);
        judge_input(transfer, in);
    }
    tl_source_id scalar = tl_unwritten_scalar_data(transfer->core, transfer->instr);
    if (scalar == TL_NO_SOURCE || transfer->inputs == TL_MAX_OPERANDS)
        return cells;
    transfer->in[transfer->inputs++] =
        (tl_cell_grid){NULL, cells, 1, 1, SCALAR_CELLS, TL_HAS_UNWRITTEN, true};
    for (int i = 0; i < SCALAR_CELLS; i++)
        *cells++ = (tl_cell){.unwritten = UINT8_MAX, .read_at = scalar};
    return cells;
}

/* A fill of global memory may be huge. Its elements are alike, so only the first is followed. */
static bool is_global_fill(const tl_transfer *transfer, const tl_port *port)
{
    return transfer->flow == TL_FLOW_NONE && !is_on_chip(port->view);
}

static bool write_output(const tl_transfer *transfer, const tl_port *port, tl_shadow *shadow,
                         tl_cell *cells)
{
    tl_cell_grid out = grid_of(port, cells);
    if (is_global_fill(transfer, port))
        out.rows = out.cols = 1;
    size_t count = tl_cell_count(&out);
    memset(cells, 0, count * sizeof *cells);
    if (!tl_apply_flow(transfer, &out))
        return false;
    if (shadow == NULL) {
        tl_report_unwritten_among(transfer, cells, count, TL_INTO_OUTPUT, port->operand);
        return true;
    }
    if ((port->is & TL_PARTLY) && transfer->call != NULL) {
        act(shadow, port, READ, cells + count);
        if (!tl_keep_untouched_cells(transfer, &out, cells + count))
            return false;
    }
    act(shadow, port, WRITE, cells);
    return true;
}

static bool follow_slowly(tl_transfer *transfer, const wiring *w)
{
    size_t needed = 2 * (size_t)SCALAR_CELLS;
    for (const tl_port *port = w->ports; port < w->ports + w->count; port++) {
        needed += port->is & TL_READ ? cells_for(port) : 0;
        needed +=
            (port->is & TL_WRITE) && !is_global_fill(transfer, port) ? 2 * cells_for(port) : 0;
    }
    tl_cell *cells = (tl_cell *)tl_scratch_reserve(&tl_unwritten_of(transfer->core)->flows.cells,
                                                   needed * sizeof *cells);
    if (cells == NULL)
        return false;
    cells = read_inputs(transfer, w, cells);
    if (transfer->instr->result_count > 0)
        tl_taint_result(transfer->core, transfer->instr, tl_unwritten_in_any_input(transfer));
    blank_scratch_tiles(w);
    for (int i = 0; i < w->count; i++)
        if ((w->ports[i].is & TL_WRITE) && !tl_view_is_empty(w->ports[i].view) &&
            !write_output(transfer, &w->ports[i], w->shadow[i], cells))
            return false;
    return true;
}

/* A mask is small, so it can be judged bit by bit while the data stays on the fast path. */
static bool judge_mask_alone(tl_transfer *transfer, wiring *w)
{
    const tl_port *mask = w->first_input;
    tl_cell *cells = (tl_cell *)tl_scratch_reserve(&tl_unwritten_of(transfer->core)->flows.cells,
                                                   cells_for(mask) * sizeof *cells);
    if (cells == NULL)
        return false;
    transfer->in[0] = grid_of(mask, cells);
    act(w->shadow[mask - w->ports], mask, READ, cells);
    tl_judge_mask(transfer, w->output->view);
    w->first_has &= ~(unsigned)TL_HAS_MASK;
    return true;
}

static inline bool follow_ports(tl_transfer *transfer, wiring *w)
{
    if (scan_inputs(transfer, w) && !judge_mask_alone(transfer, w))
        return false;

    unsigned has = w->first_has | w->others_have;
    bool stays_on_chip = w->output != NULL && is_on_chip(w->output->view);
    if (!stays_on_chip && !takes_numbers(transfer->flow) && transfer->flow != TL_FLOW_GATHER)
        has &= ~(unsigned)TL_HAS_MASK;
    if (has != 0 || (stays_on_chip && (w->output->is & TL_PARTLY)) ||
        (transfer->core->has_taint &&
         tl_unwritten_scalar_data(transfer->core, transfer->instr) != TL_NO_SOURCE))
        return follow_slowly(transfer, w);

    blank_scratch_tiles(w);
    if (transfer->flow == TL_FLOW_COMPARE)
        return mark_mask(transfer, w) || follow_slowly(transfer, w);
    clean_outputs(w);
    return true;
}

static bool follow(tl_transfer *transfer, const tl_port *ports, int count)
{
    wiring w;
    w.ports = ports;
    w.count = count;
    w.first_input = w.output = NULL;
    w.first_has = w.others_have = 0;
    transfer->inputs = 0;
    if (!open_shadows(transfer->core, &w))
        return false;
    if (tl_follow_padding(transfer, ports, w.shadow, count))
        return true;
    if (w.flows->outputs != NULL)
        scan_outputs(transfer, &w);
    return follow_ports(transfer, &w) && (w.flows->outputs == NULL || mark_outputs(transfer, &w));
}

bool tl_follow(tl_core *core, const tl_step *step, tl_flow flow, const tl_port *ports, int count)
{
    tl_transfer transfer;
    transfer.core = core;
    transfer.instr = step->instr;
    transfer.call = NULL;
    transfer.flow = flow;
    return follow(&transfer, ports, count) || tl_fail_out_of_memory(core->report);
}

bool tl_read_shadow(tl_core *core, const tl_view *view, tl_cell *cells)
{
    const tl_port port = {view};
    wiring w = {&port, 1};
    if (!open_shadows(core, &w))
        return tl_fail_out_of_memory(core->report);
    if (w.shadow[0] == NULL)
        return false;
    act(w.shadow[0], &port, READ, cells);
    return true;
}

bool tl_follow_call(tl_call *call)
{
    const tl_instr *instr = call->instr;
    tl_port ports[TL_MAX_OPERANDS];
    tl_view outside[TL_MAX_OPERANDS];
    int count = 0;
    for (unsigned rest = instr->touches; rest != 0; rest &= rest - 1) {
        int i = __builtin_ctz(rest);
        tl_port *port = &ports[count++];
        *port = (tl_port){&call->arg[i], tl_operand_of(instr, i)->is, i};
        if (!(port->is & (TL_READ | TL_WRITE))) {
            port->view = &((const tl_tile *)tl_handle_at(call->core, call->step, i))->view;
        } else if ((call->out_of_bounds & TL_BIT(i)) && is_on_chip(port->view)) {
            outside[i] = call->arg[i]; /* It has its own finding, and no shadow. */
            outside[i].rows = 0;
            port->view = &outside[i];
        }
    }
    tl_transfer transfer;
    transfer.core = call->core;
    transfer.instr = instr;
    transfer.call = call;
    transfer.flow = instr->op->family->flow;
    return follow(&transfer, ports, count) || tl_fail_out_of_memory(call->report);
}
