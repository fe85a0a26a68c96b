/* Turns command-line words into a kernel's arguments, and stages the arrays that it writes.
 * Every function prints why it failed. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "npy.h"
#include "outputs.h"

/* Parameters that name the same file share one of these, as they would share an array. */
typedef struct array_file {
    char *path; /* Resolved. */
    npy_array array;
    bool written;
} array_file;

typedef struct arguments {
    tl_arg *args; /* One per parameter. */
    array_file *files;
    size_t file_count;
} arguments;

/* Takes one word per parameter. Call arguments_free whether or not it succeeds. */
bool arguments_load(arguments *loaded, const tl_program *program, char *const *words);
/* Adds the written arrays to the list, which must not outlive them. */
bool arguments_stage(const arguments *loaded, output **list);
void arguments_free(arguments *loaded);

#endif
