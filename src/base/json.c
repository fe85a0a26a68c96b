#include "base/json.h"

#include <inttypes.h>
#include <stdlib.h>

/* The innermost container's bit in `indented`. Those that are nested too deep have none. */
static uint32_t innermost_bit(const tl_json *json)
{
    return json->depth < 32 ? UINT32_C(1) << json->depth : 0;
}

static void start_line(tl_json *json)
{
    tl_text_add(&json->text, "\n%*s", 2 * __builtin_popcount(json->indented), "");
}

static void start_value(tl_json *json, const char *key)
{
    bool is_indented = (json->indented & innermost_bit(json)) != 0;
    if (json->has_members)
        tl_text_append(&json->text, ", ", is_indented ? 1 : 2);
    if (is_indented)
        start_line(json);
    if (key != NULL) {
        tl_text_add_quoted(&json->text, key);
        tl_text_append(&json->text, ": ", 2);
    }
    json->has_members = true;
}

void tl_json_open(tl_json *json, const char *key, char bracket)
{
    start_value(json, key);
    tl_text_append(&json->text, &bracket, 1);
    json->depth++;
    json->has_members = false;
}

void tl_json_close(tl_json *json, char bracket)
{
    if (json->indented & innermost_bit(json)) {
        json->indented &= ~innermost_bit(json);
        start_line(json);
    }
    json->has_members = --json->depth > 0;
    tl_text_append(&json->text, (char[]){bracket, '\n'}, json->depth > 0 ? 1 : 2);
}

void tl_json_indent(tl_json *json) { json->indented |= innermost_bit(json); }

void tl_json_string(tl_json *json, const char *key, const char *value)
{
    start_value(json, key);
    if (value != NULL)
        tl_text_add_quoted(&json->text, value);
    else
        tl_text_add(&json->text, "null");
}

void tl_json_int(tl_json *json, const char *key, int64_t value)
{
    start_value(json, key);
    tl_text_add(&json->text, "%" PRId64, value);
}

void tl_json_uint(tl_json *json, const char *key, uint64_t value)
{
    start_value(json, key);
    tl_text_add(&json->text, "%" PRIu64, value);
}

void tl_json_ints(tl_json *json, const char *key, const int64_t *values, size_t count)
{
    tl_json_open(json, key, '[');
    for (size_t i = 0; i < count; i++)
        tl_json_int(json, NULL, values[i]);
    tl_json_close(json, ']');
}

char *tl_json_finish(tl_json *json)
{
    if (!json->text.failed)
        return json->text.data;
    free(json->text.data);
    return NULL;
}
