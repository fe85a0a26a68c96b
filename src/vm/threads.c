/* Runs a block's threads in turn. Each goes on until it must wait; of a warp's waiting lanes, those
 * earliest in the code go first, which is how divergent lanes rejoin. */
#include <string.h>

#include "check/watch.h"
#include "ir/limits.h"
#include "ops/simt/simt.h"

/* So that a thread which polls lets the others on, and an endless loop can be interrupted. */
enum { LAPS_PER_RUN = 128, ROUNDS_PER_TURN = 8 };

/* A frame holds the body's registers and storage, then a source for each register. */
static uint8_t *frame_of(const tl_simt *simt, uint32_t thread)
{
    return simt->frames + (thread * simt->frame_size);
}

static size_t register_bytes(const tl_simt *simt)
{
    return simt->plan->register_count * sizeof(tl_slot);
}

static tl_source_id *saved_sources(const tl_simt *simt, uint32_t thread)
{
    return frame_of(simt, thread) + register_bytes(simt) + simt->storage_size;
}

static void save_frame(const tl_core *core, uint32_t thread)
{
    const tl_simt *simt = core->simt;
    const tl_slot *registers = core->slot + simt->plan->first_register;
    uint8_t *frame = frame_of(simt, thread);
    memcpy(frame, registers, register_bytes(simt));
    memcpy(frame + register_bytes(simt), tl_storage(core, simt->launch), simt->storage_size);
    if (core->holds_unwritten)
        memcpy(saved_sources(simt, thread), tl_source_at(core, registers),
               simt->plan->register_count);
    else if (core->watch != NULL)
        memset(saved_sources(simt, thread), TL_NO_SOURCE, simt->plan->register_count);
}

static void load_frame(const tl_core *core, uint32_t thread)
{
    const tl_simt *simt = core->simt;
    tl_slot *registers = core->slot + simt->plan->first_register;
    const uint8_t *frame = frame_of(simt, thread);
    memcpy(registers, frame, register_bytes(simt));
    memcpy(tl_storage(core, simt->launch), frame + register_bytes(simt), simt->storage_size);
    if (core->holds_unwritten)
        memcpy(tl_source_at(core, registers), saved_sources(simt, thread),
               simt->plan->register_count);
}

tl_number *tl_thread_register(const tl_core *core, uint32_t thread, uint32_t index)
{
    const tl_simt *simt = core->simt;
    uint32_t own = index - simt->plan->first_register;
    return own < simt->plan->register_count ? (tl_number *)frame_of(simt, thread) + own
                                            : &core->slot[index].number;
}

void tl_thread_pass_source(const tl_core *core, uint32_t to_thread, uint32_t to,
                           uint32_t from_thread, uint32_t from)
{
    const tl_simt *simt = core->simt;
    uint32_t first = simt->plan->first_register;
    if (core->holds_unwritten && from - first < simt->plan->register_count)
        saved_sources(simt, to_thread)[to - first] = saved_sources(simt, from_thread)[from - first];
}

const tl_instr *tl_simt_wait(tl_core *core, const tl_instr *instr, tl_thread_state state)
{
    tl_thread *thread = &core->simt->threads[core->simt->current];
    thread->state = state;
    thread->stop = instr;
    thread->pc = instr + 1;
    return NULL;
}

const tl_instr *tl_simt_next_instr(const tl_core *core)
{
    const tl_simt *simt = core->simt;
    for (uint32_t i = 0; simt != NULL && i < simt->plan->thread_count; i++)
        if (simt->threads[i].state < TL_THREAD_AT_BARRIER)
            return simt->threads[i].pc;
    return core->pc;
}

