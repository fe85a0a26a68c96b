/* Turns command-line words into a kernel's arguments, and saves the arrays that it writes.
 * Every function prints why it failed. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "npy.h"

/* Parameters that name the same file share one of these, as they would share an array. */
typedef struct array_file {
    char *path; /* Resolved. */
    npy_array array;
    bool written;
    char *staged; /* The new content, until it is renamed to `path`. */
} array_file;

typedef struct arguments {
    tl_arg *args; /* One per parameter. */
    array_file *files;
    size_t file_count;
} arguments;

/* Takes one word per parameter. Call arguments_free whether or not it succeeds. */
bool arguments_load(arguments *loaded, const tl_program *program, char *const *words);
/* Replaces no file until all are written out. */
bool arguments_save(arguments *loaded);
void arguments_free(arguments *loaded);

#endif
