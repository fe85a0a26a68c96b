/* Searches in IR text, which need not be terminated. */
#ifndef TL_FUZZ_IR_TEXT_H
#define TL_FUZZ_IR_TEXT_H

#include <stdbool.h>
#include <string.h>

static inline bool text_has(const char *text, size_t size, const char *part)
{
    return memmem(text, size, part, strlen(part)) != NULL;
}

/* Where the numbers of the launch line (trial.h) start, or NULL. */
static inline const char *launch_numbers(const char *text, size_t size)
{
    static const char opening[] = "\n# launch ";
    const char *found = memmem(text, size, opening, sizeof opening - 1);
    return found != NULL ? found + sizeof opening - 1 : NULL;
}

#endif
