#include "hints/insertions.h"

#include <string.h>

bool tl_region_contains(const tl_region *region, const tl_instr *instr)
{
    const tl_region *around = instr->region;
    while (around != NULL && around != region)
        around = around->parent;
    return around == region;
}

const tl_instr *tl_header_of(const tl_body *body, const tl_region *region)
{
    const tl_region *parent = region->parent;
    if (region->kind == TL_LOOP)
        return &body->code[region->last];
    if (region->kind != TL_BRANCH ||
        (parent != NULL && parent->kind == TL_LOOP && parent->last == region->last))
        return NULL;
    const tl_instr *jump = &body->code[region->first - 1];
    bool is_else =
        jump->arg[0].form == TL_TARGET && jump->region != NULL && jump->region->kind == TL_BRANCH;
    return is_else ? &body->code[jump->region->first - 1] : jump;
}

static bool starts_with_any(const tl_place *place, const char *const *words)
{
    const char *text = place->text + strspn(place->text, " \t");
    for (; *words != NULL; words++) {
        size_t size = strlen(*words);
        if (strncmp(text, *words, size) == 0 && strchr(" (:", text[size]) != NULL)
            return true;
    }
    return false;
}

static bool is_header(const tl_place *place)
{
    return starts_with_any(
        place, (const char *const[]){"if", "elif", "else", "for", "while", "with", NULL});
}

/* The first of `marks` outside brackets and strings, or else where the line's code ends. */
static const char *scan(const char *at, const char *marks, int *depth)
{
    for (char quote = 0; *at != 0; at++) {
        if (quote != 0) {
            quote = (char)(*at == quote ? 0 : quote);
            at += *at == '\\' && at[1] != 0;
        } else if (*at == '#' || (*depth == 0 && strchr(marks, *at) != NULL)) {
            break;
        } else {
            quote = (char)(*at == '"' || *at == '\'' ? *at : 0);
            *depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        }
    }
    return at;
}

static bool is_whole_statement(const tl_place *place)
{
    int depth = 0;
    return *scan(place->text, "\\", &depth) != '\\' && depth == 0 && place->start == place->line;
}

static void add_position(tl_hint *hint, const char *verb, const tl_place *place, int line)
{
    tl_text_add(&hint->text, "%s%s line %d", hint->text.size > 0 ? "\n  and " : "", verb, line);
    if (strcmp(place->file, hint->file) != 0)
        tl_text_add(&hint->text, " of %s", place->file);
    tl_text_add(&hint->text, "%s", hint->aside.text);
    hint->aside.text[0] = 0;
}

static void add_lines(tl_hint *hint, const char *lines, const char *lead, const char *tail)
{
    for (const char *end = NULL; (end = strchr(lines, '\n')) != NULL; lines = end + 1)
        tl_text_add(&hint->text, "%s%.*s%s", lead, (int)(end - lines), lines, tail);
}

void tl_insert_at(tl_hint *hint, tl_spot spot, const char *lines, int times)
{
    const char *verb = "insert before";
    if (spot.is_after)
        verb = spot.is_compound || is_header(spot.place) || !is_whole_statement(spot.place)
                   ? "insert after the whole statement at"
                   : "insert after";
    add_position(hint, verb, spot.place, spot.place->start);
    if (spot.section != NULL)
        tl_text_add(&hint->text, "\n    with pl.section_%s():", spot.section);
    for (int i = 0; i < times; i++)
        add_lines(hint, lines, spot.section != NULL ? "\n        " : "\n    ", "");
}

static bool is_same_statement(const tl_place *a, const tl_place *b)
{
    return a->start == b->start && a->caller == b->caller && strcmp(a->file, b->file) == 0;
}

static bool is_part_of(const tl_instr *instr, const tl_place *statement)
{
    for (const tl_place *place = instr->place; place != NULL; place = place->caller)
        if (is_same_statement(place, statement))
            return true;
    return false;
}

/* Whether the statement is a loop that gets from `first` to `second` without starting anew. */
static bool is_loop_around(const tl_body *body, const tl_place *statement, const tl_instr *first,
                           const tl_instr *second)
{
    for (const tl_region *r = second->region; r != NULL; r = r->parent)
        if (r->kind == TL_LOOP && is_same_statement(body->code[r->last].place, statement) &&
            tl_region_contains(r, first))
            return true;
    return false;
}

/* The outermost call is best, since a helper may serve other callers and other kinds of core. */
static const tl_place *statement_to_precede(const tl_body *body, const tl_instr *first,
                                            const tl_instr *second)
{
    const tl_place *found = NULL;
    for (const tl_place *place = second->place; place != NULL; place = place->caller) {
        bool is_of_past_turn = place == second->place && first >= second;
        /* Older IR does not say where the `if` of an arm is. */
        bool is_arm = place->start == place->line &&
                      starts_with_any(place, (const char *const[]){"elif", "else", NULL});
        if ((is_of_past_turn || !is_part_of(first, place)) && !is_arm &&
            !is_loop_around(body, place, first, second))
            found = place;
    }
    return found;
}

