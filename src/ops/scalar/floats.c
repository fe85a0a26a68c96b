#include "ops/scalar/floats.h"

#include <math.h>

static tl_number from_bits(uint32_t bits, tl_dtype dtype) { return tl_number_load(&bits, dtype); }

static tl_number nan_to_bf16(tl_number nan)
{
    enum { QUIET = 0x40 };
    uint32_t bits = 0;
    tl_number_store(&bits, TL_FP32, nan);
    return from_bits((bits >> 16) | QUIET, TL_BF16);
}

static tl_number bf16_to_integer(double value, tl_dtype to)
{
    uint64_t magnitude = fabs(value) < 0x1p64 ? (uint64_t)fabs(value) : 0;
    return tl_number_convert((tl_number){.u = value < 0 ? -magnitude : magnitude}, TL_UINT64, to);
}

tl_number tl_scalar_cast(tl_number value, tl_dtype from, tl_dtype to)
{
    if (from == TL_BF16 && to == TL_FP32)
        return value;
    if (from == TL_BF16 && tl_dtype_in(to, TL_INTS))
        return bf16_to_integer(value.f, to);
    if (from == TL_FP32 && to == TL_BF16 && isnan(value.f))
        return nan_to_bf16(value);
    return tl_number_convert(value, from, to);
}

tl_number tl_float_remainder(float a, float b, tl_dtype dtype)
{
    enum { FMOD_NAN = 0x7FC00000 };
    float rest = fmodf(a, b);
    /* The routine's own NaN lasts unless the correction for a negative divisor is added to it. */
    if (isnan(rest))
        return b < 0 ? tl_computed_nan(dtype)
                     : tl_scalar_cast(from_bits(FMOD_NAN, TL_FP32), TL_FP32, dtype);
    if (rest == 0)
        rest = copysignf(0, b);
    else if ((rest < 0) != (b < 0))
        rest += b;
    return tl_number_convert((tl_number){.f = rest}, TL_FP32, dtype);
}

float tl_float_quotient(float a, float b, bool rounds_up)
{
    float rest = fmodf(a, b), quotient = (a - rest) / b;
    if (rest != 0 && ((rest < 0) == (b < 0)) == rounds_up)
        quotient += rounds_up ? 1 : -1;
    if (quotient == 0)
        return !signbit(a) == !signbit(b) ? 0.0F : -0.0F;
    /* The division may have rounded to just below the whole number. */
    float whole = floorf(quotient);
    return quotient - whole > 0.5F ? whole + 1 : whole;
}
