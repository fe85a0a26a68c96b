/* simd.h for AVX-512, where a mask is one bit per lane. */
#ifndef TL_KERNELS_SIMD_AVX512_H
#define TL_KERNELS_SIMD_AVX512_H

#include <immintrin.h>

#include "kernels/simd/types.h"

typedef uint64_t vmask;

TL_INLINE vu8 load_partial(const void *from, size_t bytes)
{
    return (vu8)_mm512_maskz_loadu_epi8((UINT64_C(1) << bytes) - 1, from);
}

TL_INLINE void store_partial(void *to, vu8 value, size_t bytes)
{
    _mm512_mask_storeu_epi8(to, (UINT64_C(1) << bytes) - 1, (__m512i)value);
}

TL_INLINE void store_streaming(void *to, vu8 value) { _mm512_stream_si512(to, (__m512i)value); }

TL_INLINE void stream_16_bytes(void *to, const void *from)
{
    _mm_stream_si128(to, _mm_loadu_si128(from));
}

TL_INLINE void finish_streaming(void) { _mm_sfence(); }

/* A macro, because the predicate must be a literal even without optimisation. */
#define COMPARE_INTEGERS(a, b, dtype, predicate)                                                   \
    ((dtype) == TL_INT8     ? (vmask)_mm512_cmp_epi8_mask(a, b, predicate)                         \
     : (dtype) == TL_UINT8  ? (vmask)_mm512_cmp_epu8_mask(a, b, predicate)                         \
     : (dtype) == TL_INT16  ? (vmask)_mm512_cmp_epi16_mask(a, b, predicate)                        \
     : (dtype) == TL_UINT16 ? (vmask)_mm512_cmp_epu16_mask(a, b, predicate)                        \
     : (dtype) == TL_INT32  ? (vmask)_mm512_cmp_epi32_mask(a, b, predicate)                        \
     : (dtype) == TL_UINT32 ? (vmask)_mm512_cmp_epu32_mask(a, b, predicate)                        \
     : (dtype) == TL_INT64  ? (vmask)_mm512_cmp_epi64_mask(a, b, predicate)                        \
                            : (vmask)_mm512_cmp_epu64_mask(a, b, predicate))

TL_INLINE vmask mask_equal(vu8 a, vu8 b, tl_dtype dtype)
{
    if (dtype == TL_FP32)
        return _mm512_cmp_ps_mask((__m512)a, (__m512)b, _CMP_EQ_OQ);
    return COMPARE_INTEGERS((__m512i)a, (__m512i)b, dtype, _MM_CMPINT_EQ);
}

TL_INLINE vmask mask_unequal(vu8 a, vu8 b, tl_dtype dtype)
{
    if (dtype == TL_FP32)
        return _mm512_cmp_ps_mask((__m512)a, (__m512)b, _CMP_NEQ_UQ);
    return COMPARE_INTEGERS((__m512i)a, (__m512i)b, dtype, _MM_CMPINT_NE);
}

TL_INLINE vmask mask_greater(vu8 a, vu8 b, tl_dtype dtype)
{
    if (dtype == TL_FP32)
        return _mm512_cmp_ps_mask((__m512)a, (__m512)b, _CMP_GT_OQ);
    return COMPARE_INTEGERS((__m512i)a, (__m512i)b, dtype, _MM_CMPINT_NLE);
}

TL_INLINE vmask mask_at_least(vu8 a, vu8 b, tl_dtype dtype)
{
    if (dtype == TL_FP32)
        return _mm512_cmp_ps_mask((__m512)a, (__m512)b, _CMP_GE_OQ);
    return COMPARE_INTEGERS((__m512i)a, (__m512i)b, dtype, _MM_CMPINT_NLT);
}

TL_INLINE vmask mask_join(vmask low, vmask high, size_t size)
{
    if (size == 2)
        return _mm512_kunpackd(high, low);
    if (size == 4)
        return _mm512_kunpackw((__mmask32)high, (__mmask32)low);
    return _mm512_kunpackb((__mmask16)high, (__mmask16)low);
}

TL_INLINE uint64_t mask_to_bits(vmask mask, size_t size)
{
    return mask & (UINT64_MAX >> (64 - (VECTOR_BYTES / size)));
}

TL_INLINE vmask mask_from_bits(uint64_t bits, size_t size)
{
    (void)size;
    return bits;
}

TL_INLINE vu8 blend(vmask mask, vu8 if_set, vu8 if_clear, size_t size)
{
    switch (size) {
    case 1:
        return (vu8)_mm512_mask_blend_epi8(mask, (__m512i)if_clear, (__m512i)if_set);
    case 2:
        return (vu8)_mm512_mask_blend_epi16((__mmask32)mask, (__m512i)if_clear, (__m512i)if_set);
    case 4:
        return (vu8)_mm512_mask_blend_epi32((__mmask16)mask, (__m512i)if_clear, (__m512i)if_set);
    default:
        return (vu8)_mm512_mask_blend_epi64((__mmask8)mask, (__m512i)if_clear, (__m512i)if_set);
    }
}

TL_INLINE vi16 max_i16(vi16 a, vi16 b) { return (vi16)_mm512_max_epi16((__m512i)a, (__m512i)b); }

TL_INLINE vi32 max_i32(vi32 a, vi32 b) { return (vi32)_mm512_max_epi32((__m512i)a, (__m512i)b); }

TL_INLINE vi16 with_sign_i16(vi16 magnitude, vi16 sign)
{
    return (vi16)_mm512_mask_sub_epi16((__m512i)magnitude, _mm512_movepi16_mask((__m512i)sign),
                                       _mm512_setzero_si512(), (__m512i)magnitude);
}

TL_INLINE vu32 widen_u16(vhalf half) { return (vu32)_mm512_cvtepu16_epi32((__m256i)half); }

TL_INLINE vhalf narrow_u32(vu32 value) { return (vhalf)_mm512_cvtepi32_epi16((__m512i)value); }

TL_INLINE vf32 widen_fp16(vhalf half) { return _mm512_cvtph_ps((__m256i)half); }

TL_INLINE vhalf narrow_fp16(vf32 value)
{
    return (vhalf)_mm512_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT);
}

#endif
