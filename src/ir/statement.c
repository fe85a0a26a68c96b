#include "ir/statement.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "ir/limits.h"

bool tl_bad_ir(const tl_reader *reader, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tl_vfail(reader->report, (tl_origin){.place = reader->place}, TL_INVALID_FORMAT, format, args);
    va_end(args);
    return false;
}

static char peek(tl_reader *reader)
{
    reader->at += strspn(reader->at, " \t");
    if (*reader->at == '#')
        return 0;
    return *reader->at;
}

static bool take(tl_reader *reader, char expected)
{
    if (peek(reader) != expected)
        return false;
    reader->at++;
    return true;
}

/* A run of anything but punctuation, so that names may be in any script. NULL after an error. */
static const char *read_token(tl_reader *reader, const char *what)
{
    peek(reader);
    size_t length = strcspn(reader->at, " \t,=[]\"@%:#");
    if (length == 0) {
        tl_bad_ir(reader, "expected %s at `%.20s`", what, reader->at);
        return NULL;
    }
    reader->at += length;
    return tl_arena_text(reader->arena, reader->at - length, length);
}

static tl_register *new_register(tl_reader *reader, const char *name)
{
    tl_body *body = reader->body;
    tl_register *reg = tl_arena_alloc(reader->arena, sizeof *reg);
    reg->name = name;
    reg->index = body->register_count;
    body->registers = tl_arena_extend(reader->arena, body->registers, body->register_count,
                                      sizeof(tl_register *));
    body->registers[body->register_count++] = reg;
    return reg;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static const char *variable_named(tl_reader *reader, const char *spelling, size_t length)
{
    char *variable = tl_arena_text(reader->arena, spelling, length);
    void **known = tl_names_at(&reader->variables, reader->arena, variable);
    return *known = *known != NULL ? *known : variable;
}

/* `%x.3` is one value of the author's x, `%x'2.3` one of another variable that is called x too, and
 * `%3` has no name. */
tl_register *tl_named_register(tl_reader *reader, const char *name)
{
    void **known = tl_names_at(&reader->registers, reader->arena, name);
    if (*known != NULL)
        return *known;
    tl_register *reg = *known = new_register(reader, "");
    if (!is_digit(*name)) {
        const char *dot = strrchr(name, '.');
        size_t length = dot != NULL && is_digit(dot[1]) ? (size_t)(dot - name) : strlen(name);
        reg->variable = variable_named(reader, name, length);
        reg->name = tl_arena_text(reader->arena, name, strcspn(reg->variable, "'"));
    }
    return reg;
}

static bool read_register(tl_reader *reader, tl_register **reg)
{
    const char *name = read_token(reader, "a register's name");
    if (name != NULL)
        *reg = tl_named_register(reader, name);
    return name != NULL;
}

/* Sets *dtype if the token is an integer, and fails if that has more than 64 bits. */
static bool read_integer(const char *token, tl_number *number, tl_dtype *dtype)
{
    bool negative = token[0] == '-';
    const char *digits = token + negative;
    char *end = NULL;
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, strncmp(digits, "0x", 2) == 0 ? 16 : 10);
    if (!is_digit(*digits) || *end != 0)
        return true;
    number->u = negative ? -magnitude : magnitude;
    *dtype = negative || magnitude <= INT64_MAX ? TL_INT64 : TL_UINT64;
    return errno == 0 && (!negative || magnitude <= (uint64_t)INT64_MAX + 1);
}

static bool interpret_token(tl_reader *reader, const char *token, tl_value *value)
{
    tl_number number = {0};
    tl_dtype dtype = TL_NO_DTYPE;
    if (strcmp(token, "None") == 0)
        return true;
    if (strcmp(token, "True") == 0 || strcmp(token, "False") == 0) {
        number.i = token[0] == 'T';
        dtype = TL_BOOL;
    } else if (!read_integer(token, &number, &dtype)) {
        return tl_fail(reader->report, (tl_origin){.place = reader->place}, TL_OUT_OF_RANGE,
                       "the integer %s does not fit in 64 bits", token);
    } else if (dtype == TL_NO_DTYPE && tl_parse_float(token, strlen(token), &number.f)) {
        dtype = TL_FP64;
    } else if (dtype == TL_NO_DTYPE) {
        value->form = TL_WORD;
        value->text = token;
        return true;
    }

    void **known = tl_names_at(&reader->literals, reader->arena, token);
    if (*known == NULL) {
        tl_register *reg = new_register(reader, token);
        reg->type = (tl_type){.kind = TL_SCALAR, .dtype = dtype == TL_FP64 ? TL_FP32 : dtype};
        reg->constant = true;
        reg->exact = number;
        reg->exact_dtype = dtype;
        reg->value = tl_number_convert(number, dtype, reg->type.dtype);
        *known = reg;
    }
    value->form = TL_REGISTER;
    value->reg = *known;
    return true;
}

/* The value of a `uXXXX` at reader->at, or 0. */
static uint32_t read_code_unit(tl_reader *reader)
{
    char digits[5] = "";
    if (*reader->at != 'u')
        return 0;
    memcpy(digits, reader->at + 1, strnlen(reader->at + 1, 4));
    if (strspn(digits, "0123456789abcdefABCDEF") < 4)
        return 0;
    reader->at += 5;
    return (uint32_t)strtoul(digits, NULL, 16);
}

