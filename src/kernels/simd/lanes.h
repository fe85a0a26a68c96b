/* What the sets without mask registers share: a true lane is all ones, and part of a vector is
 * moved as words. Include simd.h instead. */
#ifndef TL_KERNELS_SIMD_LANES_H
#define TL_KERNELS_SIMD_LANES_H

#include "kernels/simd/types.h"

typedef vu8 vmask;

typedef uint64_t word_pair __attribute__((vector_size(16)));

/* Fewer than 16 bytes. */
static inline word_pair load_words(const uint8_t *from, size_t bytes)
{
    if (bytes < 8)
        return (word_pair){load_word(from, bytes), 0};
    return (word_pair){load_word(from, 8), load_word(from + 8, bytes - 8)};
}

static inline void store_words(uint8_t *to, word_pair words, size_t bytes)
{
    if (bytes < 8) {
        store_word(to, words[0], bytes);
    } else {
        store_word(to, words[0], 8);
        store_word(to + 8, words[1], bytes - 8);
    }
}

TL_INLINE vmask mask_equal(vu8 a, vu8 b, tl_dtype dtype)
{
    if (dtype == TL_FP32)
        return (vmask)((vf32)a == (vf32)b);
    switch (lane_size(dtype)) {
    case 1:
        return (vmask)(a == b);
    case 2:
        return (vmask)((vu16)a == (vu16)b);
    case 4:
        return (vmask)((vu32)a == (vu32)b);
    default:
        return (vmask)((vu64)a == (vu64)b);
    }
}

/* Defined by each set, since SSE2 has no such instruction. */
TL_INLINE vmask mask_greater_64(vu64 a, vu64 b, bool is_signed);

TL_INLINE vmask mask_greater(vu8 a, vu8 b, tl_dtype dtype)
{
    switch (dtype) {
    case TL_INT8:
        return (vmask)((vi8)a > (vi8)b);
    case TL_UINT8:
        return (vmask)(a > b);
    case TL_INT16:
        return (vmask)((vi16)a > (vi16)b);
    case TL_UINT16:
        return (vmask)((vu16)a > (vu16)b);
    case TL_INT32:
        return (vmask)((vi32)a > (vi32)b);
    case TL_UINT32:
        return (vmask)((vu32)a > (vu32)b);
    case TL_FP32:
        return (vmask)((vf32)a > (vf32)b);
    default:
        return mask_greater_64((vu64)a, (vu64)b, dtype == TL_INT64);
    }
}

TL_INLINE vmask mask_unequal(vu8 a, vu8 b, tl_dtype dtype) { return ~mask_equal(a, b, dtype); }

TL_INLINE vmask mask_at_least(vu8 a, vu8 b, tl_dtype dtype)
{
    return dtype == TL_FP32 ? (vmask)((vf32)a >= (vf32)b) : ~mask_greater(b, a, dtype);
}

/* Defined by each set: byte i of the result is byte i / 8 of `bits`. */
TL_INLINE vu8 spread_bytes(uint64_t bits);

TL_INLINE vmask mask_from_bits(uint64_t bits, size_t size)
{
    static const uint16_t bit_16[] = {0x1,   0x2,   0x4,   0x8,   0x10,   0x20,   0x40,   0x80,
                                      0x100, 0x200, 0x400, 0x800, 0x1000, 0x2000, 0x4000, 0x8000};
    static const uint32_t bit_32[] = {1, 2, 4, 8, 16, 32, 64, 128};
    static const uint32_t bit_64[] = {1, 1, 2, 2, 4, 4, 8, 8};
    vu8 own_bit = splat(UINT64_C(0x8040201008040201), 8);

    if (size == 1)
        return mask_equal(spread_bytes(bits) & own_bit, own_bit, TL_UINT8);
    if (size == 2) {
        memcpy(&own_bit, bit_16, sizeof own_bit);
        return mask_equal(splat(bits, 2) & own_bit, own_bit, TL_UINT16);
    }
    memcpy(&own_bit, size == 4 ? bit_32 : bit_64, sizeof own_bit);
    return mask_equal(splat(bits, VECTOR_BYTES == 32 ? 1 : 4) & own_bit, own_bit, TL_UINT32);
}

#endif