static bool run_thread(tl_core *core, uint32_t index)
{
    tl_simt *simt = core->simt;
    tl_thread *thread = &simt->threads[index];
    load_frame(core, thread->state == TL_THREAD_NEW ? simt->plan->thread_count : index);
    simt->current = index;
    core->jumps_left = UINT32_MAX;
    int laps = simt->plan->converges ? 1 : LAPS_PER_RUN;
    for (const tl_instr *instr = thread->pc, *next = NULL; instr != NULL; instr = next) {
        if (core->holds_unwritten)
            tl_follow_scalars(core, instr);
        next = instr->exec(core, instr);
        if (next != NULL && next <= instr && --laps == 0) {
            tl_simt_wait(core, instr, simt->plan->converges ? TL_THREAD_IN_LOOP : TL_THREAD_READY);
            thread->pc = next;
            break;
        }
    }
    if (thread->state != TL_THREAD_ENDED)
        save_frame(core, index);
    return !core->report->failed;
}

/* Sets *busy unless every lane has ended or is at a barrier. */
static bool step_warp(tl_core *core, uint32_t first, bool *busy)
{
    tl_thread *lanes = &core->simt->threads[first];
    uint32_t count = core->simt->plan->thread_count - first, active = 0;
    const tl_instr *earliest = NULL;
    const tl_thread *last_run = NULL;
    for (uint32_t lane = 0; lane < count && lane < TL_WARP_LANES; lane++) {
        const tl_thread *thread = &lanes[lane];
        if (thread->state <= TL_THREAD_READY) {
            last_run = thread;
            if (!run_thread(core, first + lane))
                return false;
        }
        *busy |= thread->state < TL_THREAD_AT_BARRIER;
        if (thread->state != TL_THREAD_IN_LOOP && thread->state != TL_THREAD_AT_COLLECTIVE)
            continue;
        if (earliest == NULL || thread->stop < earliest) {
            earliest = thread->stop;
            active = 0;
        }
        active |= (uint32_t)(thread->stop == earliest) << lane;
    }
    if (active != 0 && lanes[__builtin_ctz(active)].state == TL_THREAD_AT_COLLECTIVE &&
        !tl_run_collective(core, earliest, first, active))
        return false;
    for (; active != 0; active &= active - 1)
        lanes[__builtin_ctz(active)].state = TL_THREAD_READY;
    return last_run == NULL || tl_may_go_on(core, last_run->stop);
}

void tl_fail_barrier(tl_core *core, uint32_t waiting, uint32_t absent)
{
    const tl_thread *other = &core->simt->threads[absent];
    tl_phrase instead = {""};
    if (other->state == TL_THREAD_ENDED || other->stop->place == NULL)
        tl_phrase_add(&instead, "it ends without doing so");
    else
        tl_phrase_add(&instead, "it waits at another call, on line %d",
                      (int)other->stop->place->line);
    tl_fault(core, core->simt->threads[waiting].stop, TL_DEADLOCK,
             "thread %u waits at this barrier, but thread %u does not reach it: %s" TL_HINT
             "every thread must make the same call; move it out of the branch or loop that only "
             "some threads run, and do not return before it",
             waiting, absent, instead.text);
}

/* With no thread able to go on by itself: where all of them are, or NULL after an error. */
static const tl_instr *common_stop(tl_core *core)
{
    const tl_simt *simt = core->simt;
    uint32_t count = simt->plan->thread_count, waiting = 0;
    while (waiting + 1 < count && simt->threads[waiting].state == TL_THREAD_ENDED)
        waiting++;
    for (uint32_t i = 0; i < count; i++) {
        if (simt->threads[i].stop != simt->threads[waiting].stop) {
            tl_fail_barrier(core, waiting, i);
            return NULL;
        }
    }
    return simt->threads[waiting].stop;
}