/* The code point that the escape at reader->at stands for, or 0. */
static uint32_t read_escape(tl_reader *reader)
{
    enum { HIGH = 0xD800, LOW = 0xDC00, SURROGATES = 0x400 };
    static const char letters[] = "\"\\/nrtbf", meanings[] = "\"\\/\n\r\t\b\f";
    const char *letter = *reader->at != 0 ? strchr(letters, *reader->at) : NULL;
    if (letter != NULL) {
        reader->at++;
        return (uint32_t)meanings[letter - letters];
    }
    uint32_t first = read_code_unit(reader);
    if (first < HIGH || first >= LOW + SURROGATES)
        return first;
    if (first >= LOW || *reader->at++ != '\\')
        return 0;
    uint32_t rest = read_code_unit(reader) - LOW;
    return rest < SURROGATES ? 0x10000 + ((first - HIGH) * SURROGATES) + rest : 0;
}

/* Returns the end of what it wrote, which is never longer than the escape. */
static char *write_utf8(char *text, uint32_t code)
{
    static const uint32_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *text++ = (char)(leads[more] | code >> (6 * more));
    while (more-- > 0)
        *text++ = (char)(0x80 | (code >> (6 * more) & 0x3F));
    return text;
}

static bool read_string(tl_reader *reader, tl_value *value)
{
    const char *end = reader->at;
    for (; *end != '"'; end += end[0] == '\\' && end[1] != 0 ? 2 : 1)
        if (*end == 0)
            return tl_bad_ir(reader, "a string has no closing quote");
    char *text = tl_arena_alloc(reader->arena, (size_t)(end - reader->at) + 1);
    value->form = TL_QUOTED;
    value->text = text;
    while (reader->at < end) {
        char next = *reader->at++;
        if (next != '\\') {
            *text++ = next;
            continue;
        }
        uint32_t code = read_escape(reader);
        if (code == 0)
            return tl_bad_ir(reader, "a string has an escape that is not valid");
        text = write_utf8(text, code);
    }
    reader->at++;
    return true;
}

static tl_value *append(tl_reader *reader, tl_value **values, uint32_t *count)
{
    reader->value_count++;
    *values = tl_arena_extend(reader->arena, *values, *count, sizeof **values);
    return &(*values)[(*count)++];
}

static bool read_nested(tl_reader *reader, tl_value *value, int depth)
{
    if (reader->value_count > TL_MAX_IR_VALUES)
        return tl_over_limit(reader->report, reader->place, "the IR", TL_MAX_IR_VALUES, "values");
    if (take(reader, '%')) {
        value->form = TL_REGISTER;
        return read_register(reader, &value->reg);
    }
    if (take(reader, '"'))
        return read_string(reader, value);
    if (!take(reader, '[')) {
        const char *token = read_token(reader, "a value");
        return token != NULL && interpret_token(reader, token, value);
    }
    if (depth == TL_MAX_LIST_DEPTH)
        return tl_bad_ir(reader, "lists nest more than %d deep", TL_MAX_LIST_DEPTH);
    value->form = TL_ITEMS;
    if (take(reader, ']'))
        return true;
    do {
        if (!read_nested(reader, append(reader, &value->items, &value->count), depth + 1))
            return false;
    } while (take(reader, ','));
    return take(reader, ']') || tl_bad_ir(reader, "expected `]` at `%.20s`", reader->at);
}

bool tl_read_value(tl_reader *reader, tl_value *value) { return read_nested(reader, value, 0); }

static bool read_argument(tl_reader *reader, tl_value *value)
{
    peek(reader);
    if (reader->at[strcspn(reader->at, ",=[\"@%#")] == '=') {
        value->keyword = read_token(reader, "a keyword");
        if (value->keyword == NULL || !take(reader, '='))
            return tl_bad_ir(reader, "expected `=` at `%.20s`", reader->at);
    }
    return tl_read_value(reader, value);
}

static bool read_results(tl_reader *reader, tl_statement *statement)
{
    do {
        if (statement->result_count == TL_MAX_RESULTS || !take(reader, '%'))
            return tl_bad_ir(reader, "expected at most %d registers before `=`", TL_MAX_RESULTS);
        if (!read_register(reader, &statement->result[statement->result_count++]))
            return false;
    } while (take(reader, ','));
    return take(reader, '=') || tl_bad_ir(reader, "expected `=` at `%.20s`", reader->at);
}

bool tl_read_statement(tl_reader *reader, const char *line, tl_statement *statement, bool *is_label)
{
    reader->at = line;
    if (peek(reader) == 0)
        return true;
    if (peek(reader) == '%' && !read_results(reader, statement))
        return false;
    statement->name = read_token(reader, "an op");
    if (statement->name == NULL)
        return false;
    *is_label = statement->result_count == 0 && take(reader, ':');
    if (!*is_label && peek(reader) != 0 && peek(reader) != '@') {
        do {
            if (!read_argument(reader, append(reader, &statement->values, &statement->value_count)))
                return false;
        } while (take(reader, ','));
    }
    if (take(reader, '@'))
        (void)read_token(reader, "a place's number");
    return !reader->report->failed &&
           (peek(reader) == 0 || tl_bad_ir(reader, "unexpected `%.20s`", reader->at));
}
