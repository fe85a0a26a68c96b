#include "exec/waits.h"

const tl_core *tl_awaited_core(const tl_core *core, const tl_edge *take)
{
    int channel = take->channel;
    if (channel == TL_MIXED_SYNC_ALL && core->team->count == core->block_count) /* One kind only. */
        return &core->siblings[TL_CUBE_SIBLING + (core->kind == TL_CUBE_CORE)];
    if (tl_is_barrier(channel)) {
        for (int i = 0; i < core->team->count; i++) {
            const tl_core *other = core->team->cores[i];
            if (tl_shares_barrier(core, other, channel) &&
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

/* Those of the ids that are locked by the pipe or, if not `by_it`, by another. */
static uint32_t locked_ids(const tl_sync *sync, tl_pipe pipe, uint32_t ids, bool by_it)
{
    uint32_t locked = 0;
    for (ids &= sync->taken; ids != 0; ids &= ids - 1)
        if ((sync->taken_by[__builtin_ctz(ids)] == pipe) == by_it)
            locked |= ids & -ids;
    return locked;
}

/* The other stalled pipes, but for those that need an id which this pipe has locked, directly or
 * through each other. Giving way to one of those would be a deadlock. */
static unsigned pipes_with_right_of_way(const tl_sync *sync, tl_pipe pipe)
{
    unsigned pipes = sync->stalled_pipes & ~TL_BIT(pipe);
    uint32_t held_up = locked_ids(sync, pipe, UINT32_MAX, true);
    for (unsigned before = 0; held_up != 0 && pipes != before;) {
        before = pipes;
        for (tl_pipe other = 0; other < TL_PIPE_ALL; other++) {
            if ((pipes & TL_BIT(other)) && (sync->queues[other].mutex_ids & held_up)) {
                pipes &= ~TL_BIT(other);
                held_up |= sync->queues[other].mutex_ids;
            }
        }
    }
    return pipes;
}

static uint32_t claimed_ids(const tl_queue *queue, uint32_t ids, uint64_t ticket)
{
    const tl_queued *end = (const tl_queued *)queue->entries.items + queue->entries.count;
    for (const tl_queued *entry = tl_head_of(queue);
         (queue->mutex_ids & ids) && entry < end && entry->ticket < ticket; entry++)
        if (entry->mutex_ids & ids)
            return entry->mutex_ids & ids;
    return 0;
}

uint32_t tl_busy_mutex_ids(const tl_core *core, tl_pipe pipe, uint32_t ids, uint64_t ticket)
{
    const tl_sync *sync = &core->sync;
    uint32_t busy = locked_ids(sync, pipe, ids, false);
    unsigned pipes = sync->queued > 0 && ids != 0 ? pipes_with_right_of_way(sync, pipe) : 0;
    for (; pipes != 0; pipes &= pipes - 1)
        busy |= claimed_ids(&sync->queues[__builtin_ctz(pipes)], ids, ticket);
    return busy;
}

int tl_awaited_unit(const tl_core *core, const tl_edge *wait)
{
    for (uint32_t i = 0; i < wait->unit_count; i++)
        if ((core->unit_flags.state[wait->units[i]] == TL_UNIT_FINAL) == (wait->pipe == TL_PIPE_M))
            return wait->units[i];
    return -1;
}

static bool has_earlier_entries(const tl_sync *sync, const tl_queued *entry)
{
    tl_pipe earlier = entry->edge.earlier;
    unsigned pipes = sync->stalled_pipes & (earlier == TL_PIPE_ALL ? ~0U : TL_BIT(earlier));
    for (; pipes != 0; pipes &= pipes - 1)
        if (tl_head_of(&sync->queues[__builtin_ctz(pipes)])->ticket < entry->ticket)
            return true;
    return false;
}

bool tl_must_wait(const tl_core *core, const tl_queued *entry)
{
    const tl_edge *edge = &entry->edge;
    if (entry->mutex_ids != 0 &&
        tl_busy_mutex_ids(core, edge->pipe, entry->mutex_ids, entry->ticket) != 0)
        return true;
    switch (edge->kind) {
    case TL_EDGE_SIGNAL:
        return edge->acquires && tl_awaited_core(core, edge) != NULL;
    case TL_EDGE_UNIT_FLAGS:
        return tl_awaited_unit(core, edge) >= 0;
    case TL_EDGE_BARRIER:
    case TL_EDGE_PIPES:
        return has_earlier_entries(&core->sync, entry);
    default:
        return false;
    }
}
