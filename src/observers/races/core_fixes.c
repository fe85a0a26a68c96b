/* Fixes for races between cores. Each signal must be sent as often as it is awaited, and by every
 * core that takes part, so the lines go outside the branches and loops that only one side has. */
#include <string.h>

#include "hints/signal_sites.h"
#include "observers/races/fixes.h"

enum { MOST_PENDING = 15, LONGEST_LEAD = 4 };

/* The lines of a signal's two ends. */
typedef struct signal_lines {
    tl_phrase set, wait;
} signal_lines;

/* Empty if no id is free. */
static tl_phrase free_id(const tl_program *program, unsigned number)
{
    tl_phrase id = {""};
    unsigned ids = tl_free_event_ids(program);
    if (ids == 0)
        return id;
    for (number %= (unsigned)__builtin_popcount(ids); number > 0; number--)
        ids &= ids - 1;
    tl_phrase_add(&id, "%d", __builtin_ctz(ids));
    return id;
}

static bool has_signal(const tl_body *body, const tl_region *region, bool waits)
{
    for (uint32_t at = region->first; at <= region->last; at++)
        if (tl_signals_cores(&body->code[at], waits))
            return true;
    return false;
}

/* Beside the statement of `instr`, or its call if the helper has others. It stays in `loop`. */
static tl_spot spot_beside(const tl_program *program, const tl_side *side, const tl_instr *instr,
                           const tl_region *around, const tl_region *loop)
{
    const tl_place *frame = loop != NULL ? side->body->code[loop->last].place->caller : NULL;
    tl_spot spot = {instr->place, .is_compound = instr != side->work};
    while (spot.place->caller != NULL && spot.place->caller != frame &&
           tl_is_inlined_twice(program, spot.place))
        spot = (tl_spot){spot.place->caller};
    while (around != NULL && around->kind != TL_SECTION)
        around = around->parent;
    if (around == NULL && tl_cores_per_block(program).vector == 2)
        spot.section = tl_core_kind_names[side->kind];
    return spot;
}

/* Beside the side's work, at a point that is passed once in each turn of its first `depth` loops.
 * A branch with signals of its own is taken by all cores alike, and is not left. */
static tl_spot spot_at_depth(const tl_program *program, const tl_side *side, int depth,
                             bool is_after)
{
    const tl_region *loop = depth > 0 ? side->loops[depth - 1] : NULL, *around = side->work->region;
    const tl_region *inner = depth < side->depth ? side->loops[depth] : NULL;
    const tl_instr *instr = side->work;
    for (const tl_region *r = around; r != loop; r = r->parent) {
        const tl_instr *header = tl_header_of(side->body, r);
        if (header == NULL)
            continue;
        if (inner == NULL && r->kind == TL_BRANCH &&
            (has_signal(side->body, r, true) || has_signal(side->body, r, false)))
            break;
        inner = r == inner ? NULL : inner;
        instr = header;
        around = r->parent;
    }
    tl_spot spot = spot_beside(program, side, instr, around, loop);
    spot.is_after = is_after;
    return spot;
}

/* How many of their outer loops the two sides run in step. */
static int shared_depth(const tl_side *a, const tl_side *b)
{
    int depth = 0;
    for (; depth < a->depth && depth < b->depth; depth++) {
        int64_t ours = tl_turn_count(a->body, a->loops[depth]);
        int64_t theirs = tl_turn_count(b->body, b->loops[depth]);
        if (ours >= 0 && theirs >= 0 && ours != theirs)
            break;
    }
    return depth;
}

/* How many turns a producer may be ahead: one for each tile of a group that it steps through. */
static int lead_of(const tl_side *producer, int depth)
{
    const tl_value *tile = &producer->access->instr->arg[producer->access->operand];
    const tl_site *made = tl_kind_of(tile) == TL_TILE ? tile->reg->definitions : NULL;
    if (made == NULL || made->next != NULL || strcmp(made->instr->op->name, "group.next") != 0 ||
        made->instr->region != producer->loops[depth - 1])
        return 1;
    const tl_register *group = made->instr->arg[0].reg;
    for (const tl_site *use = group->uses; use != NULL; use = use->next)
        if (use->instr != made->instr && strcmp(use->instr->op->name, "group.current") != 0)
            return 1;
    uint32_t lead = group->type.length;
    return lead > LONGEST_LEAD ? LONGEST_LEAD : (int)(lead > 0 ? lead : 1);
}

