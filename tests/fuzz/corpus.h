/* Walks a folder of IR files, for the programs that replay them. */
#ifndef TL_FUZZ_CORPUS_H
#define TL_FUZZ_CORPUS_H

#include <stdbool.h>

#include "mutate.h"

typedef struct corpus_walk {
    const char *folder;
    unsigned every;   /* Takes one file in so many. */
    unsigned mutants; /* Of each file, after the file itself. They depend on its name alone. */
    /* Each text is saved here first, so that a crash leaves its cause behind. Or NULL. */
    const char *latest;
} corpus_walk;

/* Reads `FOLDER EVERY MUTANTS [LATEST]`, and exits with a message if that is not what it finds. */
corpus_walk corpus_walk_from(int count, char **words);

/* Visits in the order of the names. Mutants have a flavour of their own. Returns the visits. */
size_t corpus_visit(const corpus_walk *walk, void (*visit)(const char *name, const draft *ir));

#endif
