/* simd.h for SSE2. */
#ifndef TL_KERNELS_SIMD_SSE2_H
#define TL_KERNELS_SIMD_SSE2_H

#include <emmintrin.h>

#include "kernels/simd/lanes.h"
#include "numeric/half.h"

TL_INLINE vu8 load_partial(const void *from, size_t bytes) { return (vu8)load_words(from, bytes); }

TL_INLINE void store_partial(void *to, vu8 value, size_t bytes)
{
    store_words(to, (word_pair)value, bytes);
}

TL_INLINE void store_streaming(void *to, vu8 value) { _mm_stream_si128(to, (__m128i)value); }

TL_INLINE void stream_16_bytes(void *to, const void *from)
{
    _mm_stream_si128(to, _mm_loadu_si128(from));
}

TL_INLINE void finish_streaming(void) { _mm_sfence(); }

/* Where the top bits agree, b - a cannot overflow and its sign decides. */
TL_INLINE vmask mask_greater_64(vu64 a, vu64 b, bool is_signed)
{
    vu64 differ = a ^ b;
    vu64 top = (differ & (is_signed ? b : a)) | (~differ & (b - a));

    return (vmask)_mm_shuffle_epi32(_mm_srai_epi32((__m128i)top, 31), _MM_SHUFFLE(3, 3, 1, 1));
}

TL_INLINE vmask mask_join(vmask low, vmask high, size_t size)
{
    (void)size;
    return (vmask)_mm_packs_epi16((__m128i)low, (__m128i)high);
}

TL_INLINE uint64_t mask_to_bits(vmask mask, size_t size)
{
    switch (size) {
    case 1:
        return (uint32_t)_mm_movemask_epi8((__m128i)mask);
    case 2:
        return (uint32_t)_mm_movemask_epi8(_mm_packs_epi16((__m128i)mask, _mm_setzero_si128()));
    case 4:
        return (uint32_t)_mm_movemask_ps((__m128)mask);
    default:
        return (uint32_t)_mm_movemask_pd((__m128d)mask);
    }
}

TL_INLINE vu8 spread_bytes(uint64_t bits)
{
    __m128i bytes = _mm_cvtsi32_si128((int)bits);

    bytes = _mm_unpacklo_epi8(bytes, bytes);
    bytes = _mm_unpacklo_epi16(bytes, bytes);
    return (vu8)_mm_unpacklo_epi32(bytes, bytes);
}

TL_INLINE vu8 blend(vmask mask, vu8 if_set, vu8 if_clear, size_t size)
{
    (void)size;
    return (mask & if_set) | (~mask & if_clear);
}

TL_INLINE vi16 max_i16(vi16 a, vi16 b) { return (vi16)_mm_max_epi16((__m128i)a, (__m128i)b); }

TL_INLINE vi32 max_i32(vi32 a, vi32 b) { return b ^ ((a ^ b) & (a > b)); }

TL_INLINE vi16 with_sign_i16(vi16 magnitude, vi16 sign)
{
    return (magnitude ^ (sign >> 15)) - (sign >> 15);
}

TL_INLINE vu32 widen_u16(vhalf half)
{
    return (vu32)_mm_unpacklo_epi16(_mm_cvtsi64_si128((int64_t)half), _mm_setzero_si128());
}

TL_INLINE vhalf narrow_u32(vu32 value)
{
    __m128i extended = (__m128i)((vi32)(value << 16) >> 16);

    return (vhalf)_mm_cvtsi128_si64(_mm_packs_epi32(extended, extended));
}

TL_INLINE vu32 if_at_least(vu32 magnitude, uint32_t bound, vu32 then, vu32 otherwise)
{
    return (vu32)blend((vmask)((vi32)magnitude >= (int32_t)bound), (vu8)then, (vu8)otherwise, 4);
}

/* These two are the cases of numeric/half.h, computed side by side. */
TL_INLINE vf32 widen_fp16(vhalf half)
{
    vu32 wide = widen_u16(half);
    vu32 magnitude = wide & 0x7fffU;
    vu32 normal = (magnitude << 13) + TL_FP16_REBIAS;
    vu32 subnormal = (vu32)(_mm_cvtepi32_ps((__m128i)magnitude) * 0x1p-24F);
    vu32 bits = if_at_least(normal, TL_FP16_LEAST_NORMAL, normal, subnormal);

    bits |= (vu32)((vi32)magnitude >= (int32_t)TL_FP16_INFINITY) & TL_FP32_INFINITY;
    bits |= (vu32)((vi32)magnitude > (int32_t)TL_FP16_INFINITY) & TL_FP32_QUIET;
    return (vf32)(bits | ((wide ^ magnitude) << 16));
}

TL_INLINE vhalf narrow_fp16(vf32 value)
{
    vu32 magnitude = (vu32)value & TL_FP32_MAGNITUDE;
    vu32 normal = (magnitude - TL_FP16_REBIAS + 0xfffU + ((magnitude >> 13) & 1U)) >> 13;
    vu32 subnormal = (vu32)((vf32)magnitude + 0.5F) - tl_fp32_bits(0.5F);
    vu32 nan = ((magnitude >> 13) & 0x3ffU) | TL_FP16_INFINITY | TL_FP16_QUIET;
    vu32 half = if_at_least(magnitude, TL_FP16_LEAST_NORMAL, normal, subnormal);

    half = if_at_least(magnitude, TL_FP16_OVERFLOW, (vu32)splat(TL_FP16_INFINITY, 4), half);
    half = if_at_least(magnitude, TL_FP32_INFINITY + 1, nan, half);
    return narrow_u32(half | (((vu32)value ^ magnitude) >> 16));
}

#endif
