#include "base/layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NOTE_GAP = 4, WIDEST_ALIGNED = 72 };

static int width_of(const tl_place *place)
{
    size_t width = place != NULL ? strlen(place->text) : 0;
    return width < WIDEST_ALIGNED ? (int)width : 0;
}

static void add_line(tl_text *text, const tl_place *place, const char *note, int width)
{
    tl_text_add(text, "\n%5d | %-*s", place->line, note != NULL ? width : 0, place->text);
    if (note != NULL)
        tl_text_add(text, "%*s%s", NOTE_GAP, "", note);
    for (place = place->caller; place != NULL; place = place->caller)
        tl_text_add(text, "\n  called from %s:%d: %s", place->file, place->line, place->text);
}

static void add_lines(tl_text *text, const tl_entry *entry)
{
    const tl_place *place = entry->diagnostic.place, *other = entry->diagnostic.other_place;
    int width = width_of(place) > width_of(other) ? width_of(place) : width_of(other);
    if (other != NULL) {
        add_line(text, other, entry->other_note, width);
        if (strcmp(other->file, place->file) != 0)
            tl_text_add(text, "\n  in %s", other->file);
    }
    add_line(text, place, entry->note, width);
}

static void add_entry(tl_text *text, const tl_entry *entry, const char *severity)
{
    const tl_diagnostic *diagnostic = &entry->diagnostic;
    if (diagnostic->place != NULL)
        tl_text_add(text, "%s:%d: ", diagnostic->place->file, diagnostic->place->line);
    tl_text_add(text, "%s[%s]: %s", severity, diagnostic->code, diagnostic->message);
    if (diagnostic->place != NULL)
        add_lines(text, entry);
    if (diagnostic->core != NULL)
        tl_text_add(text, "\n  on %s", diagnostic->core);
    if (diagnostic->count > 1)
        tl_text_add(text, " first, %" PRIu64 " times in all", diagnostic->count);
    if (entry->consequences > 0)
        tl_text_add(text, ", %" PRIu64 " of them at other lines that the same fix mends",
                    entry->consequences);
    if (entry->why != NULL)
        tl_text_add(text, "; %s", entry->why);
    if (diagnostic->rule != NULL)
        tl_text_add(text, "\n  rule %s: %s", diagnostic->rule, entry->condition);
    if (diagnostic->hint != NULL)
        tl_text_add(text, "\n  hint: %s", diagnostic->hint);
}

/* The bytes of the control character at `at`, or 0 if a terminal would show what is there.
 * The terminating zero counts as one. */
static int control_length(const unsigned char *at)
{
    if (at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0)
        return 2;
    return (at[0] < ' ' && at[0] != '\n' && at[0] != '\t') || at[0] == 0x7F;
}

/* Frees `raw`. */
static void add_shown(tl_text *text, tl_text raw)
{
    text->failed = text->failed || raw.failed;
    for (const unsigned char *at = (unsigned char *)raw.data; !text->failed && *at != 0;) {
        int plain = 0;
        while (control_length(at + plain) == 0)
            plain++;
        tl_text_add(text, "%.*s", plain, (const char *)at);
        at += plain;
        if (*at != 0) {
            at += control_length(at);
            tl_text_add(text, "\\x%02x", at[-1]);
        }
    }
    free(raw.data);
}

void tl_lay_out_entry(tl_text *text, const tl_entry *entry, const char *severity)
{
    tl_text raw = {0};
    add_entry(&raw, entry, severity);
    add_shown(text, raw);
}

void tl_lay_out_assumption(tl_text *text, const tl_assumption *assumption)
{
    tl_text raw = {0};
    if (assumption->place != NULL)
        tl_text_add(&raw, "%s:%d: ", assumption->place->file, assumption->place->line);
    tl_text_add(&raw, "assumed %s=%s: %s", assumption->name, assumption->choice, assumption->text);
    add_shown(text, raw);
}
