#include "npy_header.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char magic[6] = {'\x93', 'N', 'U', 'M', 'P', 'Y'};
static const char host_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
static const char malformed[] = "its header is malformed";
static const char cut_off[] = "it is cut off in its header";

/* The text that is left to read. It need not end in a zero. */
typedef struct cursor {
    const char *at, *end;
} cursor;

static bool next_is_one_of(const cursor *text, const char *characters)
{
    return text->at < text->end && *text->at != '\0' && strchr(characters, *text->at);
}

static void skip_space(cursor *text)
{
    while (next_is_one_of(text, " \t\r\n"))
        text->at++;
}

static bool take(cursor *text, const char *token)
{
    size_t size = strlen(token);

    skip_space(text);
    if ((size_t)(text->end - text->at) < size || memcmp(text->at, token, size) != 0)
        return false;
    text->at += size;
    return true;
}

static bool take_string(cursor *text, cursor *content)
{
    if (!take(text, "'") && !take(text, "\""))
        return false;
    const char *close = memchr(text->at, text->at[-1], (size_t)(text->end - text->at));
    if (!close)
        return false;
    *content = (cursor){text->at, close};
    text->at = close + 1;
    return true;
}

static bool take_count(cursor *text, int64_t *count)
{
    skip_space(text);
    const char *start = text->at;
    for (*count = 0; next_is_one_of(text, "0123456789"); text->at++) {
        if (__builtin_mul_overflow(*count, 10, count) ||
            __builtin_add_overflow(*count, *text->at - '0', count))
            return false;
    }
    return text->at > start;
}

static const char *parse_descr(cursor *text, npy_header *header)
{
    cursor descr;
    int64_t size;

    if (take(text, "["))
        return "it holds a structured array, which no kernel takes";
    if (!take_string(text, &descr))
        return malformed;
    if (next_is_one_of(&descr, "<>|=")) {
        header->swapped = next_is_one_of(&descr, "<>") && *descr.at != host_order;
        descr.at++;
    }
    if (next_is_one_of(&descr, "O"))
        return "it holds pickled Python objects, which no kernel takes";
    if (next_is_one_of(&descr, "c"))
        return "it holds complex numbers, which no kernel takes";
    if (next_is_one_of(&descr, "SU"))
        return "it holds strings, which no kernel takes";
    if (!next_is_one_of(&descr, "biufV"))
        return "its elements are not booleans, integers or real floats";
    header->kind = *descr.at++;
    if (!take_count(&descr, &size) || descr.at != descr.end || size == 0)
        return malformed;
    header->item_size = (size_t)size;
    return NULL;
}

static const char *parse_fortran_order(cursor *text, npy_header *header)
{
    header->fortran_order = take(text, "True");
    return header->fortran_order || take(text, "False") ? NULL : malformed;
}

static const char *parse_shape(cursor *text, npy_header *header)
{
    if (!take(text, "("))
        return malformed;
    for (header->rank = 0; !take(text, ")");) {
        if (header->rank == TL_MAX_RANK)
            return "it has more dimensions than a kernel takes";
        if (!take_count(text, &header->shape[header->rank++]))
            return malformed;
        take(text, "L"); /* Python 2 wrote long integers so. */
        if (!take(text, ","))
            return take(text, ")") ? NULL : malformed;
    }
    return NULL;
}

static const struct {
    const char *key;
    const char *(*parse)(cursor *text, npy_header *header);
} fields[] = {
    {"descr", parse_descr},
    {"fortran_order", parse_fortran_order},
    {"shape", parse_shape},
};
enum { FIELD_COUNT = sizeof fields / sizeof *fields };

static int find_field(cursor key)
{
    for (int i = 0; i < FIELD_COUNT; i++) {
        cursor rest = key;
        if (take(&rest, fields[i].key) && rest.at == rest.end)
            return i;
    }
    return -1;
}

static const char *parse_dict(cursor text, npy_header *header)
{
    bool seen[FIELD_COUNT] = {false};

    if (!take(&text, "{"))
        return malformed;
    for (int i = 0; i < FIELD_COUNT; i++) {
        cursor key;
        int field = take_string(&text, &key) ? find_field(key) : -1;
        if (field < 0 || seen[field] || !take(&text, ":"))
            return malformed;
        seen[field] = true;
        const char *fault = fields[field].parse(&text, header);
        if (fault)
            return fault;
        if (!take(&text, ",") && i + 1 < FIELD_COUNT)
            return malformed;
    }
    if (!take(&text, "}"))
        return malformed;
    skip_space(&text);
    return text.at == text.end ? NULL : malformed;
}

const char *npy_header_parse(const char *file, size_t file_size, npy_header *header,
                             size_t *data_offset)
{
    if (file_size == 0)
        return "it is empty";
    if (file_size >= 2 && memcmp(file, "PK", 2) == 0)
        return "it is an .npz archive; save each array with numpy.save";
    if (memcmp(file, magic, file_size < sizeof magic ? file_size : sizeof magic) != 0)
        return "it is not a .npy file";
    if (file_size < 8)
        return cut_off;
    if (file[6] < 1 || file[6] > 3 || file[7] != 0)
        return "its format version is not 1.0, 2.0 or 3.0";

    size_t start = file[6] == 1 ? 10 : 12, size = 0;
    if (file_size < start)
        return cut_off;
    for (size_t i = start; i > 8; i--)
        size = size << 8 | (unsigned char)file[i - 1];
    if (size > file_size - start)
        return cut_off;

    *header = (npy_header){0};
    *data_offset = start + size;
    return parse_dict((cursor){file + start, file + start + size}, header);
}

size_t npy_header_format(const npy_header *header, char text[NPY_HEADER_CAPACITY])
{
    enum { START = 10, ALIGNMENT = 64 };
    char *at = text + START;

    at += sprintf(at, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                  header->item_size == 1 ? '|' : host_order, header->kind, header->item_size);
    for (int i = 0; i < header->rank; i++)
        at += sprintf(at, "%" PRId64 ", ", header->shape[i]);
    at += sprintf(at, ")}");
    while ((at - text + 1) % ALIGNMENT != 0)
        *at++ = ' ';
    *at++ = '\n';

    size_t size = (size_t)(at - text);
    memcpy(text, magic, sizeof magic);
    text[6] = 1;
    text[7] = 0;
    text[8] = (char)((size - START) & 0xFF);
    text[9] = (char)((size - START) >> 8);
    return size;
}
