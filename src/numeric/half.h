/* The bits of floats, and fp16 and bf16 to and from fp32. Widening is exact. Narrowing rounds to
 * nearest even; a NaN comes out quiet, with its sign and the top of its payload. */
#ifndef TL_NUMERIC_HALF_H
#define TL_NUMERIC_HALF_H

#include <stdint.h>
#include <string.h>

#define TL_FP32_INFINITY 0x7f800000U
#define TL_FP32_QUIET 0x00400000U
#define TL_FP32_DEVICE_NAN 0x7fffffffU /* What the 950 computes; 0x7fff in 16 bits. */
#define TL_FP32_MAGNITUDE 0x7fffffffU
#define TL_FP16_INFINITY 0x7c00U
#define TL_FP16_QUIET 0x0200U
#define TL_BF16_INFINITY 0x7f80U
#define TL_BF16_QUIET 0x0040U

/* As fp32 bits: the difference between the exponent biases, fp16's least normal value, and the
 * least value that rounds to its infinity. */
#define TL_FP16_REBIAS 0x38000000U
#define TL_FP16_LEAST_NORMAL 0x38800000U
#define TL_FP16_OVERFLOW 0x477ff000U

static inline uint32_t tl_fp32_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float tl_fp32_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Makes a NaN quiet, as the conversion instructions do. */
static inline float tl_fp16_widen(uint16_t half)
{
    uint32_t sign = (half & 0x8000U) << 16;
    uint32_t magnitude = half & 0x7fffU;
    uint32_t bits = (magnitude << 13) + TL_FP16_REBIAS;

    if (magnitude >= TL_FP16_INFINITY)
        bits = (bits + TL_FP16_REBIAS) | (magnitude > TL_FP16_INFINITY ? TL_FP32_QUIET : 0);
    else if (bits < TL_FP16_LEAST_NORMAL)
        bits = tl_fp32_bits((float)magnitude * 0x1p-24F);
    return tl_fp32_from_bits(sign | bits);
}

static inline uint16_t tl_fp16_narrow(float value)
{
    uint32_t sign = (tl_fp32_bits(value) >> 16) & 0x8000U;
    uint32_t magnitude = tl_fp32_bits(value) & TL_FP32_MAGNITUDE;
    uint32_t half;

    if (magnitude > TL_FP32_INFINITY)
        half = TL_FP16_INFINITY | TL_FP16_QUIET | ((magnitude >> 13) & 0x3ffU);
    else if (magnitude >= TL_FP16_OVERFLOW)
        half = TL_FP16_INFINITY;
    else if (magnitude >= TL_FP16_LEAST_NORMAL)
        half = (magnitude - TL_FP16_REBIAS + 0xfffU + ((magnitude >> 13) & 1U)) >> 13;
    else /* The last place of 0.5 is that of an fp16 subnormal, so the addition rounds. */
        half = tl_fp32_bits(tl_fp32_from_bits(magnitude) + 0.5F) - tl_fp32_bits(0.5F);
    return (uint16_t)(sign | half);
}

static inline float tl_bf16_widen(uint16_t half) { return tl_fp32_from_bits((uint32_t)half << 16); }

static inline uint16_t tl_bf16_narrow(float value)
{
    uint32_t bits = tl_fp32_bits(value);

    if ((bits & TL_FP32_MAGNITUDE) > TL_FP32_INFINITY)
        return (uint16_t)((bits >> 16) | TL_BF16_QUIET);
    return (uint16_t)((bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16);
}

#endif
