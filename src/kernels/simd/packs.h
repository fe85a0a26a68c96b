/* Conversions that fill whole vectors on both sides. AVX-512 narrows one vector as quickly.
 *
 *   pack_i32(a, b)                 to int16 with saturation: a's lanes, then b's
 *   pack_i16_unsigned(a, b)        to uint8, likewise
 *   widen_8_to_16(half, is_signed)
 *   low_words(a, b), high_words    the halves of 64-bit lanes: a's, then b's
 */
#ifndef TL_KERNELS_SIMD_PACKS_H
#define TL_KERNELS_SIMD_PACKS_H

#include "kernels/simd/shuffle.h"

#if defined(TL_KERNELS_SIMD_AVX2_H)

TL_INLINE vu8 pack_i32(vi32 a, vi32 b)
{
    return in_order(_mm256_packs_epi32((__m256i)a, (__m256i)b));
}

TL_INLINE vu8 pack_i16_unsigned(vi16 a, vi16 b)
{
    return in_order(_mm256_packus_epi16((__m256i)a, (__m256i)b));
}

TL_INLINE vu8 widen_8_to_16(vhalf half, bool is_signed)
{
    return (vu8)(is_signed ? _mm256_cvtepi8_epi16((__m128i)half)
                           : _mm256_cvtepu8_epi16((__m128i)half));
}

TL_INLINE vi32 low_words(vu8 a, vu8 b)
{
    return (vi32)in_order(
        (__m256i)_mm256_shuffle_ps((__m256)a, (__m256)b, _MM_SHUFFLE(2, 0, 2, 0)));
}

TL_INLINE vi32 high_words(vu8 a, vu8 b)
{
    return (vi32)in_order(
        (__m256i)_mm256_shuffle_ps((__m256)a, (__m256)b, _MM_SHUFFLE(3, 1, 3, 1)));
}

#else

TL_INLINE vi32 low_words(vu8 a, vu8 b) { return (vi32)SHUFFLE((vu32)a, (vu32)b, EVEN_LANE); }
TL_INLINE vi32 high_words(vu8 a, vu8 b) { return (vi32)SHUFFLE((vu32)a, (vu32)b, ODD_LANE); }

#ifdef __aarch64__

TL_INLINE vu8 pack_i32(vi32 a, vi32 b) { return (vu8)vqmovn_high_s32(vqmovn_s32(a), b); }
TL_INLINE vu8 pack_i16_unsigned(vi16 a, vi16 b) { return vqmovun_high_s16(vqmovun_s16(a), b); }

TL_INLINE vu8 widen_8_to_16(vhalf half, bool is_signed)
{
    return is_signed ? (vu8)vmovl_s8((int8x8_t)half) : (vu8)vmovl_u8((uint8x8_t)half);
}

#else

TL_INLINE vu8 pack_i32(vi32 a, vi32 b) { return (vu8)_mm_packs_epi32((__m128i)a, (__m128i)b); }
TL_INLINE vu8 pack_i16_unsigned(vi16 a, vi16 b)
{
    return (vu8)_mm_packus_epi16((__m128i)a, (__m128i)b);
}

TL_INLINE vu8 widen_8_to_16(vhalf half, bool is_signed)
{
    __m128i bytes = _mm_cvtsi64_si128((int64_t)half), twice = _mm_unpacklo_epi8(bytes, bytes);
    return is_signed ? (vu8)((vi16)twice >> 8) : (vu8)((vu16)twice >> 8);
}

#endif
#endif

#endif
