#include "vm/team.h"

#include "check/locks.h"
#include "ops/cube/phase.h"
#include "vm/stall.h"

enum { JUMPS_PER_TURN = 256, MOST_ROUNDS_AFTER_OVERTAKING = 1 << 14 };

typedef struct schedule {
    tl_team *team;
    /* Once this is set the launch will fail. The cores go on, without their work, only to learn
     * whether the wait is ever satisfied. */
    tl_overtaking overtaking;
} schedule;

static void note_overtaking(schedule *s, const tl_core *core, const tl_instr *work)
{
    const tl_signal *wait = tl_queued_signals(core);
    while (wait->pipe != work->pipe)
        wait++;
    s->overtaking = (tl_overtaking){core, work, *wait};
}

static const tl_instr *step_with_care(schedule *s, tl_core *core, const tl_instr *instr)
{
    bool is_work = instr->op->family->flow != TL_FLOW_NONE || instr->op->family->run != NULL;
    if (is_work && s->overtaking.work == NULL && (core->sync.stalled_pipes & TL_BIT(instr->pipe)))
        note_overtaking(s, core, instr);
    if (is_work && s->overtaking.work != NULL && instr->result_count == 0)
        return instr + 1;
    if (core->holds_unwritten)
        tl_follow_scalars(core, instr);
    return instr->exec(core, instr);
}

/* A signal that stalls a pipe ends the turn, and so does the first unwritten scalar: the plain
 * loop meets neither. */
static void take_turn(schedule *s, tl_core *core)
{
    const tl_instr *instr = core->pc;
    core->jumps_left = JUMPS_PER_TURN;
    core->sync.blocker = (tl_signal){0};
    while (instr != NULL &&
           (core->sync.stalled_pipes != 0 || s->overtaking.work != NULL || core->holds_unwritten))
        instr = step_with_care(s, core, instr);
    while (instr != NULL)
        instr = instr->exec(core, instr);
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
        if (before != NULL) {
            take_turn(s, core);
            moved |= core->pc != before || core->sync.blocker.instr == NULL;
        }
        *all_ended &= core->pc == NULL && core->sync.queued == 0;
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

static bool is_abandoned(const tl_team *team, tl_run *run, bool on_caller)
{
    const tl_core *core = team->cores[0];
    if (on_caller)
        tl_poll_host(run);
    if (core->block < atomic_load_explicit(&run->end_block, memory_order_relaxed))
        return false;
    for (int i = 0; on_caller && run->interrupted && i < team->count; i++)
        if (team->cores[i]->pc != NULL)
            tl_fail(core->report, (tl_origin){.place = team->cores[i]->pc->place, .block = -1},
                    TL_INTERRUPTED, "the launch was interrupted");
    return true;
}

void tl_team_run(tl_team *team, tl_run *run, bool on_caller)
{
    schedule s = {.team = team};
    const tl_report *report = team->cores[0]->report;
    for (int wasted_rounds = 0; wasted_rounds < MOST_ROUNDS_AFTER_OVERTAKING;) {
        bool all_ended = false;
        bool moved = run_round(&s, &all_ended);
        if (report->failed)
            return;
        if (all_ended)
            break;
        if (!moved && !let_one_run_ahead(team)) {
            tl_report_deadlock(team);
            return;
        }
        if (is_abandoned(team, run, on_caller))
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
