/* Races between blocks that nothing orders, found after the launch. */
#include "observers/races/races.h"

enum { ENTRIES_PER_CLOCK_READ = 256 };

typedef struct handed_in {
    tl_access access;
    uint32_t history;
    uint32_t position; /* Among its block's. */
} handed_in;

typedef struct collector {
    tl_launch_races *launch;
    uint32_t history;
    uint32_t position;
} collector;

static void collect(void *context, const tl_access *access)
{
    collector *c = context;
    handed_in *added = tl_list_append(&c->launch->handed_in, sizeof *added);
    if (added != NULL)
        *added = (handed_in){*access, c->history, c->position++};
    c->launch->out_of_memory |= added == NULL;
}

void tl_hand_in_accesses(const tl_block_races *block)
{
    collector c = {block->launch};
    pthread_mutex_lock(&c.launch->lock);
    for (; c.history < 2 * c.launch->run->program->param_count; c.history++)
        tl_history_each(tl_history_at(block->global, c.history), &block->global->records, collect,
                        &c);
    pthread_mutex_unlock(&c.launch->lock);
}

static int by_block(const void *left, const void *right)
{
    const handed_in *a = left, *b = right;
    if (a->access.block != b->access.block)
        return a->access.block < b->access.block ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

typedef struct search {
    tl_race *race;
    const tl_report *report;
} search;

static tl_verdict compare_with_other_block(void *context, const tl_access *earlier, tl_range shared)
{
    const search *s = context;
    tl_race *race = s->race;
    if (earlier->instr->is_atomic && race->later.instr->is_atomic)
        return TL_KEEP;
    if (tl_is_race_silenced(s->report, race, earlier, false))
        return TL_KEEP;
    race->earlier = *earlier;
    race->earlier.block = (int32_t)earlier->epoch;
    race->shared = shared;
    return TL_STOP_SEARCH;
}

/* Nothing orders two blocks, so of those that make one access any will do as the witness. They
 * share a record by all claiming block 0, with their own number as the epoch. */
static bool add_as_witness(tl_global_history *global, const handed_in *entry)
{
    tl_access access = entry->access;
    access.epoch = (uint64_t)access.block;
    access.block = 0;
    return tl_history_add(tl_history_at(global, entry->history), &global->records, &access);
}

static void compare_with_earlier_blocks(tl_launch_races *launch, const handed_in *entry,
                                        tl_causes *causes, const tl_instr **last_racer,
                                        tl_report *report)
{
    tl_global_history *global = &launch->shared;
    tl_race race = {.later = entry->access,
                    .by_cache_line = entry->history % 2,
                    .memory = &launch->run->bindings[entry->history / 2].memory};
    if (tl_is_race_silenced(report, &race, &entry->access, false))
        return;
    tl_history_search(tl_history_at(global, entry->history), &global->records, &entry->access,
                      compare_with_other_block, &(search){&race, report});
    /* Scalars that race for their bytes are not reported for their line as well. */
    if (race.earlier.instr == NULL || (race.by_cache_line && *last_racer == entry->access.instr))
        return;
    const tl_program *program = launch->run->program;
    if (!race.by_cache_line) {
        *last_racer = entry->access.instr;
        tl_orient_race(program, &race, false);
        race.cause = tl_cause_of(causes, program, &race, NULL);
    }
    tl_report_race(report, program, causes, NULL, &race);
}

static bool may_go_on(const tl_launch_races *launch, const handed_in *entry, tl_report *report)
{
    tl_ask_host(&launch->run->cancellation);
    return !tl_is_cancelled(&launch->run->cancellation) ||
           tl_fail_cancelled(&launch->run->cancellation, report, tl_origin_of(entry->access.instr));
}

void tl_check_between_blocks(tl_launch_races *launch, tl_report *report)
{
    handed_in *entries = launch->handed_in.items;
    size_t count = launch->handed_in.count;
    bool has_memory =
        !launch->out_of_memory && tl_global_history_start(&launch->shared, launch->run->program);
    tl_causes causes;
    causes.count[0] = causes.count[1] = 0;
    if (count > 0)
        qsort(entries, count, sizeof *entries, by_block);
    for (size_t first = 0, end = 0; has_memory && first < count; first = end) {
        const tl_instr *last_racer = NULL;
        for (; end < count && entries[end].access.block == entries[first].access.block; end++) {
            if ((end + 1) % ENTRIES_PER_CLOCK_READ == 0 &&
                !may_go_on(launch, &entries[end], report))
                return;
            compare_with_earlier_blocks(launch, &entries[end], &causes, &last_racer, report);
        }
        for (size_t i = first; has_memory && i < end; i++)
            has_memory = add_as_witness(&launch->shared, &entries[i]);
    }
    if (!has_memory)
        tl_fail_out_of_memory(report);
}
