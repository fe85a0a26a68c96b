#include "api/choices.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_FILE_BYTES = 1 << 16, MAX_SHOWN = 80 };

#define BLANKS " \t"
#define SEPARATORS ",\r\n"

typedef struct reader {
    const char *source; /* The setting's name, or the file's. */
    uint64_t assumed;
    tl_report *report;
} reader;

typedef struct word {
    const char *text;
    size_t size;
} word;

const char *tl_assumption_name(size_t index)
{
    return index < TL_ASSUMPTIONS ? tl_assumptions[index].name : NULL;
}

const char *tl_options_choice(const tl_options *options, size_t index)
{
    if (options == NULL || index >= TL_ASSUMPTIONS)
        return NULL;
    int given = tl_given_choice(options->assumed, (tl_assumption_id)index);
    return given >= 0 ? tl_assumptions[index].choices[given].name : NULL;
}

static uint64_t field_of(tl_assumption_id id)
{
    return (uint64_t)TL_MAX_CHOICES << (TL_CHOICE_BITS * id);
}

uint64_t tl_choices_over(uint64_t assumed, uint64_t defaults)
{
    for (tl_assumption_id id = 0; id < TL_ASSUMPTIONS; id++)
        if (tl_given_choice(assumed, id) < 0)
            assumed |= defaults & field_of(id);
    return assumed;
}

bool tl_choices_are_valid(uint64_t assumed)
{
    for (tl_assumption_id id = 0; assumed != 0 && id < TL_ASSUMPTIONS; id++) {
        if (tl_given_choice(assumed, id) >= tl_choice_count(id))
            return false;
        assumed &= ~field_of(id);
    }
    return assumed == 0;
}

static word trimmed(const char *text, size_t size)
{
    while (size > 0 && strchr(BLANKS, text[size - 1]) != NULL)
        size--;
    size_t lead = size > 0 ? strspn(text, BLANKS) : 0;
    return (word){text + lead, size - lead};
}

static int shown_size(word w) { return w.size < MAX_SHOWN ? (int)w.size : MAX_SHOWN; }

static bool spells(word w, const char *name)
{
    return strncasecmp(w.text, name, w.size) == 0 && name[w.size] == 0;
}

static bool refuse_name(const reader *r, word name)
{
    tl_text all = {0};
    for (tl_assumption_id id = 0; id < TL_ASSUMPTIONS; id++)
        tl_text_add(&all, "%s%s", id > 0 ? ", " : "", tl_assumptions[id].name);
    if (all.failed)
        tl_fail_out_of_memory(r->report);
    else
        tl_fail(r->report, (tl_origin){0}, TL_INVALID_ARGUMENT,
                "%s names \"%.*s\", which is no assumption" TL_HINT "they are %s", r->source,
                shown_size(name), name.text, all.data);
    free(all.data);
    return false;
}

static bool choose(reader *r, tl_assumption_id id, word choice)
{
    const tl_assumption_row *row = &tl_assumptions[id];
    int count = tl_choice_count(id);
    for (int i = 0; i < count; i++) {
        if (spells(choice, row->choices[i].name)) {
            r->assumed =
                (r->assumed & ~field_of(id)) | ((i + UINT64_C(1)) << (TL_CHOICE_BITS * id));
            return true;
        }
    }
    tl_phrase all = {""};
    for (int i = 0; i < count; i++)
        tl_phrase_add(&all, "%s%s", row->choices[i].name,
                      (const char *[]){"", " or ", ", "}[count - 1 - i]);
    return tl_fail(r->report, (tl_origin){0}, TL_INVALID_ARGUMENT,
                   "in %s, %s is \"%.*s\", but must be %s", r->source, row->name,
                   shown_size(choice), choice.text, all.text);
}

static bool read_pair(reader *r, word pair)
{
    const char *sign = memchr(pair.text, '=', pair.size);
    if (sign == NULL)
        return tl_fail(r->report, (tl_origin){0}, TL_INVALID_ARGUMENT,
                       "%s has \"%.*s\", which is not of the form name=choice", r->source,
                       shown_size(pair), pair.text);
    size_t before = (size_t)(sign - pair.text);
    word name = trimmed(pair.text, before);
    for (tl_assumption_id id = 0; id < TL_ASSUMPTIONS; id++)
        if (spells(name, tl_assumptions[id].name))
            return choose(r, id, trimmed(sign + 1, pair.size - before - 1));
    return refuse_name(r, name);
}

static bool read_pairs(reader *r, const char *text)
{
    while (*text != 0) {
        size_t size = strcspn(text, SEPARATORS "#");
        word pair = trimmed(text, size);
        if (pair.size > 0 && !read_pair(r, pair))
            return false;
        text += size;
        text += *text == '#' ? strcspn(text, "\r\n") : strspn(text, SEPARATORS);
    }
    return true;
}

/* Windows saves text as UTF-16, or with a byte order mark. All but comments is ASCII, so one byte
 * of each unit is enough. Returns NULL if the bytes are no text. */
static const char *as_text(char *bytes, size_t size)
{
    bytes[size] = 0;
    bool is_big = strncmp(bytes, "\xfe\xff", 2) == 0;
    if (is_big || strncmp(bytes, "\xff\xfe", 2) == 0) {
        size = (size / 2) - 1;
        for (size_t i = 0; i < size; i++) {
            const char *unit = bytes + (2 * i) + 2;
            bytes[i] = (char)(unit[!is_big] == 0 ? unit[is_big] : '?');
        }
        bytes[size] = 0;
    }
    if (strlen(bytes) != size)
        return NULL;
    return strncmp(bytes, "\xef\xbb\xbf", 3) == 0 ? bytes + 3 : bytes;
}

static bool refuse_file(const reader *r, const char *path, const char *cause)
{
    return tl_fail(r->report, (tl_origin){0}, TL_INVALID_ARGUMENT,
                   "%s is \"%s\", which is neither name=choice nor a file of choices: %s",
                   r->source, path, cause);
}

static bool read_file(reader *r, const char *path, char *bytes)
{
    FILE *file = fopen(path, "rbe");
    size_t size = file != NULL ? fread(bytes, 1, MAX_FILE_BYTES, file) : 0;
    int error = file == NULL || ferror(file) ? errno : 0;
    if (file != NULL)
        fclose(file);
    if (error != 0)
        return refuse_file(r, path, strerror(error));
    const char *text = size < MAX_FILE_BYTES ? as_text(bytes, size) : NULL;
    if (text == NULL)
        return refuse_file(r, path, "it is too long, or it is not text");
    r->source = path;
    return read_pairs(r, text);
}

/* A path may hold `=` too, but no name or choice has a dot or a slash. */
static bool is_path(const char *value)
{
    if (value[strspn(value, BLANKS SEPARATORS)] == 0)
        return false;
    return strchr(value, '=') == NULL || strpbrk(value, "./") != NULL;
}

void tl_read_choices(const char *value, uint64_t *assumed, const char *shown_name,
                     tl_report *report)
{
    reader r = {shown_name, *assumed, report};
    bool is_valid = false;
    if (is_path(value)) {
        char *bytes = malloc(MAX_FILE_BYTES);
        is_valid = bytes != NULL ? read_file(&r, value, bytes) : tl_fail_out_of_memory(report);
        free(bytes);
    } else {
        is_valid = read_pairs(&r, value);
    }
    if (is_valid)
        *assumed = r.assumed;
}
