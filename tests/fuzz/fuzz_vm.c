/* Fuzzes the ops, the scheduler, the checker and the recorder with programs that verify. */
#include <stdlib.h>
#include <string.h>

#include "libfuzzer.h"
#include "mutate.h"
#include "trial.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    trial_run((const char *)data, size, &(trial_setting){.seconds = 0.01});
    return 0;
}

static bool loads(const draft *ir)
{
    tl_program *program = tl_program_load(ir->text, ir->size, NULL);
    bool loaded = program != NULL;
    tl_program_free(program);
    return loaded;
}

/* Leaves in `ir` the first mutant of `original` that loads, or else the last one. With `other`,
 * mutants take lines from that. */
static size_t find_mutant(draft ir, const uint8_t *original, size_t size, const draft *other,
                          dice d)
{
    enum { TRIES = 8 };
    for (int i = 0; i < TRIES && (i == 0 || !loads(&ir)); i++) {
        ir.size = size < ir.capacity ? size : ir.capacity;
        memcpy(ir.text, original, ir.size);
        if (other != NULL)
            splice(&ir, other->text, other->size, &d);
        else
            mutate(&ir, &d);
    }
    return ir.size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    uint8_t *original = malloc(size + 1);
    if (original != NULL)
        size = find_mutant((draft){(char *)data, 0, max_size}, memcpy(original, data, size), size,
                           NULL, (dice){seed});
    free(original);
    return size;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t max_size, unsigned seed)
{
    return find_mutant((draft){(char *)out, 0, max_size}, first, first_size,
                       &(draft){(char *)second, second_size}, (dice){seed});
}
