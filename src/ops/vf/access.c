#include "ops/vf/access.h"

#include <inttypes.h>

const tl_enum tl_copy_mode_enum = {
    "DataCopyMode", (const char *const[]){"NORM", "DATA_BLOCK_LOAD", "DATA_BLOCK_COPY", NULL},
    "Whether a register moves by elements or by blocks of 32 bytes."};

bool tl_vf_require_block_aligned(tl_core *core, const tl_step *step, int64_t base)
{
    if (base % TL_BLOCK_BYTES == 0)
        return true;
    tl_fault(core, step->instr, TL_INVALID_ARGUMENT,
             "address 0x%" PRIx64 " (from `%s`) is not a multiple of 32 bytes", base,
             tl_name_of(step->instr, 0));
    return false;
}

static inline void copy_spaced(uint8_t *to, size_t to_step, const uint8_t *from, size_t from_step,
                               size_t size, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + (i * to_step), from + (i * from_step), size);
}

/* A constant size makes each memcpy one move. */
void tl_vf_copy_spaced(uint8_t *to, size_t to_step, const uint8_t *from, size_t from_step,
                       size_t size, size_t count)
{
    if (size == 1)
        copy_spaced(to, to_step, from, from_step, 1, count);
    else if (size == 2)
        copy_spaced(to, to_step, from, from_step, 2, count);
    else if (size == 4)
        copy_spaced(to, to_step, from, from_step, 4, count);
    else
        copy_spaced(to, to_step, from, from_step, 8, count);
}

void tl_vf_thin_bits(uint8_t *to, const uint8_t *from, size_t bits, size_t step)
{
    for (size_t byte = 0; byte < bits / step / 8; byte++) {
        unsigned kept = 0;
        for (size_t bit = 0, at = byte * 8 * step; bit < 8; bit++, at += step)
            kept |= (((unsigned)from[at / 8] >> (at % 8)) & 1U) << bit;
        to[byte] = (uint8_t)kept;
    }
}
