/* Multiply-adds that round once. */
#include "kernels/elementwise.h"
#include "kernels/math/integers.h"
#include "kernels/math/map.h"

TL_INLINE vu8 mul_add(vu8 a, vu8 b, vu8 addend, tl_dtype dtype)
{
    if (tl_dtype_in(dtype, TL_FLOATS))
        return (vu8)floats_canonical(floats_mul_add((vf32)a, (vf32)b, (vf32)addend, dtype));
    return ints_add(ints_mul(a, b, lane_size(dtype)), addend, lane_size(dtype));
}

#define DEFINE(name, dtype, out_dtype)                                                             \
    static void name(tl_plane out, tl_plane lhs, tl_plane rhs, bool one_per_row, tl_plane addend,  \
                     tl_extent extent)                                                             \
    {                                                                                              \
        map_planes((mapping){out, lhs, rhs, addend, one_per_row, 3, dtype, out_dtype}, mul_add,    \
                   extent);                                                                        \
    }
#define KERNEL(op, type) DEFINE(op##_##type, TL_##type, TL_##type)
#define SHARED(op, type, twin) .op[TL_##type] = op##_##twin,
#define ENTRY(op, type) SHARED(op, type, type)

// clang-format off
EACH_UNSIGNED(KERNEL, mul_add) EACH_FLOAT(KERNEL, mul_add)
DEFINE(mul_add_widening, TL_FP16, TL_FP32)

const tl_fused_table TL_KERNELS(tl_fused_kernels) = {
    EACH_UNSIGNED(ENTRY, mul_add) EACH_FLOAT(ENTRY, mul_add) SIGNED_AS_UNSIGNED(SHARED, mul_add)
    .mul_add_widening = mul_add_widening,
};
// clang-format on
