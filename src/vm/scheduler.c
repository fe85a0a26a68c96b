#include "vm/scheduler.h"

#include "exec/locks.h"
#include "ir/limits.h"
#include "ops/cube/phase.h"
#include "ops/simt/simt.h"
#include "vm/defer.h"
#include "vm/poll.h"
#include "vm/deadlock.h"

enum { JUMPS_PER_TURN = 256, MOST_ROUNDS_AFTER_OVERTAKING = 1 << 14 };
/* After so many rounds or idle polls, the cores may be waiting for a block that has not started. */
enum { ROUNDS_OF_PATIENCE = 256, POLLS_OF_PATIENCE = 1024 };

typedef struct schedule {
    tl_team *team;
    const tl_program *program;
    const tl_roster *roster;
    int rounds; /* Since the last block started. */
    /* Once this is set the launch will fail. The cores go on, without their work, only to learn
     * whether the wait is ever satisfied. */
    tl_overtaking overtaking;
} schedule;

/* What a stalled pipe waits for. */
static const tl_signal *wait_of(const tl_core *core, tl_pipe pipe)
{
    const tl_signal *wait = tl_queued_signals(core);
    while (wait->pipe != pipe)
        wait++;
    return wait;
}

static tl_admission admit(schedule *s, tl_core *core, const tl_instr *work)
{
    bool is_stalled = (core->sync.stalled_pipes & TL_BIT(work->pipe)) != 0;
    tl_admission admission = TL_RUN_NOW;
    if (is_stalled && wait_of(core, work->pipe)->run == NULL)
        admission = TL_NO_ROOM;
    else if (s->program->mixes_locks)
        admission = tl_defer_if_locked(core, work);
    if (admission == TL_NO_ROOM)
        s->overtaking = (tl_overtaking){core, work, *wait_of(core, work->pipe)};
    return admission;
}

static const tl_instr *step_with_care(schedule *s, tl_core *core, const tl_instr *instr)
{
    bool is_work = instr->op->family->flow != TL_FLOW_NONE || instr->op->family->run != NULL;
    tl_admission admission =
        is_work && s->overtaking.work == NULL ? admit(s, core, instr) : TL_RUN_NOW;
    if (admission == TL_CORE_WAITS) {
        core->pc = instr;
        return NULL;
    }
    bool is_scalar_atomic = instr->is_atomic && instr->pipe == TL_PIPE_S; /* It may end a poll. */
    if (is_work && s->overtaking.work != NULL && instr->result_count == 0 && !is_scalar_atomic)
        return instr + 1;
    if (core->holds_unwritten)
        tl_follow_scalars(core, instr);
    if (admission == TL_DEFERRED)
        return instr + 1;
    const tl_instr *next = instr->exec(core, instr);
    bool has_run = core->sync.blocker.instr == NULL;
    if (!s->program->polls || !has_run || !tl_note_step(core, instr) || next == NULL)
        return next;
    core->pc = next;
    return NULL;
}

/* A signal that stalls a pipe ends the turn, and so does the first unwritten scalar: the plain
 * loop meets neither. */
static void take_turn(schedule *s, tl_core *core)
{
    const tl_instr *instr = core->pc;
    core->jumps_left = JUMPS_PER_TURN;
    core->sync.blocker = (tl_signal){0};
    bool always_with_care = s->program->polls || s->program->mixes_locks;
    while (instr != NULL && (always_with_care || core->sync.stalled_pipes != 0 ||
                             s->overtaking.work != NULL || core->holds_unwritten))
        instr = step_with_care(s, core, instr);
    /* A block's vector cores run side by side on the device, so where both update the same bytes,
     * both read before either stores. Taking turns at each store gives that race the same result.
     */
    while (instr != NULL && core->subblock_count > 1) {
        instr = instr->exec(core, instr);
        if (instr != NULL && instr->pipe == TL_PIPE_MTE3 && instr->writes != 0) {
            core->pc = instr;
            return;
        }
    }
    while (instr != NULL)
        instr = instr->exec(core, instr);
}

/* A core that pauses within a function may keep its own pc at the call. */
static bool may_go_on(tl_core *core)
{
    const tl_instr *within = core->watch != NULL ? tl_vf_watch_paused_at(core) : NULL;
    return tl_may_go_on(core, within != NULL ? within : tl_simt_next_instr(core));
}

