#include "exec/queues.h"

#include <string.h>

#include "exec/locks.h"
#include "exec/waits.h"
#include "ir/limits.h"

static bool is_stalled(const tl_core *core, tl_pipe pipe)
{
    return (core->sync.stalled_pipes & TL_BIT(pipe)) != 0;
}

static bool carry_out(tl_core *core, const tl_edge *edge)
{
    tl_sync *sync = &core->sync;
    bool succeeded = !tl_is_observed(core) || tl_emit_edge(core, edge);
    if (edge->kind != TL_EDGE_SIGNAL)
        return succeeded;
    for (int i = 0; i < 2 && edge->owners[i] != NULL; i++) {
        tl_channel *counts = &edge->owners[i]->sync.channels[edge->channel];
        counts->takes += edge->acquires;
        counts->posts += !edge->acquires;
    }
    if (tl_is_mutex(edge->channel)) {
        sync->taken ^= TL_BIT(edge->channel - TL_MUTEX_CHANNELS);
        sync->taken_by[edge->channel - TL_MUTEX_CHANNELS] = (uint8_t)edge->pipe;
    }
    core->team->signals++;
    return succeeded;
}

static bool emit_queue_edge(tl_core *core, const tl_queued *entry, bool starts)
{
    return tl_emit_edge(core,
                        &(tl_edge){TL_EDGE_QUEUE, entry->edge.instr, entry->edge.pipe, starts});
}

/* A kernel that only piles up signals is told so. One whose work fills the queues waits, as it
 * would on the device. */
static tl_status refuse_entry(tl_core *core, const tl_queued *entry)
{
    if (core->sync.queued_work == 0 && entry->work == NULL)
        return tl_fault(core, tl_oldest_head(core, ~0U)->edge.instr, TL_OVER_LIMIT,
                        "more than %d signals are queued behind this wait" TL_HINT
                        "send the signal that it waits for",
                        TL_MAX_QUEUED);
    core->sync.blocker = (tl_edge){TL_EDGE_QUEUE, entry->edge.instr, TL_PIPE_S, true};
    return TL_BLOCKED;
}

static tl_status enqueue(tl_core *core, tl_queued entry)
{
    tl_sync *sync = &core->sync;
    size_t state_size = entry.work != NULL ? tl_core_state_size(core) : 0;
    if (sync->queued >= TL_MAX_QUEUED || sync->queued_work * state_size > TL_MAX_QUEUED_BYTES)
        return refuse_entry(core, &entry);
    entry.state = entry.work != NULL ? malloc(state_size) : NULL;
    tl_queue *queue = &sync->queues[entry.edge.pipe];
    tl_queued *added = entry.work == NULL || entry.state != NULL
                           ? tl_list_append(&queue->entries, sizeof entry)
                           : NULL;
    if (added == NULL) {
        free(entry.state);
        tl_fail_out_of_memory(core->report);
        return TL_FAILED;
    }
    if (entry.work != NULL)
        tl_core_save_state(core, entry.state);
    entry.ticket = sync->tickets++;
    *added = entry;
    queue->mutex_ids |= entry.mutex_ids;
    sync->stalled_pipes |= TL_BIT(entry.edge.pipe);
    sync->queued++;
    sync->queued_work += entry.work != NULL;
    core->team->signals++;
    return emit_queue_edge(core, added, false) ? TL_RESCHEDULE : TL_FAILED;
}

static void dequeue(tl_core *core, tl_queue *queue)
{
    tl_sync *sync = &core->sync;
    const tl_queued *done = tl_head_of(queue);
    free(done->state);
    sync->queued--;
    sync->queued_work -= done->work != NULL;
    core->team->signals++;
    size_t left = queue->entries.count - ++queue->head;
    if (left < queue->head) { /* A pipe that always lags must not grow its list without end. */
        memmove(queue->entries.items, tl_head_of(queue), left * sizeof *done);
        queue->entries.count = left;
        queue->head = 0;
    }
    if (left == 0) {
        queue->mutex_ids = 0;
        sync->stalled_pipes &= ~TL_BIT(queue - sync->queues);
    }
}

const tl_queued *tl_oldest_head(const tl_core *core, unsigned pipes)
{
    const tl_queued *oldest = NULL;
    for (unsigned rest = core->sync.stalled_pipes & pipes; rest != 0; rest &= rest - 1) {
        const tl_queued *head = tl_head_of(&core->sync.queues[__builtin_ctz(rest)]);
        oldest = oldest == NULL || head->ticket < oldest->ticket ? head : oldest;
    }
    return oldest;
}

