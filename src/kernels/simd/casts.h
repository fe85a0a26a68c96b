/* What conversions need beyond simd.h. Each function gives the same bits on every set.
 *
 *   widen_bytes(bytes, is_signed)   the first LANES bytes to lanes of 32 bits
 *   narrow_to_bytes(lanes)          the reverse, dropping the high bits
 *   widen_i16, widen_i32            half a vector to a whole one, extending the sign
 *   narrow_i64                      the reverse, dropping the high bits
 *   least_i32, greatest_i32
 *   truncate_saturating(value)      to int32; NaN gives 0
 *   round_natively(value, rounding) to a whole number, in one of IEEE 754's four modes; for no NaN
 */
#ifndef TL_KERNELS_SIMD_CASTS_H
#define TL_KERNELS_SIMD_CASTS_H

#include "kernels/simd/simd.h"
#include "numeric/convert.h"

typedef uint8_t vbytes __attribute__((vector_size(16)));

#if defined(__aarch64__)

TL_INLINE vi32 widen_i16(vhalf half) { return (vi32)vmovl_s16((int16x4_t)half); }
TL_INLINE vi64 widen_i32(vhalf half) { return (vi64)vmovl_s32((int32x2_t)half); }
TL_INLINE vhalf narrow_i64(vi64 value) { return (vhalf)vmovn_s64((int64x2_t)value); }
TL_INLINE vi32 least_i32(vi32 a, vi32 b) { return vminq_s32(a, b); }
TL_INLINE vi32 greatest_i32(vi32 a, vi32 b) { return vmaxq_s32(a, b); }
TL_INLINE vi32 truncate_saturating(vf32 value) { return vcvtq_s32_f32(value); }

TL_INLINE vi32 widen_bytes(vbytes bytes, bool is_signed)
{
    if (is_signed)
        return widen_i16((vhalf)vget_low_s16(vmovl_s8(vget_low_s8((int8x16_t)bytes))));
    return (vi32)widen_u16((vhalf)vget_low_u16(vmovl_u8(vget_low_u8(bytes))));
}

TL_INLINE vbytes narrow_to_bytes(vi32 lanes)
{
    uint8x16_t halves = vuzp1q_u8((uint8x16_t)lanes, (uint8x16_t)lanes);
    return vuzp1q_u8(halves, halves);
}

TL_INLINE vf32 round_natively(vf32 value, tl_rounding rounding)
{
    if (rounding == TL_TIES_EVEN)
        return vrndnq_f32(value);
    if (rounding == TL_TOWARD_ZERO)
        return vrndq_f32(value);
    return rounding == TL_DOWNWARD ? vrndmq_f32(value) : vrndpq_f32(value);
}

#elif defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)

TL_INLINE vi32 widen_i16(vhalf half) { return (vi32)_mm512_cvtepi16_epi32((__m256i)half); }
TL_INLINE vi64 widen_i32(vhalf half) { return (vi64)_mm512_cvtepi32_epi64((__m256i)half); }
TL_INLINE vhalf narrow_i64(vi64 value) { return (vhalf)_mm512_cvtepi64_epi32((__m512i)value); }
TL_INLINE vi32 least_i32(vi32 a, vi32 b) { return (vi32)_mm512_min_epi32((__m512i)a, (__m512i)b); }
TL_INLINE vi32 greatest_i32(vi32 a, vi32 b)
{
    return (vi32)_mm512_max_epi32((__m512i)a, (__m512i)b);
}
TL_INLINE vbytes narrow_to_bytes(vi32 lanes)
{
    return (vbytes)_mm512_cvtepi32_epi8((__m512i)lanes);
}

TL_INLINE vi32 widen_bytes(vbytes bytes, bool is_signed)
{
    return (vi32)(is_signed ? _mm512_cvtepi8_epi32((__m128i)bytes)
                            : _mm512_cvtepu8_epi32((__m128i)bytes));
}

