/* The thin SIMD layer for the files in kernels/isa/. Every function gives the same bits on every
 * instruction set. Untyped vectors are vu8; `size` is the bytes of a lane, and it and `dtype`
 * should be constants. types.h has the vector types and splat(). */
#ifndef TL_KERNELS_SIMD_SIMD_H
#define TL_KERNELS_SIMD_SIMD_H

#include "kernels/simd/types.h"
#include "numeric/half.h"

/* Each set's header defines:
 *
 *   load_partial, store_partial     fewer than VECTOR_BYTES; see load() and store()
 *   store_streaming(to, value)      past the caches, to an aligned address
 *   stream_16_bytes(to, from)       the same for a copy of 16 bytes
 *   finish_streaming()              orders those stores before later ones
 *
 *   vmask                           a truth value per lane; combine with & | ^ ~
 *   mask_equal(a, b, dtype)         as C's == != > >=, for TL_INTS and TL_FP32
 *   mask_unequal, mask_greater, mask_at_least
 *   mask_join(low, high, size)      two masks as one, for lanes of size / 2
 *   mask_to_bits(mask, size)        lane i as bit i; the other bits are 0
 *   mask_from_bits(bits, size)      the reverse; the other bits are ignored
 *   blend(mask, if_set, if_clear, size)
 *
 *   max_i16(a, b), max_i32(a, b)
 *   with_sign_i16(magnitude, sign)  negated where sign < 0; must be 0 where sign is 0
 *   widen_u16, narrow_u32           vhalf to vu32 and back, dropping the high bits
 *   widen_fp16, narrow_fp16         vhalf to vf32 and back, as in numeric/half.h
 */
#include TL_SIMD_HEADER

/* Reads `bytes` bytes, at most a vector, at any alignment; the rest of the vector is 0. */
TL_INLINE vu8 load(const void *from, size_t bytes)
{
    vu8 value;

    if (bytes < VECTOR_BYTES)
        return load_partial(from, bytes);
    memcpy(&value, from, sizeof value);
    return value;
}

TL_INLINE void store(void *to, vu8 value, size_t bytes)
{
    if (bytes < VECTOR_BYTES)
        store_partial(to, value, bytes);
    else
        memcpy(to, &value, sizeof value);
}

/* As load() and store(), for `count` elements, at most LANES. */
TL_INLINE vhalf load_half(const void *from, size_t count)
{
    vhalf half;

    if (count < LANES) {
        vu8 part = load_partial(from, 2 * count);
        memcpy(&half, &part, sizeof half);
    } else {
        memcpy(&half, from, sizeof half);
    }
    return half;
}

TL_INLINE void store_half(void *to, vhalf half, size_t count)
{
    if (count < LANES) {
        vu8 part = {0};
        memcpy(&part, &half, sizeof half);
        store_partial(to, part, 2 * count);
    } else {
        memcpy(to, &half, sizeof half);
    }
}

TL_INLINE vf32 splat_f32(float value) { return (vf32)splat(tl_fp32_bits(value), 4); }

TL_INLINE vf32 blend_f32(vmask mask, vf32 if_set, vf32 if_clear)
{
    return (vf32)blend(mask, (vu8)if_set, (vu8)if_clear, 4);
}

TL_INLINE vmask mask_nan(vf32 value) { return mask_unequal((vu8)value, (vu8)value, TL_FP32); }

TL_INLINE vf32 widen_bf16(vhalf half) { return (vf32)(widen_u16(half) << 16); }

TL_INLINE vhalf narrow_bf16(vf32 value)
{
    vu32 bits = (vu32)value;
    vu32 rounded = bits + 0x7fffU + ((bits >> 16) & 1U);

    return narrow_u32(
        (vu32)blend_f32(mask_nan(value), (vf32)(bits | TL_FP32_QUIET), (vf32)rounded) >> 16);
}

/* Reads `count` elements of any of TL_FLOATS, at most LANES, as fp32. */
TL_INLINE vf32 load_floats(const void *from, size_t count, tl_dtype dtype)
{
    if (dtype == TL_FP32)
        return (vf32)load(from, 4 * count);

    vhalf half = load_half(from, count);
    return dtype == TL_FP16 ? widen_fp16(half) : widen_bf16(half);
}

/* Rounds to nearest even. */
TL_INLINE void store_floats(void *to, vf32 value, size_t count, tl_dtype dtype)
{
    if (dtype == TL_FP32)
        store(to, (vu8)value, 4 * count);
    else
        store_half(to, dtype == TL_FP16 ? narrow_fp16(value) : narrow_bf16(value), count);
}

#endif
