/* The commonest register ops. */
#include "kernels/vreg.h"

#include "kernels/math/floats.h"

enum { WORD_BITS = 64 };

TL_INLINE vu8 part_of(const tl_vreg *reg, size_t at) { return load(reg->bytes + at, VECTOR_BYTES); }

__attribute__((noinline)) static unsigned make_canonical(tl_vreg *reg, unsigned status)
{
    for (size_t at = 0; at < TL_VREG_BYTES; at += VECTOR_BYTES)
        store(reg->bytes + at, (vu8)floats_canonical((vf32)part_of(reg, at)), VECTOR_BYTES);
    return status;
}

/* NaNs are made canonical afterwards, so that the next op need not wait for the test. */
TL_INLINE unsigned binary(tl_vreg *out, const tl_vreg *lhs, const tl_vreg *rhs, unsigned status,
                          vf32 (*compute)(vf32, vf32))
{
    vmask nans = mask_from_bits(0, 4);
#pragma GCC unroll 8
    for (size_t at = 0; at < TL_VREG_BYTES; at += VECTOR_BYTES) {
        vf32 result = compute((vf32)part_of(lhs, at), (vf32)part_of(rhs, at));
        store(out->bytes + at, (vu8)result, VECTOR_BYTES);
        nans |= mask_nan(result);
    }
    return mask_to_bits(nans, 4) != 0 ? make_canonical(out, status) : status;
}

#define BINARY(name, result)                                                                       \
    TL_INLINE vf32 name##_lanes(vf32 a, vf32 b) { return result; }                                 \
    static unsigned name(tl_vreg *out, const tl_vreg *lhs, const tl_vreg *rhs, unsigned status)    \
    {                                                                                              \
        return binary(out, lhs, rhs, status, name##_lanes);                                        \
    }

BINARY(add, a + b)
BINARY(sub, a - b)
BINARY(mul, (a) * (b))
BINARY(divide, floats_div(a, b, TL_FP32))
BINARY(divide_precisely, a / b)
BINARY(max, floats_max(a, b))
BINARY(min, floats_min(a, b))

TL_INLINE void compare(tl_vmask *out, const tl_vreg *lhs, const tl_vreg *rhs,
                       const tl_vmask *active, vmask (*holds)(vu8, vu8, tl_dtype))
{
#pragma GCC unroll 4
    for (size_t word = 0; word < TL_VMASK_WORDS; word++) {
        uint64_t bits = 0;
#pragma GCC unroll 4
        for (size_t bit = 0; bit < WORD_BITS; bit += VECTOR_BYTES) {
            size_t at = (word * WORD_BITS) + bit;
            vmask lanes = holds(part_of(lhs, at), part_of(rhs, at), TL_FP32);
#ifdef TL_KERNELS_SIMD_AVX512_H /* Elsewhere a mask has all the bytes of its lane already. */
            lanes = mask_equal(blend(lanes, splat(1, 4), splat(0, 4), 4), splat(1, 1), TL_UINT8);
#endif
            bits |= mask_to_bits(lanes, 1) << bit;
        }
        out->words[word] = bits & tl_lane_bits(4) & active->words[word];
    }
}

#define COMPARE(name, first, second, holds)                                                        \
    static void name(tl_vmask *out, const tl_vreg *lhs, const tl_vreg *rhs,                        \
                     const tl_vmask *active)                                                       \
    {                                                                                              \
        compare(out, first, second, active, holds);                                                \
    }

COMPARE(eq, lhs, rhs, mask_equal)
COMPARE(ne, lhs, rhs, mask_unequal)
COMPARE(lt, rhs, lhs, mask_greater)
COMPARE(le, rhs, lhs, mask_at_least)
COMPARE(gt, lhs, rhs, mask_greater)
COMPARE(ge, lhs, rhs, mask_at_least)

static void select_lanes(tl_vreg *out, const tl_vreg *if_active, const tl_vreg *otherwise,
                         const tl_vmask *mask, size_t size)
{
    uint64_t firsts = tl_lane_bits(size), whole_lane = (UINT64_C(1) << size) - 1;

#pragma GCC unroll 8
    for (size_t at = 0; at < TL_VREG_BYTES; at += VECTOR_BYTES) {
        uint64_t bytes = (mask->words[at / WORD_BITS] & firsts) * whole_lane;
        vmask taken = mask_from_bits(bytes >> (at % WORD_BITS), 1);
        store(out->bytes + at, blend(taken, part_of(if_active, at), part_of(otherwise, at), 1),
              VECTOR_BYTES);
    }
}

TL_INLINE void restore_positive_as(tl_vreg *out, const tl_vreg *src, tl_dtype dtype, size_t size)
{
#pragma GCC unroll 8
    for (size_t at = 0; at < TL_VREG_BYTES; at += VECTOR_BYTES) {
        vmask negative = mask_greater(splat(0, size), part_of(src, at), dtype);
        store(out->bytes + at, blend(negative, part_of(out, at), part_of(src, at), size),
              VECTOR_BYTES);
    }
}

static void restore_positive(tl_vreg *out, const tl_vreg *src, size_t size)
{
    if (size == 4)
        restore_positive_as(out, src, TL_INT32, 4);
    else
        restore_positive_as(out, src, TL_INT16, 2);
}

static void copy(void *to, const void *from)
{
#pragma GCC unroll 8
    for (size_t at = 0; at < TL_VREG_BYTES; at += VECTOR_BYTES)
        store((uint8_t *)to + at, part_of(from, at), VECTOR_BYTES);
}

static void repeat(tl_vreg *out, uint64_t word)
{
#pragma GCC unroll 8
    for (size_t at = 0; at < TL_VREG_BYTES; at += VECTOR_BYTES)
        store(out->bytes + at, splat(word, 8), VECTOR_BYTES);
}

const tl_vreg_table TL_KERNELS(tl_vreg_kernels) = {
    .binary_fp32 = {[TL_BINARY_ADD] = add,
                    [TL_BINARY_SUB] = sub,
                    [TL_BINARY_MUL] = mul,
                    [TL_BINARY_DIV] = divide,
                    [TL_BINARY_DIV_PRECISE] = divide_precisely,
                    [TL_BINARY_MAX] = max,
                    [TL_BINARY_MIN] = min},
    .compare_fp32 =
        {[TL_EQ] = eq, [TL_NE] = ne, [TL_LT] = lt, [TL_LE] = le, [TL_GT] = gt, [TL_GE] = ge},
    .select = select_lanes,
    .restore_positive = restore_positive,
    .copy = copy,
    .repeat = repeat,
};
