/* Reports errors of tilelab-exec that arise outside the kernel. */
#ifndef CLI_FAIL_H
#define CLI_FAIL_H

#include <stdbool.h>

/* Prints one line on standard error, and returns false. */
__attribute__((format(printf, 1, 2))) bool fail(const char *format, ...);
/* As in "cannot read x.npy: No such file or directory". */
bool fail_with_errno(const char *action, const char *path);

#endif
