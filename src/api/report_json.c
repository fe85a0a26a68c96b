/* A report in the format of docs/checker.md. tilelab.runtime.report writes and reads the same. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/report.h"

enum { FORMAT_VERSION = 1 };

/* The length of the well-formed UTF-8 sequence of several bytes at `at`, or 0. */
static int sequence_length(const unsigned char *at)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (*at < 0xC0 || *at > 0xF4)
        return 0;
    int length = 2 + (*at >= 0xE0) + (*at >= 0xF0);
    uint32_t point = *at & (0x7FU >> length);
    for (int i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        point = (point << 6) | (at[i] & 0x3FU);
    }
    bool is_surrogate = point >= 0xD800 && point < 0xE000;
    return point >= least[length] && point <= 0x10FFFF && !is_surrogate ? length : 0;
}

/* JSON must be UTF-8, which hand-written IR and a shortened name need not be. */
static void replace_bad_utf8(tl_text *json)
{
    for (unsigned char *at = (unsigned char *)json->data; *at != 0;) {
        int length = *at < 0x80 ? 1 : sequence_length(at);
        if (length == 0)
            *at++ = '?';
        at += length;
    }
}

static void add_string(tl_text *json, const char *before, const char *key, const char *value)
{
    tl_text_add(json, "%s\"%s\": %s", before, key, value != NULL ? "" : "null");
    if (value != NULL)
        tl_text_add_quoted(json, value);
}

#define NEXT ",\n    "

static void add_place(tl_text *json, const char *key, const tl_place *place)
{
    int depth = 0;
    tl_text_add(json, NEXT "\"%s\": ", key);
    for (; place != NULL; place = place->caller, depth++) {
        add_string(json, "{", "file", place->file);
        tl_text_add(json, ", \"line\": %d", place->line);
        add_string(json, ", ", "text", place->text);
        tl_text_add(json, ", \"caller\": ");
    }
    tl_text_add(json, "null");
    for (; depth > 0; depth--)
        tl_text_add(json, "}");
}

static void add_diagnostic(tl_text *json, const tl_diagnostic *diagnostic)
{
    add_string(json, "{\n    ", "kernel", diagnostic->kernel);
    add_string(json, NEXT, "code", diagnostic->code);
    add_string(json, NEXT, "message", diagnostic->message);
    add_string(json, NEXT, "hint", diagnostic->hint);
    add_place(json, "place", diagnostic->place);
    add_string(json, NEXT, "core", diagnostic->core);
    add_place(json, "other_place", diagnostic->other_place);
    add_string(json, NEXT, "other_core", diagnostic->other_core);
    add_string(json, NEXT, "memory", diagnostic->memory);
    if (diagnostic->memory != NULL)
        tl_text_add(json, NEXT "\"first_byte\": %" PRId64 NEXT "\"end_byte\": %" PRId64,
                    diagnostic->first_byte, diagnostic->end_byte);
    else
        tl_text_add(json, NEXT "\"first_byte\": null" NEXT "\"end_byte\": null");
    tl_text_add(json, NEXT "\"count\": %" PRIu64, diagnostic->count);
    add_string(json, NEXT, "text", diagnostic->text);
    tl_text_add(json, "\n  }");
}

char *tl_report_to_json(const tl_report *report)
{
    tl_text json = {0};
    tl_text_add(&json,
                "{\n  \"format\": \"tilelab-findings\",\n  \"version\": %d,\n  \"findings\": [",
                FORMAT_VERSION);
    for (size_t i = 0; i < tl_report_finding_count(report); i++) {
        tl_text_add(&json, "%s", i > 0 ? ", " : "");
        add_diagnostic(&json, tl_report_finding(report, i));
    }
    tl_text_add(&json, "],\n  \"error\": %s", tl_report_error(report) != NULL ? "" : "null");
    if (tl_report_error(report) != NULL)
        add_diagnostic(&json, tl_report_error(report));
    tl_text_add(&json, "\n}\n");
    if (json.failed) {
        free(json.data);
        return NULL;
    }
    replace_bad_utf8(&json);
    return json.data;
}
