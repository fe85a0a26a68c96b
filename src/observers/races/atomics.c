#include "observers/races/atomics.h"

enum { FIRST_SLOTS = 64, NO_BLOCK = -1 };

typedef struct node {
    tl_clock clock;    /* Its `reads` are edges to earlier nodes. */
    uint32_t previous; /* One more edge: to the write that this node updated or read. */
    int32_t block;     /* The one whose agents the clock counts; NO_BLOCK for a read. */
    int64_t reader;    /* The last core to have read it. */
    uint64_t search;   /* The last search that came by, */
    uint32_t next;     /* and the node that it was to visit next. */
} node;

void tl_atomic_graph_free(tl_atomic_graph *graph)
{
    free(graph->nodes.items);
    free(graph->latest);
}

static node *node_at(const tl_atomic_graph *graph, uint32_t number)
{
    return (node *)graph->nodes.items + number - 1;
}

/* Returns its number, or 0 without memory. */
static uint32_t add_node(tl_atomic_graph *graph, const node *content)
{
    node *added = tl_list_append(&graph->nodes, sizeof *added);
    if (added == NULL)
        return 0;
    *added = *content;
    return (uint32_t)graph->nodes.count;
}

static struct tl_latest_write *slot_of(struct tl_latest_write *table, size_t slots,
                                       const void *element)
{
    size_t at = (size_t)(((uintptr_t)element * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
    while (table[at % slots].element != NULL && table[at % slots].element != element)
        at++;
    return &table[at % slots];
}

static bool grow(tl_atomic_graph *graph)
{
    size_t slots = graph->slots > 0 ? 2 * graph->slots : FIRST_SLOTS;
    struct tl_latest_write *table = calloc(slots, sizeof *table);
    if (table == NULL)
        return false;
    for (size_t i = 0; i < graph->slots; i++)
        if (graph->latest[i].element != NULL)
            *slot_of(table, slots, graph->latest[i].element) = graph->latest[i];
    free(graph->latest);
    graph->latest = table;
    graph->slots = slots;
    return true;
}

/* Where the node of the element's latest write is kept; it starts as 0. NULL without memory. */
static uint32_t *latest_write(tl_atomic_graph *graph, const void *element)
{
    if (2 * graph->elements >= graph->slots && !grow(graph))
        return NULL;
    struct tl_latest_write *slot = slot_of(graph->latest, graph->slots, element);
    graph->elements += slot->element == NULL;
    slot->element = element;
    return &slot->node;
}

static int64_t reader_id(const tl_core *core)
{
    return 1 + (core->block * TL_CORES_PER_BLOCK) + tl_sibling_index(core);
}

static bool add_read(tl_atomic_graph *graph, tl_core_clocks *own, uint32_t write)
{
    if (write == 0 || node_at(graph, write)->reader == reader_id(own->core))
        return true;
    node_at(graph, write)->reader = reader_id(own->core);
    int index = tl_sibling_index(own->core);
    node read = {.previous = write, .block = NO_BLOCK};
    read.clock.reads[index] = tl_clock_of(own, TL_PIPE_S)->reads[index];
    tl_clock gained = {0};
    tl_join_barriers(&gained, &node_at(graph, write)->clock);
    gained.reads[index] = add_node(graph, &read);
    tl_acquire(own, TL_PIPE_S, &gained);
    return gained.reads[index] != 0;
}

bool tl_follow_atomic(tl_atomic_graph *graph, tl_core_clocks *own, const tl_edge *atomic)
{
    uint32_t *latest = latest_write(graph, atomic->element);
    if (latest == NULL || (atomic->acquires && !add_read(graph, own, *latest)))
        return false;
    if (!atomic->changed)
        return true;
    /* An update passes on the writes before it. A store does not. */
    node write = {.previous = atomic->instr->result_count > 0 ? *latest : 0,
                  .block = (int32_t)own->core->block,
                  .reader = atomic->acquires ? reader_id(own->core) : 0};
    tl_release(own, TL_PIPE_S, &write.clock);
    if (write.previous != 0)
        tl_join_barriers(&write.clock, &node_at(graph, write.previous)->clock);
    *latest = add_node(graph, &write);
    return *latest != 0;
}

/* A node that is older than the access cannot come after it, and neither can any behind it. */
static void plan_visit(const tl_atomic_graph *graph, uint32_t *to_visit, uint32_t number,
                       const tl_access *earlier)
{
    if (number <= earlier->atomic_nodes || node_at(graph, number)->search == graph->searches)
        return;
    node_at(graph, number)->search = graph->searches;
    node_at(graph, number)->next = *to_visit;
    *to_visit = number;
}

bool tl_atomics_order(tl_atomic_graph *graph, const tl_access *earlier, const tl_clock *clock)
{
    uint32_t to_visit = 0;
    graph->searches++;
    for (;;) {
        for (int i = 0; i < TL_CORES_PER_BLOCK; i++)
            plan_visit(graph, &to_visit, clock->reads[i], earlier);
        if (to_visit == 0)
            return false;
        const node *visited = node_at(graph, to_visit);
        clock = &visited->clock;
        if (visited->block == earlier->block && clock->of[earlier->agent] >= earlier->epoch)
            return true;
        to_visit = visited->next;
        plan_visit(graph, &to_visit, visited->previous, earlier);
    }
}
