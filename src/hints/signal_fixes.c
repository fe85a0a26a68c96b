#include "hints/signal_fixes.h"

#include <string.h>

#include "hints/loops.h"
#include "hints/signal_sites.h"
#include "machine/flag_pairs.h"
#include "machine/sync.h"

enum { MOST_COPIES = 4 }; /* Of a line that primes or drains. */

/* The sets of a channel, or its waits. Those in the channel's deepest working loops are made in
 * each turn. The outer ones prime and drain these, or are all that there is. */
typedef struct ends {
    const tl_body *body;
    int in_turn, outer;
    int64_t outer_calls;                   /* With the turns of the loops that only repeat them. */
    const tl_instr *in_turn_at, *outer_at; /* The last of each. */
    bool in_branch;
} ends;

typedef struct survey {
    tl_signal_path path;
    int depth;
    ends sets, waits;
} survey;

static bool is_flag(const survey *s) { return s->path.channel < TL_MUTEX_CHANNELS; }

static tl_pipe setting_pipe(const survey *s)
{
    return (tl_pipe)(s->path.channel / TL_FLAG_IDS / TL_PIPE_ALL);
}

static tl_pipe waiting_pipe(const survey *s)
{
    return (tl_pipe)(s->path.channel / TL_FLAG_IDS % TL_PIPE_ALL);
}

static int id_of(const survey *s)
{
    int channel = s->path.channel;
    return is_flag(s) ? channel % TL_FLAG_IDS : (channel - TL_TO_CUBE_CHANNELS) % TL_EVENT_IDS;
}

static int depth_of(const tl_body *body, const tl_instr *instr)
{
    return instr != NULL ? tl_loop_depth(tl_working_loop(body, instr)) : 0;
}

static bool is_in_turn(const survey *s, const ends *e, const tl_instr *instr)
{
    return s->depth > 0 && depth_of(e->body, instr) == s->depth;
}

static bool is_in_branch(const tl_instr *instr)
{
    const tl_region *r = instr->region;
    while (r != NULL && r->kind != TL_BRANCH)
        r = r->parent;
    return r != NULL;
}

static void count_end(const survey *s, ends *e, const tl_instr *at)
{
    e->in_branch |= is_in_branch(at);
    if (is_in_turn(s, e, at)) {
        e->in_turn++;
        e->in_turn_at = at;
        return;
    }
    bool repeats = at->region != NULL && at->region->kind == TL_LOOP &&
                   at->region != tl_working_loop(e->body, at) &&
                   __builtin_popcount(tl_possible_ids(at)) == 1;
    e->outer++;
    e->outer_calls += repeats ? tl_turn_count(e->body, at->region) : 1;
    e->outer_at = at;
}

static survey survey_of(tl_signal_path path)
{
    const tl_body *bodies = path.program->body;
    survey s = {path, 0, {&bodies[path.kind]}, {&bodies[path.kind]}};
    if (!is_flag(&s) && !tl_is_barrier(path.channel)) {
        bool to_cube = path.channel < TL_FROM_CUBE_CHANNELS;
        s.sets.body = &bodies[to_cube ? TL_VECTOR_CORE : TL_CUBE_CORE];
        s.waits.body = &bodies[to_cube ? TL_CUBE_CORE : TL_VECTOR_CORE];
    }
    for (int pass = 0; pass < 4; pass++) { /* The depth from both ends, and then their counts. */
        ends *e = pass % 2 ? &s.waits : &s.sets;
        for (uint32_t i = 0; i < e->body->length; i++) {
            const tl_instr *at = &e->body->code[i];
            if (!tl_is_on_channel(at, path.channel, e == &s.waits))
                continue;
            if (pass >= 2)
                count_end(&s, e, at);
            else if (depth_of(e->body, at) > s.depth)
                s.depth = depth_of(e->body, at);
        }
    }
    return s;
}

/* An event's line takes its mode from `like`, and runs on `pipe`. */
static void add_line(tl_phrase *lines, const survey *s, bool waits, const tl_instr *like,
                     tl_pipe pipe, const char *id)
{
    if (is_flag(s))
        tl_add_flag_half(lines, waits ? "dst" : "src", setting_pipe(s), waiting_pipe(s), id);
    else
        tl_add_event_half(lines, waits ? "wait" : "set", pipe, id, tl_mode_phrase(like).text);
}

