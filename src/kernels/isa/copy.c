/* Copies of planes, tuned for where the other side lies: in the caches, or out in memory. */
#include "kernels/copy.h"

#include "kernels/simd/simd.h"

TL_INLINE void copy_vector(uint8_t *to, const uint8_t *from, size_t bytes)
{
    store(to, load(from, bytes), bytes);
}

/* A store across two cache lines costs more than such a load, so the destination gets aligned. */
TL_INLINE void copy_row(uint8_t *to, const uint8_t *from, size_t bytes)
{
    if (bytes < VECTOR_BYTES) {
        copy_vector(to, from, bytes);
        return;
    }

    size_t at = -(uintptr_t)to % VECTOR_BYTES;
    if (at > 0)
        copy_vector(to, from, VECTOR_BYTES);
    for (; at + (4 * VECTOR_BYTES) <= bytes; at += 4 * VECTOR_BYTES) {
#pragma GCC unroll 4
        for (size_t i = 0; i < 4 * VECTOR_BYTES; i += VECTOR_BYTES)
            copy_vector(to + at + i, from + at + i, VECTOR_BYTES);
    }
    for (; at + VECTOR_BYTES <= bytes; at += VECTOR_BYTES)
        copy_vector(to + at, from + at, VECTOR_BYTES);
    if (at < bytes)
        copy_vector(to + bytes - VECTOR_BYTES, from + bytes - VECTOR_BYTES, VECTOR_BYTES);
}

static void copy(tl_plane to, tl_plane from, tl_extent extent)
{
    size_t rows = extent.rows;
    size_t bytes = extent.cols;

    if (to.pitch == (ptrdiff_t)bytes && from.pitch == to.pitch) {
        bytes *= rows;
        rows = 1;
    }
    for (ptrdiff_t row = 0; row < (ptrdiff_t)rows; row++)
        copy_row(to.data + (row * to.pitch), from.data + (row * from.pitch), bytes);
}

const tl_copy_table TL_KERNELS(tl_copy_kernels) = {
    .copy = copy,
    .copy_from_cold = copy,
    .copy_to_cold = copy,
};
