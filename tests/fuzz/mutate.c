#include "mutate.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ir_text.h"
#include "ops/ops.h"

enum { WORD_BYTES = 96, LINE_BYTES = 1024, TRIES = 40 };

typedef struct span {
    size_t start;
    size_t size;
} span;

typedef struct word {
    char text[WORD_BYTES];
} word;

static const char *const numbers[] = {
    "0",     "1",     "2",     "3",      "4",          "7",          "8",          "15",
    "16",    "17",    "31",    "32",     "33",         "63",         "64",         "65",
    "128",   "255",   "256",   "257",    "512",        "1024",       "4095",       "4096",
    "32768", "65535", "65536", "253952", "262144",     "2147483647", "2147483648", "4294967295",
    "-1",    "-2",    "-32",   "-65536", "4294967296", "4294967297", "-2147483648"};
static const char *const far_numbers[] = {"9223372036854775807",
                                          "-9223372036854775808",
                                          "18446744073709551615",
                                          "4611686018427387904",
                                          "1152921504606846976",
                                          "-4611686018427387904",
                                          "0.5",
                                          "-0.0",
                                          "1e38",
                                          "1e-45",
                                          "nan",
                                          "-inf",
                                          "True",
                                          "False",
                                          "None"};

/* ---- Text ---- */

static void replace(draft *ir, span old, const char *text, size_t size)
{
    if (ir->size - old.size + size > ir->capacity)
        return;
    memmove(ir->text + old.start + size, ir->text + old.start + old.size,
            ir->size - old.start - old.size);
    memcpy(ir->text + old.start, text, size);
    ir->size += size - old.size;
}

static void put(draft *ir, span old, const char *text) { replace(ir, old, text, strlen(text)); }

static bool in_word(char c) { return isalnum((unsigned char)c) || (c && strchr("_.%-", c)); }

static span word_at(const draft *ir, size_t at)
{
    size_t start = at, end = at;
    while (start > 0 && in_word(ir->text[start - 1]))
        start--;
    while (end < ir->size && in_word(ir->text[end]))
        end++;
    return (span){start, end - start};
}

static word word_of(const draft *ir, span at)
{
    word copy = {""};
    memcpy(copy.text, ir->text + at.start, at.size < WORD_BYTES ? at.size : WORD_BYTES - 1);
    return copy;
}

/* With its line break. */
static span line_at(const char *text, size_t size, size_t at)
{
    const char *before = memrchr(text, '\n', at), *after = memchr(text + at, '\n', size - at);
    size_t start = before != NULL ? (size_t)(before - text) + 1 : 0;
    return (span){start, (after != NULL ? (size_t)(after - text) + 1 : size) - start};
}

/* Past the places, where nothing of interest stands. */
static size_t any_position(const char *text, size_t size, dice *d)
{
    const char *kernel = memmem(text, size, "\nkernel ", 8);
    size_t first = kernel != NULL ? (size_t)(kernel - text) + 1 : 0;
    return first + roll_below(d, size - first);
}

static span any_line(const draft *ir, dice *d)
{
    return line_at(ir->text, ir->size, any_position(ir->text, ir->size, d));
}

/* A word that begins with one of these characters; empty if none turns up. */
static span any_word(const draft *ir, const char *initials, dice *d)
{
    for (int i = 0; i < TRIES; i++) {
        span at = word_at(ir, any_position(ir->text, ir->size, d));
        if (at.size > 0 && strchr(initials, ir->text[at.start]) != NULL)
            return at;
    }
    return (span){ir->size, 0};
}

static span any_number(const draft *ir, dice *d) { return any_word(ir, "-0123456789", d); }

/* Shapes and dtypes must agree across a kernel, so one change often needs the same elsewhere. */
static void put_here_or_everywhere(draft *ir, span at, const char *text, dice *d)
{
    word old = word_of(ir, at);
    if (at.size == 0)
        return;
    if (roll_below(d, 3) != 0) {
        put(ir, at, text);
        return;
    }
    span first_line = line_at(ir->text, ir->size, 0);
    for (size_t position = ir->size; position-- > first_line.size;) {
        span here = word_at(ir, position);
        position = here.start;
        if (here.size == at.size && strcmp(word_of(ir, here).text, old.text) == 0)
            put(ir, here, text);
    }
}

