/* Casts that take several of convert.c's steps at once, where AVX-512 is missing. Those
 * with a float side cover only values within int32, and leave the rest to the steps. */
#ifndef TL_KERNELS_MATH_CAST_SHORTCUTS_H
#define TL_KERNELS_MATH_CAST_SHORTCUTS_H

#include "kernels/simd/casts.h"

#ifdef TL_KERNELS_SIMD_AVX512_H

TL_INLINE size_t shortcut_elements(tl_dtype from, tl_dtype to)
{
    (void)from, (void)to;
    return 0;
}

TL_INLINE bool take_shortcut(const uint8_t *out, const uint8_t *in, tl_dtype from, tl_dtype to,
                             tl_rounding rounding, bool wraps)
{
    (void)out, (void)in, (void)from, (void)to, (void)rounding, (void)wraps;
    return false;
}

#else

#include "kernels/simd/packs.h"

/* 0 for a pair that has none. */
TL_INLINE size_t shortcut_elements(tl_dtype from, tl_dtype to)
{
    if ((from == TL_INT16 && to == TL_UINT8) || (from == TL_INT8 && to == TL_INT16) ||
        (from == TL_UINT8 && to == TL_UINT16))
        return 4 * LANES;
    if (from == TL_INT32 || from == TL_UINT32)
        return to == TL_UINT8 ? 4 * LANES : 2 * LANES * (to == TL_INT16 || to == TL_UINT16);
    return from == TL_INT64 || (from == TL_FP32 && (to == TL_INT16 || to == TL_INT64)) ? 2 * LANES
                                                                                       : 0;
}

TL_INLINE vu8 vector_at(const uint8_t *in, size_t index)
{
    return load(in + (index * VECTOR_BYTES), VECTOR_BYTES);
}

TL_INLINE void put_vector(uint8_t *out, size_t index, vu8 value)
{
    store(out + (index * VECTOR_BYTES), value, VECTOR_BYTES);
}

/* The low halves of the lanes of two vectors. */
TL_INLINE vu8 wrapped_pair(vi32 first, vi32 second)
{
    return pack_i32((vi32)((vu32)first << 16) >> 16, (vi32)((vu32)second << 16) >> 16);
}

/* Two vectors of 32-bit integers as one of int16 or uint16, saturating. */
TL_INLINE vu8 narrowed_pair(const uint8_t *in, tl_dtype from, tl_dtype to)
{
    vi32 lanes[2];
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++) {
        lanes[i] = (vi32)vector_at(in, i);
        if (from == TL_UINT32) /* What is above int32's range stays large. */
            lanes[i] = (lanes[i] | (lanes[i] >> 31)) & INT32_MAX;
        else if (to == TL_UINT16)
            lanes[i] = greatest_i32(lanes[i], (vi32){0});
        lanes[i] += to == TL_UINT16 ? INT16_MIN : 0;
    }
    return pack_i32(lanes[0], lanes[1]) ^ splat(to == TL_UINT16 ? 0x8000 : 0, 2);
}

TL_INLINE bool any_lane(vi32 truths) { return mask_to_bits((vmask)truths, 4) != 0; }

TL_INLINE bool shortcut_from_fp32(uint8_t *out, const uint8_t *in, tl_dtype to,
                                  tl_rounding rounding, bool wraps)
{
    vi32 bits[2] = {(vi32)vector_at(in, 0), (vi32)vector_at(in, 1)}, whole[2];
    if (any_lane(greatest_i32(bits[0] & INT32_MAX, bits[1] & INT32_MAX) > (vi32)splat_f32(0x1p30F)))
        return false;
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++) {
        vf32 value = rounding == TL_TIES_AWAY ? plus_almost_half((vf32)bits[i])
                                              : round_natively((vf32)bits[i], rounding);
        whole[i] = __builtin_convertvector(value, vi32);
    }
    if (to == TL_INT16) {
        put_vector(out, 0, wraps ? wrapped_pair(whole[0], whole[1]) : pack_i32(whole[0], whole[1]));
        return true;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        vhalf half = load_half((const uint8_t *)&whole[i / 2] + (i % 2 * sizeof half), LANES);
        put_vector(out, i, (vu8)widen_i32(half));
    }
    return true;
}

TL_INLINE bool shortcut_from_int64(uint8_t *out, const uint8_t *in, tl_dtype to,
                                   tl_rounding rounding)
{
    vi32 low[2], high[2];
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++) {
        low[i] = low_words(vector_at(in, 2 * i), vector_at(in, (2 * i) + 1));
        high[i] = high_words(vector_at(in, 2 * i), vector_at(in, (2 * i) + 1));
    }
    if (any_lane(((high[0] ^ (low[0] >> 31)) | (high[1] ^ (low[1] >> 31))) != 0))
        return false;
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++)
        put_vector(out, i, to == TL_FP32 ? (vu8)nearest_fp32(low[i], rounding) : (vu8)low[i]);
    return true;
}

/* Converts shortcut_elements() elements, or else writes nothing. It rounds only to nearest, and
 * wraps only for the pairs that a tile's cast wraps. */
TL_INLINE bool take_shortcut(uint8_t *out, const uint8_t *in, tl_dtype from, tl_dtype to,
                             tl_rounding rounding, bool wraps)
{
    if (from == TL_FP32)
        return shortcut_from_fp32(out, in, to, rounding, wraps);
    if (from == TL_INT64)
        return shortcut_from_int64(out, in, to, rounding);
    if (wraps) {
        put_vector(out, 0, wrapped_pair((vi32)vector_at(in, 0), (vi32)vector_at(in, 1)));
    } else if (lane_size(from) == 4 && to == TL_UINT8) {
        put_vector(out, 0,
                   pack_i16_unsigned((vi16)narrowed_pair(in, from, TL_INT16),
                                     (vi16)narrowed_pair(in + (2 * VECTOR_BYTES), from, TL_INT16)));
    } else if (lane_size(from) == 4) {
        put_vector(out, 0, narrowed_pair(in, from, to));
    } else if (from == TL_INT16) {
        put_vector(out, 0, pack_i16_unsigned((vi16)vector_at(in, 0), (vi16)vector_at(in, 1)));
    } else {
        put_vector(out, 0, widen_8_to_16(load_half(in, LANES), from == TL_INT8));
        put_vector(out, 1, widen_8_to_16(load_half(in + sizeof(vhalf), LANES), from == TL_INT8));
    }
    return true;
}

#endif

#endif
