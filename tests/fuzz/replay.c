/* Runs a corpus and seeded mutants of it: the fuzzers' work, repeatable and without libFuzzer. */
#include <stdio.h>

#include "corpus.h"
#include "trial.h"

static size_t ends[TRIAL_RAN + 1];

static void visit(const char *name, const draft *ir)
{
    (void)name;
    ends[trial_run(ir->text, ir->size, &(trial_setting){.seconds = 0.01}).end]++;
}

int main(int argc, char **argv)
{
    corpus_walk walk = corpus_walk_from(argc - 1, argv + 1);
    size_t visits = corpus_visit(&walk, visit);
    printf("replay: %zu programs: %zu ran, %zu failed, %zu refused, %zu cut short, %zu too large\n",
           visits, ends[TRIAL_RAN], ends[TRIAL_FAILED], ends[TRIAL_REFUSED], ends[TRIAL_UNFINISHED],
           ends[TRIAL_TOO_LARGE]);
    return ends[TRIAL_RAN] < visits / 4; /* Then the corpus tests too little. */
}
