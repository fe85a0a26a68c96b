/* Arithmetic on vectors of integers, which wraps. `size` and `dtype` should be constants. */
#ifndef TL_KERNELS_MATH_INTEGERS_H
#define TL_KERNELS_MATH_INTEGERS_H

#include "kernels/math/floats.h"

/* A macro, because C cannot pass an operator. */
#define TL_BY_LANE(a, operator, b, size)                                                           \
    ((size) == 1   ? (vu8)((a) operator(b))                                                        \
     : (size) == 2 ? (vu8)((vu16)(a) operator(vu16)(b))                                            \
     : (size) == 4 ? (vu8)((vu32)(a) operator(vu32)(b))                                            \
                   : (vu8)((vu64)(a) operator(vu64)(b)))

TL_INLINE vu8 ints_add(vu8 a, vu8 b, size_t size) { return TL_BY_LANE(a, +, b, size); }
TL_INLINE vu8 ints_sub(vu8 a, vu8 b, size_t size) { return TL_BY_LANE(a, -, b, size); }
TL_INLINE vu8 ints_mul(vu8 a, vu8 b, size_t size)
{
    if (size > 1)
        return TL_BY_LANE(a, *, b, size);
    return (vu8)((((vu16)a * (vu16)b) & 0xff) | (((vu16)a >> 8) * ((vu16)b & 0xff00)));
}

TL_INLINE vu8 ints_max(vu8 a, vu8 b, tl_dtype dtype)
{
    return blend(mask_greater(a, b, dtype), a, b, lane_size(dtype));
}

TL_INLINE vu8 ints_min(vu8 a, vu8 b, tl_dtype dtype)
{
    return blend(mask_greater(a, b, dtype), b, a, lane_size(dtype));
}

/* All ones in the negative lanes. */
TL_INLINE vu8 ints_sign(vu8 a, tl_dtype dtype)
{
    switch (dtype) {
    case TL_INT8:
        return (vu8)((vi8)a < 0);
    case TL_INT16:
        return (vu8)((vi16)a >> 15);
    case TL_INT32:
        return (vu8)((vi32)a >> 31);
    case TL_INT64:
        return (vu8)((vi64)a >> 63);
    default:
        return splat(0, 1);
    }
}

TL_INLINE vu8 ints_negated_where(vu8 sign, vu8 a, size_t size)
{
    return ints_sub(a ^ sign, sign, size);
}

TL_INLINE vu8 ints_abs(vu8 a, tl_dtype dtype)
{
    return ints_negated_where(ints_sign(a, dtype), a, lane_size(dtype));
}

TL_INLINE vmask ints_are_zero(vu8 a, size_t size)
{
    tl_dtype dtype = size == 1 ? TL_UINT8 : TL_UINT16;

    if (size > 2)
        dtype = size == 4 ? TL_UINT32 : TL_UINT64;
    return mask_equal(a, splat(0, 1), dtype);
}

/* A logical shift of narrow lanes, for which x86 may have no instruction: bit by bit of count. */
TL_INLINE vu8 shift_in_steps(vu8 a, vu8 count, bool left, size_t size)
{
#pragma GCC unroll 4
    for (unsigned step = 1; step < 8 * size; step *= 2) {
        vu8 moved = left ? (vu8)((vu16)a << step) : (vu8)((vu16)a >> step);
        if (size == 1)
            moved &= splat(left ? 0xffU << step : 0xffU >> step, 1);
        a = blend(ints_are_zero(count & splat(step, size), size), a, moved, size);
    }
    return a;
}

TL_INLINE vu8 ints_shift(vu8 a, vu8 count, bool left, tl_dtype dtype)
{
    size_t size = lane_size(dtype);
    vu8 sign = left ? splat(0, 1) : ints_sign(a, dtype);
    vu8 within = count & splat((8 * size) - 1, size);

    a ^= sign;
    if (size == 1 || (size == 2 && VECTOR_BYTES < 64))
        a = shift_in_steps(a, count, left, size);
    else
        a = left ? TL_BY_LANE(a, <<, within, size) : TL_BY_LANE(a, >>, within, size);
    return blend(ints_are_zero(count ^ within, size), a, splat(0, 1), size) ^ sign;
}

/* A logical shift of lanes wider than a byte, by less than their width. */
TL_INLINE vu8 ints_shift_all_right(vu8 a, int count, size_t size)
{
    if (size == 2)
        return (vu8)((vu16)a >> count);
    return size == 4 ? (vu8)((vu32)a >> count) : (vu8)((vu64)a >> count);
}

/* The quotients below are unsigned, and no divisor is 0. Each divides floats that are wide enough
 * to be exact, one part of every lane at a time. */

TL_INLINE vu32 quotient_of_field(vu32 a, vu32 b, unsigned shift, uint32_t field)
{
    vf32 quotient = __builtin_convertvector((vi32)((a >> shift) & field), vf32) /
                    __builtin_convertvector((vi32)((b >> shift) & field), vf32);

    return (vu32) __builtin_convertvector(quotient, vi32) << shift;
}

