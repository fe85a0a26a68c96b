#include "vm/poll.h"

enum { POLLS_BEFORE_FIRST_COPY = 4 };

/* A core that comes back to the very same state, while no memory has changed and no signal was
 * sent, will do so again. Copying the state after 4, 8, 16 ... polls finds a loop of any length. */
bool tl_note_progress(tl_core *core, const tl_step *step)
{
    tl_team *team = core->team;
    tl_poll *poll = &core->poll;
    if (!step->instr->polls) {
        team->writes++;
        return false;
    }
    uint64_t events = team->signals + team->writes;
    if (poll->events != events) {
        *poll = (tl_poll){.events = events};
        return false;
    }
    team->idle_polls++;
    poll->is_parked = poll->step == step && tl_core_has_state(core, core->poll_state.data);
    poll->count++;
    if (poll->count >= POLLS_BEFORE_FIRST_COPY && (poll->count & (poll->count - 1)) == 0 &&
        tl_scratch_reserve(&core->poll_state, tl_core_state_size(core)) != NULL) {
        tl_core_save_state(core, core->poll_state.data);
        poll->step = step;
    }
    return poll->is_parked;
}
