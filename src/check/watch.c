#include "check/watch.h"

#include <string.h>

#include "observers/races/races.h"
#include "ir/limits.h"
#include "machine/fractal.h"
#include "exec/call.h"

static void keep_to_limits(tl_core *core, const tl_instr *instr)
{
    if (core->watch->order.tokens.count > TL_MAX_PENDING_SIGNALS)
        tl_fault(core, instr, TL_OVER_LIMIT,
                 "a block has sent more than %d signals that nothing has waited for" TL_HINT
                 "pair each with a wait",
                 TL_MAX_PENDING_SIGNALS);
    if (core->watch->launch->meetings.count * core->team->count > TL_MAX_BARRIER_ARRIVALS)
        tl_fault(core, instr, TL_OVER_LIMIT,
                 "cores have met at barriers between blocks more than %d times in all" TL_HINT
                 "if the loop is meant to be so long, turn the checks off",
                 TL_MAX_BARRIER_ARRIVALS);
}

static bool on_signal(tl_core *core, const tl_signal *signal)
{
    if (tl_is_recorded(core))
        tl_record_signal(core, signal);
    if (!tl_order_signal(core, signal, &core->watch->launch->meetings))
        return false;
    keep_to_limits(core, signal->instr);
    return true;
}

bool tl_watch_block(tl_watch **kept, tl_launch_watch *launch, tl_core *const *cores, int count)
{
    if (*kept == NULL)
        *kept = calloc(1, sizeof **kept);
    tl_watch *watch = *kept;
    if (watch == NULL)
        return false;
    const tl_program *program = launch->program;
    for (int i = 0; i < count; i++) {
        cores[i]->watch = watch;
        cores[i]->on_signal = on_signal;
    }
    for (int i = 0; i < TL_CORES_PER_BLOCK; i++)
        tl_vf_watch_start(&watch->vf[i]);
    watch->launch = launch;
    for (int i = 0; launch->recorder != NULL && i < count; i++)
        tl_record_core(cores[i]);
    watch->is_in_doubt = false;
    tl_order_start(&watch->order, cores, count, program->synchronises);
    watch->pitches.count = 0;
    tl_flows_start(&watch->flows);
    tl_records_reset(&watch->on_chip_records);
    memset(watch->on_chip, 0, sizeof watch->on_chip);
    watch->global =
        program->gathers_blocks || program->polls ? &launch->together : &watch->own_global;
    if (watch->global == &launch->together && cores[0]->block > 0)
        return true;
    return tl_global_history_start(watch->global, program);
}

void tl_watch_block_ended(const tl_watch *watch)
{
    if (watch->launch->block_count > 1 && watch->global->records.count > 0)
        tl_hand_in_accesses(watch);
}

void tl_watch_free(tl_watch *watch)
{
    if (watch == NULL)
        return;
    tl_order_release(&watch->order);
    free(watch->on_chip_records.at);
    tl_global_history_free(&watch->own_global);
    for (int i = 0; i < TL_CORES_PER_BLOCK; i++) {
        free(watch->scalar_sources[i].data);
        tl_vf_watch_release(&watch->vf[i]);
    }
    tl_flows_release(&watch->flows);
    free(watch);
}

void tl_watch_launch_ended(tl_launch_watch *launch, tl_report *report)
{
    if (!report->failed && (launch->handed_in.count > 0 || launch->out_of_memory))
        tl_check_between_blocks(launch, report);
    tl_global_history_free(&launch->together);
    free(launch->meetings.items);
    tl_relay_free(&launch->relay);
    free(launch->handed_in.items);
}

static bool check_operand(tl_call *call, int i, uint32_t mutex_ids)
{
    uint32_t is = tl_operand_of(call->instr, i)->is;
    tl_use use = {.instr = call->instr,
                  .view = &call->arg[i],
                  .mutex_ids = mutex_ids,
                  .operand = i,
                  .writes = (is & (TL_WRITE | TL_SCRATCH)) != 0,
                  .has_bytes = true};
    if (!(is & (TL_READ | TL_WRITE))) {
        use.view = &((const tl_tile *)tl_handle_at(call->core, call->instr, i))->view;
        use.has_bytes = false;
    }
    if (tl_view_is_empty(use.view))
        return true;
    if (call->strayed & TL_BIT(i)) {
        use.view = &call->window[i].view;
        use.offset = call->window[i].offset;
        use.has_bytes = false;
        return call->window[i].lost || tl_check_use(call->core, &use);
    }
    tl_space space = use.view->memory->space;
    if ((TL_BIT(space) & TL_PRODUCT_SPACES) ||
        (space == TL_VEC && tl_kind_of(&call->instr->arg[i]) == TL_TILE &&
         tl_is_fractal(tl_tile_type_of(call->instr, i)->layout)))
        tl_check_pitch(call, i, use.writes);
    use.offset = use.view->data - use.view->memory->base;
    return tl_check_use(call->core, &use);
}

bool tl_watch_call(tl_call *call, bool runs)
{
    const tl_instr *instr = call->instr;
    uint32_t mutex_ids = tl_locked_mutex_ids(call->core, instr);
    if (tl_is_recorded(call->core))
        tl_record_begin(call->core, instr, call, mutex_ids);
    memset(call->core->watch->has_raced, 0, sizeof call->core->watch->has_raced);
    tl_order_lock(call->core, instr->pipe, mutex_ids);
    /* Reads first, so that an op in place is blamed for what it reads. */
    unsigned turns[] = {instr->touches & ~instr->writes, instr->writes};
    for (int turn = 0; turn < 2; turn++)
        for (unsigned rest = turns[turn]; rest != 0; rest &= rest - 1)
            if (!check_operand(call, __builtin_ctz(rest), mutex_ids))
                return tl_fail_out_of_memory(call->report);
    tl_order_unlock(call->core, instr->pipe, mutex_ids);
    return !runs || tl_follow_call(call);
}

void tl_watch_call_ended(tl_call *call)
{
    if (call->core->watch->is_in_doubt)
        tl_settle_doubtful_race(call->core, call->arg);
    if (tl_is_recorded(call->core))
        tl_record_end(call->core, call->instr, call);
}