/* Returns false if the core must first wait for other blocks. */
static bool open_barrier(tl_core *core, const tl_instr *barrier)
{
    tl_simt *simt = core->simt;
    const tl_instr *next = barrier + 1;
    if (tl_is_grid_sync(barrier)) {
        if (core->watch != NULL)
            tl_order_pipes(core, TL_PIPE_V, TL_PIPE_S);
        core->pc = NULL;
        next = next->exec(core, next);
        next = next == NULL && core->pc == barrier + 2 ? core->pc : next;
        core->pc = simt->launch;
        if (next == NULL)
            return false;
        simt->cell_count = simt->cell_capacity = 0; /* Other blocks must see each access anew. */
        if (core->watch != NULL)
            tl_order_lock(core, TL_PIPE_V, 0);
    }
    for (uint32_t i = 0; i < simt->plan->thread_count; i++) {
        simt->threads[i].state = TL_THREAD_READY;
        simt->threads[i].pc = next;
    }
    simt->last_barrier = ++simt->clock;
    return true;
}

static bool start(tl_core *core, const tl_instr *launch)
{
    const tl_simt_plan *plan = launch->plan;
    size_t storage_size = launch[1].target->storage - launch->storage;
    size_t frame_size = (plan->register_count * (sizeof(tl_slot) + 1)) + storage_size;
    frame_size += -frame_size % sizeof(tl_slot);
    if (plan->thread_count * frame_size > TL_MAX_SIMT_FRAME_BYTES)
        return tl_over_limit(core->report, launch->place, "a block of threads",
                             TL_MAX_SIMT_FRAME_BYTES, "bytes of variables");
    size_t head_size = sizeof(tl_simt) + (plan->thread_count * sizeof(tl_thread));
    uint8_t *bytes = tl_scratch_reserve(&core->simt_threads,
                                        head_size + ((plan->thread_count + 1) * frame_size));
    if (bytes == NULL)
        return tl_fail_out_of_memory(core->report);
    tl_simt *simt = core->simt = (tl_simt *)bytes;
    *simt = (tl_simt){.launch = launch,
                      .plan = plan,
                      .mutex_ids = plan->locks ? tl_mutex_ids_in_list(core, &launch->arg[0]) : 0,
                      .frames = bytes + head_size,
                      .frame_size = frame_size,
                      .storage_size = storage_size};
    for (tl_thread *thread = simt->threads; thread < simt->threads + plan->thread_count; thread++) {
        thread->pc = launch + 2;
        thread->state = TL_THREAD_NEW;
        thread->fenced = thread->published = thread->acquired = 0;
        if (plan->converges && core->watch != NULL)
            memset(thread->met, 0, sizeof thread->met);
    }
    save_frame(core, plan->thread_count);
    if (tl_is_recorded(core))
        tl_record_begin(core, launch, NULL, simt->mutex_ids);
    if (core->watch != NULL)
        tl_order_lock(core, TL_PIPE_V, simt->mutex_ids);
    return true;
}

static void finish(tl_core *core)
{
    load_frame(core, core->simt->plan->thread_count); /* The next launch starts afresh too. */
    if (core->watch != NULL)
        tl_order_unlock(core, TL_PIPE_V, core->simt->mutex_ids);
    if (tl_is_recorded(core))
        tl_record_end(core, core->simt->launch, NULL);
    core->pc = core->simt->launch + 1;
    core->simt = NULL;
}

const tl_instr *tl_simt_run(tl_core *core, const tl_instr *instr)
{
    if (core->simt == NULL && !start(core, instr))
        return NULL;
    core->pc = instr;
    core->team->writes++; /* A core that polls must look again. */
    for (int round = 0; round < ROUNDS_PER_TURN; round++) {
        bool busy = false;
        for (uint32_t first = 0; first < core->simt->plan->thread_count; first += TL_WARP_LANES)
            if (!step_warp(core, first, &busy))
                return NULL;
        if (busy)
            continue;
        const tl_instr *stop = common_stop(core);
        if (stop != NULL && core->simt->threads[0].state == TL_THREAD_ENDED)
            finish(core);
        if (stop == NULL || core->simt == NULL || !open_barrier(core, stop))
            break;
    }
    return NULL;
}
