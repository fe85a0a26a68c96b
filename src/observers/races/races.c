#include "observers/races/races.h"

#include <string.h>

enum { CACHE_LINE_BYTES = 64, MOST_RACES_PER_ACCESS = 32, MOST_SILENCED_PER_ACCESS = 256 };

/* Past this, a window lies so far out that only its bounds finding matters. */
#define FAR_AWAY ((int64_t)1 << 42)

bool tl_global_history_start(tl_global_history *global, const tl_program *program)
{
    size_t size = 2 * program->param_count * sizeof(tl_history);
    tl_records_reset(&global->records);
    if (tl_scratch_reserve(&global->histories, size) == NULL)
        return false;
    memset(global->histories.data, 0, size);
    return true;
}

void tl_global_history_free(tl_global_history *global)
{
    free(global->records.at);
    free(global->histories.data);
}

typedef struct search {
    tl_block_races *block;
    const tl_core *core;
    tl_race race;
    int races;
    int silenced;
    bool found;
} search;

/* A pipe does its work in order, except that two loads, or two stores, may pass each other. */
static bool is_in_order(const tl_access *earlier, const tl_access *later, tl_space space)
{
    tl_pipe pipe = tl_pipe_of_agent(later->agent);
    if (!tl_is_same_core(earlier, later) || tl_pipe_of_agent(earlier->agent) != pipe)
        return false;
    return !(earlier->writes && later->writes &&
             (pipe == TL_PIPE_MTE2 || (pipe == TL_PIPE_MTE3 && space == TL_DDR)));
}

/* The cores of one block often repeat each other's writes, as in code outside any section. */
static bool may_be_benign(const tl_access *earlier, const tl_access *later)
{
    return earlier->writes && later->writes && earlier->block == later->block &&
           !tl_is_same_core(earlier, later) && !earlier->instr->is_atomic &&
           !later->instr->is_atomic;
}

/* Whether an earlier access is sure to be finished before the current work of the later's pipe. */
static bool happens_before(const search *s, const tl_access *earlier)
{
    tl_launch_races *launch = s->block->launch;
    const tl_clock *clock =
        &tl_clocks_of(&s->block->clocks, s->core)->pipe[tl_pipe_of_agent(s->race.later.agent)];
    return (earlier->block == s->core->block && clock->of[earlier->agent] >= earlier->epoch) ||
           (launch->atomics.nodes.count > 0 &&
            tl_atomics_order(&launch->atomics, earlier, clock)) ||
           (clock->barriers > 0 && tl_barriers_order(&launch->barriers, earlier, clock));
}

/* Whether the reading side's pipe has ever waited for the writing side's. */
static bool is_fed(const search *s, const tl_race *race)
{
    const tl_access *reader = race->later.writes ? &race->earlier : &race->later;
    const tl_access *writer = race->later.writes ? &race->later : &race->earlier;
    tl_block_clocks *clocks = &s->block->clocks;
    if (reader->block != writer->block)
        return tl_clocks_of(clocks, s->core)->pipe[tl_pipe_of_agent(race->later.agent)].barriers >
               0;
    const tl_core_clocks *own = &clocks->cores[reader->agent / TL_AGENTS_PER_CORE];
    return tl_cores_per_block(s->block->launch->run->program).vector == 2 &&
           own->pipe[tl_pipe_of_agent(reader->agent)].of[writer->agent] > 0;
}

/* Which of two races of one access to report: that whose fix does the most. */
static bool is_weightier(const search *s, const tl_race *race, const tl_race *rival)
{
    const tl_access *ours = &race->earlier, *theirs = &rival->earlier, *later = &race->later;
    if (may_be_benign(ours, later) != may_be_benign(theirs, later))
        return may_be_benign(theirs, later);
    if ((race->cause == NULL) != (rival->cause == NULL))
        return race->cause == NULL;
    if (ours->agent == theirs->agent && ours->block == theirs->block) {
        if (ours->epoch != theirs->epoch)
            return ours->epoch > theirs->epoch;
        return ours->turn != theirs->turn ? ours->turn > theirs->turn
                                          : ours->instr->order > theirs->instr->order;
    }
    /* A refill overtakes the reader, and only through that the transfer before it. */
    if ((ours->agent == later->agent) != (theirs->agent == later->agent) &&
        ours->block == theirs->block)
        return theirs->agent == later->agent;
    return race->cause == NULL && tl_is_same_core(ours, later) && tl_is_same_core(theirs, later) &&
           tl_fix_covers(&s->block->causes, tl_clocks_of(&s->block->clocks, s->core), ours, theirs);
}

