/* Moves between the 4-byte lanes of vectors. */
#ifndef TL_KERNELS_SIMD_SHUFFLE_H
#define TL_KERNELS_SIMD_SHUFFLE_H

#include "kernels/simd/simd.h"

/* Macros, because the compilers want the lane numbers as literals. */
#define FOUR_LANES(f, i) f(i), f((i) + 1), f((i) + 2), f((i) + 3)
#if defined(TL_KERNELS_SIMD_AVX512_H)
#define EACH_LANE(f) FOUR_LANES(f, 0), FOUR_LANES(f, 4), FOUR_LANES(f, 8), FOUR_LANES(f, 12)
#elif defined(TL_KERNELS_SIMD_AVX2_H)
#define EACH_LANE(f) FOUR_LANES(f, 0), FOUR_LANES(f, 4)
#else
#define EACH_LANE(f) FOUR_LANES(f, 0)
#endif

/* Lane i is lane f(i) of a followed by b. */
#ifdef __clang__
#define SHUFFLE(a, b, f) __builtin_shufflevector(a, b, EACH_LANE(f))
#else
#define SHUFFLE(a, b, f) __builtin_shuffle(a, b, (vu32){EACH_LANE(f)})
#endif

#define EVEN_LANE(i) (2 * (i))
#define ODD_LANE(i) ((2 * (i)) + 1)
#define LANE_1_AWAY(i) ((i) ^ 1)
#define LANE_2_AWAY(i) ((i) ^ 2)
#define LANE_4_AWAY(i) (((i) ^ 4) % LANES)
#define LANE_8_AWAY(i) (((i) ^ 8) % LANES)

/* The sums of neighbouring lanes: those of a, then those of b. */
TL_INLINE vf32 add_pairs(vf32 a, vf32 b)
{
#ifdef TL_KERNELS_SIMD_AVX2_H
    /* Moves between a vector's halves are slow, so it makes only one. */
    vf32 sums = _mm256_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0)) +
                _mm256_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1));
    return (vf32)in_order((__m256i)sums);
#else
    return SHUFFLE(a, b, EVEN_LANE) + SHUFFLE(a, b, ODD_LANE);
#endif
}

/* Begins with the second `bytes` bytes of `value`. `bytes` is a power of two below VECTOR_BYTES. */
TL_INLINE vu8 second_part(vu8 value, size_t bytes)
{
    vu32 words = (vu32)value;

    switch (bytes) {
    case 32:
        return (vu8)SHUFFLE(words, words, LANE_8_AWAY);
    case 16:
        return (vu8)SHUFFLE(words, words, LANE_4_AWAY);
    case 8:
        return (vu8)SHUFFLE(words, words, LANE_2_AWAY);
    case 4:
        return (vu8)SHUFFLE(words, words, LANE_1_AWAY);
    default:
        return (vu8)(words >> (8 * (uint32_t)bytes));
    }
}

#endif