/* (a + 0.5) / b is never whole, so rounding what is 0.5 less gives its floor. */
TL_INLINE vu64 quotient_of_low_32(vu64 a, vu64 b)
{
    const uint64_t two_to_52 = UINT64_C(0x4330000000000000);
    wide_floats x = (wide_floats)((a & UINT32_MAX) | two_to_52) - (0x1p52 - 0.5);
    wide_floats y = (wide_floats)((b & UINT32_MAX) | two_to_52) - 0x1p52;

    return (vu64)(((x / y) - 0.5) + 0x1.8p52) & UINT32_MAX;
}

/* Two estimates from below leave less than two divisors. Only AVX-512 converts fast enough. */
TL_INLINE vu64 quotient_of_64(vu64 a, vu64 b)
{
#ifdef __AVX512BW__
    wide_floats inverse = (1 - 0x1p-50) / __builtin_convertvector(b, wide_floats);
    vu64 first = (vu64)_mm512_cvttpd_epu64(__builtin_convertvector(a, wide_floats) * inverse);
    vu64 rest = a - (first * b);
    vu64 second = (vu64)_mm512_cvttpd_epu64(__builtin_convertvector(rest, wide_floats) * inverse);

    return first + second - (vu64)(rest - (second * b) >= b);
#else
    return a / b;
#endif
}

TL_INLINE vu8 quotient_of(vu8 a, vu8 b, size_t size)
{
    vu32 fields = {0};

    if (size == 8)
        return (vu8)quotient_of_64((vu64)a, (vu64)b);
    if (size == 4)
        return (vu8)(quotient_of_low_32((vu64)a, (vu64)b) |
                     (quotient_of_low_32((vu64)a >> 32, (vu64)b >> 32) << 32));
#pragma GCC unroll 4
    for (size_t byte = 0; byte < 4; byte += size)
        fields |=
            quotient_of_field((vu32)a, (vu32)b, 8 * (unsigned)byte, size == 1 ? 0xff : 0xffff);
    return (vu8)fields;
}

/* Truncates. A divisor of 0 gives all ones, but 0 in the 64-bit lanes that software divides. */
TL_INLINE vu8 ints_div(vu8 a, vu8 b, tl_dtype dtype)
{
    size_t size = lane_size(dtype);
    vu8 by_zero = blend(ints_are_zero(b, size), splat(UINT8_MAX, 1), splat(0, 1), size);
    vu8 quotient = quotient_of(ints_abs(a, dtype), ints_abs(b, dtype) | by_zero, size);

    quotient = ints_negated_where(ints_sign(a ^ b, dtype), quotient, size);
    return size == 8 ? quotient & ~by_zero : quotient | by_zero;
}

/* The products of the lanes' low 32 bits. */
TL_INLINE vu64 low_products(vu64 a, vu64 b)
{
    return (vu64)TL_PER_SET(_mm_mul_epu32((__m128i)a, (__m128i)b),
                            _mm256_mul_epu32((__m256i)a, (__m256i)b),
                            _mm512_mul_epu32((__m512i)a, (__m512i)b),
                            vmull_u32(vmovn_u64((uint64x2_t)a), vmovn_u64((uint64x2_t)b)));
}

/* The upper half of each unsigned product, for lanes wider than a byte. */
TL_INLINE vu8 ints_mul_high(vu8 lhs, vu8 rhs, size_t size)
{
    if (size == 2)
        return (vu8)TL_PER_SET(
            _mm_mulhi_epu16((__m128i)lhs, (__m128i)rhs),
            _mm256_mulhi_epu16((__m256i)lhs, (__m256i)rhs),
            _mm512_mulhi_epu16((__m512i)lhs, (__m512i)rhs),
            vuzp2q_u16(
                (uint16x8_t)vmull_u16(vget_low_u16((uint16x8_t)lhs), vget_low_u16((uint16x8_t)rhs)),
                (uint16x8_t)vmull_high_u16((uint16x8_t)lhs, (uint16x8_t)rhs)));

    vu64 a = (vu64)lhs, b = (vu64)rhs;
    vu64 low = low_products(a, b) >> 32, high = low_products(a >> 32, b >> 32);

    if (size == 4)
        return (vu8)(low | (high & ~(uint64_t)UINT32_MAX));
    vu64 middle = low_products(a >> 32, b) + low;
    return (vu8)(high + (middle >> 32) +
                 ((low_products(a, b >> 32) + (middle & UINT32_MAX)) >> 32));
}

/* Has the sign of b, but in 64-bit lanes that of a. A divisor of 0 gives what ints_div gives. */
TL_INLINE vu8 ints_rem(vu8 a, vu8 b, tl_dtype dtype)
{
    size_t size = lane_size(dtype);
    vu8 rest = ints_sub(a, ints_mul(ints_div(a, b, dtype), b, size), size);
    if (size == 8)
        return blend(ints_are_zero(b, size), b, rest, size);

    vu8 floored = ints_add(rest, b & ints_sign(rest ^ b, dtype), size);
    rest = blend(ints_are_zero(rest, size), rest, floored, size);
    return blend(ints_are_zero(b, size), splat(UINT8_MAX, 1), rest, size);
}

#endif
