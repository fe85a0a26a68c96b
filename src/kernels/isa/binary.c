/* Elementwise ops of two operands. */
#include "kernels/elementwise.h"
#include "kernels/math/integers.h"
#include "kernels/math/map.h"
#include "kernels/simd/casts.h"

/* a - floor(a / b) * b, with every step in fp32. FP16 drops the bits that it cannot hold. */
TL_INLINE vf32 rough_rem(vf32 a, vf32 b, tl_dtype dtype)
{
    vf32 rest = a - (round_to_whole(floats_div(a, b, TL_FP32), TL_DOWNWARD) * b);

    return dtype == TL_FP16 ? (vf32)((vu32)rest & ~UINT32_C(0x1fff)) : rest;
}

/* The quotient may have been rounded up to a whole number, which shows in the sign of a product in
 * `dtype`, unless that underflows. */
TL_INLINE vf32 floats_rem(vf32 a, vf32 b, tl_dtype dtype)
{
    vf32 rest = rough_rem(a, b, dtype), zero = splat_f32(dtype == TL_FP16 ? -0x1p-25F : 0);

    return blend_f32(floats_greater(zero, rest * b), rest + b, rest);
}

/* Each op is a function of its own: inlining one switch into every kernel compiles slowly. */
#define LANEWISE(name, of_floats, of_ints)                                                         \
    TL_INLINE vu8 name(vu8 a, vu8 b, vu8 addend, tl_dtype dtype)                                   \
    {                                                                                              \
        (void)addend;                                                                              \
        return tl_dtype_in(dtype, TL_FLOATS) ? (vu8)floats_canonical((vf32)(of_floats))            \
                                             : (of_ints);                                          \
    }

LANEWISE(lanes_ADD, (vf32)a + (vf32)b, ints_add(a, b, lane_size(dtype)))
LANEWISE(lanes_SUB, (vf32)a - (vf32)b, ints_sub(a, b, lane_size(dtype)))
LANEWISE(lanes_MUL, (vf32)a *(vf32)b, ints_mul(a, b, lane_size(dtype)))
LANEWISE(lanes_DIV_PRECISE, (vf32)a / (vf32)b, a)
LANEWISE(lanes_REM, floats_rem((vf32)a, (vf32)b, dtype), ints_rem(a, b, dtype))
LANEWISE(lanes_rem_by_scalar, rough_rem((vf32)a, (vf32)b, dtype), a)
LANEWISE(lanes_MAX, floats_max((vf32)a, (vf32)b), ints_max(a, b, dtype))
LANEWISE(lanes_MIN, floats_min((vf32)a, (vf32)b), ints_min(a, b, dtype))
LANEWISE(lanes_AND, a, a &b)
LANEWISE(lanes_OR, a, a | b)
LANEWISE(lanes_XOR, a, a ^ b)
LANEWISE(lanes_SHL, a, ints_shift(a, b, true, dtype))
LANEWISE(lanes_SHR, a, ints_shift(a, b, false, dtype))

TL_INLINE vu8 lanes_DIV(vu8 a, vu8 b, vu8 addend, tl_dtype dtype)
{
    (void)addend;
    return tl_dtype_in(dtype, TL_FLOATS) ? (vu8)floats_div((vf32)a, (vf32)b, dtype)
                                         : ints_div(a, b, dtype);
}

/* `shift` also has the divisor's sign, in its top bit. */
TL_INLINE vu8 lanes_times_inverse(vu8 a, vu8 inverse, vu8 shift, tl_dtype dtype)
{
    size_t size = lane_size(dtype);
    vu8 magnitude = ints_abs(a, dtype), high = ints_mul_high(magnitude, inverse, size);
    vu8 rest = ints_sub(magnitude, high, size);
    vu8 mean = ints_add(ints_shift_all_right(rest, 1, size), high, size);
    vu8 quotient = ints_shift_all_right(mean, shift[0], size);

    return ints_negated_where(ints_sign(a ^ shift, dtype), quotient, size);
}

/* Divides integers by a scalar through a multiplication, after Granlund and Montgomery.
 * Returns false if that does not apply. */
TL_INLINE bool divide_by_scalar(mapping m, tl_extent extent)
{
    size_t size = lane_size(m.dtype), bits = 8 * size;
    if (size == 1 || tl_dtype_in(m.dtype, TL_FLOATS) || !m.one_per_row || m.rhs.pitch != 0)
        return false;

    uint64_t divisor = load_word(m.rhs.data, size), top = UINT64_C(1) << (bits - 1);
    uint64_t sign = tl_dtype_in(m.dtype, TL_SIGNED_INTS) ? divisor & top : 0;
    if (sign != 0)
        divisor = (2 * top) - divisor;
    if (divisor < 2)
        return false;

    int shift = 63 - __builtin_clzll(divisor - 1);
    __uint128_t excess = ((__uint128_t)2 << shift) - divisor;
    uint64_t inverse = (uint64_t)((excess << bits) / divisor) + 1;
    m.rhs.data = (uint8_t *)&inverse;
    m.constant = splat(sign | shift, size);
    map_planes(m, lanes_times_inverse, extent);
    return true;
}