TL_INLINE vi32 truncate_saturating(vf32 value)
{
    __m512i whole = _mm512_maskz_cvttps_epi32(_mm512_cmp_ps_mask(value, value, _CMP_ORD_Q), value);
    __mmask16 above = _mm512_cmp_ps_mask(value, splat_f32(0x1p31F), _CMP_GE_OQ);
    return (vi32)_mm512_mask_mov_epi32(whole, above, _mm512_set1_epi32(INT32_MAX));
}

TL_INLINE vf32 round_natively(vf32 value, tl_rounding rounding)
{
    if (rounding == TL_TIES_EVEN)
        return _mm512_roundscale_ps(value, _MM_FROUND_TO_NEAREST_INT);
    if (rounding == TL_TOWARD_ZERO)
        return _mm512_roundscale_ps(value, _MM_FROUND_TO_ZERO);
    return rounding == TL_DOWNWARD ? _mm512_roundscale_ps(value, _MM_FROUND_TO_NEG_INF)
                                   : _mm512_roundscale_ps(value, _MM_FROUND_TO_POS_INF);
}

#elif defined(__AVX2__) && defined(__F16C__)

TL_INLINE vi32 widen_i16(vhalf half) { return (vi32)_mm256_cvtepi16_epi32((__m128i)half); }
TL_INLINE vi64 widen_i32(vhalf half) { return (vi64)_mm256_cvtepi32_epi64((__m128i)half); }
TL_INLINE vi32 least_i32(vi32 a, vi32 b) { return (vi32)_mm256_min_epi32((__m256i)a, (__m256i)b); }
TL_INLINE vi32 greatest_i32(vi32 a, vi32 b)
{
    return (vi32)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

TL_INLINE vhalf narrow_i64(vi64 value)
{
    __m256i evens = _mm256_setr_epi32(0, 2, 4, 6, 0, 2, 4, 6);
    return (vhalf)_mm256_castsi256_si128(_mm256_permutevar8x32_epi32((__m256i)value, evens));
}

TL_INLINE vi32 widen_bytes(vbytes bytes, bool is_signed)
{
    return (vi32)(is_signed ? _mm256_cvtepi8_epi32((__m128i)bytes)
                            : _mm256_cvtepu8_epi32((__m128i)bytes));
}

TL_INLINE vbytes narrow_to_bytes(vi32 lanes)
{
    __m256i packed = _mm256_shuffle_epi8((__m256i)lanes, _mm256_set1_epi32(0x0c080400));
    return (vbytes)_mm_unpacklo_epi32(_mm256_castsi256_si128(packed),
                                      _mm256_extracti128_si256(packed, 1));
}

TL_INLINE vi32 truncate_saturating(vf32 value)
{
    return ((vi32)_mm256_cvttps_epi32(value) ^ (value >= 0x1p31F)) & ~(vi32)mask_nan(value);
}

TL_INLINE vf32 round_natively(vf32 value, tl_rounding rounding)
{
    if (rounding == TL_TIES_EVEN)
        return _mm256_round_ps(value, _MM_FROUND_TO_NEAREST_INT);
    if (rounding == TL_TOWARD_ZERO)
        return _mm256_round_ps(value, _MM_FROUND_TO_ZERO);
    return rounding == TL_DOWNWARD ? _mm256_floor_ps(value) : _mm256_ceil_ps(value);
}

#else

TL_INLINE vi32 widen_i16(vhalf half) { return (vi32)(widen_u16(half) << 16) >> 16; }
TL_INLINE vi32 least_i32(vi32 a, vi32 b) { return (vi32)blend((vmask)(a > b), (vu8)b, (vu8)a, 4); }
TL_INLINE vi32 greatest_i32(vi32 a, vi32 b)
{
    return (vi32)blend((vmask)(a > b), (vu8)a, (vu8)b, 4);
}

TL_INLINE vi64 widen_i32(vhalf half)
{
    __m128i low = _mm_cvtsi64_si128((int64_t)half);
    return (vi64)_mm_unpacklo_epi32(low, _mm_srai_epi32(low, 31));
}

TL_INLINE vhalf narrow_i64(vi64 value)
{
    return (vhalf)_mm_cvtsi128_si64(_mm_shuffle_epi32((__m128i)value, _MM_SHUFFLE(2, 0, 2, 0)));
}

TL_INLINE vi32 widen_bytes(vbytes bytes, bool is_signed)
{
    __m128i twice = _mm_unpacklo_epi8((__m128i)bytes, (__m128i)bytes);
    vi32 repeated = (vi32)_mm_unpacklo_epi16(twice, twice);
    return is_signed ? repeated >> 24 : repeated & 0xff;
}

TL_INLINE vbytes narrow_to_bytes(vi32 lanes)
{
    __m128i halves = _mm_packs_epi32((__m128i)(lanes & 0xff), _mm_setzero_si128());
    return (vbytes)_mm_packus_epi16(halves, halves);
}

TL_INLINE vi32 truncate_saturating(vf32 value)
{
    return ((vi32)_mm_cvttps_epi32(value) ^ (value >= 0x1p31F)) & ~(vi32)mask_nan(value);
}

TL_INLINE vf32 round_natively(vf32 value, tl_rounding rounding)
{
    vi32 sign = (vi32)value & INT32_MIN, one = (vi32)splat_f32(1);
    vf32 whole = _mm_cvtepi32_ps(rounding == TL_TIES_EVEN ? _mm_cvtps_epi32(value)
                                                          : _mm_cvttps_epi32(value));
    if (rounding == TL_DOWNWARD)
        whole -= (vf32)((whole > value) & one);
    else if (rounding == TL_UPWARD)
        whole += (vf32)((whole < value) & one);
    return blend_f32((vmask)((vf32)((vi32)value ^ sign) < 0x1p23F), (vf32)((vi32)whole | sign),
                     value);
}

#endif

TL_INLINE vhalf narrow_i64_saturating(vi64 value)
{
#if defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
    return (vhalf)_mm512_cvtsepi64_epi32((__m512i)value);
#else
    typedef int32_t vi32_half __attribute__((vector_size(VECTOR_BYTES / 2)));
    vi32_half low = (vi32_half)narrow_i64(value);
    vi32_half high = (vi32_half)narrow_i64((vi64)((vu64)value >> 32)), fits = high == low >> 31;
    return (vhalf)((low & fits) | (((high >> 31) ^ INT32_MAX) & ~fits));
#endif
}

/* With ties to even or away. */
TL_INLINE vf32 nearest_fp32(vi32 value, tl_rounding rounding)
{
    if (rounding == TL_TIES_EVEN)
        return __builtin_convertvector(value, vf32);
    /* Both parts are exact. The nudge is below 1 and far below the last place, so it only breaks
     * ties, and the outer sum rounds once. */
    vf32 high = __builtin_convertvector(value & ~0xff, vf32);
    return high + (__builtin_convertvector(value & 0xff, vf32) + (high * 0x1p-33F));
}

/* Truncating this rounds `value` with ties away. A full half would carry 0.49999997 up to 1. */
TL_INLINE vf32 plus_almost_half(vf32 value)
{
    return value + (vf32)(((vi32)value & INT32_MIN) | (vi32)splat_f32(0x1.fffffep-2F));
}

/* To a whole number, in any mode up to TL_TOWARD_ZERO. A NaN gives some NaN. */
TL_INLINE vf32 round_to_whole(vf32 value, tl_rounding rounding)
{
    if (rounding == TL_TIES_AWAY)
        return round_natively(plus_almost_half(value), TL_TOWARD_ZERO);
    return round_natively(value, rounding);
}

/* The same, to int32 with saturation. */
TL_INLINE vi32 round_to_i32(vf32 value, tl_rounding rounding)
{
    if (rounding == TL_TIES_AWAY)
        return truncate_saturating(plus_almost_half(value));
    return truncate_saturating(rounding == TL_TOWARD_ZERO ? value
                                                          : round_natively(value, rounding));
}

#endif
