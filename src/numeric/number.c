#include "numeric/number.h"

#include <math.h>
#include <string.h>

#include "numeric/half.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an element is the low bytes of a word");

enum { FP64_FRACTION_BITS = 52 };
#define FP64_INFINITY UINT64_C(0x7ff0000000000000)

static bool is_float(tl_dtype dtype) { return tl_dtype_in(dtype, TL_FLOATS | TL_DT(FP64)); }

static bool is_signed(tl_dtype dtype) { return tl_dtype_in(dtype, TL_SIGNED_INTS); }

static uint64_t low_bits(unsigned count) { return UINT64_MAX >> (64 - count); }

static uint64_t greatest(tl_dtype dtype)
{
    return low_bits(tl_dtypes[dtype].bits - (is_signed(dtype) ? 1 : 0));
}

static int64_t least(tl_dtype dtype)
{
    return is_signed(dtype) ? -(int64_t)greatest(dtype) - 1 : 0;
}

/* One more than the greatest value: a power of two, which a double holds exactly. */
static double upper_limit(tl_dtype dtype) { return 2 * (double)((greatest(dtype) >> 1) + 1); }

static tl_number wrap(uint64_t bits, tl_dtype dtype)
{
    uint64_t sign = is_signed(dtype) ? greatest(dtype) + 1 : 0;

    return (tl_number){.u = ((bits & low_bits(tl_dtypes[dtype].bits)) ^ sign) - sign};
}

static unsigned fraction_bits(tl_dtype dtype)
{
    if (dtype == TL_FP32)
        return 23;
    return dtype == TL_FP16 ? 10 : 7;
}

/* A NaN is moved field by field, here and in encode_float, since a cast would make it quiet. */
static tl_number decode_float(uint64_t bits, tl_dtype dtype)
{
    float value = tl_fp32_from_bits((uint32_t)bits);

    if (dtype != TL_FP32)
        value = dtype == TL_FP16 ? tl_fp16_widen((uint16_t)bits) : tl_bf16_widen((uint16_t)bits);
    if (!isnan(value))
        return (tl_number){.f = value};

    unsigned fraction = fraction_bits(dtype);
    uint64_t sign = bits >> (tl_dtypes[dtype].bits - 1);
    uint64_t payload = (bits & low_bits(fraction)) << (FP64_FRACTION_BITS - fraction);
    return (tl_number){.u = (sign << 63) | FP64_INFINITY | payload};
}

static uint64_t round_float(float value, tl_dtype dtype)
{
    if (dtype == TL_FP32)
        return tl_fp32_bits(value);
    return dtype == TL_FP16 ? tl_fp16_narrow(value) : tl_bf16_narrow(value);
}

static uint64_t encode_float(tl_number value, tl_dtype dtype)
{
    uint64_t bits = round_float((float)value.f, dtype);

    if (!isnan(value.f))
        return bits;

    unsigned fraction = fraction_bits(dtype);
    uint64_t payload = (value.u >> (FP64_FRACTION_BITS - fraction)) & low_bits(fraction);
    return payload == 0 ? bits : (bits & ~low_bits(fraction)) | payload;
}

/* With a constant size each copy is one move. */
static void copy_element(void *to, const void *from, tl_dtype dtype)
{
    switch (tl_dtypes[dtype].bits) {
    case 64:
        memcpy(to, from, 8);
        break;
    case 32:
        memcpy(to, from, 4);
        break;
    case 16:
        memcpy(to, from, 2);
        break;
    default:
        memcpy(to, from, 1);
    }
}

/* Each width has a variable of its own, since a wide load after a narrow store would stall. */
static uint64_t load_bits(const void *element, tl_dtype dtype)
{
    uint64_t bits64 = 0;
    uint32_t bits32 = 0;
    uint16_t bits16 = 0;

    switch (tl_dtypes[dtype].bits) {
    case 64:
        memcpy(&bits64, element, sizeof bits64);
        return bits64;
    case 32:
        memcpy(&bits32, element, sizeof bits32);
        return bits32;
    case 16:
        memcpy(&bits16, element, sizeof bits16);
        return bits16;
    default:
        return *(const uint8_t *)element;
    }
}

tl_number tl_number_load(const void *element, tl_dtype dtype)
{
    uint64_t bits = load_bits(element, dtype);

    if (dtype == TL_BOOL)
        return (tl_number){.u = bits != 0};
    return tl_dtype_in(dtype, TL_FLOATS) ? decode_float(bits, dtype) : wrap(bits, dtype);
}

void tl_number_store(void *element, tl_dtype dtype, tl_number value)
{
    uint64_t bits = tl_dtype_in(dtype, TL_FLOATS) ? encode_float(value, dtype) : value.u;

    copy_element(element, &bits, dtype);
}

/* Keeps 24 bits, the last of them set if any lower one was, so that a later rounding to a narrower
 * float is the only one that counts. */
static uint64_t round_to_odd(uint64_t magnitude)
{
    if (magnitude >> 24 == 0)
        return magnitude;

    uint64_t dropped = low_bits(40 - (unsigned)__builtin_clzll(magnitude));
    return (magnitude | ((magnitude & dropped) + dropped)) & ~dropped;
}

static tl_number integer_to_float(tl_number value, tl_dtype from, tl_dtype to)
{
    bool negative = is_signed(from) && value.i < 0;
    uint64_t magnitude = negative ? -value.u : value.u;

    if (to == TL_FP64)
        return (tl_number){.f = negative ? -(double)magnitude : (double)magnitude};

    float rounded = (float)(to == TL_FP32 ? magnitude : round_to_odd(magnitude));
    return decode_float(round_float(negative ? -rounded : rounded, to), to);
}

static tl_number float_to_integer(double value, tl_dtype to)
{
    if (isnan(value))
        return (tl_number){.u = 0};
    if (value >= upper_limit(to))
        return (tl_number){.u = greatest(to)};
    if (value <= (double)least(to))
        return (tl_number){.i = least(to)};
    return value < 0 ? (tl_number){.i = (int64_t)value} : (tl_number){.u = (uint64_t)value};
}

tl_number tl_number_convert(tl_number value, tl_dtype from, tl_dtype to)
{
    if (to == TL_BOOL)
        return (tl_number){.u = is_float(from) ? value.f != 0 : value.u != 0};
    if (!is_float(from))
        return is_float(to) ? integer_to_float(value, from, to) : wrap(value.u, to);
    if (!is_float(to))
        return float_to_integer(value.f, to);
    if (to == from || to == TL_FP64)
        return value;
    return decode_float(round_float((float)value.f, to), to);
}

bool tl_number_fits(tl_number value, tl_dtype from, tl_dtype to)
{
    if (is_float(to))
        return (is_float(from) && isinf(value.f)) || !isinf(tl_number_convert(value, from, to).f);

    uint64_t most = to == TL_BOOL ? 1 : greatest(to);
    if (!is_float(from))
        return is_signed(from) && value.i < 0 ? value.i >= least(to) : value.u <= most;
    if (value.f < 0)
        return (double)float_to_integer(value.f, to).i == value.f;

    uint64_t whole = float_to_integer(value.f, to).u;
    return value.f < upper_limit(to) && (double)whole == value.f && whole <= most;
}

tl_number tl_computed_nan(tl_dtype dtype)
{
    uint32_t bits = dtype == TL_FP32 ? INT32_MAX : INT16_MAX;
    return tl_number_load(&bits, dtype);
}