static const tl_place *statement_to_follow(const tl_instr *first, const tl_instr *second)
{
    const tl_place *found = NULL;
    for (const tl_place *place = first->place; place != NULL; place = place->caller)
        if (!is_part_of(second, place) && !is_header(place) &&
            !starts_with_any(place, (const char *const[]){"return", NULL}))
            found = place;
    return found;
}

void tl_insert_after(tl_hint *hint, const tl_instr *first, const tl_instr *second,
                     const char *lines)
{
    const tl_place *place = statement_to_follow(first, second);
    tl_insert_at(hint, (tl_spot){place != NULL ? place : first->place, true}, lines, 1);
}

/* Where the line's next statement starts, or NULL. */
static const char *next_statement(const char *at, const char *marks)
{
    int depth = 0;
    at = scan(at, marks, &depth);
    if (*at == 0 || *at == '#')
        return NULL;
    at += 1 + strspn(at + 1, " \t");
    return *at != 0 && *at != '#' ? at : NULL;
}

/* Writes the line anew, with the fix before each later statement that may be `second`. */
static bool rewrite_line(tl_hint *hint, const tl_place *place, const tl_instr *second,
                         const char *lines)
{
    const char *done = place->text, *at = next_statement(done, is_header(place) ? ":" : ";");
    if (at == NULL)
        return false;
    bool is_named = place == second->place && strstr(at, second->name) != NULL;
    add_position(hint, "replace", place, place->line);
    tl_text_add(&hint->text, " by\n    ");
    for (const char *next = NULL; at != NULL; at = next) {
        const char *call = strstr(at, second->name);
        next = next_statement(at, ";");
        if (is_named && (call == NULL || (next != NULL && call >= next)))
            continue;
        tl_text_add(&hint->text, "%.*s", (int)(at - done), done);
        add_lines(hint, lines, "", "; ");
        done = at;
    }
    tl_text_add(&hint->text, "%s", done);
    return true;
}

/* Just before the second is right on every path, also when the first is of a past turn. */
void tl_insert_between(tl_hint *hint, const tl_body *body, const tl_instr *first,
                       const tl_instr *second, const char *lines)
{
    const tl_place *before = statement_to_precede(body, first, second);
    const tl_place *after = statement_to_follow(first, second);
    bool are_adjacent = before != NULL && after != NULL && after->line == before->line - 1 &&
                        after->caller == before->caller && first->region == second->region &&
                        first < second && is_whole_statement(after);
    if (before != NULL || after != NULL) {
        bool is_after = before == NULL || are_adjacent;
        tl_insert_at(hint, (tl_spot){is_after ? after : before, is_after}, lines, 1);
        return;
    }
    for (const tl_place *place = second->place; place != NULL; place = place->caller)
        if (rewrite_line(hint, place, second, lines))
            return;
    tl_insert_at(hint, (tl_spot){second->place}, lines, 1);
}

bool tl_is_inlined_twice(const tl_program *program, const tl_place *place)
{
    for (const tl_body *body = program->body; body < program->body + TL_CORE_KINDS; body++)
        for (uint32_t at = 0; at < body->length; at++)
            for (const tl_place *p = body->code[at].place; p != NULL; p = p->caller)
                if (p->line == place->line && p != place && strcmp(p->file, place->file) == 0)
                    return true;
    return false;
}

static bool has_other_effects(const tl_body *body, const tl_place *statement, const tl_instr *instr)
{
    for (const tl_instr *at = body->code; at < body->code + body->length; at++)
        if (at != instr && !at->is_dropped &&
            (at->touches != 0 || at->opened != NULL || strncmp(at->op->name, "system.", 7) == 0) &&
            is_part_of(at, statement))
            return true;
    return false;
}

const tl_place *tl_own_statement(const tl_program *program, const tl_body *body,
                                 const tl_instr *instr)
{
    const tl_place *place = instr->place;
    while (place->caller != NULL && !has_other_effects(body, place->caller, instr))
        place = place->caller;
    int depth = 0;
    bool is_alone = !is_header(place) && *scan(place->text, ";", &depth) != ';';
    return is_alone && (place->caller == NULL || !tl_is_inlined_twice(program, place)) ? place
                                                                                       : NULL;
}

void tl_remove_statement(tl_hint *hint, const tl_place *statement)
{
    bool is_one_line = is_whole_statement(statement);
    add_position(hint, is_one_line ? "replace" : "replace the whole statement at", statement,
                 statement->start);
    tl_text_add(&hint->text, " by\n    pass");
}

tl_spot tl_spot_within(const tl_body *body, const tl_instr *instr, const tl_region *region,
                       const tl_place *frame, bool is_after)
{
    tl_spot spot = {instr->place, is_after};
    for (const tl_region *r = instr->region; r != NULL && r != region; r = r->parent)
        if (tl_header_of(body, r) != NULL)
            spot = (tl_spot){tl_header_of(body, r)->place, is_after, true};
    while (spot.place->caller != NULL && spot.place->caller != frame)
        spot = (tl_spot){spot.place->caller, is_after};
    return spot;
}

const char *tl_end_hint(tl_hint *hint, const char *advice)
{
    if (hint->text.size == 0)
        return advice;
    tl_text_add(&hint->text, "\n  in general, %s", advice);
    return hint->text.failed ? advice : hint->text.data;
}
