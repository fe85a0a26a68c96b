/* Seeded random planes for the kernel tests. Each ends where an inaccessible page begins, and
 * remembers what it should hold, gaps between rows and leading guard bytes included. */
#ifndef TL_TESTS_PLANES_H
#define TL_TESTS_PLANES_H

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "kernels/kernels.h"

enum { ARENA_BYTES = 1 << 18, FENCE_BYTES = 1 << 16, GUARD_BYTES = 64 };

typedef struct arena {
    _Alignas(FENCE_BYTES) uint8_t actual[ARENA_BYTES + FENCE_BYTES];
    uint8_t expected[ARENA_BYTES];
    size_t start;
} arena;

static inline uint64_t random_bits(void)
{
    static uint64_t state = 0x9e3779b97f4a7c15U;

    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

static inline arena *new_arena(void)
{
    arena *space = aligned_alloc(FENCE_BYTES, sizeof(arena));

    if (space == NULL || mprotect(space->actual + ARENA_BYTES, FENCE_BYTES, PROT_NONE) != 0)
        abort();
    return space;
}

static inline void free_arena(arena *space)
{
    if (mprotect(space->actual + ARENA_BYTES, FENCE_BYTES, PROT_READ | PROT_WRITE) != 0)
        abort();
    free(space);
}

/* Takes the present contents as the expected ones. */
static inline void remember(arena *space)
{
    memcpy(space->expected + space->start, space->actual + space->start,
           ARENA_BYTES - space->start);
}

static inline tl_plane random_plane(arena *space, size_t rows, size_t row_bytes, size_t gap)
{
    space->start = ARENA_BYTES - (rows * (row_bytes + gap)) + gap - GUARD_BYTES;
    for (size_t i = space->start & ~(size_t)7; i < ARENA_BYTES; i += 8) {
        uint64_t bits = random_bits();
        memcpy(space->actual + i, &bits, 8);
    }
    remember(space);
    return (tl_plane){space->actual + space->start + GUARD_BYTES, (ptrdiff_t)(row_bytes + gap)};
}

static inline uint8_t *byte_at(tl_plane plane, size_t row, size_t offset)
{
    return tl_plane_row(plane, row) + offset;
}

static inline uint8_t *expected_at(arena *space, tl_plane plane, size_t row, size_t offset)
{
    return space->expected + (byte_at(plane, row, offset) - space->actual);
}

static inline bool as_expected(const arena *space)
{
    return memcmp(space->actual + space->start, space->expected + space->start,
                  ARENA_BYTES - space->start) == 0;
}

#endif