__attribute__((cold, noinline)) static tl_verdict note_race(search *s, const tl_access *earlier,
                                                            tl_range shared)
{
    if (tl_is_race_silenced(s->core->report, &s->race, earlier,
                            tl_is_same_core(earlier, &s->race.later)))
        return ++s->silenced < MOST_SILENCED_PER_ACCESS ? TL_KEEP : TL_STOP_SEARCH;
    const tl_program *program = s->block->launch->run->program;
    tl_race race = {*earlier, s->race.later, shared, s->race.memory, s->race.by_cache_line};
    if (!tl_is_same_core(earlier, &race.later) && !race.by_cache_line)
        tl_orient_race(program, &race, is_fed(s, &race));
    race.cause = tl_cause_of(
        &s->block->causes, program, &race,
        &tl_clocks_of(&s->block->clocks, s->core)->pipe[tl_pipe_of_agent(race.later.agent)]);
    if (!s->found || is_weightier(s, &race, &s->race))
        s->race = race;
    s->found = true;
    return ++s->races < MOST_RACES_PER_ACCESS ? TL_KEEP : TL_STOP_SEARCH;
}

static tl_verdict compare_with_earlier(void *context, const tl_access *earlier, tl_range shared)
{
    search *s = context;
    const tl_access *later = &s->race.later;
    if (earlier->instr->is_atomic && later->instr->is_atomic && s->race.memory->space == TL_DDR)
        return TL_KEEP;
    bool ordered = s->race.by_cache_line ? tl_is_same_core(earlier, later)
                                         : is_in_order(earlier, later, s->race.memory->space);
    if (!ordered && !happens_before(s, earlier))
        return note_race(s, earlier, shared);
    /* A write does not stand for a read where another core could benignly repeat the write. */
    if (!earlier->writes && s->race.memory->space == TL_DDR &&
        s->block->clocks.agents > TL_AGENTS_PER_CORE)
        return TL_KEEP;
    /* An atomic add does not stand for an earlier write: other adds may overlap it. */
    return later->writes && !later->instr->is_atomic ? TL_SUPERSEDE : TL_KEEP;
}

static uint64_t digest_of(const tl_view *view)
{
    uint64_t digest = 0;
    for (uint32_t row = 0; row < view->rows; row++)
        for (uint32_t col = 0; col < view->cols; col++)
            for (uint32_t byte = 0; byte < view->size; byte++)
                digest = (digest ^ view->data[tl_element_offset(view, row, col) + byte] ^
                          (digest >> 29)) *
                         0x100000001b3U;
    return digest;
}

static void report(tl_block_races *block, const tl_core *core, const tl_race *race)
{
    tl_report_race(core->report, block->launch->run->program, &block->causes,
                   tl_clocks_of(&block->clocks, core), race);
}

static void report_once(tl_block_races *block, const tl_core *core, const tl_race *race)
{
    bool *reported = &block->has_raced[tl_is_same_core(&race->earlier, &race->later)];
    bool *counted = race->cause != NULL ? reported + 2 : reported;
    if (!*reported && !*counted)
        report(block, core, race);
    *counted = true;
}

static void report_or_defer(tl_block_races *block, const tl_core *core, const tl_use *use,
                            const tl_race *race)
{
    if (!use->has_bytes || !may_be_benign(&race->earlier, &race->later) ||
        block->has_pending_race) {
        report_once(block, core, race);
        return;
    }
    block->digest_before = digest_of(use->view);
    block->pending_race = *race;
    block->has_pending_race = true;
}

void tl_settle_pending_race(tl_block_races *block, const tl_core *core, const tl_view *views)
{
    if (digest_of(&views[block->pending_race.later.operand]) != block->digest_before)
        report_once(block, core, &block->pending_race);
    block->has_pending_race = false;
}

static bool check_footprints(search *s, tl_history *history, tl_records *records, tl_footprints all)
{
    tl_access *access = &s->race.later;
    for (int64_t i = 0; i < all.count; i++) {
        access->footprint = all.first;
        access->footprint.start += i * all.step;
        tl_history_search(history, records, access, compare_with_earlier, s);
        if (!tl_history_add(history, records, access))
            return false;
    }
    access->footprint = all.first;
    return true;
}

