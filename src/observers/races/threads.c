/* Races between the threads of one launch. To the other checkers, all of them are pipe V. */
#include "observers/races/races.h"

#include <string.h>

#include "ops/simt/simt.h"

enum { FIRST_CAPACITY = 512 };

typedef struct visit {
    const tl_instr *instr; /* NULL: none. */
    uint64_t time;
    uint32_t thread;
} visit;

/* What has happened to the element that starts at an address. */
typedef struct cell {
    const uint8_t *address;
    visit store;
    visit reads[2]; /* The latest, and the latest by another thread. */
    visit atomics[2];
} cell;

static cell *probe(cell *cells, size_t capacity, const uint8_t *address)
{
    size_t at = ((uint64_t)(uintptr_t)address * UINT64_C(0x9E3779B97F4A7C15)) >> 32;
    while (cells[at & (capacity - 1)].address != NULL &&
           cells[at & (capacity - 1)].address != address)
        at++;
    return &cells[at & (capacity - 1)];
}

static bool grow_table(tl_core *core)
{
    tl_simt *simt = core->simt;
    size_t capacity = simt->cell_capacity > 0 ? 2 * simt->cell_capacity : FIRST_CAPACITY;
    cell *old = (cell *)core->simt_cells.data, *cells = calloc(capacity, sizeof *cells);
    if (cells == NULL)
        return false;
    for (size_t i = 0; i < simt->cell_capacity; i++)
        if (old[i].address != NULL)
            *probe(cells, capacity, old[i].address) = old[i];
    free(old);
    core->simt_cells = (tl_scratch){(uint8_t *)cells, capacity * sizeof *cells};
    simt->cell_capacity = capacity;
    return true;
}

static cell *cell_at(tl_core *core, const uint8_t *address)
{
    tl_simt *simt = core->simt;
    if (2 * simt->cell_count >= simt->cell_capacity && !grow_table(core))
        return NULL;
    cell *found = probe((cell *)core->simt_cells.data, simt->cell_capacity, address);
    simt->cell_count += found->address == NULL;
    found->address = address;
    return found;
}

/* By a barrier, by a collective of both lanes, or by a fence and an atomic on one side and a later
 * atomic on the other, as in a lock. */
static bool is_ordered(const tl_simt *simt, const visit *earlier)
{
    if (earlier->instr == NULL || earlier->thread == simt->current ||
        earlier->time < simt->last_barrier)
        return true;
    const tl_thread *own = &simt->threads[simt->current], *other = &simt->threads[earlier->thread];
    if (simt->plan->converges && earlier->thread / TL_WARP_LANES == simt->current / TL_WARP_LANES &&
        earlier->time < own->met[earlier->thread % TL_WARP_LANES])
        return true;
    return earlier->time < other->published && earlier->time < own->acquired;
}

static const char *verb_of(const tl_instr *instr)
{
    if (instr->is_atomic)
        return "updates";
    return instr->op == &tl_simt_store_op ? "writes" : "reads";
}

static void report_race(tl_core *core, const tl_instr *instr, const visit *earlier)
{
    tl_origin origin = tl_origin_on(core, instr);
    const tl_value *offset = &instr->arg[1];
    int64_t index[TL_MAX_RANK] = {0};
    for (uint32_t axis = 0; axis < offset->count; axis++)
        index[axis] = tl_item_at(core, instr, 1, axis);
    tl_phrase note = {""}, other_note = {""};
    tl_phrase_add(&note, "thread %u %s it", core->simt->current, verb_of(instr));
    tl_phrase_add(&other_note, "thread %u %s it", earlier->thread, verb_of(earlier->instr));
    tl_evidence evidence = {.other = tl_origin_on(core, earlier->instr),
                            .note = note.text,
                            .other_note = other_note.text};
    origin.evidence = &evidence;
    tl_note_finding(core->report, origin, TL_SIMT_RACE,
                    "threads %u and %u use element %s of `%s` in no sure order" TL_HINT
                    "put pl.simt.syncthreads() between the two, or make both atomic",
                    earlier->thread, core->simt->current,
                    tl_list_phrase(index, (int)offset->count).text, tl_name_of(instr, 0));
}

static const visit *unordered_among(const tl_simt *simt, const visit *visits, int count)
{
    for (int i = 0; i < count; i++)
        if (!is_ordered(simt, &visits[i]))
            return &visits[i];
    return NULL;
}

/* Several threads may store one value, as when any of them raises a flag. */
static const visit *find_rival(const tl_simt *simt, const cell *seen, const tl_instr *instr,
                               const tl_view *element, const void *stored)
{
    const visit *rival = NULL;
    if (stored == NULL || memcmp(stored, element->data, element->size) != 0)
        rival = unordered_among(simt, &seen->store, 1);
    if (rival == NULL && instr->op != &tl_simt_load_op)
        rival = unordered_among(simt, seen->reads, 2);
    if (rival == NULL && !instr->is_atomic)
        rival = unordered_among(simt, seen->atomics, 2);
    return rival;
}

static bool check_races(tl_core *core, const tl_instr *instr, const tl_view *element,
                        const void *stored)
{
    tl_simt *simt = core->simt;
    cell *seen = cell_at(core, element->data);
    if (seen == NULL)
        return false;
    const visit *rival = find_rival(simt, seen, instr, element, stored);
    if (rival != NULL)
        report_race(core, instr, rival);

    visit *latest = instr->is_atomic ? seen->atomics : seen->reads;
    if (stored != NULL)
        latest = &seen->store;
    else if (latest->thread != simt->current)
        latest[1] = latest[0];
    bool is_repeat = latest->instr != NULL;
    *latest = (visit){instr, ++simt->clock, simt->current};
    if (instr->is_atomic) {
        tl_thread *thread = &simt->threads[simt->current];
        thread->published = thread->fenced;
        thread->acquired = simt->clock;
    }
    if (is_repeat)
        return true;
    memset(core->watch->has_raced, 0, sizeof core->watch->has_raced);
    return tl_check_use(core, &(tl_use){.instr = instr,
                                        .view = element,
                                        .offset = element->data - element->memory->base,
                                        .mutex_ids = simt->mutex_ids,
                                        .writes = instr->op != &tl_simt_load_op});
}

bool tl_simt_watch(tl_core *core, const tl_instr *instr, const tl_view *element, const void *stored)
{
    const tl_memory *memory = element->memory;
    if (memory->space == TL_DDR && !memory->may_be_written)
        return true;
    if (!check_races(core, instr, element, stored))
        return tl_fail_out_of_memory(core->report);
    uint32_t is = tl_operand_of(instr, 0)->is & (TL_READ | TL_WRITE);
    if (instr->is_atomic && instr->op->kernel == TL_ATOMIC_EXCH)
        is = TL_WRITE; /* It may be what first fills the element. */
    return tl_follow(core, instr, instr->is_atomic ? TL_FLOW_LANEWISE : TL_FLOW_NONE,
                     &(tl_port){element, is, 0}, 1);
}

/* Hand-overs between cores are the scalar pipe's, so a fence first tells that pipe of V's work. */
bool tl_simt_watch_hand_over(tl_core *core, const tl_instr *instr, const void *element,
                             bool changed)
{
    if (changed && core->simt->threads[core->simt->current].fenced != 0)
        tl_order_pipes(core, TL_PIPE_V, TL_PIPE_S);
    if (!tl_order_atomic(core, instr, element, changed))
        return false;
    tl_order_lock(core, TL_PIPE_V, 0);
    return true;
}
