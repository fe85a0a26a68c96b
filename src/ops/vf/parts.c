#include "ops/vf/parts.h"

#include <string.h>

typedef struct strides {
    size_t to, from;
} strides;

static inline void copy_each(uint8_t *to, const uint8_t *from, strides step, size_t count,
                             size_t size)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(to + (i * step.to), from + (i * step.from), size);
}

/* A constant size makes each copy one move. */
static void copy_lanes(uint8_t *to, const uint8_t *from, strides step, tl_part part)
{
    size_t count = TL_VREG_BYTES / part.slot;
    if (part.size == part.slot)
        memcpy(to, from, TL_VREG_BYTES);
    else if (part.size == 1)
        copy_each(to, from, step, count, 1);
    else if (part.size == 2)
        copy_each(to, from, step, count, 2);
    else if (part.size == 4)
        copy_each(to, from, step, count, 4);
    else
        copy_each(to, from, step, count, 8);
}

/* Halves of words are the commonest parts, so they have loops that compilers turn into SIMD. */
static bool is_half_word(tl_part part) { return part.slot == 4 && part.size == 2; }

void tl_take_part(uint8_t *restrict dense, const tl_vreg *restrict from, tl_part part)
{
    if (!is_half_word(part)) {
        copy_lanes(dense, from->bytes + part.offset, (strides){part.size, part.slot}, part);
        return;
    }
    unsigned shift = 8 * (unsigned)part.offset;
    for (size_t i = 0; i < TL_VREG_BYTES / 4; i++) {
        uint32_t word;
        memcpy(&word, from->bytes + (4 * i), sizeof word);
        uint16_t half = (uint16_t)(word >> shift);
        memcpy(dense + (2 * i), &half, sizeof half);
    }
}

void tl_put_part(tl_vreg *restrict to, const uint8_t *restrict dense, tl_part part)
{
    if (!is_half_word(part)) {
        copy_lanes(to->bytes + part.offset, dense, (strides){part.slot, part.size}, part);
        return;
    }
    unsigned shift = 8 * (unsigned)part.offset;
    for (size_t i = 0; i < TL_VREG_BYTES / 4; i++) {
        uint32_t word;
        uint16_t half;
        memcpy(&word, to->bytes + (4 * i), sizeof word);
        memcpy(&half, dense + (2 * i), sizeof half);
        word = (word & ~(0xffffU << shift)) | ((uint32_t)half << shift);
        memcpy(to->bytes + (4 * i), &word, sizeof word);
    }
}

bool tl_require_zeroing(const tl_verifier *v, int operand)
{
    return v->instr->arg[operand].constant == TL_ZEROING ||
           tl_refuse_by(v, "vf-zeroing-casts", "%s takes only MergeMode.ZEROING",
                        v->instr->op->name);
}