static void insert_signal(tl_hint *hint, const tl_program *program, const tl_side *from,
                          const tl_side *to, const signal_lines *lines)
{
    int depth = shared_depth(from, to);
    tl_insert_at(hint, spot_at_depth(program, from, depth, true), lines->set.text, 1);
    tl_insert_at(hint, spot_at_depth(program, to, depth, false), lines->wait.text, 1);
}

/* The producer waits before its first turns too, so the consumer signals before its loop. The
 * consumer's last signals are taken after the producer's loop, so that none is left over. */
static void insert_signal_back(tl_hint *hint, const tl_program *program, const tl_side *consumer,
                               const tl_side *producer, const signal_lines *lines, int lead)
{
    tl_insert_at(hint, spot_at_depth(program, consumer, 0, false), lines->set.text, lead);
    insert_signal(hint, program, consumer, producer, lines);
    tl_insert_at(hint, spot_at_depth(program, producer, 0, true), lines->wait.text, lead);
}

static signal_lines event_lines(const tl_side *from, const tl_side *to, const char *id)
{
    signal_lines lines = {{""}, {""}};
    tl_add_event_half(&lines.set, "set", from->pipe, id, "");
    tl_add_event_half(&lines.wait, "wait", to->pipe, id, "");
    return lines;
}

/* After the side's work, and after the signals that follow it in the same turn. */
static tl_spot spot_ending_turn(const tl_program *program, const tl_side *side, int depth)
{
    const tl_region *loop = side->loops[depth - 1];
    for (const tl_instr *at = &side->body->code[loop->last]; at > side->work; at--) {
        if (at->region == loop && tl_signals_cores(at, false)) {
            tl_spot spot = spot_beside(program, side, at, loop, loop);
            return (tl_spot){spot.place, true, .section = spot.section};
        }
    }
    return spot_at_depth(program, side, depth, true);
}

/* A new event beside one that lacks only its wait would leave that one pending. */
static bool complete_event(tl_hint *hint, const tl_program *program, const tl_race *race,
                           const tl_side *first, const tl_side *second)
{
    int depth = shared_depth(first, second);
    const tl_instr *set =
        tl_event_without_wait(first->body, depth > 0 ? first->loops[depth - 1] : NULL, first->pipe,
                              second->body, depth > 0 ? second->loops[depth - 1] : NULL);
    bool runs_both = first->kind == second->kind;
    if (set == NULL || set < first->work || (runs_both && depth == 0 && set > second->work))
        return false;
    bool ends_turn = depth > 0 && (runs_both ? set > second->work : race->is_refill) &&
                     !tl_is_primed(first->body, first->loops[0], set);
    tl_spot spot = ends_turn ? spot_ending_turn(program, second, depth)
                             : spot_at_depth(program, second, depth, false);
    tl_phrase line = {""}, id = tl_id_phrase(set, spot.place), mode = tl_mode_phrase(set);
    bool spans_blocks = first->access->block != second->access->block;
    if (id.text[0] == 0 || runs_both != (strstr(mode.text, "INTER_") != NULL) ||
        (spans_blocks && strstr(mode.text, "INTER_BLOCK") == NULL))
        return false;
    tl_add_event_half(&line, "wait", second->pipe, id.text, mode.text);
    tl_insert_at(hint, spot, line.text, 1);
    return true;
}

/* Whether nothing keeps the sender from signalling more often than an event can count. */
static bool may_overflow(const tl_side *sender, int depth)
{
    int64_t signals = 1;
    for (int i = 0; i < depth && signals <= MOST_PENDING; i++) {
        int64_t turns = tl_turn_count(sender->body, sender->loops[i]);
        signals *= turns >= 0 ? turns : MOST_PENDING + 1;
    }
    return signals > MOST_PENDING && !has_signal(sender->body, sender->loops[depth - 1], true);
}

static void fix_cube_and_vector(tl_hint *hint, const tl_program *program, const tl_race *race,
                                const tl_side *first, const tl_side *second, const char *id)
{
    int depth = shared_depth(first, second);
    bool gathers = first->access->block != second->access->block || id[0] == 0;
    signal_lines lines = event_lines(first, second, id);
    if (gathers)
        lines.set = lines.wait = (tl_phrase){"pl.system.sync_all(core_type=pl.SyncCoreType.MIX)\n"};
    if (race->is_refill && depth > 0) {
        insert_signal_back(hint, program, first, second, &lines,
                           gathers ? 1 : lead_of(second, depth));
        return;
    }
    insert_signal(hint, program, first, second, &lines);
    if (!gathers && may_overflow(first, depth)) {
        lines = event_lines(second, first, id);
        insert_signal_back(hint, program, second, first, &lines, lead_of(first, depth));
    }
}

