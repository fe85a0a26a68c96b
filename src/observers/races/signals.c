#include "observers/races/signals.h"

#include <stdlib.h>
#include <string.h>

#include "hints/signal_fixes.h"

void tl_signals_start(tl_signals *signals)
{
    signals->pending = 0;
    memset(signals->reserved_ids, 0, sizeof signals->reserved_ids);
}

static bool is_flag(int channel) { return channel < TL_MUTEX_CHANNELS; }

static int id_of(int channel)
{
    return is_flag(channel) ? channel % TL_FLAG_IDS
                            : (channel - TL_TO_CUBE_CHANNELS) % TL_EVENT_IDS;
}

static tl_pipe waiting_pipe(int flag) { return (tl_pipe)(flag / TL_FLAG_IDS % TL_PIPE_ALL); }

static tl_phrase signal_phrase(int channel)
{
    tl_phrase phrase = {""};
    if (is_flag(channel))
        tl_phrase_add(&phrase, "flag %d from %s to %s", id_of(channel),
                      tl_pipe_names[channel / TL_FLAG_IDS / TL_PIPE_ALL],
                      tl_pipe_names[waiting_pipe(channel)]);
    else
        tl_phrase_add(&phrase, "event %d", id_of(channel));
    return phrase;
}

/* A pipeline's hand-overs leave the last slots' signals behind by design. */
static bool is_hand_over(const tl_instr *instr) { return instr->statement == NULL; }

static uint32_t pending_on(const tl_core *owner, int channel)
{
    return owner->sync.channels[channel].posts - owner->sync.channels[channel].takes;
}

static tl_wait *wait_numbered(tl_core_signals *own, int channel, uint32_t number)
{
    return is_flag(channel)
               ? &own->flag_waits[channel]
               : &own->event_waits[channel - TL_TO_CUBE_CHANNELS][number % TL_MOST_PENDING_EVENTS];
}

/* A stalled pipe carries out the head of its queue. Any other edge comes after all entries. */
static uint64_t ticket_of(const tl_core *core, tl_pipe pipe)
{
    return core->sync.stalled_pipes & TL_BIT(pipe) ? tl_head_of(&core->sync.queues[pipe])->ticket
                                                   : core->sync.tickets;
}

/* Whether the core had issued so many waits on the channel before `ticket` that are still queued.
 */
static bool has_queued_waits(const tl_core *core, int channel, uint64_t ticket, uint32_t count)
{
    for (unsigned rest = core->sync.stalled_pipes; rest != 0; rest &= rest - 1) {
        const tl_queue *queue = &core->sync.queues[__builtin_ctz(rest)];
        const tl_queued *end = (const tl_queued *)queue->entries.items + queue->entries.count;
        for (const tl_queued *e = tl_head_of(queue); e < end && e->ticket < ticket; e++)
            if (e->work == NULL && e->edge.kind == TL_EDGE_SIGNAL && e->edge.acquires &&
                e->edge.channel == channel && --count == 0)
                return true;
    }
    return false;
}

/* Whether the wait that makes room for this post is sure to come first. Within a core it is enough
 * that it was issued first: kernels on the device reuse one id for pair after pair, however far the
 * setting pipe runs ahead. */
static bool has_room(tl_core_signals *own, tl_block_races *block, const tl_core *core,
                     const tl_core *owner, const tl_edge *post)
{
    int channel = post->channel;
    uint32_t room = is_flag(channel) ? 1 : TL_MOST_PENDING_EVENTS;
    uint32_t posts = owner->sync.channels[channel].posts, pending = pending_on(owner, channel);
    if (posts < room)
        return true;
    bool waits_here = is_flag(channel) || tl_is_barrier(channel);
    uint64_t ticket = ticket_of(core, post->pipe);
    if (pending >= room)
        return waits_here && has_queued_waits(core, channel, ticket, pending - room + 1);
    const tl_wait *wait = wait_numbered(own, channel, posts - room);
    return (waits_here && wait->ticket <= ticket) ||
           tl_has_passed(block, core, post->pipe, &wait->moment);
}

/* A race's hint adds the wait that a set lacks, and a second edit to that set would undo it. */
static bool has_race(const tl_report *report)
{
    for (size_t i = 0; i < report->finding_count; i++) {
        const char *code = report->findings[i].diagnostic.code;
        if (strcmp(code, TL_PIPE_RACE) == 0 || strcmp(code, TL_CORE_RACE) == 0)
            return true;
    }
    return false;
}

