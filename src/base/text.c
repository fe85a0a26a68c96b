#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(tl_text *text, size_t extra)
{
    if (text->capacity - text->size > extra)
        return true;
    size_t capacity = (2 * (text->size + extra)) + 64;
    char *data = realloc(text->data, capacity);
    if (data == NULL)
        return false;
    text->data = data;
    text->capacity = capacity;
    return true;
}

void tl_text_vadd(tl_text *text, const char *format, va_list args)
{
    va_list measured;
    va_copy(measured, args);
    int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (text->failed || length < 0 || !reserve(text, (size_t)length)) {
        text->failed = true;
        return;
    }
    text->size += (size_t)vsnprintf(text->data + text->size, (size_t)length + 1, format, args);
}

void tl_text_append(tl_text *text, const char *bytes, size_t size)
{
    text->failed = text->failed || !reserve(text, size);
    if (text->failed)
        return;
    memcpy(text->data + text->size, bytes, size);
    text->size += size;
    text->data[text->size] = 0;
}

void tl_text_add(tl_text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tl_text_vadd(text, format, args);
    va_end(args);
}

void tl_text_add_quoted(tl_text *text, const char *string)
{
    tl_text_append(text, "\"", 1);
    for (const char *at = string; *at != 0;) {
        size_t plain = 0;
        while ((unsigned char)at[plain] >= ' ' && at[plain] != '"' && at[plain] != '\\')
            plain++;
        if (plain > 0)
            tl_text_append(text, at, plain);
        else
            tl_text_add(text, *at < ' ' ? "\\u%04x" : "\\%c", *at);
        at += plain > 0 ? plain : 1;
    }
    tl_text_append(text, "\"", 1);
}

void tl_phrase_add(tl_phrase *phrase, const char *format, ...)
{
    size_t used = strlen(phrase->text);
    va_list args;
    va_start(args, format);
    (void)vsnprintf(phrase->text + used, sizeof phrase->text - used, format, args);
    va_end(args);
}

tl_phrase tl_list_phrase(const int64_t *values, int count)
{
    tl_phrase phrase = {"["};
    for (int i = 0; i < count; i++)
        tl_phrase_add(&phrase, "%s%" PRId64, i > 0 ? ", " : "", values[i]);
    tl_phrase_add(&phrase, "]");
    return phrase;
}

tl_phrase tl_lower_case(const char *text)
{
    tl_phrase lower = {""};
    tl_phrase_add(&lower, "%s", text);
    for (char *letter = lower.text; *letter != 0; letter++)
        if (*letter >= 'A' && *letter <= 'Z')
            *letter += 'a' - 'A';
    return lower;
}
