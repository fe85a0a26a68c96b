/* Text that grows. */
#ifndef TL_BASE_TEXT_H
#define TL_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TL_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Starts as {0}. `data` is terminated once anything was added, and is the owner's to free(). */
typedef struct tl_text {
    char *data;
    size_t size;
    size_t capacity;
    bool failed; /* Memory ran out; later additions are dropped. */
} tl_text;

void tl_text_add(tl_text *text, const char *format, ...) TL_PRINTF(2);
void tl_text_vadd(tl_text *text, const char *format, va_list args);
/* Adds bytes without the cost of formatting them. */
void tl_text_append(tl_text *text, const char *bytes, size_t size);
/* In double quotes, with the escapes that JSON and the IR share. */
void tl_text_add_quoted(tl_text *text, const char *string);

/* A few words for a message, returned by value: tl_list_phrase(...).text. */
typedef struct tl_phrase {
    char text[256];
} tl_phrase;

/* Appends as much as fits. */
void tl_phrase_add(tl_phrase *phrase, const char *format, ...) TL_PRINTF(2);
/* As "[64, 128]". */
tl_phrase tl_list_phrase(const int64_t *values, int count);

/* Whatever the locale. */
tl_phrase tl_lower_case(const char *text);

#endif
