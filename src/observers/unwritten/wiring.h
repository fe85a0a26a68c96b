/* Joins a step's ports to the shadows of their memories. */
#ifndef TL_OBSERVERS_UNWRITTEN_WIRING_H
#define TL_OBSERVERS_UNWRITTEN_WIRING_H

#include "observers/unwritten/flow.h"
#include "observers/unwritten/flow_rules.h"

/* The ports of a step, and what the fast path has learnt of them. */
typedef struct tl_wiring {
    const tl_port *ports;
    int count;
    tl_shadow *shadow[TL_MAX_OPERANDS]; /* NULL if it is not on chip, or has no elements. */
    unsigned has[TL_MAX_OPERANDS];
    const tl_port *first_input, *output;
    unsigned first_has, others_have; /* Of the inputs. */
    tl_flows *flows;
} tl_wiring;

typedef enum tl_shadow_action {
    TL_SHADOW_SCAN,
    TL_SHADOW_CLEAN,
    TL_SHADOW_BLANK,
    TL_SHADOW_READ,
    TL_SHADOW_WRITE
} tl_shadow_action;

/* Only a scan has a result. */
static inline unsigned tl_act_on_piece(tl_shadow *shadow, const tl_view *piece,
                                       tl_shadow_action what, tl_cell *cells, size_t pitch)
{
    if (what == TL_SHADOW_SCAN)
        return tl_shadow_scan(shadow, piece);
    if (what == TL_SHADOW_CLEAN)
        tl_shadow_clean(shadow, piece);
    else if (what == TL_SHADOW_BLANK)
        tl_shadow_blank(shadow, piece);
    else if (what == TL_SHADOW_READ)
        tl_shadow_read(shadow, piece, cells, pitch);
    else
        tl_shadow_write(shadow, piece, cells, pitch);
    return 0;
}

static inline unsigned tl_act_on_port(tl_shadow *shadow, const tl_port *port, tl_shadow_action what,
                                      tl_cell *cells)
{
    const tl_view *view = port->view;
    size_t pitch = (size_t)view->cols * view->size;
    if (!tl_view_is_boxed(view))
        return tl_act_on_piece(shadow, view, what, cells, pitch);
    if ((what == TL_SHADOW_SCAN || what == TL_SHADOW_CLEAN) &&
        tl_shadow_span_is_clean(shadow, view))
        return 0;
    unsigned found = 0;
    for (tl_piece piece = {0}; tl_next_piece(view, &piece);) {
        size_t at = (piece.row * pitch) + ((size_t)piece.col * view->size);
        found |=
            tl_act_on_piece(shadow, &piece.view, what, cells != NULL ? cells + at : NULL, pitch);
    }
    return found;
}

static inline bool tl_has_shadow(const tl_view *view)
{
    return view->memory != NULL && view->memory->space != TL_DDR && !tl_view_is_empty(view);
}

/* Where a port lies in a followed output. The view of one that is out of bounds is a copy. */
static inline bool tl_find_window(const tl_transfer *transfer, const tl_wiring *w,
                                  const tl_port *port, tl_window *window)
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

static inline bool tl_overlaps_an_output(const tl_wiring *w, const tl_view *view)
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

static inline void tl_blank_scratch_tiles(const tl_wiring *w)
{
    for (int i = 0; i < w->count; i++)
        if ((w->ports[i].is & TL_SCRATCH) && w->shadow[i] != NULL &&
            !tl_overlaps_an_output(w, w->ports[i].view))
            tl_act_on_port(w->shadow[i], &w->ports[i], TL_SHADOW_BLANK, NULL);
}

static inline bool tl_takes_numbers(tl_flow flow)
{
    return flow != TL_FLOW_NONE && flow != TL_FLOW_COPY && flow != TL_FLOW_BITWISE &&
           flow != TL_FLOW_SELECT && flow != TL_FLOW_GATHER;
}

#endif