/* ---- The language ---- */

static span name_on(const draft *ir, span line)
{
    const char *start = ir->text + line.start, *equals = memmem(start, line.size, " = ", 3);
    size_t at = equals != NULL ? (size_t)(equals - ir->text) + 3 : line.start;
    while (at < line.start + line.size && ir->text[at] == ' ')
        at++;
    return word_at(ir, at);
}

/* One of the forms of the op on this line, or NULL. */
static const tl_op *op_on(const draft *ir, span line, const tl_op_group **group, dice *d)
{
    word name = word_of(ir, name_on(ir, line));
    const tl_op *found = NULL;
    size_t forms = 0;
    for (const tl_op_group *g = tl_kernel_language.groups; g->name != NULL; g++) {
        for (const tl_op *op = g->ops; op->name != NULL; op++) {
            if (op->name[0] == name.text[0] && strcmp(op->name, name.text) == 0 &&
                roll_below(d, ++forms) == 0) {
                found = op;
                *group = g;
            }
        }
    }
    return found;
}

static word any_dtype(dice *d)
{
    word name;
    (void)snprintf(name.text, sizeof name.text, "%s",
                   tl_dtype_name((tl_dtype)(TL_BOOL + roll_below(d, TL_DTYPE_COUNT - TL_BOOL))));
    return name;
}

static word any_value(const draft *ir, const tl_operand *operand, dice *d)
{
    word value = word_of(ir, any_word(ir, "%", d));
    if (operand->choices != NULL) {
        size_t count = 0;
        while (operand->choices->members[count] != NULL)
            count++;
        (void)snprintf(value.text, sizeof value.text, "%s.%s", operand->choices->name,
                       operand->choices->members[roll_below(d, count)]);
    } else if (operand->is & TL_DTYPE) {
        value = any_dtype(d);
    } else if (operand->is & (TL_LIST | TL_OR_LIST)) {
        const char *first = ROLL_AMONG(d, numbers), *second = ROLL_AMONG(d, numbers);
        (void)snprintf(value.text, sizeof value.text, "[%s, %s]", first, second);
    } else if (operand->is & TL_SCALAR) {
        const char *truth = roll_below(d, 2) ? "True" : "False";
        bool is_flag = operand->dtypes == TL_DT(BOOL);
        (void)snprintf(value.text, sizeof value.text, "%s",
                       is_flag ? truth : ROLL_AMONG(d, numbers));
    }
    return value;
}

/* ---- Changes ---- */

static word near_or_edge(const draft *ir, span number, dice *d)
{
    word value = word_of(ir, any_number(ir, d));
    uint64_t old = (uint64_t)strtoll(word_of(ir, number).text, NULL, 0);
    uint64_t near[] = {old + 1, old - 1, old * 2, old / 2, old + 8, old + 16, old + 32, old - 32};
    size_t way = roll_below(d, 8);
    if (way < 3)
        (void)snprintf(value.text, sizeof value.text, "%" PRId64, (int64_t)ROLL_AMONG(d, near));
    else if (way < 7)
        (void)snprintf(value.text, sizeof value.text, "%s",
                       way < 6 ? ROLL_AMONG(d, numbers) : ROLL_AMONG(d, far_numbers));
    return value;
}

static void change_number(draft *ir, dice *d)
{
    span at = any_number(ir, d);
    put_here_or_everywhere(ir, at, near_or_edge(ir, at, d).text, d);
}

/* The verifier refuses a bad constant; a register that is assigned twice gets past it. */
static void hide_number(draft *ir, dice *d)
{
    span at = any_number(ir, d), line = line_at(ir->text, ir->size, at.start);
    char name[WORD_BYTES], lines[LINE_BYTES];
    word value = near_or_edge(ir, at, d);
    (void)snprintf(name, sizeof name, "%%hidden.%zu", roll_below(d, 1000));
    (void)snprintf(lines, sizeof lines, "  %s = mov 0\n  %s = mov %s\n", name, name, value.text);
    put(ir, at, name);
    put(ir, (span){line.start, 0}, lines);
}

static void change_dtype(draft *ir, dice *d)
{
    span at = any_word(ir, "D", d);
    put_here_or_everywhere(ir, at, any_dtype(d).text, d);
}

