/* Fuzzes the parser, the verifier and the passes. */
#include <string.h>

#include "libfuzzer.h"
#include "mutate.h"
#include "trial.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    trial_run((const char *)data, size, &(trial_setting){.loads_only = true});
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    dice d = {seed};
    draft ir = {(char *)data, size, max_size};
    if (roll_below(&d, 2))
        return LLVMFuzzerMutate(data, size, max_size);
    mutate(&ir, &d);
    return ir.size;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t max_size, unsigned seed)
{
    draft ir = {(char *)out, first_size < max_size ? first_size : max_size, max_size};
    memcpy(out, first, ir.size);
    splice(&ir, (const char *)second, second_size, &(dice){seed});
    return ir.size;
}
