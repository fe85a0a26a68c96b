#include "observers/races/race.h"

#include <string.h>

#include "hints/signal_sites.h"

tl_side tl_side_of(const tl_program *program, const tl_access *access)
{
    tl_core_kind kind = tl_kind_of_agent(program, access->agent);
    tl_side side = {access, kind, tl_pipe_of_agent(access->agent), &program->body[kind],
                    access->instr};
    if (side.work->function != NULL)
        side.work = &side.body->code[side.work->function->first - 1];
    int level = 0;
    for (const tl_region *r = side.work->region; r != NULL; r = r->parent)
        level += r->kind == TL_LOOP;
    side.depth = level < TL_FOLLOWED_LOOPS ? level : TL_FOLLOWED_LOOPS;
    for (const tl_region *r = side.work->region; r != NULL; r = r->parent)
        if (r->kind == TL_LOOP && --level < TL_FOLLOWED_LOOPS)
            side.loops[level] = r;
    return side;
}

bool tl_turn_of(const tl_access *access, int64_t *turn)
{
    const tl_register *counter = tl_counter_of(access->instr);
    int64_t start = 0, step = 0;
    if (!tl_read_bound(counter, TL_RANGE_START, &start) ||
        !tl_read_bound(counter, TL_RANGE_STEP, &step))
        return false;
    *turn = (access->turn - start) / step;
    return true;
}

bool tl_turns_between(const tl_side *behind, const tl_side *ahead, int64_t *turns)
{
    int64_t from = 0, to = 0;
    if (behind->depth != 1 || ahead->depth != 1 || !tl_turn_of(behind->access, &from) ||
        !tl_turn_of(ahead->access, &to))
        return false;
    *turns = to - from;
    return true;
}

/* Whether a signal between cores stands after the work, within its loops if it has any. */
static bool is_followed_by(const tl_side *side, bool waits)
{
    uint32_t last = side->depth > 0 ? side->loops[0]->last : side->body->length - 1;
    for (const tl_instr *at = side->work; at <= &side->body->code[last]; at++)
        if (tl_signals_cores(at, waits))
            return true;
    return false;
}

static bool is_refill(const tl_side *reader, const tl_side *writer, bool has_read)
{
    int64_t turns = 0;
    if (tl_turns_between(reader, writer, &turns))
        return turns > 0;
    return is_followed_by(writer, false) &&
           (writer->depth > 0 || has_read || is_followed_by(reader, true));
}

void tl_orient_race(const tl_program *program, tl_race *race, bool is_fed)
{
    tl_side earlier = tl_side_of(program, &race->earlier),
            later = tl_side_of(program, &race->later);
    int64_t turns = 0;
    race->is_reversed = race->is_refill = false;
    if (earlier.kind == later.kind) { /* They run the same code, and its order is the intent. */
        bool by_turns = tl_turns_between(&earlier, &later, &turns) && turns != 0 &&
                        earlier.loops[0] == later.loops[0];
        race->is_reversed = by_turns ? turns < 0 : later.work < earlier.work;
    } else if (race->earlier.writes && race->later.writes) {
        race->is_reversed = tl_turns_between(&earlier, &later, &turns) && turns < 0;
    } else { /* A write is for its reader, unless the reader is being fed and has fallen behind. */
        bool has_read = race->later.writes;
        race->is_refill = is_fed && is_refill(has_read ? &earlier : &later,
                                              has_read ? &later : &earlier, has_read);
        race->is_reversed = has_read != race->is_refill;
    }
}