static void report_overflow(const tl_core *core, const tl_edge *post, const tl_moment *previous)
{
    tl_origin origin = tl_origin_on(core, post->instr);
    if (tl_count_again(core->report, origin, TL_LOST_SIGNAL))
        return;
    if (!is_flag(post->channel)) {
        tl_note_finding(core->report, origin, TL_LOST_SIGNAL,
                        "event %d may be set a %dth time before its first wait, but it counts only "
                        "to %d" TL_HINT
                        "hold the sender back: let the receiver answer with another event, and "
                        "wait for that on %s at least every %d turns",
                        id_of(post->channel), TL_MOST_PENDING_EVENTS + 1, TL_MOST_PENDING_EVENTS,
                        tl_pipe_names[post->pipe], TL_MOST_PENDING_EVENTS);
        return;
    }
    tl_evidence evidence = {.other = tl_origin_of_moment(previous, core),
                            .other_note = "sets it",
                            .note = "sets it again"};
    origin.evidence = &evidence;
    tl_hint hint = {.file = origin.place->file};
    if (!has_race(core->report))
        tl_fix_repeated_set(&hint, (tl_signal_path){core->program, core->kind, post->channel},
                            previous->instr, post->instr);
    tl_note_finding(core->report, origin, TL_LOST_SIGNAL,
                    "%s may be set again before its wait, but it is one bit" TL_HINT "%s",
                    signal_phrase(post->channel).text,
                    tl_end_hint(&hint, "give this pair another event_id, or put the first "
                                       "pl.system.sync_dst before this call"));
    free(hint.text.data);
}

static void report_reserved_id(const tl_core *core, int id, const tl_moment *post,
                               const tl_moment *sync_all)
{
    if (is_hand_over(post->instr))
        return;
    tl_origin origin = tl_origin_of_moment(post, core);
    tl_evidence evidence = {.other = tl_origin_of_moment(sync_all, core),
                            .other_note = "uses that id itself",
                            .note = "sets it"};
    origin.evidence = &evidence;
    tl_note_finding(
        core->report, origin, TL_LOST_SIGNAL,
        "event %d may be pending during a sync_all, which can take it for its own" TL_HINT
        "use an event_id below 11, or wait for the event before the sync_all",
        id);
}

static void check_pending_at_sync_all(const tl_signals *signals, const tl_core *core,
                                      const tl_core *owner, int channel, const tl_moment *sync_all)
{
    if (pending_on(owner, channel) > 0)
        report_reserved_id(core, id_of(channel),
                           &signals->cores[tl_sibling_index(owner)].last_post[channel], sync_all);
}

/* The core's pipes are drained, so whatever it has yet to take stays pending meanwhile. */
static void arrive_at_sync_all(tl_signals *signals, tl_block_races *block, const tl_core *core,
                               const tl_edge *arrival)
{
    tl_moment now = tl_moment_now(block, core, arrival->instr, TL_PIPE_S);
    signals->reserved_ids[now.sibling] |= arrival->reserved_ids;
    for (unsigned rest = arrival->reserved_ids; rest != 0; rest &= rest - 1) {
        int id = __builtin_ctz(rest);
        signals->cores[now.sibling].last_sync_all[id] = now;
        check_pending_at_sync_all(signals, core, core, TL_FROM_CUBE_CHANNELS + id, &now);
        check_pending_at_sync_all(signals, core, core, TL_SUBBLOCK_CHANNELS + id, &now);
        check_pending_at_sync_all(signals, core, core, TL_SAME_KIND_CHANNELS + id, &now);
        for (int i = 1; core->kind == TL_CUBE_CORE && i < TL_CORES_PER_BLOCK; i++)
            check_pending_at_sync_all(signals, core, &core->siblings[i], TL_TO_CUBE_CHANNELS + id,
                                      &now);
    }
}

/* An event between the cube and a vector core must also come after the receiver's sync_all. */
static void check_after_sync_all(const tl_signals *signals, tl_block_races *block,
                                 const tl_core *core, const tl_core *owner, const tl_edge *post)
{
    int id = id_of(post->channel), index = tl_sibling_index(owner);
    int receiver = post->channel < TL_FROM_CUBE_CHANNELS ? TL_CUBE_SIBLING : index;
    const tl_moment *sync_all = &signals->cores[receiver].last_sync_all[id];
    if ((signals->reserved_ids[receiver] & TL_BIT(id)) &&
        !tl_has_passed(block, core, post->pipe, sync_all))
        report_reserved_id(core, id, &signals->cores[index].last_post[post->channel], sync_all);
}