tl_status tl_issue_edge(tl_core *core, const tl_edge *edge)
{
    tl_sync *sync = &core->sync;
    bool is_signal = edge->kind == TL_EDGE_SIGNAL;
    tl_queued entry = {*edge, sync->tickets};
    if (is_signal && edge->acquires && tl_is_mutex(edge->channel))
        entry.mutex_ids = TL_BIT(edge->channel - TL_MUTEX_CHANNELS);
    if (!is_stalled(core, edge->pipe) && !tl_must_wait(core, &entry)) {
        if (!carry_out(core, edge))
            return TL_FAILED;
        return sync->queued > 0 ? TL_RESCHEDULE : TL_GO_ON;
    }
    bool is_local = !is_signal || edge->channel < TL_TO_CUBE_CHANNELS;
    bool stalls = !is_stalled(core, edge->pipe);
    if (stalls && (edge->pipe == TL_PIPE_S || !(is_local || sync->runs_ahead))) {
        sync->blocker = *edge;
        return TL_BLOCKED;
    }
    tl_status status = enqueue(core, entry);
    /* With full queues it stays set, or the scheduler would offer it again without end. */
    if (stalls && status != TL_BLOCKED)
        sync->runs_ahead = false;
    /* The other cores get a turn, in which they may end the wait before any work is queued. */
    return is_signal && status == TL_RESCHEDULE ? TL_YIELD : status;
}

tl_status tl_admit_work(tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    tl_sync *sync = &core->sync;
    if (instr->op->family->drains_pipes && sync->queued_work > 0) {
        sync->blocker = (tl_edge){TL_EDGE_PIPES, instr, TL_PIPE_S, true, .earlier = TL_PIPE_ALL};
        return TL_BLOCKED;
    }
    uint32_t ids = tl_mutex_ids_of(core, step);
    if (ids != 0 && (ids & sync->held[instr->pipe]))
        tl_report_nested_lock(core, instr, ids & sync->held[instr->pipe]);
    if (ids != 0)
        tl_find_lock_of_other_pipe(core, instr, ids);
    uint32_t busy = tl_busy_mutex_ids(core, instr->pipe, ids, sync->tickets);
    if (busy == 0 && !is_stalled(core, instr->pipe))
        return TL_GO_ON;
    /* The scalar unit cannot go on without a result, or before its state has been changed. A
     * function that synchronises changes the queues, and in one it could wait for itself. */
    bool is_awaited =
        instr->result_count > 0 || (instr->opened != NULL && instr->opened->changes_state);
    tl_pipe pipe = is_awaited ? TL_PIPE_S : instr->pipe;
    sync->blocker = (tl_edge){TL_EDGE_MUTEXES, instr, pipe, true, .mutex_ids = busy};
    return pipe == TL_PIPE_S ? TL_BLOCKED : TL_PIPE_BLOCKED;
}

/* AR is the one special register that work writes, so its value does not go back with the rest. */
static void switch_state(tl_core *core, const uint8_t *state)
{
    tl_control before = core->control;
    tl_core_load_state(core, state);
    core->control.ar = before.ar;
    core->control.squeezed = before.squeezed;
}

static void resume_own_code(tl_core *core)
{
    switch_state(core, core->suspended_state.data);
    core->pc = core->sync.suspended_pc;
    core->sync.running = NULL;
}

tl_status tl_queue_work(tl_core *core)
{
    tl_sync *sync = &core->sync;
    const tl_step *work = core->pc;
    if (core->function != NULL) /* Nothing within a function is queued apart from it. */
        return TL_BLOCKED;
    if (sync->running != NULL) { /* It keeps its place, and waits for something else. */
        tl_head_of(sync->running)->edge = sync->blocker;
        resume_own_code(core);
        return TL_RESCHEDULE;
    }
    tl_status status =
        enqueue(core, (tl_queued){sync->blocker, 0, tl_mutex_ids_of(core, work), work});
    if (status == TL_RESCHEDULE)
        core->pc = (work->instr->opened != NULL ? work->target : work) + 1;
    return status;
}

/* Of the queues whose head can go on, the one with the oldest head; or NULL. */
static tl_queue *ready_queue(tl_core *core)
{
    tl_sync *sync = &core->sync;
    bool may_start_work = sync->running == NULL && core->function == NULL;
    tl_queue *ready = NULL;
    for (unsigned rest = sync->stalled_pipes; rest != 0; rest &= rest - 1) {
        tl_queue *queue = &sync->queues[__builtin_ctz(rest)];
        const tl_queued *head = tl_head_of(queue);
        if ((ready == NULL || head->ticket < tl_head_of(ready)->ticket) &&
            (head->work == NULL || may_start_work) && !tl_must_wait(core, head))
            ready = queue;
    }
    return ready;
}

static bool start_work(tl_core *core, tl_queue *queue)
{
    if (tl_scratch_reserve(&core->suspended_state, tl_core_state_size(core)) == NULL)
        return tl_fail_out_of_memory(core->report);
    tl_core_save_state(core, core->suspended_state.data);
    switch_state(core, tl_head_of(queue)->state);
    core->sync.suspended_pc = core->pc;
    core->sync.running = queue;
    core->pc = tl_head_of(queue)->work;
    return true;
}

bool tl_advance_queues(tl_core *core)
{
    for (tl_queue *queue = ready_queue(core); queue != NULL; queue = ready_queue(core)) {
        tl_queued *head = tl_head_of(queue);
        if (!head->has_started && !emit_queue_edge(core, head, true))
            return false;
        head->has_started = true;
        if (head->work != NULL)
            return start_work(core, queue);
        if (!carry_out(core, &head->edge))
            return false;
        dequeue(core, queue);
    }
    return true;
}

void tl_retire_work(tl_core *core)
{
    dequeue(core, core->sync.running);
    resume_own_code(core);
    core->team->writes++;
}
