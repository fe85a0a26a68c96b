/* A vector core's registers, which only vector functions use. */
#ifndef TL_BASE_REGISTERS_H
#define TL_BASE_REGISTERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TL_VREG_BYTES = 256, TL_VMASK_WORDS = 4 };

typedef struct tl_vreg {
    uint8_t bytes[TL_VREG_BYTES];
} tl_vreg;

/* One bit for each byte of a register. A lane is active if its first byte's bit is set. */
typedef struct tl_vmask {
    uint64_t words[TL_VMASK_WORDS];
} tl_vmask;

/* An unaligned store writes up to the last 32-byte boundary that it reaches. The rest waits here.
 */
typedef struct tl_valign {
    uint8_t held[32];
    int64_t address; /* Of the held bytes. */
    uint32_t count;
    uint16_t appended; /* The bytes that the last store added to the stream. */
    bool is_primed;    /* By load_unalign_pre. */
} tl_valign;

/* The bits of a word that belong to lanes of `size` bytes. */
static inline uint64_t tl_lane_bits(size_t size)
{
    static const uint64_t bits[] = {[1] = UINT64_MAX,
                                    [2] = UINT64_C(0x5555555555555555),
                                    [4] = UINT64_C(0x1111111111111111),
                                    [8] = UINT64_C(0x0101010101010101)};
    return bits[size];
}

static inline bool tl_lane_is_active(const tl_vmask *mask, size_t lane, size_t size)
{
    return (mask->words[lane * size / 64] >> (lane * size % 64)) & 1U;
}

static inline void tl_activate_lane(tl_vmask *mask, size_t lane, size_t size)
{
    mask->words[lane * size / 64] |= (uint64_t)1 << (lane * size % 64);
}

static inline bool tl_all_active(const tl_vmask *mask, size_t size)
{
    const uint64_t *words = mask->words;
    return (~(words[0] & words[1] & words[2] & words[3]) & tl_lane_bits(size)) == 0;
}

#endif