static tl_phrase number_phrase(int id)
{
    tl_phrase phrase = {""};
    tl_phrase_add(&phrase, "%d", id);
    return phrase;
}

/* Code outside the sections runs on both kinds of core, but an event's end is for one of them. */
static tl_spot kept_to_core(const survey *s, const ends *e, tl_spot spot, const tl_region *around)
{
    while (around != NULL && around->kind != TL_SECTION)
        around = around->parent;
    if (around == NULL && !is_flag(s) && tl_cores_per_block(s->path.program).vector == 2)
        spot.section = tl_core_kind_names[e->body - s->path.program->body];
    return spot;
}

/* Beside the loop around the end's call in each turn, within `depth` loops. */
static tl_spot spot_beside_loop(const survey *s, const ends *e, int depth, bool is_after)
{
    const tl_region *loop = e->in_turn_at->region;
    while (loop->kind != TL_LOOP || tl_loop_depth(loop) > depth + 1)
        loop = loop->parent;
    return kept_to_core(s, e, (tl_spot){tl_header_of(e->body, loop)->place, is_after, true}, loop);
}

static void remove_end(tl_hint *hint, const survey *s, const ends *e, const tl_instr *instr)
{
    const tl_place *statement = tl_own_statement(s->path.program, e->body, instr);
    if (statement != NULL)
        tl_remove_statement(hint, statement);
}

/* The pipe's last work from `first` to the end of the region, or of the body if that is NULL. */
static const tl_instr *last_work(const tl_body *body, const tl_instr *first,
                                 const tl_region *region, tl_pipe pipe)
{
    for (int64_t i = region != NULL ? region->last : body->length - 1; i >= first - body->code; i--)
        if (tl_pipe_of_work(&body->code[i]) == pipe)
            return &body->code[i];
    return NULL;
}

static bool holds_up_work(const survey *s, const tl_instr *wait)
{
    const tl_body *body = s->waits.body;
    const tl_region *loop = tl_working_loop(body, wait);
    return wait->pipe == TL_PIPE_S ||
           last_work(body, loop != NULL ? &body->code[loop->first] : wait, NULL, wait->pipe) !=
               NULL;
}

/* Among a turn's waits, the first that follows another with no set between. Otherwise the last one,
 * since the set that is missing is then for the next turn. */
static const tl_instr *wait_beside_gap(const survey *s, bool *follows_gap)
{
    bool is_set = s->sets.outer > 0;
    const tl_body *body = s->waits.body;
    for (const tl_instr *at = body->code; at <= s->waits.in_turn_at; at++) {
        bool waits = tl_is_on_channel(at, s->path.channel, true);
        if (!(waits || tl_is_on_channel(at, s->path.channel, false)) ||
            !is_in_turn(s, &s->waits, at))
            continue;
        if (waits && !is_set)
            return at;
        is_set = !waits;
    }
    *follows_gap = false;
    return s->waits.in_turn_at;
}

/* Just before its wait a set orders the most. A primed one is for a later turn, though. */
static void supply_flag(tl_hint *hint, const survey *s, const tl_instr *wait)
{
    const tl_body *body = s->waits.body;
    bool follows_gap = true;
    if (is_in_turn(s, &s->waits, wait) && s->sets.outer + s->sets.in_turn > 0)
        wait = wait_beside_gap(s, &follows_gap);
    const tl_place *statement = tl_own_statement(s->path.program, body, wait);
    tl_pipe from = setting_pipe(s);
    if (statement == NULL)
        return;
    if (!holds_up_work(s, wait) || !tl_flag_can_join(s->path.kind, from, wait->pipe) ||
        (from != TL_PIPE_S && last_work(body, body->code, NULL, from) == NULL)) {
        tl_remove_statement(hint, statement);
        return;
    }
    const tl_instr *work = follows_gap ? NULL : last_work(body, wait, wait->region, from);
    tl_spot spot = work != NULL ? tl_spot_within(body, work, wait->region, statement->caller, true)
                                : (tl_spot){statement, !follows_gap};
    tl_phrase line = {""}, id = tl_id_phrase(wait, statement);
    add_line(&line, s, false, wait, from, id.text);
    if (id.text[0] != 0)
        tl_insert_at(hint, spot, line.text, 1);
}

