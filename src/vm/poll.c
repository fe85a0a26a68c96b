#include "vm/poll.h"

enum { POLLS_BEFORE_FIRST_COPY = 4 };

/* An atomic counts its own writes, since it knows whether they change anything. */
static bool may_write(const tl_instr *instr)
{
    if (instr->pipe == TL_PIPE_S)
        return instr->writes != 0 && !instr->is_atomic;
    return instr->pipe != TL_PIPE_ALL;
}

/* A core that comes back to the very same state, while no memory has changed and no signal was
 * sent, will do so again. Copying the state after 4, 8, 16 ... polls finds a loop of any length. */
bool tl_note_step(tl_core *core, const tl_instr *instr)
{
    tl_team *team = core->team;
    tl_poll *poll = &core->poll;
    team->writes += may_write(instr);
    if (!instr->polls)
        return false;
    uint64_t events = team->signals + team->writes;
    if (poll->events != events) {
        *poll = (tl_poll){.events = events};
        return false;
    }
    team->idle_polls++;
    poll->is_parked = poll->instr == instr && tl_core_has_state(core, core->poll_state.data);
    poll->count++;
    if (poll->count >= POLLS_BEFORE_FIRST_COPY && (poll->count & (poll->count - 1)) == 0 &&
        tl_scratch_reserve(&core->poll_state, tl_core_state_size(core)) != NULL) {
        tl_core_save_state(core, core->poll_state.data);
        poll->instr = instr;
    }
    return poll->is_parked;
}
