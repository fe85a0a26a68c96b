/* Seeded random numbers, the same on every machine. */
#ifndef TL_FUZZ_DICE_H
#define TL_FUZZ_DICE_H

#include <stddef.h>
#include <stdint.h>

typedef struct dice {
    uint64_t state;
} dice;

/* SplitMix64. */
static inline uint64_t roll(dice *d)
{
    uint64_t z = d->state += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
}

static inline size_t roll_below(dice *d, size_t end) { return end > 0 ? roll(d) % end : 0; }

#define ROLL_AMONG(d, items) ((items)[roll_below(d, sizeof(items) / sizeof *(items))])

#endif