/* Whether it uses memory that another core can reach. */
static bool is_shared_work(const tl_instr *instr, bool on_cube)
{
    for (unsigned rest = instr->touches; rest != 0; rest &= rest - 1) {
        const tl_value *operand = &instr->arg[__builtin_ctz(rest)];
        if (tl_kind_of(operand) == TL_TENSOR ||
            (tl_kind_of(operand) == TL_TILE && operand->reg->type.tile != NULL &&
             (operand->reg->type.tile->space == TL_VEC) == on_cube))
            return tl_pipe_of_work(instr) != TL_PIPE_ALL;
    }
    return false;
}

/* What the wait must be for: the sender's last use of shared memory that is made as often. */
static const tl_instr *awaited_work(const survey *s, const tl_instr *wait)
{
    const tl_body *body = s->sets.body;
    const tl_region *theirs = tl_working_loop(s->waits.body, wait);
    const tl_instr *work = NULL, *end = body == s->waits.body ? wait : body->code + body->length;
    bool on_cube = body == &s->path.program->body[TL_CUBE_CORE];
    for (const tl_instr *at = body->code; at < end; at++) {
        bool writes_back = work != NULL && work->pipe == TL_PIPE_S && at->region == work->region &&
                           strcmp(at->op->name, "system.dcci") == 0;
        if (writes_back || (is_shared_work(at, on_cube) && !is_in_branch(at) &&
                            tl_loop_depth(at->region) == tl_loop_depth(theirs)))
            work = at;
    }
    if (work == NULL || theirs == NULL)
        return work;
    const tl_region *ours = tl_working_loop(body, work);
    return ours != NULL && tl_turn_count(body, ours) == tl_turn_count(s->waits.body, theirs) ? work
                                                                                             : NULL;
}

static void supply_event(tl_hint *hint, const survey *s, const tl_instr *wait)
{
    bool is_needed = is_in_turn(s, &s->waits, wait) || holds_up_work(s, wait);
    const tl_instr *work = is_needed ? awaited_work(s, wait) : NULL;
    if (work == NULL || (work->pipe == TL_PIPE_S && tl_is_barrier(s->path.channel))) {
        if (s->sets.in_turn == 0)
            remove_end(hint, s, &s->waits, wait);
        return;
    }
    if (__builtin_popcount(tl_possible_ids(wait)) != 1 || s->waits.in_branch)
        return;
    const tl_body *body = s->sets.body;
    const tl_region *loop = tl_working_loop(body, work);
    tl_spot spot = {work->place, true};
    while (spot.place->caller != NULL &&
           (loop == NULL || spot.place->caller != tl_header_of(body, loop)->place->caller) &&
           tl_is_inlined_twice(s->path.program, spot.place))
        spot.place = spot.place->caller;
    tl_phrase line = {""};
    add_line(&line, s, false, wait, work->pipe, number_phrase(id_of(s)).text);
    tl_insert_at(hint, kept_to_core(s, &s->sets, spot, work->region), line.text, 1);
}

/* Sets each id that the wait steps through and that lacks it, as often as it is drained. */
static void prime(tl_hint *hint, const survey *s, const tl_instr *wait)
{
    const tl_instr *set = s->sets.in_turn_at;
    uint32_t ids = tl_possible_ids(wait) & tl_possible_ids(set) &
                   (TL_BIT(is_flag(s) ? TL_FLAG_IDS : TL_EVENT_IDS) - 1);
    int64_t copies = is_flag(s) ? 1 : s->waits.outer_calls;
    tl_text lines = {0};
    for (ids = __builtin_popcount(ids) > MOST_COPIES ? TL_BIT(id_of(s)) : ids; ids != 0;
         ids &= ids - 1) {
        tl_signal_path other = s->path;
        tl_phrase line = {""};
        other.channel += __builtin_ctz(ids) - id_of(s);
        add_line(&line, s, false, set, set->pipe, number_phrase(__builtin_ctz(ids)).text);
        if (survey_of(other).sets.outer == 0)
            tl_text_add(&lines, "%s", line.text);
    }
    hint->text.failed |= lines.failed;
    if (!lines.failed && lines.size > 0 && copies > 0 && copies <= MOST_COPIES)
        tl_insert_at(
            hint, spot_beside_loop(s, &s->sets, depth_of(s->waits.body, s->waits.outer_at), false),
            lines.data, (int)copies);
    free(lines.data);
}

