#include "failing_allocator.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static size_t made, first_failing, end_of_failing;
static bool announces;

void fail_allocations(size_t first, size_t end)
{
    made = 0;
    first_failing = first;
    end_of_failing = end;
}

size_t allocations_made(void) { return made; }

__attribute__((constructor)) static void read_environment(void)
{
    const char *number = getenv("FAILING_ALLOCATION");
    announces = number != NULL;
    if (announces)
        fail_allocations(strtoul(number, NULL, 10), strtoul(number, NULL, 10) + 1);
}

static bool fails(void)
{
    size_t number = made++;
    if (number < first_failing || number >= end_of_failing)
        return false;
    if (announces)
        (void)fputs("(failed on purpose)\n", stderr);
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(misc-use-internal-linkage,bugprone-macro-parentheses)
#define WRAP(name, parameters, arguments)                                                          \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters { return fails() ? NULL : __real_##name arguments; }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP(strdup, (const char *text), (text))
WRAP(strndup, (const char *text, size_t size), (text, size))
WRAP(realpath, (const char *path, char *resolved), (path, resolved))

__attribute__((format(printf, 2, 3))) int __wrap_asprintf(char **text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int size = fails() ? -1 : vasprintf(text, format, values);
    va_end(values);
    return size;
}
// NOLINTEND(misc-use-internal-linkage,bugprone-macro-parentheses)
