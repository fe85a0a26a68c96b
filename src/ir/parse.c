#include "ir/parse.h"

#include <string.h>

#include "ir/header.h"
#include "ir/limits.h"

#define VERSION_LINE "tilelab-ir 1"

typedef struct parser {
    tl_program *program;
    tl_reader reader;
    tl_body header; /* Holds the declarations' registers. */
    tl_names places;
    tl_names labels;
    uint32_t order;
} parser;

static bool in_body(const parser *p) { return p->reader.body != &p->header; }

/* Any word that names a label makes it the instruction's target. */
static void resolve_labels(parser *p)
{
    const tl_body *body = p->reader.body;
    for (uint32_t i = 0; i < body->length; i++) {
        const tl_statement *statement = body->code[i].statement;
        for (uint32_t k = 0; k < statement->value_count; k++) {
            tl_value *value = &statement->values[k];
            const uint32_t *position = value->form == TL_WORD
                                           ? *tl_names_at(&p->labels, p->reader.arena, value->text)
                                           : NULL;
            if (position != NULL) {
                value->form = TL_TARGET;
                value->constant = *position;
                if (*position < body->length)
                    body->code[*position].is_target = true;
            }
        }
    }
}

static bool begin_body(parser *p, const tl_statement *line)
{
    tl_program *program = p->program;
    tl_body *body = NULL;
    for (int kind = 0; kind < TL_CORE_KINDS; kind++)
        if (line->value_count == 1 && line->values[0].form == TL_WORD &&
            strcmp(line->values[0].text, tl_core_kind_names[kind]) == 0)
            body = &program->body[kind];
    if (body == NULL || body->present)
        return tl_bad_ir(&p->reader, "expected `core vector` or `core cube`, each at most once");
    if (program->name == NULL)
        return tl_bad_ir(&p->reader, "a line `kernel \"name\"` must come before the code");

    resolve_labels(p);
    body->present = true;
    p->reader.body = body;
    p->labels = p->reader.registers = p->reader.variables = p->reader.literals = (tl_names){0};
    for (uint32_t i = 0; i < program->param_count; i++) {
        tl_register *reg = tl_named_register(&p->reader, program->params[i].public.name);
        if (reg->index != i)
            return tl_bad_ir(&p->reader, "two parameters are called `%s`", reg->name);
        reg->type = program->params[i].type;
        reg->assignments = 1;
    }
    return true;
}

static bool add_label(parser *p, const char *name)
{
    void **known = tl_names_at(&p->labels, p->reader.arena, name);
    if (!in_body(p) || *known != NULL)
        return tl_bad_ir(&p->reader, "label `%s` is defined twice, or before any code", name);
    uint32_t *position = tl_arena_alloc(p->reader.arena, sizeof *position);
    *position = p->reader.body->length;
    *known = position;
    return true;
}

static bool add_instruction(parser *p, const tl_instr *instr)
{
    tl_body *body = p->reader.body;
    if (body->length == TL_MAX_INSTRUCTIONS)
        return tl_over_limit(p->reader.report, instr->place, "a core's code", TL_MAX_INSTRUCTIONS,
                             "instructions");
    for (uint32_t i = 0; i < instr->result_count; i++) {
        if (instr->result[i]->index < p->program->param_count)
            return tl_bad_ir(&p->reader, "parameter `%s` is assigned", instr->result[i]->name);
        instr->result[i]->assignments++;
    }
    body->code = tl_arena_extend(p->reader.arena, body->code, body->length, sizeof *instr);
    body->code[body->length++] = *instr;
    return true;
}

/* A closing `@3` names the source line. It is read first, so that it takes the blame for a
 * literal out of range. Without one, the IR's own line does. */