/* UNICAST_BLOCK ids also pick a core, and a pipeline's hand-overs have no lines to count. */
static bool is_plain(const survey *s, const tl_instr *instr, bool waits)
{
    return tl_is_on_channel(instr, s->path.channel, waits) && s->sets.body->present &&
           s->waits.body->present &&
           (is_flag(s) || strstr(tl_mode_phrase(instr).text, "UNICAST") == NULL);
}

void tl_fix_endless_wait(tl_hint *hint, tl_signal_path path, const tl_instr *wait, bool is_first,
                         bool is_final)
{
    survey s = survey_of(path);
    if (!is_plain(&s, wait, true))
        return;
    bool in_turn = is_in_turn(&s, &s.waits, wait);
    bool is_straight = !s.sets.in_branch && !s.waits.in_branch;
    bool lacks_set = s.sets.in_turn + s.sets.outer == 0 ||
                     (in_turn && is_straight && s.sets.in_turn < s.waits.in_turn);
    if (lacks_set) {
        (is_flag(&s) ? supply_flag : supply_event)(hint, &s, wait);
    } else if (in_turn) {
        /* Of two cores that wait for each other, the one that drains was meant to start. */
        if (is_first && s.sets.outer == 0 && !s.sets.in_branch &&
            (is_flag(&s) ? s.sets.in_turn_at > wait : s.waits.outer > 0))
            prime(hint, &s, wait);
    } else if (is_final && is_straight) {
        if (is_flag(&s))
            supply_flag(hint, &s, wait);
        else if (s.waits.in_turn > 0 && s.waits.in_turn_at < wait)
            remove_end(hint, &s, &s.waits, wait);
    }
}

void tl_fix_leftover_sets(tl_hint *hint, tl_signal_path path, const tl_instr *set, uint32_t left)
{
    survey s = survey_of(path);
    if (!is_plain(&s, set, false))
        return;
    bool in_turn = is_in_turn(&s, &s.sets, set),
         is_straight = !s.sets.in_branch && !s.waits.in_branch;
    if (s.waits.in_turn + s.waits.outer == 0 ||
        (is_straight && (!in_turn || s.sets.in_turn > s.waits.in_turn))) {
        remove_end(hint, &s, &s.sets, set);
    } else if (in_turn && s.waits.in_turn > 0 && left <= (is_flag(&s) ? 1 : MOST_COPIES) &&
               (is_flag(&s) || (is_straight && s.sets.outer > 0))) {
        const tl_instr *wait = s.waits.in_turn_at;
        tl_phrase line = {""};
        add_line(&line, &s, true, wait, wait->pipe, number_phrase(id_of(&s)).text);
        int depth = depth_of(s.sets.body, s.sets.outer_at);
        const ends *last = is_flag(&s) && set > wait ? &s.sets : &s.waits;
        tl_insert_at(hint, spot_beside_loop(&s, last, depth, true), line.text, (int)left);
    }
}

void tl_fix_repeated_set(tl_hint *hint, tl_signal_path path, const tl_instr *previous,
                         const tl_instr *set)
{
    survey s = survey_of(path);
    const tl_body *body = s.sets.body;
    if (s.sets.in_branch || s.waits.in_branch || !is_plain(&s, previous, false))
        return;
    bool in_turn = is_in_turn(&s, &s.sets, previous);
    bool is_spare = in_turn ? s.sets.in_turn > s.waits.in_turn : s.sets.outer > s.waits.outer;
    if (is_spare) {
        remove_end(hint, &s, &s.sets, previous);
        return;
    }
    /* Each set has its wait, so the first of those has to move up. */
    const tl_instr *wait = set, *end = body->code + body->length;
    while (wait < end && !tl_is_on_channel(wait, path.channel, true))
        wait++;
    if (wait == end || previous >= set || wait->region != set->region ||
        previous->region != set->region)
        return;
    const tl_place *from = tl_own_statement(path.program, body, wait);
    const tl_place *to = tl_own_statement(path.program, body, set);
    tl_phrase line = {""}, id = to != NULL ? tl_id_phrase(set, to) : line;
    if (from == NULL || id.text[0] == 0)
        return;
    add_line(&line, &s, true, wait, wait->pipe, id.text);
    tl_insert_at(hint, (tl_spot){to}, line.text, 1);
    tl_remove_statement(hint, from);
}
