#include "machine/sync.h"

#include <stdlib.h>

#include "machine/core.h"

bool tl_meets_at(const tl_core *core, const tl_core *other, int channel)
{
    if (channel == TL_MIXED_SYNC_ALL)
        return true;
    return other->kind == core->kind &&
           (channel >= TL_SAME_KIND_CHANNELS || other->block == core->block);
}

const tl_core *tl_awaited_core(const tl_core *core, const tl_signal *take)
{
    int channel = take->channel;
    if (channel == TL_MIXED_SYNC_ALL && core->team->count == core->block_count) /* One kind only. */
        return &core->siblings[TL_CUBE_SIBLING + (core->kind == TL_CUBE_CORE)];
    if (tl_is_barrier(channel)) {
        for (int i = 0; i < core->team->count; i++) {
            const tl_core *other = core->team->cores[i];
            if (tl_meets_at(core, other, channel) &&
                other->sync.channels[channel].posts <= core->sync.channels[channel].takes)
                return other;
        }
        return NULL;
    }
    for (int i = 0; i < 2 && take->owners[i] != NULL; i++) {
        const tl_channel *counts = &take->owners[i]->sync.channels[channel];
        if (counts->posts + tl_is_mutex(channel) == counts->takes) /* A mutex starts free. */
            return channel >= TL_FROM_CUBE_CHANNELS ? &core->siblings[TL_CUBE_SIBLING]
                                                    : take->owners[i];
    }
    return NULL;
}

uint32_t tl_busy_mutex_ids(const tl_core *core, tl_pipe pipe, uint32_t ids)
{
    const tl_sync *sync = &core->sync;
    uint32_t deferred = sync->queued > 0 ? sync->deferred_ids & ids : 0, locked = 0;
    for (uint32_t rest = deferred != 0 ? UINT32_MAX : ids; rest != 0; rest &= rest - 1) {
        int id = __builtin_ctz(rest);
        const tl_channel *counts = &sync->channels[TL_MUTEX_CHANNELS + id];
        if (counts->takes == counts->posts)
            continue;
        if (sync->taken_by[id] == pipe)
            deferred = 0; /* That work may be waiting for this very pipe. */
        else
            locked |= TL_BIT(id);
    }
    return (locked & ids) | deferred;
}

static bool must_wait(const tl_core *core, const tl_signal *signal)
{
    if (signal->run != NULL)
        return tl_busy_mutex_ids(core, signal->pipe, signal->mutex_ids) != 0;
    if (signal->takes && tl_is_mutex(signal->channel) &&
        tl_busy_mutex_ids(core, signal->pipe, TL_BIT(signal->channel - TL_MUTEX_CHANNELS)) != 0)
        return true;
    return signal->takes && tl_awaited_core(core, signal) != NULL;
}

static void carry_out(tl_core *core, const tl_signal *signal)
{
    if (signal->run != NULL)
        signal->run(core, signal);
    /* After an error the watch may have missed a post. */
    else if (core->watch != NULL && !core->report->failed && !core->on_signal(core, signal))
        tl_fail_out_of_memory(core->report);
    for (int i = 0; i < 2 && signal->owners[i] != NULL; i++) {
        tl_channel *counts = &signal->owners[i]->sync.channels[signal->channel];
        counts->takes += signal->takes;
        counts->posts += !signal->takes;
    }
    if (signal->takes && signal->run == NULL && tl_is_mutex(signal->channel))
        core->sync.taken_by[signal->channel - TL_MUTEX_CHANNELS] = (uint8_t)signal->pipe;
    core->team->signals++;
}

const tl_signal *tl_queued_signals(const tl_core *core)
{
    return (const tl_signal *)core->signal_queue.data;
}

static void keep_queued(tl_core *core, tl_signal signal)
{
    tl_sync *sync = &core->sync;
    bool is_first = sync->queued == 0;
    sync->has_deferred_work = (!is_first && sync->has_deferred_work) || signal.run != NULL;
    sync->deferred_ids = (is_first ? 0 : sync->deferred_ids) | signal.mutex_ids;
    sync->stalled_pipes |= TL_BIT(signal.pipe);
    ((tl_signal *)core->signal_queue.data)[sync->queued++] = signal;
}

static bool enqueue(tl_core *core, const tl_signal *signal)
{
    tl_scratch *queue = &core->signal_queue;
    size_t size = (core->sync.queued + 1) * sizeof *signal;
    if (size > queue->size) {
        uint8_t *larger = realloc(queue->data, 2 * size);
        if (larger == NULL)
            return false;
        *queue = (tl_scratch){larger, 2 * size};
    }
    keep_queued(core, *signal);
    return true;
}

void tl_drain(tl_core *core)
{
    tl_sync *sync = &core->sync;
    const tl_signal *queue = tl_queued_signals(core);
    for (size_t before = 0; sync->queued != before;) {
        before = sync->queued;
        sync->queued = 0;
        sync->stalled_pipes = 0;
        for (size_t i = 0; i < before; i++) {
            if ((sync->stalled_pipes & TL_BIT(queue[i].pipe)) || must_wait(core, &queue[i]))
                keep_queued(core, queue[i]);
            else
                carry_out(core, &queue[i]);
        }
    }
}

tl_outcome tl_send(tl_core *core, const tl_signal *signal)
{
    tl_sync *sync = &core->sync;
    if (!(sync->stalled_pipes & TL_BIT(signal->pipe))) {
        if (!must_wait(core, signal)) {
            carry_out(core, signal);
            if (sync->queued > 0)
                tl_drain(core);
            return TL_GO_ON;
        }
        bool is_local = signal->channel < TL_TO_CUBE_CHANNELS;
        if (signal->pipe == TL_PIPE_S || !(is_local || sync->runs_ahead)) {
            sync->blocker = *signal;
            return TL_BLOCKED;
        }
        sync->runs_ahead = false;
        core->team->signals++;
    }
    return enqueue(core, signal) ? TL_GO_ON : TL_NO_MEMORY;
}