/* The whole strips at the start of a fractal view, each of which is one run of bytes. Taking them
 * as the rows of a plain view leaves one record, not one for each. */
static tl_view whole_strips(const tl_view *view)
{
    tl_view strips = {.pitch = view->across.stride, .step = view->size, .size = view->size};
    uint32_t width = view->across.length;
    if (width != 0 && view->across.skipped == 0 && view->down.length == 0 &&
        tl_rows_are_contiguous(view) && view->pitch == view->step * width) {
        strips.rows = view->cols / width;
        strips.cols = view->rows * width;
    }
    return strips;
}

static bool check_view(search *s, tl_history *history, tl_records *records, const tl_view *view,
                       int64_t offset)
{
    if (!tl_view_is_boxed(view))
        return check_footprints(s, history, records, tl_footprints_of(view, offset));
    tl_view lines = view->across.length != 0 ? *view : tl_transposed(*view);
    tl_view strips = whole_strips(&lines);
    if (strips.rows > 0 &&
        !check_footprints(s, history, records, tl_footprints_of(&strips, offset)))
        return false;
    uint32_t done = strips.rows * lines.across.length;
    for (tl_piece piece = {.col = done}; done < lines.cols && tl_next_piece(&lines, &piece);) {
        int64_t start = offset + tl_element_offset(&lines, piece.row, piece.col);
        if (!check_footprints(s, history, records, tl_footprints_of(&piece.view, start)))
            return false;
    }
    return true;
}

/* Gives the access its agent and epoch. */
static void stamp(tl_block_races *block, const tl_core *core, tl_access *access)
{
    tl_core_clocks *own = tl_clocks_of(&block->clocks, core);
    tl_pipe pipe = access->instr->pipe;
    int agent = pipe == TL_PIPE_S && access->writes ? TL_SCALAR_WRITES : (int)pipe;
    if (agent == TL_PIPE_S)
        own->behind_scalar = ~0U;
    access->agent = (uint8_t)(own->first_agent + agent);
    access->epoch = own->epoch[agent];
    access->block = (int32_t)core->block;
    const tl_register *counter = tl_counter_of(access->instr);
    if (counter != NULL)
        access->turn = (int32_t)core->slot[counter->index].number.i;
    access->atomic_nodes = (uint32_t)block->launch->atomics.nodes.count;
}

static bool is_far(int64_t distance) { return distance <= -FAR_AWAY || distance >= FAR_AWAY; }

bool tl_check_use(tl_block_races *block, const tl_core *core, const tl_use *use)
{
    const tl_view *view = use->view;
    const tl_memory *memory = view->memory;
    bool global = memory->space == TL_DDR;
    if (global && (!memory->may_be_written || is_far(use->offset) || is_far(view->pitch) ||
                   is_far(view->step)))
        return true;

    if (block->clobbers.overlaps != NULL && !global)
        tl_check_clobbers(&block->clobbers, core, use);

    search s;
    s.block = block;
    s.core = core;
    s.races = s.silenced = 0;
    s.found = false;
    s.race.memory = memory;
    s.race.by_cache_line = false;
    s.race.later =
        (tl_access){.instr = use->instr, .has_mutex = use->mutex_ids != 0, .writes = use->writes};
    s.race.later.operand = (unsigned)use->operand & 0x7FU;
    stamp(block, core, &s.race.later);
    tl_records *records = global ? &block->global->records : &block->on_chip_records;
    tl_history *history = global ? tl_history_at(block->global, 2 * memory->alias_class)
                                 : &block->on_chip[tl_owner_of(core, memory)][memory->space];
    if (!check_view(&s, history, records, view, use->offset + memory->alias_offset))
        return false;
    if (s.found)
        report_or_defer(block, core, use, &s.race);
    if (!global || !use->writes || use->instr->pipe != TL_PIPE_S || use->instr->is_atomic)
        return true;

    /* The device aligns each allocation, wherever the host has put it. */
    int64_t line = (use->offset + memory->alias_offset) & -(int64_t)CACHE_LINE_BYTES;
    bool has_raced = s.found;
    s.found = false;
    s.race.by_cache_line = true;
    if (!check_footprints(&s, tl_history_at(block->global, (2 * memory->alias_class) + 1), records,
                          (tl_footprints){{line, CACHE_LINE_BYTES, 0, 1}, 1}))
        return false;
    if (s.found && !has_raced)
        report(block, core, &s.race);
    return true;
}
