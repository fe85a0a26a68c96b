/* Reads whole files, and replaces files without ever leaving one half-written.
 * Every function prints why it failed. */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include <stdbool.h>
#include <stddef.h>

typedef struct bytes {
    char *data;
    size_t size;
} bytes;

/* The caller frees content->data. */
bool file_read(const char *path, bytes *content);

/* The absolute path, without links, of a file that need not exist yet; or NULL. Free it. */
char *file_resolve(const char *path);

/* Whether the file at a resolved path may be created or replaced. */
bool file_check_writable(const char *path);

/* Writes the parts to a new file beside `path`, with the permissions that `path` has or would get.
 * Returns the new file's name, to be renamed to `path` and freed; or NULL. */
char *file_stage(const char *path, const bytes *parts, size_t part_count);

#endif
