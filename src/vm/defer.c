#include "vm/defer.h"

#include <stdlib.h>

#include "exec/exec.h"

enum { MOST_DEFERRED_BYTES = 64 << 20 };

/* The first copy is a spare, for the core's own state while deferred work runs. */
static uint8_t *state_at(const tl_core *core, uint32_t number)
{
    return core->deferred_states.data + (number * tl_core_state_size(core));
}

static void run_deferred(tl_core *core, const tl_signal *signal)
{
    if (core->report->failed || signal->state == 0)
        return;
    tl_core_save_state(core, state_at(core, 0));
    tl_core_load_state(core, state_at(core, signal->state));
    signal->instr->exec(core, signal->instr);
    tl_core_load_state(core, state_at(core, 0));
    core->team->writes++;
}

/* Returns the copy's number, or 0 if there is no room. */
static uint32_t keep_state(tl_core *core)
{
    tl_scratch *states = &core->deferred_states;
    if (core->sync.queued == 0 || !core->sync.has_deferred_work)
        core->sync.kept_states = 0;
    size_t size = (core->sync.kept_states + 2) * tl_core_state_size(core);
    if (size > states->size) {
        if (size >= MOST_DEFERRED_BYTES)
            return 0;
        uint8_t *larger = realloc(states->data, 2 * size);
        if (larger == NULL)
            return tl_fail_out_of_memory(core->report);
        *states = (tl_scratch){larger, 2 * size};
    }
    tl_core_save_state(core, state_at(core, ++core->sync.kept_states));
    return core->sync.kept_states;
}

bool tl_starts_function(const tl_instr *work)
{
    return tl_operand_of(work, 0)->is == (TL_TILE | TL_LIST);
}

tl_admission tl_defer_if_locked(tl_core *core, const tl_instr *work)
{
    bool is_function = tl_starts_function(work);
    uint32_t ids = is_function ? tl_mutex_ids_in_list(core, &work->arg[0]) : 0;
    ids |= tl_locked_mutex_ids(core, work);
    uint32_t busy = tl_busy_mutex_ids(core, work->pipe, ids);
    if (busy == 0 && !(core->sync.stalled_pipes & TL_BIT(work->pipe)))
        return TL_RUN_NOW;

    tl_signal wait = {work, work->pipe, true,
                      TL_MUTEX_CHANNELS + __builtin_ctz(busy != 0 ? busy : ids | TL_BIT(31))};
    if (work->pipe == TL_PIPE_S || work->result_count > 0) {
        wait.pipe = TL_PIPE_S;
        core->sync.blocker = wait;
        return TL_CORE_WAITS;
    }
    wait.run = run_deferred;
    wait.mutex_ids = ids;
    /* A function stands for many instructions, and only one can be deferred. */
    wait.state = is_function ? 0 : keep_state(core);
    if (core->report->failed)
        return TL_CORE_WAITS;
    if (tl_send(core, &wait) == TL_NO_MEMORY) {
        tl_fail_out_of_memory(core->report);
        return TL_CORE_WAITS;
    }
    return wait.state != 0 ? TL_DEFERRED : TL_NO_ROOM;
}
