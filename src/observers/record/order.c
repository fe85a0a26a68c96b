#include "observers/record/order.h"

#include <string.h>

typedef struct issue {
    size_t ops;
    tl_dependencies of_scalar;
} issue;

typedef struct atomic_write {
    const void *element;
    int64_t writer; /* One pipe of one core. */
    size_t op;
    size_t next; /* In its bucket, counted from 1. */
} atomic_write;

void tl_core_order_free(tl_core_order *order)
{
    for (tl_pipe pipe = 0; pipe < TL_PIPE_ALL; pipe++)
        free(order->pipes[pipe].queue.items);
    free(order->writes_seen.items);
}

static void *append(const tl_ordering *order, tl_list *list, size_t item_size)
{
    void *item = tl_list_append(list, item_size);
    order->events->text.failed |= item == NULL;
    return item;
}

/* A function is one op, so it can seem to wait for a later op. Such an edge is left out. */
static void write_edge(const tl_ordering *order, size_t from, size_t to, const char *kind)
{
    if (from >= to)
        return;
    tl_json_open(order->events, NULL, '{');
    tl_json_string(order->events, "event", "edge");
    tl_json_string(order->events, "kind", kind);
    tl_json_uint(order->events, "from", from - 1);
    tl_json_uint(order->events, "to", to - 1);
    tl_json_close(order->events, '}');
}

static void wait_for(tl_dependencies *waits, tl_pipe pipe, size_t op, const char *kind)
{
    if (op > waits->on[pipe].op)
        waits->on[pipe] = (tl_dependency){op, kind};
}

/* Passes on the edges that lead to no op yet. They keep their kinds if `kind` is NULL. */
static void inherit(tl_dependencies *waits, const tl_dependencies *from, const char *kind)
{
    for (tl_pipe pipe = 0; pipe < TL_PIPE_ALL; pipe++)
        if (from->on[pipe].kind != NULL)
            wait_for(waits, pipe, from->on[pipe].op, kind != NULL ? kind : from->on[pipe].kind);
}

static void wait_for_pipe(const tl_core_order *own, tl_dependencies *waits, tl_pipe earlier,
                          const char *kind)
{
    wait_for(waits, earlier, own->pipes[earlier].latest, kind);
    inherit(waits, &own->pipes[earlier].waits, kind);
}

static void write_edges_to(const tl_ordering *order, tl_dependencies *waits, size_t op)
{
    for (tl_dependency *on = waits->on; on < waits->on + TL_PIPE_ALL; on++) {
        if (on->kind != NULL)
            write_edge(order, on->op, op, on->kind);
        on->kind = NULL;
    }
}

void tl_close_op_event(const tl_ordering *order, const tl_instr *instr, tl_pipe pipe)
{
    tl_core_order *own = order->own;
    tl_pipe_order *at = &own->pipes[pipe];
    if (order->core->sync.stalled_pipes & TL_BIT(pipe))
        tl_json_uint(order->events, "issued", at->issued);
    else /* S issues the op, which so comes after all that S has waited for. */
        inherit(&at->waits, &own->pipes[TL_PIPE_S].waits, NULL);
    tl_json_close(order->events, '}');
    write_edges_to(order, &at->waits, order->ops);
    at->latest = order->ops;
    if (pipe == TL_PIPE_S && instr->writes != 0)
        own->scalar_store = order->ops;
}

void tl_note_mutex_release(const tl_ordering *order, tl_pipe pipe, uint32_t ids)
{
    for (; ids != 0; ids &= ids - 1) {
        int id = __builtin_ctz(ids);
        order->own->mutexes[id] = (tl_dependencies){0};
        wait_for_pipe(order->own, &order->own->mutexes[id], pipe, "mutex");
        order->own->released_by[id] = pipe;
    }
}

static void acquire_mutexes(tl_core_order *own, tl_pipe pipe, uint32_t ids)
{
    for (; ids != 0; ids &= ids - 1)
        if (own->released_by[__builtin_ctz(ids)] != pipe) /* It orders nothing within one pipe. */
            inherit(&own->pipes[pipe].waits, &own->mutexes[__builtin_ctz(ids)], NULL);
}

static void follow_unit_flags(tl_core_order *own, const tl_edge *edge)
{
    bool is_fix = edge->pipe == TL_PIPE_FIX;
    tl_pipe_order *at = &own->pipes[edge->pipe];
    for (const uint8_t *unit = edge->units; unit < edge->units + edge->unit_count; unit++) {
        if (edge->acquires)
            wait_for(&at->waits, is_fix ? TL_PIPE_M : TL_PIPE_FIX, own->units[!is_fix][*unit],
                     "unit flag");
        else
            own->units[is_fix][*unit] = at->latest;
    }
}

static void follow_pipes(tl_core_order *own, const tl_edge *edge)
{
    tl_dependencies *waits = &own->pipes[edge->pipe].waits;
    const char *kind =
        edge->earlier == TL_PIPE_ALL || edge->earlier == edge->pipe ? "drain" : "hand-over";
    for (tl_pipe each = 0; each < TL_PIPE_ALL; each++) {
        if (edge->earlier != each && edge->earlier != TL_PIPE_ALL)
            continue;
        if (each == TL_PIPE_S && edge->pipe == TL_PIPE_S) /* Only its stores can be unfinished. */
            wait_for(waits, each, own->scalar_store, kind);
        else
            wait_for_pipe(own, waits, each, kind);
    }
}

