/* What the C tests assert with. A test's main() ends in `return check_status();`. */
#ifndef TL_TESTS_CHECK_H
#define TL_TESTS_CHECK_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

/* Both report a false condition, carry on, and give the condition's value. */
#define CHECK(condition) check_that((condition), __FILE__, __LINE__, "%s", #condition)
#define CHECK_MSG(condition, ...) check_that((condition), __FILE__, __LINE__, __VA_ARGS__)

enum { CHECK_FAILURES_SHOWN = 20 };

static unsigned long check_failures;

__attribute__((format(printf, 4, 5))) static inline bool
check_that(bool holds, const char *file, int line, const char *format, ...)
{
    if (holds || check_failures++ >= CHECK_FAILURES_SHOWN)
        return holds;

    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "%s:%d: failed: ", file, line);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    return false;
}

static inline int check_status(void)
{
    if (check_failures > 0)
        (void)fprintf(stderr, "%lu checks failed\n", check_failures);
    return check_failures > 0;
}

#endif
