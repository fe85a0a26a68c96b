#include "observers/races/clocks.h"

#include <string.h>

#include "check/watch.h"
#include "ir/limits.h"
#include "exec/call.h"

typedef struct tl_token {
    tl_clock clock;
    uint32_t next; /* Tokens are numbered from 1. */
} tl_token;

/* Meetings further back than `missed` has bits count as attended, which errs towards order. */
enum { RECENT_MEETINGS = 64 };

/* What one core has brought to a meeting. `meetings` is that one's number, in both clocks. */
typedef struct contribution {
    tl_clock brought;
    tl_clock so_far; /* With all that its block has brought before. */
} contribution;

typedef struct meeting {
    int channel;
    tl_core_kind kind;
    uint32_t turn;
    uint64_t missed; /* The earlier ones that none of its cores had followed. */
} meeting;

static tl_block_order *block_of(const tl_core *core) { return &core->watch->order; }

static tl_core_order *order_of(const tl_core *core)
{
    return &block_of(core)->cores[core - core->siblings];
}

static size_t clock_size(const tl_block_order *block)
{
    return offsetof(tl_clock, of) + ((size_t)block->agents * sizeof(uint64_t));
}

/* The clock's `missed`, were it counted back from a meeting that is no earlier. */
static uint64_t missed_until(const tl_clock *clock, uint64_t number)
{
    uint64_t since = number - clock->meetings;
    return since >= RECENT_MEETINGS ? UINT64_MAX : ~(~clock->missed << since);
}

static void learn_meetings(tl_clock *clock, const tl_clock *from)
{
    if (from->meetings != 0) {
        uint64_t latest = from->meetings > clock->meetings ? from->meetings : clock->meetings;
        clock->missed = missed_until(clock, latest) & missed_until(from, latest);
        clock->meetings = latest;
    }
}

static void learn(const tl_block_order *block, tl_clock *clock, const tl_clock *from)
{
    learn_meetings(clock, from);
    for (int i = 0; i < TL_CORES_PER_BLOCK; i++)
        clock->heard[i] = from->heard[i] > clock->heard[i] ? from->heard[i] : clock->heard[i];
    for (int agent = 0; agent < block->agents; agent++)
        clock->of[agent] = from->of[agent] > clock->of[agent] ? from->of[agent] : clock->of[agent];
}

void tl_order_start(tl_block_order *block, tl_core *const *cores, int count, bool synchronises)
{
    block->agents = count * TL_AGENTS_PER_CORE;
    block->tokens.count = block->published.count = block->free_token = 0;
    block->unit_posts[0].any = block->unit_posts[1].any = false;
    for (int i = 0; synchronises && i < TL_CORES_PER_BLOCK; i++)
        memset(block->cores[i].tokens, 0, sizeof block->cores[i].tokens);
    for (int i = 0; i < count; i++) {
        tl_core_order *order = order_of(cores[i]);
        order->first_agent = i * TL_AGENTS_PER_CORE;
        order->behind_scalar = order->released = 0;
        for (int agent = 0; agent < TL_AGENTS_PER_CORE; agent++)
            order->epoch[agent] = 1;
        for (int pipe = 0; pipe < TL_PIPE_ALL; pipe++)
            memset(&order->pipe[pipe], 0, clock_size(block));
    }
}

void tl_order_release(tl_block_order *block)
{
    free(block->tokens.items);
    free(block->published.items);
}

/* The pipe's clock. The scalar unit issues all work, so every pipe knows what it knows. */
static tl_clock *clock_of(const tl_core *core, tl_pipe pipe)
{
    tl_core_order *order = order_of(core);
    if (pipe != TL_PIPE_S && (order->behind_scalar & TL_BIT(pipe))) {
        order->pipe[TL_PIPE_S].of[order->first_agent + TL_PIPE_S] = order->epoch[TL_PIPE_S]++;
        learn(block_of(core), &order->pipe[pipe], &order->pipe[TL_PIPE_S]);
        order->behind_scalar &= ~TL_BIT(pipe);
    }
    return &order->pipe[pipe];
}

static void acquire(const tl_core *core, tl_pipe pipe, const tl_clock *from)
{
    learn(block_of(core), clock_of(core, pipe), from);
    if (pipe == TL_PIPE_S)
        order_of(core)->behind_scalar = ~0U;
}

