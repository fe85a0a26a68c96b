#include "kernels/scan.h"
#include "kernels/math/integers.h"

TL_INLINE bool has_any(vu8 bits)
{
    uint64_t any = 0;
    for (size_t i = 0; i < VECTOR_BYTES / 8; i++)
        any |= ((vu64)bits)[i];
    return any != 0;
}

TL_INLINE bool scan(const tl_sieve *sieve, tl_plane plane, tl_extent extent, size_t size,
                    bool with_signs)
{
    vu8 mask = splat(sieve->mask, size), bias = splat(sieve->bias, size), sums = {0}, all = {0};
    size_t bytes = extent.cols * size, rows = extent.rows;

    if (plane.pitch == (ptrdiff_t)bytes) {
        bytes *= rows;
        rows = 1;
    }
    for (size_t row = 0, tail = bytes % VECTOR_BYTES; row < rows; row++) {
        const uint8_t *at = tl_plane_row(plane, row), *end = at + (bytes - tail);
        /* Several vectors are joined first, so that the sum is not one long chain. */
        for (; end - at >= 4 * (ptrdiff_t)VECTOR_BYTES; at += 4 * VECTOR_BYTES) {
            vu8 bits[4], biased[4];
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++) {
                bits[i] = load(at + (i * VECTOR_BYTES), VECTOR_BYTES);
                biased[i] = ints_add(bits[i] & mask, bias, size);
            }
            sums |= (biased[0] | biased[1]) | (biased[2] | biased[3]);
            all |= (bits[0] | bits[1]) | (bits[2] | bits[3]);
        }
        for (; at < end; at += VECTOR_BYTES) {
            vu8 bits = load(at, VECTOR_BYTES);
            sums |= ints_add(bits & mask, bias, size);
            all |= bits;
        }
        if (tail > 0) {
            vu8 bits = load(at, tail);
            sums |= ints_add(bits & mask, bias, size);
            all |= bits;
        }
    }
    sums &= splat(sieve->flags, size);
    return has_any(with_signs ? sums | (all & splat(sieve->signs, size)) : sums);
}

static bool catches_any(const tl_sieve *sieve, tl_plane plane, tl_extent extent)
{
    if (sieve->size == 2)
        return sieve->signs != 0 ? scan(sieve, plane, extent, 2, true)
                                 : scan(sieve, plane, extent, 2, false);
    return sieve->size == 4 ? scan(sieve, plane, extent, 4, false)
                            : scan(sieve, plane, extent, 8, false);
}

const tl_scan_table TL_KERNELS(tl_scan_kernels) = {catches_any};
