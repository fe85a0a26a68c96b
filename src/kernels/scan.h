/* Finds out quickly whether any element is unusual, such as infinite or out of a range. */
#ifndef TL_KERNELS_SCAN_H
#define TL_KERNELS_SCAN_H

#include "kernels/kernels.h"

/* An element is caught if ((bits & mask) + bias) has a bit of `flags`, or it has one of `signs`.
 * Only elements of 2 bytes may have `signs`, and no sieve may catch 0. */
typedef struct tl_sieve {
    size_t size; /* Of an element: 2, 4 or 8 bytes. */
    uint64_t mask, bias, flags, signs;
} tl_sieve;

static inline bool tl_sieve_catches(const tl_sieve *sieve, uint64_t bits)
{
    return ((((bits & sieve->mask) + sieve->bias) & sieve->flags) | (bits & sieve->signs)) != 0;
}

/* Catches the floats whose magnitude, as bits, is above `limit`. */
static inline tl_sieve tl_sieve_above(size_t size, uint64_t limit)
{
    uint64_t sign = UINT64_C(1) << ((8 * size) - 1);
    return (tl_sieve){size, sign - 1, sign - 1 - limit, sign};
}

typedef struct tl_scan_table {
    bool (*catches_any)(const tl_sieve *sieve, tl_plane plane, tl_extent extent);
} tl_scan_table;

TL_DECLARE_KERNELS(tl_scan_table, tl_scan_kernels)

#endif
