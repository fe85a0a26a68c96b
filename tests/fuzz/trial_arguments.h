/* Makes up a program's arguments from a launch line (trial.h). */
#ifndef TL_FUZZ_TRIAL_ARGUMENTS_H
#define TL_FUZZ_TRIAL_ARGUMENTS_H

#include <tilelab.h>

enum { TRIAL_MAX_ARGUMENTS = 64 };

typedef struct trial_arguments {
    int64_t blocks;
    uint64_t flavour;
    size_t count;
    bool out_of_memory;
    tl_arg values[TRIAL_MAX_ARGUMENTS];
    int64_t shapes[TRIAL_MAX_ARGUMENTS][TL_MAX_RANK];
    size_t sizes[TRIAL_MAX_ARGUMENTS];
    uint8_t *allocations[TRIAL_MAX_ARGUMENTS]; /* Each ends where its array does. */
} trial_arguments;

/* False if they would be too large. Free them either way. */
bool trial_arguments_make(trial_arguments *made, const tl_program *program, const char *text,
                          size_t size);
void trial_arguments_free(trial_arguments *made);

#endif
