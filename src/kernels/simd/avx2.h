/* simd.h for AVX2. */
#ifndef TL_KERNELS_SIMD_AVX2_H
#define TL_KERNELS_SIMD_AVX2_H

#include <immintrin.h>

#include "kernels/simd/lanes.h"

static inline vu8 load_partial(const void *from, size_t bytes)
{
    __m128i rest = (__m128i)load_words((const uint8_t *)from + (bytes & 16), bytes % 16);

    if (bytes < 16)
        return (vu8)_mm256_set_m128i(_mm_setzero_si128(), rest);
    return (vu8)_mm256_set_m128i(rest, _mm_loadu_si128(from));
}

static inline void store_partial(void *to, vu8 value, size_t bytes)
{
    __m128i rest = _mm256_castsi256_si128((__m256i)value);

    if (bytes >= 16) {
        _mm_storeu_si128(to, rest);
        rest = _mm256_extracti128_si256((__m256i)value, 1);
    }
    store_words((uint8_t *)to + (bytes & 16), (word_pair)rest, bytes % 16);
}

TL_INLINE void store_streaming(void *to, vu8 value) { _mm256_stream_si256(to, (__m256i)value); }

TL_INLINE void stream_16_bytes(void *to, const void *from)
{
    _mm_stream_si128(to, _mm_loadu_si128(from));
}

TL_INLINE void finish_streaming(void) { _mm_sfence(); }

TL_INLINE vmask mask_greater_64(vu64 a, vu64 b, bool is_signed)
{
    return is_signed ? (vmask)((vi64)a > (vi64)b) : (vmask)(a > b);
}

/* AVX2 packs and shuffles each half of a vector apart; this puts the first operand's lanes first.
 */
TL_INLINE vu8 in_order(__m256i packed)
{
    return (vu8)_mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0));
}

TL_INLINE vmask mask_join(vmask low, vmask high, size_t size)
{
    (void)size;
    return (vmask)in_order(_mm256_packs_epi16((__m256i)low, (__m256i)high));
}

TL_INLINE uint64_t mask_to_bits(vmask mask, size_t size)
{
    switch (size) {
    case 1:
        return (uint32_t)_mm256_movemask_epi8((__m256i)mask);
    case 2:
        return (uint32_t)_mm256_movemask_epi8((__m256i)mask_join(mask, (vmask){0}, size));
    case 4:
        return (uint32_t)_mm256_movemask_ps((__m256)mask);
    default:
        return (uint32_t)_mm256_movemask_pd((__m256d)mask);
    }
}

TL_INLINE vu8 spread_bytes(uint64_t bits)
{
    vu64 source = (vu64){0, 1, 2, 3} * UINT64_C(0x0101010101010101);

    return (vu8)_mm256_shuffle_epi8((__m256i)splat(bits, 4), (__m256i)source);
}

TL_INLINE vu8 blend(vmask mask, vu8 if_set, vu8 if_clear, size_t size)
{
    (void)size;
    return (vu8)_mm256_blendv_epi8((__m256i)if_clear, (__m256i)if_set, (__m256i)mask);
}

TL_INLINE vi16 max_i16(vi16 a, vi16 b) { return (vi16)_mm256_max_epi16((__m256i)a, (__m256i)b); }

TL_INLINE vi32 max_i32(vi32 a, vi32 b) { return (vi32)_mm256_max_epi32((__m256i)a, (__m256i)b); }

TL_INLINE vi16 with_sign_i16(vi16 magnitude, vi16 sign)
{
    return (vi16)_mm256_sign_epi16((__m256i)magnitude, (__m256i)sign);
}

TL_INLINE vu32 widen_u16(vhalf half) { return (vu32)_mm256_cvtepu16_epi32((__m128i)half); }

TL_INLINE vhalf narrow_u32(vu32 value)
{
    __m256i low = (__m256i)(value & 0xffffU);

    return (vhalf)_mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1));
}

TL_INLINE vf32 widen_fp16(vhalf half) { return _mm256_cvtph_ps((__m128i)half); }

TL_INLINE vhalf narrow_fp16(vf32 value)
{
    return (vhalf)_mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT);
}

#endif