static bool find_place(parser *p, const char *line, int number)
{
    tl_arena *arena = p->reader.arena;
    tl_place *own = tl_arena_alloc(arena, sizeof *own);
    *own = (tl_place){"<ir>", number, line + strspn(line, " \t"), .start = number};
    p->reader.place = own;

    bool quoted = false;
    for (; *line != 0 && (quoted || (*line != '@' && *line != '#')); line++) {
        quoted ^= *line == '"';
        line += quoted && line[0] == '\\' && line[1] != 0;
    }
    if (*line != '@')
        return true;
    const char *id = tl_arena_text(arena, line + 1, strcspn(line + 1, " \t#"));
    const tl_place *declared = *tl_names_at(&p->places, arena, id);
    if (declared == NULL)
        return tl_bad_ir(&p->reader, "place `%s` is not declared", id);
    p->reader.place = declared;
    return true;
}

static bool parse_line(parser *p, const char *line, int number, bool is_past_limit)
{
    if (!find_place(p, line, number))
        return false;
    if (is_past_limit)
        return tl_over_limit(p->reader.report, p->reader.place, "the IR", TL_MAX_IR_BYTES, "bytes");
    if (number > TL_MAX_IR_LINES)
        return tl_over_limit(p->reader.report, p->reader.place, "the IR", TL_MAX_IR_LINES, "lines");
    uint32_t order = p->order++;
    tl_statement *statement = tl_arena_alloc(p->reader.arena, sizeof *statement);
    bool is_label = false;
    if (!tl_read_statement(&p->reader, line, statement, &is_label))
        return false;
    if (statement->name == NULL)
        return true;
    if (is_label)
        return add_label(p, statement->name);
    if (strcmp(statement->name, "core") == 0)
        return begin_body(p, statement);
    tl_instr instr = {statement,
                      statement->name,
                      p->reader.place,
                      order,
                      .result = {statement->result[0], statement->result[1]},
                      .result_count = statement->result_count};
    if (in_body(p))
        return add_instruction(p, &instr);
    return tl_read_declaration(p->program, &p->reader, &p->places, &instr);
}

/* Cuts the next line out of the text, without trailing blanks. LF, CRLF or CR ends it. */
static const char *cut_line(char **rest)
{
    char *line = *rest, *end = line + strcspn(line, "\r\n");
    *rest = *end != 0 ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
    while (end > line && strchr(" \t", end[-1]) != NULL)
        end--;
    *end = 0;
    return line;
}

static bool check_version(const parser *p, const char *line)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    if (strcmp(line, VERSION_LINE) == 0)
        return true;
    if (strncmp(line, VERSION_LINE, strlen("tilelab-ir ")) == 0)
        return tl_bad_ir(&p->reader, "this release reads `" VERSION_LINE "`, not `%.40s`", line);
    return tl_bad_ir(&p->reader, "this is not tilelab IR: the first line must be `" VERSION_LINE
                                 "`" TL_HINT "kernel.write_ir(path) writes a kernel's IR");
}

bool tl_parse(tl_program *program, const char *text, size_t size, tl_report *report)
{
    enum { LAST_LINE_BYTES = 4 << 20 };
    parser p = {.program = program, .reader = {.arena = &program->arena, .report = report}};
    p.reader.body = &p.header;
    if (memchr(text, 0, size) != NULL)
        return tl_bad_ir(&p.reader, "the IR holds a NUL byte, as UTF-16 text and binary files "
                                    "do" TL_HINT "save it as UTF-8 text");

    /* Past the limit, only the rest of the line is needed, for its place. */
    size_t kept =
        size < TL_MAX_IR_BYTES + LAST_LINE_BYTES ? size : TL_MAX_IR_BYTES + LAST_LINE_BYTES;
    char *start = tl_arena_text(&program->arena, text, kept), *rest = start;
    if (!check_version(&p, cut_line(&rest)))
        return false;
    for (int number = 2; rest != NULL && *rest != 0; number++) {
        const char *line = cut_line(&rest);
        size_t end = rest != NULL ? (size_t)(rest - start) : size;
        if (!parse_line(&p, line, number, end > TL_MAX_IR_BYTES))
            return false;
    }
    resolve_labels(&p);
    p.reader.place = NULL;
    return in_body(&p) || tl_bad_ir(&p.reader, "the IR has no line `core vector` or `core cube`");
}