static void change_register(draft *ir, dice *d)
{
    word other = word_of(ir, any_word(ir, "%", d));
    put(ir, any_word(ir, "%", d), other.text);
}

static void change_op(draft *ir, dice *d)
{
    span line = any_line(ir, d);
    const tl_op_group *group;
    const tl_op *op = op_on(ir, line, &group, d), *chosen = op;
    if (op == NULL)
        return;
    bool same_family = roll_below(d, 2);
    size_t seen = 0;
    for (const tl_op *other = group->ops; other->name != NULL; other++)
        if ((!same_family || other->family == op->family) && roll_below(d, ++seen) == 0)
            chosen = other;
    put(ir, name_on(ir, line), chosen->name);
}

/* Gives an operand by keyword, or another value if it is given so already. */
static void set_operand(draft *ir, dice *d)
{
    span line = any_line(ir, d);
    const tl_op_group *group;
    const tl_op *op = op_on(ir, line, &group, d);
    const tl_operand *chosen = NULL;
    size_t seen = 0;
    for (const tl_operand *o = op ? op->family->operands : NULL; o != NULL && o->name != NULL; o++)
        if ((o->otherwise != NULL || o->choices != NULL) && roll_below(d, ++seen) == 0)
            chosen = o;
    if (chosen == NULL)
        return;
    char text[LINE_BYTES];
    const char *start = ir->text + line.start;
    word value = any_value(ir, chosen, d);
    size_t size = (size_t)snprintf(text, sizeof text, " %s=", chosen->name);
    const char *given = memmem(start, line.size, text, size);
    if (given != NULL) {
        put(ir, word_at(ir, (size_t)(given - ir->text) + size), value.text);
        return;
    }
    const char *place = memchr(start, '@', line.size);
    (void)snprintf(text, sizeof text, ", %s=%s ", chosen->name, value.text);
    put(ir, (span){place != NULL ? (size_t)(place - ir->text) : line.start + line.size - 1, 0},
        text);
}

static void drop_line(draft *ir, dice *d) { put(ir, any_line(ir, d), ""); }

static void copy_or_move_line(draft *ir, dice *d)
{
    span line = any_line(ir, d);
    char text[LINE_BYTES] = "";
    memcpy(text, ir->text + line.start, line.size < sizeof text ? line.size : 0);
    if (roll_below(d, 2))
        put(ir, line, "");
    put(ir, (span){any_line(ir, d).start, 0}, text);
}

static void change_flavour(draft *ir, dice *d) { set_flavour(ir, roll_below(d, 100000)); }

void set_flavour(draft *ir, uint64_t flavour)
{
    const char *found = launch_numbers(ir->text, ir->size);
    if (found == NULL)
        return;
    span blocks = word_at(ir, (size_t)(found - ir->text));
    char text[WORD_BYTES];
    (void)snprintf(text, sizeof text, "%" PRIu64, flavour);
    if (blocks.start + blocks.size < ir->size)
        put(ir, word_at(ir, blocks.start + blocks.size + 1), text);
}

void mutate(draft *ir, dice *d)
{
    static void (*const changes[])(draft *, dice *) = {
        change_number, change_number, change_number,     hide_number,   hide_number,
        hide_number,   change_dtype,  change_register,   change_op,     set_operand,
        set_operand,   drop_line,     copy_or_move_line, change_flavour};
    static const size_t counts[] = {1, 1, 1, 2, 2, 3};
    for (size_t left = ROLL_AMONG(d, counts); left > 0 && ir->size > 0; left--)
        ROLL_AMONG(d, changes)(ir, d);
}

void splice(draft *ir, const char *other, size_t other_size, dice *d)
{
    span lines = line_at(other, other_size, any_position(other, other_size, d));
    for (size_t more = roll_below(d, 3); more > 0; more--)
        lines.size += line_at(other, other_size, lines.start + lines.size).size *
                      (lines.start + lines.size < other_size);
    size_t start = any_line(ir, d).start, size_before = ir->size;
    replace(ir, (span){start, 0}, other + lines.start, lines.size);

    /* The other kernel's registers mean nothing here. */
    for (size_t position = start + (ir->size - size_before); position-- > start;) {
        span here = word_at(ir, position);
        position = here.start;
        if (here.size > 0 && ir->text[here.start] == '%')
            put(ir, here, word_of(ir, any_word(ir, "%", d)).text);
    }
}
