/* Runs a corpus and seeded mutants of it: the fuzzers' work, repeatable and without libFuzzer. */
#include <stdio.h>
#include <stdlib.h>

#include "corpus.h"
#include "ir/print.h"
#include "trial.h"

static size_t ends[TRIAL_RAN + 1];

static void require_that_its_print_loads(const char *name, const draft *ir)
{
    tl_program *program = tl_program_load(ir->text, ir->size, NULL);
    if (program == NULL)
        return;
    tl_text text = {0};
    tl_print_program(&text, program);
    tl_program_free(program);
    tl_report *report = tl_report_new();
    program = tl_program_load(text.data, text.size, report);
    if (program == NULL) {
        (void)fprintf(stderr, "%s, as printed: %s\n", name, tl_report_error(report)->text);
        abort();
    }
    tl_program_free(program);
    tl_report_free(report);
    free(text.data);
}

static void visit(const char *name, const draft *ir)
{
    require_that_its_print_loads(name, ir);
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
