/* Elementwise ops of one operand. */
#include "kernels/elementwise.h"
#include "kernels/math/exp_log.h"
#include "kernels/math/integers.h"
#include "kernels/math/map.h"

#define LANEWISE(name, result)                                                                     \
    TL_INLINE vu8 name(vu8 a, vu8 rhs, vu8 addend, tl_dtype dtype)                                 \
    {                                                                                              \
        (void)rhs, (void)addend, (void)dtype;                                                      \
        return (vu8)(result);                                                                      \
    }

TL_INLINE vu8 sign_bits(tl_dtype dtype)
{
    return splat(UINT64_C(1) << ((8 * lane_size(dtype)) - 1), lane_size(dtype));
}

TL_INLINE vu8 relu(vu8 a, tl_dtype dtype)
{
    if (tl_dtype_in(dtype, TL_FLOATS))
        return (vu8)floats_canonical(floats_magnitude(floats_larger(splat_f32(0), (vf32)a)));
    return a & ~ints_sign(a, dtype);
}

LANEWISE(lanes_NEG, ints_sub(splat(0, 1), a, lane_size(dtype)))
LANEWISE(lanes_ABS, ints_abs(a, dtype))
LANEWISE(lanes_FLIP_SIGN, a ^ sign_bits(dtype))
LANEWISE(lanes_CLEAR_SIGN, a & ~sign_bits(dtype))
LANEWISE(lanes_NOT, ~a)
LANEWISE(lanes_RELU, relu(a, dtype))
LANEWISE(lanes_SQRT, floats_canonical(floats_sqrt((vf32)a)))
LANEWISE(lanes_RSQRT, floats_canonical(1 / floats_sqrt((vf32)a)))
LANEWISE(lanes_RECIP, floats_canonical(1 / (vf32)a))
LANEWISE(lanes_EXP,
         dtype == TL_FP16 ? floats_canonical(floats_exp_fp16((vf32)a)) : floats_exp((vf32)a))
LANEWISE(lanes_LOG, floats_log((vf32)a, dtype))

#define KERNEL(op, type)                                                                           \
    static void op##_##type(tl_plane out, tl_plane src, tl_extent extent)                          \
    {                                                                                              \
        map_planes((mapping){out, src, {0}, {0}, false, 1, TL_##type, TL_##type}, lanes_##op,      \
                   extent);                                                                        \
    }
#define SHARED(op, type, twin) .unary[TL_UNARY_##op][TL_##type] = op##_##twin,
#define ENTRY(op, type) SHARED(op, type, type)
#define FLIPS_SIGN(op, type, twin) .unary[TL_UNARY_##op][TL_##type] = FLIP_SIGN_##twin,
#define CLEARS_SIGN(op, type, twin) .unary[TL_UNARY_##op][TL_##type] = CLEAR_SIGN_##twin,

// clang-format off
#define KERNELS(X) \
    EACH_UNSIGNED(X, NEG) EACH_SIGNED(X, ABS) EACH_UNSIGNED(X, ABS) EACH_UNSIGNED(X, NOT) \
    EACH_NUMBER(X, RELU) EACH_FLOAT(X, SQRT) EACH_FLOAT(X, RSQRT) EACH_FLOAT(X, RECIP) \
    EACH_FLOAT(X, EXP) EACH_FLOAT(X, LOG)

KERNELS(KERNEL)
KERNEL(FLIP_SIGN, UINT16) KERNEL(FLIP_SIGN, UINT32)
KERNEL(CLEAR_SIGN, UINT16) KERNEL(CLEAR_SIGN, UINT32)

const tl_unary_table TL_KERNELS(tl_unary_kernels) = {
    KERNELS(ENTRY)
    SIGNED_AS_UNSIGNED(SHARED, NEG) FLOATS_AS_UNSIGNED(FLIPS_SIGN, NEG)
    FLOATS_AS_UNSIGNED(CLEARS_SIGN, ABS)
    SIGNED_AS_UNSIGNED(SHARED, NOT) FLOATS_AS_UNSIGNED(SHARED, NOT)
};
// clang-format on
