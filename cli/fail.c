#include "fail.h"

#include <stdarg.h>
#include <stdio.h>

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