/* What is known once the pipe has finished its work so far. Its own clock does not learn that:
 * its later work may still overtake. */
static void publish(const tl_core *core, tl_pipe pipe, tl_clock *to)
{
    tl_core_order *order = order_of(core);
    memcpy(to, clock_of(core, pipe), clock_size(block_of(core)));
    to->of[order->first_agent + pipe] = order->epoch[pipe]++;
    if (pipe == TL_PIPE_S)
        to->of[order->first_agent + TL_SCALAR_WRITES] = order->epoch[TL_SCALAR_WRITES]++;
}

void tl_order_lock(const tl_core *core, tl_pipe pipe, uint32_t mutex_ids)
{
    const tl_core_order *order = order_of(core);
    clock_of(core, pipe);
    for (mutex_ids &= order->released; mutex_ids != 0; mutex_ids &= mutex_ids - 1) {
        int id = __builtin_ctz(mutex_ids);
        if (order->released_by[id] != pipe) /* A mutex orders nothing within one pipe. */
            acquire(core, pipe, &order->mutex[id]);
    }
}

void tl_order_unlock(const tl_core *core, tl_pipe pipe, uint32_t mutex_ids)
{
    tl_core_order *order = order_of(core);
    order->released |= mutex_ids;
    for (; mutex_ids != 0; mutex_ids &= mutex_ids - 1) {
        int id = __builtin_ctz(mutex_ids);
        publish(core, pipe, &order->mutex[id]);
        order->released_by[id] = (uint8_t)pipe;
    }
}

void tl_order_barrier(const tl_core *core, tl_pipe pipe)
{
    tl_clock finished;
    for (tl_pipe each = 0; each < TL_PIPE_ALL; each++) {
        if (pipe == each || pipe == TL_PIPE_ALL) {
            publish(core, each, &finished);
            acquire(core, pipe == TL_PIPE_ALL ? TL_PIPE_S : pipe, &finished);
        }
    }
}

void tl_order_pipes(const tl_core *core, tl_pipe earlier, tl_pipe later)
{
    tl_clock finished;
    publish(core, earlier, &finished);
    acquire(core, later, &finished);
}

void tl_order_post_units(const tl_core *core, tl_pipe pipe, const uint8_t *units, uint32_t count)
{
    tl_unit_posts *posts = &block_of(core)->unit_posts[pipe == TL_PIPE_FIX];
    if (!posts->any)
        memset(posts->clock_number, 0, sizeof posts->clock_number);
    posts->any = true;
    publish(core, pipe, &posts->clocks[units[0]]);
    for (uint32_t i = 0; i < count; i++)
        posts->clock_number[units[i]] = units[0] + 1;
}

void tl_order_take_units(const tl_core *core, tl_pipe pipe, const uint8_t *units, uint32_t count)
{
    const tl_unit_posts *posts = &block_of(core)->unit_posts[pipe != TL_PIPE_FIX];
    for (uint32_t i = 0, taken = 0; posts->any && i < count; i++) {
        uint32_t number = posts->clock_number[units[i]];
        if (number != 0 && number != taken)
            acquire(core, pipe, &posts->clocks[number - 1]);
        taken = number;
    }
}

static tl_token *token_at(const tl_block_order *block, uint32_t number)
{
    return (tl_token *)block->tokens.items + number - 1;
}

static bool leave_token(const tl_core *core, tl_pipe pipe, const tl_core *owner, int queue_index)
{
    tl_block_order *block = block_of(core);
    uint32_t number = block->free_token;
    if (number != 0)
        block->free_token = token_at(block, number)->next;
    else if (tl_list_append(&block->tokens, sizeof(tl_token)) != NULL)
        number = (uint32_t)block->tokens.count;
    else
        return false;
    publish(core, pipe, &token_at(block, number)->clock);
    token_at(block, number)->next = 0;
    struct tl_token_queue *queue = &block->cores[owner - core->siblings].tokens[queue_index];
    *(queue->first == 0 ? &queue->first : &token_at(block, queue->last)->next) = number;
    queue->last = number;
    return true;
}

