#include "observers/races/moments.h"

tl_moment tl_moment_now(tl_block_races *block, const tl_core *core, const tl_instr *instr,
                        int agent)
{
    tl_core_clocks *own = tl_clocks_of(&block->clocks, core);
    if (agent == TL_PIPE_S)
        own->behind_scalar = ~0U;
    return (tl_moment){.instr = instr,
                       .epoch = own->epoch[agent],
                       .block = (int32_t)core->block,
                       .atomic_nodes = (uint32_t)block->launch->atomics.nodes.count,
                       .agent = (uint8_t)(own->first_agent + agent),
                       .sibling = (uint8_t)tl_sibling_index(core)};
}

bool tl_has_passed(tl_block_races *block, const tl_core *core, tl_pipe pipe,
                   const tl_moment *moment)
{
    if (tl_is_moment_of(moment, core) && tl_pipe_of_agent(moment->agent) == pipe)
        return true;
    const tl_clock *clock = tl_clock_of(tl_clocks_of(&block->clocks, core), pipe);
    if (moment->block == core->block && clock->of[moment->agent] >= moment->epoch)
        return true;
    tl_launch_races *launch = block->launch;
    tl_access access = {.epoch = moment->epoch,
                        .block = moment->block,
                        .atomic_nodes = moment->atomic_nodes,
                        .agent = moment->agent};
    return (launch->atomics.nodes.count > 0 &&
            tl_atomics_order(&launch->atomics, &access, clock)) ||
           (clock->barriers > 0 && tl_barriers_order(&launch->barriers, &access, clock));
}

tl_origin tl_origin_of_moment(const tl_moment *moment, const tl_core *core)
{
    const tl_core *sibling = &core->siblings[moment->sibling];
    tl_origin origin = tl_origin_on(sibling, moment->instr);
    origin.block = moment->block;
    origin.core_index = ((int64_t)moment->block * sibling->subblock_count) + sibling->subblock;
    return origin;
}
