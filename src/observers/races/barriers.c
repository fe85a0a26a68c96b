#include "observers/races/barriers.h"

#include <string.h>

/* A core's arrival at a barrier. In both clocks, `barriers` is the number of that barrier. */
typedef struct arrival {
    tl_clock clock;
    tl_clock so_far; /* Joined with all earlier arrivals of its block. */
} arrival;

typedef struct barrier {
    int channel;
    tl_core_kind kind;
    uint32_t turn;
    uint64_t missed; /* The earlier barriers that none of its cores came after. */
} barrier;

bool tl_barriers_order(const tl_barriers *barriers, const tl_access *earlier, const tl_clock *clock)
{
    const tl_list *arrivals = &barriers->blocks[earlier->block]->arrivals;
    const arrival *all = arrivals->items;
    size_t low = 0, high = arrivals->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (all[middle].clock.barriers <= clock->barriers)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low > 0 && all[low - 1].so_far.of[earlier->agent] >= earlier->epoch; low--) {
        const tl_clock *arrived = &all[low - 1].clock;
        uint64_t since = clock->barriers - arrived->barriers;
        if (since >= TL_RECENT_BARRIERS || clock->missed >> since == 0)
            return true;
        if (!(clock->missed >> since & 1) && arrived->of[earlier->agent] >= earlier->epoch)
            return true;
    }
    return false;
}

static bool add_arrival(tl_block_clocks *block, const tl_clock *clock, uint64_t number)
{
    arrival *added = tl_list_append(&block->arrivals, sizeof *added);
    if (added == NULL)
        return false;
    *added = block->arrivals.count > 1 ? added[-1] : (arrival){0};
    memcpy(&added->clock, clock, tl_clock_size(block));
    tl_join_clocks(block, &added->so_far, clock);
    added->clock.barriers = added->so_far.barriers = number;
    return true;
}

/* Takes the token that each core's post has left. */
static bool complete(const tl_barriers *barriers, const tl_core *core, barrier *b, uint64_t number)
{
    b->missed = UINT64_MAX - 1;
    for (int i = 0; i < core->team->count; i++) {
        const tl_core *other = core->team->cores[i];
        if (!tl_shares_barrier(core, other, b->channel))
            continue;
        tl_block_clocks *block = barriers->blocks[other->block];
        const tl_clock *clock =
            tl_take_token(block, &tl_clocks_of(block, other)->tokens.of_channel[b->channel]);
        b->missed &= tl_missed_until(clock, number);
        if (!add_arrival(block, clock, number))
            return false;
    }
    return true;
}

/* Its number, or 0 if no core has left it yet. */
static size_t find(const tl_barriers *barriers, const barrier *wanted)
{
    const barrier *all = barriers->completed.items;
    for (size_t number = barriers->completed.count; number > 0; number--) {
        const barrier *b = &all[number - 1];
        if (b->channel == wanted->channel && b->kind == wanted->kind && b->turn <= wanted->turn)
            return b->turn == wanted->turn ? number : 0;
    }
    return 0;
}

bool tl_leave_barrier(tl_barriers *barriers, tl_core_clocks *own, const tl_edge *wait)
{
    const tl_core *core = own->core;
    barrier wanted = {wait->channel,
                      wait->channel == TL_MIXED_SYNC_ALL ? TL_CORE_KINDS : core->kind,
                      core->sync.channels[wait->channel].takes};
    size_t number = find(barriers, &wanted);
    if (number == 0) {
        barrier *added = tl_list_append(&barriers->completed, sizeof *added);
        if (added == NULL)
            return false;
        *added = wanted;
        number = barriers->completed.count;
        if (!complete(barriers, core, added, number))
            return false;
    }
    const barrier *all = barriers->completed.items;
    tl_acquire(own, wait->pipe, &(tl_clock){number, all[number - 1].missed});
    return true;
}