static void follow_mem_bar(const tl_ordering *order, size_t function)
{
    tl_pipe_order *pipes = order->own->pipes;
    wait_for(&pipes[TL_PIPE_S].waits, TL_PIPE_S, order->own->scalar_store, "mem_bar");
    wait_for(&pipes[TL_PIPE_V].waits, TL_PIPE_S, order->own->scalar_store, "mem_bar");
    if (function != 0)
        write_edges_to(order, &pipes[TL_PIPE_V].waits, function);
}

static void follow_queue(const tl_ordering *order, const tl_edge *edge)
{
    tl_pipe_order *at = &order->own->pipes[edge->pipe];
    if (!edge->acquires) {
        issue *added = append(order, &at->queue, sizeof *added);
        if (added != NULL)
            *added = (issue){order->ops, order->own->pipes[TL_PIPE_S].waits};
    } else if (at->queue_head < at->queue.count) {
        const issue *oldest = (const issue *)at->queue.items + at->queue_head++;
        at->issued = oldest->ops;
        inherit(&at->waits, &oldest->of_scalar, NULL);
        size_t left = at->queue.count - at->queue_head;
        if (left < at->queue_head) { /* The list of a pipe that always lags must stay short. */
            memmove(at->queue.items, oldest + 1, left * sizeof *oldest);
            at->queue.count = left;
            at->queue_head = 0;
        }
    }
}

static int64_t writer_id(const tl_core *core, tl_pipe pipe)
{
    return (((core->block * TL_CORES_PER_BLOCK) + tl_sibling_index(core)) * TL_PIPE_ALL) + pipe;
}

/* Gives the reader an edge, unless its core has read this write, or a later one of that writer. */
static void read_from(const tl_ordering *order, const atomic_write *write, size_t reader)
{
    tl_list *list = &order->own->writes_seen;
    atomic_write *seen = NULL;
    for (size_t i = 0; i < list->count && seen == NULL; i++)
        if (((atomic_write *)list->items)[i].writer == write->writer)
            seen = (atomic_write *)list->items + i;
    if (seen != NULL && seen->op >= write->op)
        return;
    seen = seen != NULL ? seen : append(order, list, sizeof *seen);
    if (seen != NULL)
        *seen = *write;
    write_edge(order, write->op, reader, "atomic");
}

/* A read comes after the element's last store, and after every update since. Threads publish the
 * work of their function only after a fence; without one, they publish that of S. */
static void follow_atomic(const tl_ordering *order, const tl_edge *edge, size_t running)
{
    tl_list *entries = &order->atomics->entries;
    uint64_t hash = ((uint64_t)(uintptr_t)edge->element * UINT64_C(0x9E3779B97F4A7C15)) >> 32;
    size_t *bucket = &order->atomics->buckets[hash % TL_ATOMIC_BUCKETS];
    tl_pipe pipe = order->own->has_fenced ? edge->pipe : TL_PIPE_S;
    const atomic_write own = {edge->element, writer_id(order->core, pipe),
                              order->own->pipes[pipe].latest, *bucket};
    bool is_listed = false;
    for (size_t at = *bucket; at != 0;) {
        atomic_write *write = (atomic_write *)entries->items + at - 1;
        at = write->next;
        if (write->element != edge->element)
            continue;
        if (edge->acquires && running != 0 && write->op != 0 &&
            write->writer != writer_id(order->core, edge->pipe))
            read_from(order, write, running);
        is_listed |= write->writer == own.writer;
        if (edge->changed && write->writer == own.writer)
            write->op = own.op;
        else if (edge->changed && edge->instr->result_count == 0)
            write->op = 0;
    }
    atomic_write *added =
        edge->changed && own.op != 0 && !is_listed ? append(order, entries, sizeof own) : NULL;
    if (added != NULL) {
        *added = own;
        *bucket = entries->count;
    }
}

void tl_record_edge(const tl_ordering *order, const tl_edge *edge, size_t running)
{
    switch (edge->kind) {
    case TL_EDGE_MUTEXES:
        if (edge->acquires)
            acquire_mutexes(order->own, edge->pipe, edge->mutex_ids);
        else
            tl_note_mutex_release(order, edge->pipe, edge->mutex_ids);
        break;
    case TL_EDGE_UNIT_FLAGS:
        follow_unit_flags(order->own, edge);
        break;
    case TL_EDGE_QUEUE:
        follow_queue(order, edge);
        break;
    case TL_EDGE_ATOMIC:
        if (order->atomics != NULL)
            follow_atomic(order, edge, running);
        break;
    case TL_EDGE_PIPES:
        follow_pipes(order->own, edge);
        break;
    case TL_EDGE_MEM_BAR:
        if (edge->orders & TL_SCALAR_STORES_FIRST)
            follow_mem_bar(order, running);
        break;
    case TL_EDGE_FENCE:
        order->own->has_fenced = true;
        break;
    case TL_EDGE_SIGNAL: /* These are recorded as ops, as is the sync_all of a grid barrier. */
    case TL_EDGE_BARRIER:
    case TL_EDGE_GRID_BARRIER:
    case TL_EDGE_COLLECTIVE: /* These order the threads within one op. */
    case TL_EDGE_THREAD_BARRIER:
    case TL_EDGE_WRITE_BACK:
        break;
    }
}