TL_INLINE vu8 lanes_all_left(vu8 a, vu8 count, vu8 addend, tl_dtype dtype)
{
    (void)addend, (void)dtype;
    return (vu8)((vu16)a << count[0]);
}

TL_INLINE vu8 lanes_all_right(vu8 a, vu8 count, vu8 addend, tl_dtype dtype)
{
    (void)addend;
    return dtype == TL_INT16 ? (vu8)((vi16)a >> count[0]) : (vu8)((vu16)a >> count[0]);
}

/* Before AVX-512, lanes of 16 bits shift at once only if all go as far. False if they do not. */
TL_INLINE bool shift_by_scalar(mapping m, tl_binary op, tl_extent extent)
{
    if (VECTOR_BYTES == 64 || lane_size(m.dtype) != 2 || !m.one_per_row || m.rhs.pitch != 0 ||
        load_word(m.rhs.data, 2) >= 16)
        return false;
    if (op == TL_BINARY_SHL)
        map_planes(m, lanes_all_left, extent);
    else
        map_planes(m, lanes_all_right, extent);
    return true;
}

TL_INLINE bool took_scalar_route(mapping m, tl_binary op, tl_extent extent)
{
    if (op == TL_BINARY_SHL || op == TL_BINARY_SHR)
        return shift_by_scalar(m, op, extent);
    if (op == TL_BINARY_REM && tl_dtype_in(m.dtype, TL_FLOATS) && m.one_per_row) {
        map_planes(m, lanes_rem_by_scalar, extent);
        return true;
    }
    return op == TL_BINARY_DIV && divide_by_scalar(m, extent);
}

#define KERNEL(op, type)                                                                           \
    static void op##_##type(tl_plane out, tl_plane lhs, tl_plane rhs, bool one_per_row,            \
                            tl_extent extent)                                                      \
    {                                                                                              \
        mapping m = {out, lhs, rhs, {0}, one_per_row, 2, TL_##type, TL_##type};                    \
        m.is_cheap = TL_BINARY_##op < TL_BINARY_DIV || TL_BINARY_##op > TL_BINARY_REM;             \
        if (!took_scalar_route(m, TL_BINARY_##op, extent))                                         \
            map_planes(m, lanes_##op, extent);                                                     \
    }
#define SHARED(op, type, twin) .binary[TL_BINARY_##op][TL_##type] = op##_##twin,
#define ENTRY(op, type) SHARED(op, type, type)
#define AS_DIV(op, type) .binary[TL_BINARY_##op][TL_##type] = DIV_##type,

// clang-format off
#define KERNELS(X) \
    EACH_UNSIGNED(X, ADD) EACH_FLOAT(X, ADD) \
    EACH_UNSIGNED(X, SUB) EACH_FLOAT(X, SUB) \
    EACH_UNSIGNED(X, MUL) EACH_FLOAT(X, MUL) \
    EACH_NUMBER(X, DIV) EACH_FLOAT(X, DIV_PRECISE) EACH_NUMBER(X, REM) \
    EACH_NUMBER(X, MAX) EACH_NUMBER(X, MIN) \
    EACH_UNSIGNED(X, AND) EACH_UNSIGNED(X, OR) EACH_UNSIGNED(X, XOR) \
    EACH_UNSIGNED(X, SHL) EACH_UNSIGNED(X, SHR) EACH_SIGNED(X, SHR)

KERNELS(KERNEL)

const tl_binary_table TL_KERNELS(tl_binary_kernels) = {
    KERNELS(ENTRY)
    EACH_SIGNED(AS_DIV, DIV_PRECISE) EACH_UNSIGNED(AS_DIV, DIV_PRECISE)
    SIGNED_AS_UNSIGNED(SHARED, ADD) SIGNED_AS_UNSIGNED(SHARED, SUB)
    SIGNED_AS_UNSIGNED(SHARED, MUL) SIGNED_AS_UNSIGNED(SHARED, SHL)
    SIGNED_AS_UNSIGNED(SHARED, AND) FLOATS_AS_UNSIGNED(SHARED, AND)
    SIGNED_AS_UNSIGNED(SHARED, OR) FLOATS_AS_UNSIGNED(SHARED, OR)
    SIGNED_AS_UNSIGNED(SHARED, XOR) FLOATS_AS_UNSIGNED(SHARED, XOR)
};
// clang-format on