/* Gives each core a turn. Returns whether any got further. */
static bool run_round(schedule *s, bool *all_ended)
{
    uint64_t signals = s->team->signals;
    bool moved = false;
    *all_ended = true;
    for (int i = 0; i < s->team->count; i++) {
        tl_core *core = s->team->cores[i];
        if (core->sync.queued > 0)
            tl_drain(core);
        const tl_instr *before = core->pc;
        if (before != NULL && !(s->program->polls && tl_is_parked(core))) {
            take_turn(s, core);
            moved |= core->pc != before || core->sync.blocker.instr == NULL;
            if (core->jumps_left == 0 && s->team->count > TL_CORES_PER_BLOCK)
                may_go_on(core); /* A crowd's round may be long. */
        }
        if (core->sync.queued > TL_MAX_QUEUED_SIGNALS && s->overtaking.work == NULL)
            tl_fault(core, tl_queued_signals(core)->instr, TL_OVER_LIMIT,
                     "more than %d signals are queued behind this wait" TL_HINT
                     "send the signal that it waits for",
                     TL_MAX_QUEUED_SIGNALS);
        *all_ended &= tl_core_has_ended(core);
        if (core->report->failed)
            break;
    }
    return moved || s->team->signals != signals;
}

/* Every core waits. On the device, one whose S pipe is free would go on issuing. */
static bool let_one_run_ahead(const tl_team *team)
{
    for (int i = 0; i < team->count; i++) {
        tl_sync *sync = &team->cores[i]->sync;
        if (sync->blocker.takes && sync->blocker.pipe != TL_PIPE_S) {
            sync->runs_ahead = true;
            return true;
        }
    }
    return false;
}

/* The core whose line says most about where the launch is: one that does not wait, if any. */
static tl_core *busiest_core(const tl_team *team)
{
    tl_core *waiting = NULL;
    for (int i = 0; i < team->count; i++) {
        tl_core *core = team->cores[i];
        if (core->pc != NULL && core->sync.blocker.instr == NULL && !core->poll.is_parked)
            return core;
        if (core->pc != NULL && waiting == NULL)
            waiting = core;
    }
    return waiting;
}

static bool is_abandoned(const tl_team *team, tl_run *run)
{
    tl_core *core = busiest_core(team);
    return (core != NULL && !may_go_on(core)) ||
           team->cores[0]->block >= atomic_load_explicit(&run->end_block, memory_order_relaxed);
}

/* Returns whether a block has joined. */
static bool change_blocks(schedule *s, bool is_stuck)
{
    if (s->roster == NULL)
        return false;
    int cores = s->team->count;
    if (s->overtaking.work == NULL) /* That names a core, which must stay. */
        s->roster->retire_blocks(s->roster->context);
    if (!is_stuck && s->team->count == cores && ++s->rounds < ROUNDS_OF_PATIENCE &&
        s->team->idle_polls < POLLS_OF_PATIENCE)
        return false;
    s->rounds = 0;
    s->team->idle_polls = 0;
    return s->roster->start_block(s->roster->context);
}

void tl_team_run(tl_team *team, tl_run *run, const tl_roster *roster)
{
    schedule s = {team, run->program, roster};
    const tl_report *report = team->cores[0]->report;
    for (int wasted_rounds = 0; wasted_rounds < MOST_ROUNDS_AFTER_OVERTAKING;) {
        bool all_ended = false;
        bool moved = run_round(&s, &all_ended);
        bool joined = !report->failed && change_blocks(&s, all_ended || !moved);
        if (report->failed)
            return;
        if (all_ended && !joined)
            break;
        if (!moved && !joined && !let_one_run_ahead(team)) {
            if (s.overtaking.work != NULL && team->unstarted > 0)
                break;
            tl_report_deadlock(team, s.program->polls);
            return;
        }
        if (is_abandoned(team, run))
            return;
        wasted_rounds += s.overtaking.work != NULL;
    }
    if (s.overtaking.work != NULL)
        tl_report_overtaking(&s.overtaking);
    for (int i = 0; i < team->count; i++)
        tl_phase_at_exit(team->cores[i]);
    for (int i = 0; run->program->synchronises && run->watch != NULL && i < team->count; i++)
        tl_report_held_locks(team->cores[i]);
}
