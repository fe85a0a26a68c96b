/* Reads whole files and resolves paths. Both print why they failed. */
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

/* The path of `name` in the folder that holds `path`, or NULL. Free it. */
char *file_sibling(const char *path, const char *name);

#endif
