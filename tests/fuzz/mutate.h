/* Changes IR text by whole words and lines, so that much of what comes out still verifies. */
#ifndef TL_FUZZ_MUTATE_H
#define TL_FUZZ_MUTATE_H

#include "dice.h"

typedef struct draft {
    char *text; /* Not terminated. */
    size_t size;
    size_t capacity;
} draft;

/* Makes one to three changes. */
void mutate(draft *ir, dice *d);
/* Inserts a few lines of `other`. */
void splice(draft *ir, const char *other, size_t other_size, dice *d);
/* Sets the flavour on the launch line (trial.h). */
void set_flavour(draft *ir, uint64_t flavour);

#endif
