#include "fail.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool fail(const char *format, ...)
{
    va_list values;

    va_start(values, format);
    fputs("tilelab-exec: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    return false;
}

bool fail_with_errno(const char *action, const char *path)
{
    return fail("cannot %s %s: %s", action, path, strerror(errno));
}