/* Valid until the block's next token is left. The machine has checked that there is one. */
static const tl_clock *take_token(const tl_core *core, const tl_core *owner, int queue_index)
{
    tl_block_order *block = block_of(core);
    struct tl_token_queue *queue = &block->cores[owner - core->siblings].tokens[queue_index];
    tl_token *token = token_at(block, queue->first);
    uint32_t next = token->next;
    token->next = block->free_token;
    block->free_token = queue->first;
    queue->first = next;
    return &token->clock;
}

/* Whether the clock follows a meeting to which `block` brought word that the access had ended. */
static bool heard_at_meeting(const tl_block_order *block, const tl_clock *clock,
                             const tl_access *earlier)
{
    const contribution *all = block->published.items;
    size_t low = 0, high = block->published.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (all[middle].brought.meetings <= clock->meetings)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low > 0 && all[low - 1].so_far.of[earlier->agent] >= earlier->epoch; low--) {
        const tl_clock *brought = &all[low - 1].brought;
        uint64_t since = clock->meetings - brought->meetings;
        if (since >= RECENT_MEETINGS || clock->missed >> since == 0)
            return true;
        if (!(clock->missed >> since & 1) && brought->of[earlier->agent] >= earlier->epoch)
            return true;
    }
    return false;
}

static bool bring_to_meeting(tl_block_order *block, const tl_clock *clock, uint64_t number)
{
    contribution *added = tl_list_append(&block->published, sizeof *added);
    if (added == NULL)
        return false;
    *added = block->published.count > 1 ? added[-1] : (contribution){0};
    memcpy(&added->brought, clock, clock_size(block));
    learn(block, &added->so_far, clock);
    added->brought.meetings = added->so_far.meetings = number;
    return true;
}

static bool hold_meeting(const tl_core *core, meeting *held, uint64_t number)
{
    held->missed = UINT64_MAX - 1;
    for (int i = 0; i < core->team->count; i++) {
        const tl_core *other = core->team->cores[i];
        if (!tl_meets_at(core, other, held->channel))
            continue;
        const tl_clock *clock = take_token(other, other, held->channel);
        held->missed &= missed_until(clock, number);
        if (!bring_to_meeting(block_of(other), clock, number))
            return false;
    }
    return true;
}

/* The first core to leave a meeting holds it. */
static bool meet(const tl_core *core, const tl_signal *take, tl_list *meetings)
{
    meeting wanted = {take->channel,
                      take->channel == TL_MIXED_SYNC_ALL ? TL_CORE_KINDS : core->kind,
                      core->sync.channels[take->channel].takes};
    size_t number = meetings->count;
    for (const meeting *held = meetings->items; number > 0; number--) {
        const meeting *m = &held[number - 1];
        if (m->channel == wanted.channel && m->kind == wanted.kind && m->turn <= wanted.turn) {
            number = m->turn == wanted.turn ? number : 0;
            break;
        }
    }
    if (number == 0) {
        meeting *added = tl_list_append(meetings, sizeof *added);
        if (added == NULL)
            return false;
        *added = wanted;
        number = meetings->count;
        if (!hold_meeting(core, added, number))
            return false;
    }
    acquire(core, take->pipe,
            &(tl_clock){number, ((const meeting *)meetings->items)[number - 1].missed});
    return true;
}

/* Each vector core leaves a token with both, and takes one from both. */
static bool meet_in_block(const tl_core *core, const tl_signal *signal)
{
    const int queues[] = {signal->channel, signal->channel - TL_SUBBLOCK_CHANNELS + TL_CHANNELS};
    for (int i = 0; i < core->subblock_count; i++) {
        const tl_core *other = &core->siblings[TL_CUBE_SIBLING + 1 + i];
        if (signal->takes)
            acquire(core, signal->pipe, take_token(core, core, queues[i]));
        else if (!leave_token(core, signal->pipe, other, queues[core->subblock]))
            return false;
    }
    return true;
}

