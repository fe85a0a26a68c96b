/* Fails each allocation of each program of a corpus in turn, and then all from that one on. The
 * outcome must be an out-of-memory error, or what it is with enough memory. The linker sends the
 * allocations here; LeakSanitizer sees what an error path forgets to free. */
#include <stdio.h>
#include <stdlib.h>

#include "corpus.h"
#include "trial.h"

enum { MOST_TURNS = 60 };

static size_t made, first_failing = SIZE_MAX, last_failing;
static size_t turns, faults;

static bool fails(void)
{
    size_t number = made++;
    return number >= first_failing && number <= last_failing;
}

// NOLINTBEGIN(misc-use-internal-linkage)
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);

void *__wrap_malloc(size_t size) { return fails() ? NULL : __real_malloc(size); }
void *__wrap_calloc(size_t count, size_t size)
{
    return fails() ? NULL : __real_calloc(count, size);
}
void *__wrap_realloc(void *old, size_t size) { return fails() ? NULL : __real_realloc(old, size); }
void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return fails() ? NULL : __real_aligned_alloc(alignment, size);
}
// NOLINTEND(misc-use-internal-linkage)

static trial_outcome run_failing(const draft *ir, size_t first, size_t last, double seconds)
{
    made = 0;
    first_failing = first;
    last_failing = last;
    trial_setting setting = {.repeatable_on = TL_ISA_BASELINE, .seconds = seconds, .retries = true};
    trial_outcome outcome = trial_run_afresh(ir->text, ir->size, &setting);
    first_failing = SIZE_MAX;
    return outcome;
}

static void visit(const char *name, const draft *ir)
{
    trial_outcome fed = run_failing(ir, SIZE_MAX, 0, 0.01);
    size_t needed = made, step = 1 + (needed / MOST_TURNS);
    if (fed.end == TRIAL_UNFINISHED || run_failing(ir, SIZE_MAX, 0, 1).digest != fed.digest)
        return;
    for (size_t first = 0; first < needed; first += step) {
        for (int lasts = 0; lasts < 2; lasts++, turns++) {
            trial_outcome starved = run_failing(ir, first, lasts ? SIZE_MAX : first, 60);
            if (!starved.out_of_memory && starved.digest != fed.digest && faults++ < 20)
                printf("%s: allocation %zu%s failed unreported, and the outcome changed\n", name,
                       first, lasts ? " and those after it" : "");
        }
    }
}

int main(int argc, char **argv)
{
    corpus_walk walk = corpus_walk_from(argc - 1, argv + 1);
    size_t visits = corpus_visit(&walk, visit);
    printf("starve: %zu programs, %zu runs short of memory, %zu faults\n", visits, turns, faults);
    return turns == 0 || faults > 0;
}
