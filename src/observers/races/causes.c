#include "observers/races/causes.h"

#include <string.h>

static unsigned kept(const tl_causes *causes, bool one_core)
{
    return causes->count[one_core] < TL_KEPT_CAUSES ? causes->count[one_core] : TL_KEPT_CAUSES;
}

/* Whether the present work of an agent, whose pipe has that clock, would wait for the fix. */
static bool comes_after(const tl_cause *cause, int agent, const tl_clock *clock)
{
    const tl_access *held = &cause->second;
    tl_pipe pipe = tl_pipe_of_agent(held->agent);
    return clock->of[held->agent] >= held->epoch ||
           (agent / TL_AGENTS_PER_CORE == held->agent / TL_AGENTS_PER_CORE &&
            (pipe == TL_PIPE_S || pipe == tl_pipe_of_agent(agent)));
}

static bool are_on_like_pipes(const tl_program *program, const tl_access *a, const tl_access *b)
{
    return tl_pipe_of_agent(a->agent) == tl_pipe_of_agent(b->agent) &&
           tl_kind_of_agent(program, a->agent) == tl_kind_of_agent(program, b->agent);
}

/* A signal between cores covers the work before its set, and that after its wait. */
static bool lies_around(const tl_program *program, const tl_cause *cause, const tl_race *race)
{
    const tl_access *first = tl_first_of(race), *second = tl_second_of(race);
    const tl_instr *set = cause->first.instr, *wait = cause->second.instr;
    if (first->instr == wait && second->instr == set)
        return true;
    bool is_carried =
        first->instr->order >= second->instr->order && !race->is_refill &&
        tl_kind_of_agent(program, first->agent) == tl_kind_of_agent(program, second->agent);
    return cause->is_refill == race->is_refill && set != wait && !is_carried &&
           (cause->first.block != cause->second.block || first->block == second->block) &&
           are_on_like_pipes(program, first, &cause->first) &&
           are_on_like_pipes(program, second, &cause->second) &&
           first->instr->order <= set->order && second->instr->order >= wait->order;
}

const tl_cause *tl_cause_of(const tl_causes *causes, const tl_program *program, const tl_race *race,
                            const tl_clock *clock)
{
    const tl_access *earlier = &race->earlier, *later = &race->later;
    if (race->by_cache_line)
        return NULL;
    bool in_block = clock != NULL && earlier->block == later->block && !race->is_reversed;
    for (unsigned i = kept(causes, true); in_block && i > 0; i--) {
        const tl_cause *cause = &causes->at[true][(causes->count[true] - i) % TL_KEPT_CAUSES];
        if (cause->ordered.of[earlier->agent] >= earlier->epoch &&
            comes_after(cause, later->agent, clock))
            return cause;
    }
    for (unsigned i = 0; !tl_is_same_core(earlier, later) && i < kept(causes, false); i++)
        if (lies_around(program, &causes->at[false][i], race))
            return &causes->at[false][i];
    return NULL;
}

/* What would be known to have ended with the agent's work so far, were all the fixes in place. */
static void find_ordered(const tl_causes *causes, const tl_core_clocks *own, int agent,
                         tl_clock *to)
{
    const tl_clock *clock = &own->pipe[tl_pipe_of_agent(agent)];
    memcpy(to, clock, tl_clock_size(own->block));
    to->of[agent] = own->epoch[agent % TL_AGENTS_PER_CORE];
    for (unsigned i = 0; i < kept(causes, true); i++)
        if (comes_after(&causes->at[true][i], agent, clock))
            tl_join_clocks(own->block, to, &causes->at[true][i].ordered);
}

void tl_add_cause(tl_causes *causes, tl_core_clocks *own, const tl_race *race)
{
    tl_cause cause = {*tl_first_of(race), *tl_second_of(race), race->is_refill};
    bool one_core = tl_is_same_core(&cause.first, &cause.second);
    if (one_core) {
        find_ordered(causes, own, cause.first.agent, &cause.ordered);
        own->epoch[cause.first.agent % TL_AGENTS_PER_CORE]++; /* Its later work is not covered. */
    }
    for (unsigned i = 0; !one_core && i < kept(causes, false); i++)
        if (causes->at[false][i].first.instr == cause.first.instr &&
            causes->at[false][i].second.instr == cause.second.instr)
            return;
    causes->at[one_core][causes->count[one_core]++ % TL_KEPT_CAUSES] = cause;
}

bool tl_fix_covers(const tl_causes *causes, const tl_core_clocks *own, const tl_access *fixed,
                   const tl_access *other)
{
    tl_clock ordered;
    find_ordered(causes, own, fixed->agent, &ordered);
    return ordered.of[other->agent] >= other->epoch;
}