/* The modes share a core's counter for an id, so it must have waited in one before it sets in
 * another. */
static void check_one_mode(const tl_signals *signals, const tl_core *core, const tl_edge *post)
{
    static const int barriers[] = {TL_SUBBLOCK_CHANNELS, TL_SAME_KIND_CHANNELS};
    for (size_t i = 0; i < sizeof barriers / sizeof *barriers; i++) {
        int channel = barriers[i] + id_of(post->channel);
        uint32_t pending = channel == post->channel ? 0 : pending_on(core, channel);
        if (pending == 0 || is_hand_over(post->instr) ||
            has_queued_waits(core, channel, ticket_of(core, post->pipe), pending))
            continue;
        const tl_moment *earlier = &signals->cores[tl_sibling_index(core)].last_post[channel];
        tl_origin origin = tl_origin_on(core, post->instr);
        tl_evidence evidence = {.other = tl_origin_of_moment(earlier, core),
                                .other_note = "sets it",
                                .note = "sets it in another mode"};
        origin.evidence = &evidence;
        tl_note_finding(core->report, origin, TL_LOST_SIGNAL,
                        "event %d is set in a second sync_mode before the wait of the first" TL_HINT
                        "give each mode an event_id of its own",
                        id_of(channel));
    }
}

void tl_check_signal(tl_signals *signals, tl_block_races *block, const tl_core *core,
                     const tl_edge *signal)
{
    int channel = signal->channel;
    if (signal->reserved_ids != 0)
        arrive_at_sync_all(signals, block, core, signal);
    if (tl_is_mutex(channel) || channel >= TL_SAME_KIND_SYNC_ALL)
        return;
    tl_moment now = tl_moment_now(block, core, signal->instr, (int)signal->pipe);
    if (!is_flag(channel) && !signal->acquires)
        check_one_mode(signals, core, signal);
    bool overflows = false;
    for (int i = 0; i < 2 && signal->owners[i] != NULL; i++) {
        const tl_core *owner = signal->owners[i];
        tl_core_signals *own = &signals->cores[tl_sibling_index(owner)];
        signals->pending += signal->acquires ? -1 : 1;
        if (signal->acquires) {
            *wait_numbered(own, channel, owner->sync.channels[channel].takes) =
                (tl_wait){now, ticket_of(core, signal->pipe)};
            continue;
        }
        if (!overflows && !has_room(own, block, core, owner, signal)) {
            report_overflow(core, signal, &own->last_post[channel]);
            overflows = true;
        }
        own->last_post[channel] = now;
        if (!is_flag(channel) && !tl_is_barrier(channel))
            check_after_sync_all(signals, block, core, owner, signal);
    }
}

static void report_leftover(const tl_core *core, const tl_core *owner, int channel,
                            const tl_moment *post)
{
    tl_report *report = core->report;
    tl_origin origin = tl_origin_of_moment(post, core);
    if (tl_count_again(report, origin, TL_UNPAIRED_SIGNAL))
        return;
    uint32_t left = pending_on(owner, channel);
    tl_hint hint = {.file = origin.place->file};
    tl_phrase advice = {""};
    if (!has_race(report))
        tl_fix_leftover_sets(&hint, (tl_signal_path){core->program, owner->kind, channel},
                             post->instr, left);
    tl_phrase_add(&advice,
                  "add the missing pl.system.%s before the kernel ends, or skip the last set",
                  is_flag(channel) ? "sync_dst" : "wait_cross_core");
    tl_note_finding(report, origin, TL_UNPAIRED_SIGNAL,
                    "%s is set %u more time%s than it is waited for, and may end a wait of "
                    "the next kernel" TL_HINT "%s",
                    signal_phrase(channel).text, left, left == 1 ? "" : "s",
                    tl_end_hint(&hint, advice.text));
    free(hint.text.data);
}

void tl_report_leftover_signals(const tl_signals *signals, const tl_core *core)
{
    for (int i = 0; signals->pending > 0 && i < TL_CORES_PER_BLOCK; i++) {
        for (int channel = 0; channel < TL_SAME_KIND_SYNC_ALL; channel++) {
            const tl_moment *post = &signals->cores[i].last_post[channel];
            if (!tl_is_mutex(channel) && pending_on(&core->siblings[i], channel) > 0 &&
                !is_hand_over(post->instr))
                report_leftover(core, &core->siblings[i], channel, post);
        }
    }
}
