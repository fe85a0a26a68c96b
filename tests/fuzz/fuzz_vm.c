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

/* Keeps the first mutant that loads, or else the last one. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    enum { TRIES = 8 };
    dice d = {seed};
    draft ir = {malloc(max_size), size, max_size};
    if (ir.text == NULL)
        return size;
    for (int i = 0; i < TRIES; i++) {
        ir.size = size;
        memcpy(ir.text, data, size);
        mutate(&ir, &d);
        tl_program *program = tl_program_load(ir.text, ir.size, NULL);
        if (program != NULL) {
            tl_program_free(program);
            break;
        }
    }
    memcpy(data, ir.text, ir.size);
    free(ir.text);
    return ir.size;
}