bool tl_order_signal(const tl_core *core, const tl_signal *signal, tl_list *meetings)
{
    int channel = signal->channel;
    if (tl_is_mutex(channel)) {
        (signal->takes ? tl_order_lock : tl_order_unlock)(core, signal->pipe,
                                                          TL_BIT(channel - TL_MUTEX_CHANNELS));
        return true;
    }
    if (channel >= TL_SAME_KIND_CHANNELS && signal->takes)
        return meet(core, signal, meetings);
    if (tl_is_barrier(channel) && channel < TL_SAME_KIND_CHANNELS)
        return meet_in_block(core, signal);
    for (int i = 0; i < 2 && signal->owners[i] != NULL; i++) {
        if (signal->takes)
            acquire(core, signal->pipe, take_token(core, signal->owners[i], channel));
        else if (!leave_token(core, signal->pipe, signal->owners[i], channel))
            return false;
    }
    return true;
}

static int64_t reader_id(const tl_core *core)
{
    return 1 + (core->block * TL_CORES_PER_BLOCK) + (core - core->siblings);
}

static bool hear_of_write(const tl_core *core, tl_relay *relay, uint32_t write)
{
    if (write == 0 || tl_link_at(relay, write)->reader == reader_id(core))
        return true;
    tl_link_at(relay, write)->reader = reader_id(core);
    ptrdiff_t own = core - core->siblings;
    tl_link_record read = {.previous = write, .block = TL_NO_BLOCK};
    read.clock.heard[own] = clock_of(core, TL_PIPE_S)->heard[own];
    tl_clock news = {0};
    learn_meetings(&news, &tl_link_at(relay, write)->clock);
    news.heard[own] = tl_relay_add(relay, &read);
    acquire(core, TL_PIPE_S, &news);
    return news.heard[own] != 0;
}

static bool relay_atomic(const tl_core *core, const tl_instr *instr, const void *element,
                         bool changed)
{
    tl_launch_watch *launch = core->watch->launch;
    tl_relay *relay = &launch->relay;
    if (!launch->program->polls)
        return true;
    uint32_t *latest = tl_relay_latest(relay, element);
    if (latest == NULL || (instr->polls && !hear_of_write(core, relay, *latest)))
        return false;
    if (!changed)
        return true;
    /* An update passes on the writes before it. A store does not. */
    tl_link_record write = {.previous = instr->result_count > 0 ? *latest : 0,
                            .block = (int32_t)core->block,
                            .reader = instr->polls ? reader_id(core) : 0};
    publish(core, TL_PIPE_S, &write.clock);
    if (write.previous != 0)
        learn_meetings(&write.clock, &tl_link_at(relay, write.previous)->clock);
    *latest = tl_relay_add(relay, &write);
    return *latest != 0;
}

bool tl_order_atomic(tl_core *core, const tl_instr *instr, const void *element, bool changed)
{
    if (!relay_atomic(core, instr, element, changed))
        return tl_fail_out_of_memory(core->report);
    if (core->watch->launch->relay.links.count <= TL_MAX_ATOMIC_LINKS)
        return true;
    tl_fault(core, instr, TL_OVER_LIMIT,
             "the checker has followed more than %d reads and writes by atomics" TL_HINT
             "if the loop is meant to be so long, turn the checks off",
             TL_MAX_ATOMIC_LINKS);
    return false;
}

void tl_order_stamp(const tl_core *core, tl_pipe pipe, tl_access *access)
{
    tl_core_order *order = order_of(core);
    int own = pipe == TL_PIPE_S && access->writes ? TL_SCALAR_WRITES : (int)pipe;
    if (own == TL_PIPE_S)
        order->behind_scalar = ~0U;
    access->agent = (uint8_t)(order->first_agent + own);
    access->epoch = order->epoch[own];
    access->block = (int32_t)core->block;
    access->links = (uint32_t)core->watch->launch->relay.links.count;
}

bool tl_is_finished(const tl_core *core, tl_pipe pipe, const tl_access *earlier)
{
    const tl_clock *clock = &order_of(core)->pipe[pipe];
    if (earlier->block == core->block && clock->of[earlier->agent] >= earlier->epoch)
        return true;
    tl_relay *relay = &core->watch->launch->relay;
    if (relay->links.count > 0 && tl_relay_reaches(relay, clock, earlier))
        return true;
    if (clock->meetings == 0)
        return false;
    int cores_per_block = block_of(core)->agents / TL_AGENTS_PER_CORE;
    const tl_core *other = core->team->cores[earlier->block * cores_per_block];
    return heard_at_meeting(block_of(other), clock, earlier);
}
