/* Runs each program of a corpus that the checker finds no fault in from two threads at once, each
 * with helpers for its blocks. Both must give what one thread gives. Meant for ThreadSanitizer. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "corpus.h"
#include "ir_text.h"
#include "trial.h"

static size_t contended, faults;

typedef struct contender {
    const draft *ir;
    trial_outcome outcome;
} contender;

static void *contend(void *context)
{
    contender *c = context;
    trial_setting setting = {.repeatable_on = TL_ISA_BASELINE, .threads = 3, .seconds = 60};
    c->outcome = trial_run(c->ir->text, c->ir->size, &setting);
    return NULL;
}

static void visit(const char *name, const draft *ir)
{
    if (!text_has(ir->text, ir->size, "get_block") && !text_has(ir->text, ir->size, "simt.") &&
        !text_has(ir->text, ir->size, "core cube"))
        return;
    trial_setting setting = {.repeatable_on = TL_ISA_BASELINE, .seconds = 0.1};
    trial_outcome alone = trial_run(ir->text, ir->size, &setting);
    if (!alone.is_clean)
        return;
    contender mine = {ir}, theirs = {ir};
    pthread_t thread;
    if (pthread_create(&thread, NULL, contend, &theirs) != 0)
        abort();
    contend(&mine);
    pthread_join(thread, NULL);
    contended++;
    bool may_vary = trial_may_vary(ir->text, ir->size) || text_has(ir->text, ir->size, "tomic");
    if (!may_vary &&
        (mine.outcome.digest != alone.digest || theirs.outcome.digest != alone.digest) &&
        faults++ < 20)
        printf("%s: threads changed the outcome\n", name);
}

int main(int argc, char **argv)
{
    corpus_walk walk = corpus_walk_from(argc - 1, argv + 1);
    corpus_visit(&walk, visit);
    printf("contend: %zu programs, %zu faults\n", contended, faults);
    return contended == 0 || faults > 0;
}