/* What stands for `instr` among the statements that it shares with `other`. */
static const tl_instr *beside_other(const tl_body *body, const tl_instr *instr,
                                    const tl_instr *other)
{
    const tl_instr *outermost = instr;
    for (const tl_region *r = instr->region; r != NULL && !tl_region_contains(r, other);
         r = r->parent)
        if (tl_header_of(body, r) != NULL)
            outermost = tl_header_of(body, r);
    return outermost;
}

static void add_barrier_lines(tl_text *text, const tl_side *first, const tl_side *second,
                              const char *id)
{
    static const char mode[] = ", sync_mode=pl.CrossCoreSyncMode.INTER_SUBBLOCK";
    tl_phrase flag = {""}, event = {""};
    if (first->access->block != second->access->block || id[0] == 0) {
        tl_text_add(text, "pl.system.sync_all(core_type=pl.SyncCoreType.%s)\n",
                    first->kind == TL_CUBE_CORE ? "AIC_ONLY" : "AIV_ONLY");
        return;
    }
    if (first->pipe == TL_PIPE_S) /* It cannot set an event of this mode. */
        tl_add_flag_lines(&flag, first, TL_PIPE_S, TL_PIPE_MTE3);
    tl_add_event_half(&event, "set", first->pipe == TL_PIPE_S ? TL_PIPE_MTE3 : first->pipe, id,
                      mode);
    tl_add_event_half(&event, "wait", second->pipe, id, mode);
    tl_text_add(text, "%s%s", flag.text, event.text);
}

/* Puts a barrier before the second side, outside the branches that only it is in. */
static void insert_barrier(tl_hint *hint, const tl_side *first, const tl_side *second,
                           const char *id)
{
    const tl_instr *from = beside_other(first->body, first->work, second->work);
    const tl_instr *to = beside_other(first->body, second->work, first->work);
    tl_text lines = {0};
    add_barrier_lines(&lines, first, second, id);
    if (lines.failed)
        hint->text.failed = true;
    else if (to != second->work)
        tl_insert_at(hint, (tl_spot){to->place}, lines.data, 1);
    else
        tl_insert_between(hint, first->body, from, to, lines.data);
    free(lines.data);
}

/* Whether a barrier can stand between the two, which it cannot if one statement makes both. */
static bool can_be_separated(const tl_side *first, const tl_side *second)
{
    const tl_instr *from = beside_other(first->body, first->work, second->work);
    const tl_instr *to = beside_other(first->body, second->work, first->work);
    bool are_arms = from != first->work && to != second->work &&
                    from->place->start == to->place->start &&
                    from->place->caller == to->place->caller;
    return first->work != second->work && !are_arms;
}

static void fix_same_code(tl_hint *hint, const tl_side *first, const tl_side *second,
                          const char *id)
{
    const char *owner = first->access->block != second->access->block ? "block" : "vector core";
    bool both_write = first->access->writes && second->access->writes;
    if (!can_be_separated(first, second)) {
        if (tl_is_in(first->access->instr, TL_SIMT_FUNCTION))
            tl_text_add(&hint->text,
                        "give each block elements of its own, by pl.simt.block_idx(), or make "
                        "both accesses atomic; a SIMT kernel can also put "
                        "pl.simt.this_grid().sync() between them");
        else
            tl_text_add(
                &hint->text, "give each %s bytes of its own, by pl.get_block_idx()%s", owner,
                both_write ? ", or add with atomic=pl.AtomicType.AtomicAdd"
                           : ", or end the branch and synchronise between the two accesses");
        return;
    }
    tl_phrase_add(&hint->aside, ", unless each %s should have bytes of its own", owner);
    insert_barrier(hint, first, second, id);
    int64_t turns = 0;
    /* If their turns are not known, either side may be the one that is ahead. */
    if (first->depth > 0 && second->depth > 0 && first->loops[0] == second->loops[0] &&
        !tl_turns_between(first, second, &turns))
        insert_barrier(hint, second, first, id);
}

void tl_fix_cores(tl_hint *hint, const tl_program *program, const tl_race *race, unsigned number)
{
    tl_side first = tl_side_of(program, tl_first_of(race));
    tl_side second = tl_side_of(program, tl_second_of(race));
    if (race->by_cache_line)
        tl_text_add(&hint->text,
                    "keep the cores' elements 64 bytes apart, or write them with pl.store");
    else if (first.work != second.work && complete_event(hint, program, race, &first, &second))
        return;
    else if (first.kind == second.kind)
        fix_same_code(hint, &first, &second, free_id(program, number).text);
    else
        fix_cube_and_vector(hint, program, race, &first, &second, free_id(program, number).text);
}
