/* exp and log of fp32 vectors. They use no fused multiply-add, which SSE2 lacks. The coefficients
 * are minimax fits; tests/c/test_exp_log.c measures the error. */
#ifndef TL_KERNELS_MATH_EXP_LOG_H
#define TL_KERNELS_MATH_EXP_LOG_H

#include "kernels/math/floats.h"

/* ln 2 in two parts. The first is short, so that its product with an exponent is exact. */
#define TL_LN2_HIGH 0x1.62e4p-1F
#define TL_LN2_LOW 0x1.7f7d1cp-20F

/* exp(x) = 2^n * exp(r), where |r| <= ln(2) / 2. */
TL_INLINE vf32 floats_exp(vf32 x)
{
    const float rounder = 0x1.8p23F;

    x = floats_smaller(splat_f32(89), floats_larger(splat_f32(-104), x));
    vf32 shifted = (x * 0x1.715476p0F) + rounder, n = shifted - rounder;
    vf32 high = x - (n * TL_LN2_HIGH), low = n * TL_LN2_LOW;
    vf32 r = high - low, square = r * r;
    vf32 series = (0x1.fffffcp-2F + (0x1.555492p-3F * r)) +
                  (square * ((0x1.5558f4p-5F + (0x1.123a18p-7F * r)) + (square * 0x1.6a23a8p-10F)));
    vf32 near_one = 1 + (high + ((square * series) - low));

#ifdef __AVX512BW__
    return _mm512_scalef_ps(near_one, n);
#else
    /* 2^n may be out of range. The first of these products is exact. */
    vu32 power = (vu32)shifted - tl_fp32_bits(rounder) + 254, half = power >> 1;
    return near_one * (vf32)(half << 23) * (vf32)((power - half) << 23);
#endif
}

/* log(x) = n * ln(2) + log(1 + f), and log(1 + f) = 2 * atanh(s) with s = f / (2 + f). */
TL_INLINE vf32 floats_log(vf32 x)
{
    const uint32_t root_half = 0x3f3504f3;
    vmask tiny = floats_greater(splat_f32(0x1p-126F), x);
    vu32 bits = (vu32)blend_f32(tiny, x * 0x1p23F, x) - root_half;
    vf32 n = __builtin_convertvector((vi32)bits >> 23, vf32);

    n = blend_f32(tiny, n - 23, n);
    vf32 f = (vf32)((bits & 0x7fffffU) + root_half) - 1;
    vf32 s = f / (2 + f), z = s * s, half_square = 0.5F * f * f;
    vf32 series = z * (0x1.55557ap-1F + (z * (0x1.995eb6p-2F + (z * 0x1.31e35ap-2F))));
    vf32 small = (s * (half_square + series)) + (n * TL_LN2_LOW);
    vf32 result = ((small - half_square) + f) + (n * TL_LN2_HIGH);

    result = blend_f32(floats_greater(splat_f32(INFINITY), x), result, x);
    vf32 undefined =
        blend_f32(mask_equal((vu8)x, splat(0, 4), TL_FP32), splat_f32(-INFINITY), splat_f32(NAN));
    return blend_f32(floats_greater(x, splat_f32(0)), result, undefined);
}

#endif
