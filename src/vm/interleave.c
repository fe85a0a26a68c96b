#include "vm/interleave.h"

/* After so many turns the cores run freely. That bounds the cost, and ends a livelock that only
 * such strict alternation brings about. */
enum { MOST_TURNS = 4096 };
/* Cores that compute or spin for longer than this do not hold up the others. */
enum { ROUNDS_OF_PATIENCE = 64, POLLS_OF_PATIENCE = 256 };

void tl_start_holding(const tl_interleaving *state, tl_core *core)
{
    if (state->turns < MOST_TURNS)
        core->traps |= TL_TRAP_HOLD;
}

/* A poll goes first if it has not seen the latest write, since it may be a wait that this ends. */
static bool is_urgent(const tl_core *core)
{
    return core->pc->instr->polls &&
           (core->hold.turn == 0 || core->hold.writes != core->team->writes);
}

static tl_core *next_in_turn(const tl_team *team)
{
    tl_core *next = NULL;
    for (int i = 0; i < team->count; i++) {
        tl_core *core = team->cores[i];
        if (!core->hold.is_held || core->sync.running != NULL)
            continue;
        if (next == NULL ||
            (is_urgent(core) != is_urgent(next) ? is_urgent(core)
                                                : core->hold.turn < next->hold.turn))
            next = core;
    }
    return next;
}

bool tl_give_turn(tl_interleaving *state, const tl_team *team, bool has_moved)
{
    if (team->idle_polls < state->idle_polls) /* A block has started, which clears the count. */
        state->idle_polls = 0;
    if (state->turns == MOST_TURNS || (has_moved && ++state->rounds < ROUNDS_OF_PATIENCE &&
                                       team->idle_polls - state->idle_polls < POLLS_OF_PATIENCE))
        return false;
    tl_core *next = next_in_turn(team);
    if (next == NULL)
        return false;
    *state = (tl_interleaving){state->turns + 1, .idle_polls = team->idle_polls};
    next->hold = (tl_hold){.may_pass = true, .turn = state->turns, .writes = team->writes};
    for (int i = 0; state->turns == MOST_TURNS && i < team->count; i++)
        team->cores[i]->traps &= ~(uint32_t)TL_TRAP_HOLD;
    return true;
}
