#include "numeric/convert.h"

#include <stdlib.h>
#include <string.h>

#include "numeric/formats.h"

#define SIGNED_INTEGERS (TL_SIGNED_INTS | TL_DT(INT4))
#define INTEGERS (TL_INTS | TL_DT(INT4) | TL_DT(UINT4))

typedef enum value_class { FINITE, INFINITE, NOT_A_NUMBER } value_class;

/* A finite value is digits * 2^exponent. A NaN's digits are its payload, from bit 63 down. */
typedef struct exact {
    value_class class;
    bool negative;
    uint64_t digits;
    int exponent;
} exact;

static uint64_t low_bits(unsigned count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static uint64_t sign_bit(tl_dtype dtype) { return (low_bits(tl_dtypes[dtype].bits) >> 1) + 1; }

static int larger(int a, int b) { return a > b ? a : b; }

/* The exponent of the leading 1 of a value that is not 0. */
static int leading(exact value) { return value.exponent + 63 - __builtin_clzll(value.digits); }

static exact decode_hf8(bool negative, unsigned code)
{
    if (code == 0)
        return (exact){.class = negative ? NOT_A_NUMBER : FINITE};
    if (code == tl_float_formats[TL_HF8].overflow)
        return (exact){.class = INFINITE, .negative = negative};
    if (code < tl_hf8_bands[0].prefix)
        return (exact){FINITE, negative, 1, (int)code - TL_HF8_DENORMAL_BIAS};

    const tl_hf8_band *band = &tl_hf8_bands[TL_HF8_BANDS - 1];
    while (code < band->prefix)
        band--;
    unsigned one = 1U << band->fraction_bits;
    int size = band->first + (int)(((code - band->prefix) & ~band->below_one) / one);
    return (exact){FINITE, negative, one + (code % one),
                   (code & band->below_one ? -size : size) - band->fraction_bits};
}

static exact decode(tl_dtype dtype, uint64_t bits)
{
    const tl_float_format *format = &tl_float_formats[dtype];
    uint64_t sign = sign_bit(dtype), code = bits & (sign - 1);
    bool top_bit = (bits & sign) != 0;
    if (tl_dtype_in(dtype, INTEGERS)) {
        bool negative = top_bit && tl_dtype_in(dtype, SIGNED_INTEGERS);
        return (exact){FINITE, negative, negative ? sign - code : code | (bits & sign), 0};
    }
    if (dtype == TL_HF8)
        return decode_hf8(top_bit, (unsigned)code);
    if (dtype == TL_FP8E8M0) {
        if ((uint8_t)bits == format->nan)
            return (exact){.class = NOT_A_NUMBER};
        return (exact){FINITE, false, 1, (uint8_t)bits + format->least_exponent};
    }
    if (code > format->largest) {
        bool infinite = code == format->overflow && code != format->nan;
        uint64_t payload = tl_dtypes[dtype].bits > 8 ? code << (64 - format->fraction_bits) : 0;
        return (exact){infinite ? INFINITE : NOT_A_NUMBER, top_bit, payload, 0};
    }
    int steps = larger((int)(code >> format->fraction_bits) - 1, 0);
    return (exact){FINITE, top_bit, code - ((uint64_t)steps << format->fraction_bits),
                   format->least_exponent + steps - format->fraction_bits};
}

/* `rest` is what lies below the last place that is kept, from bit 63 down; it is not 0. */
static bool rounds_up(const tl_conversion *how, exact value, bool odd, uint64_t rest)
{
    const uint64_t half = UINT64_C(1) << 63;
    switch (how->rounding) {
    case TL_TIES_EVEN:
        return rest > half || (rest == half && odd);
    case TL_DOWNWARD:
        return value.negative;
    case TL_UPWARD:
        return !value.negative;
    case TL_TOWARD_ZERO:
        return false;
    case TL_TO_ODD:
        return !odd;
    case TL_HYBRID:
        if (abs(leading(value)) < 4)
            return rest >= half;
        return rest >=
               (how->from == TL_FP32 ? value.digits << 50 : (value.digits << 63) | half / 2);
    default:
        return rest >= half;
    }
}

/* Rounds to a multiple of 2^place. */
static exact round_to_place(const tl_conversion *how, exact value, int place)
{
    int dropped = place - value.exponent;
    if (dropped <= 0)
        return value;
    uint64_t kept = dropped < 64 ? value.digits >> dropped : 0;
    uint64_t rest = dropped <= 64 ? value.digits << (64 - dropped) : value.digits != 0;
    kept += rest != 0 && rounds_up(how, value, kept & 1U, rest);
    return (exact){FINITE, value.negative, kept, place};
}

/* The value in units of 2^place, of which it is a multiple; modulo 2^64. */
static uint64_t in_units(exact value, int place)
{
    int shift = value.exponent - place;
    if (abs(shift) >= 64)
        return 0;
    return shift >= 0 ? value.digits << shift : value.digits >> -shift;
}

static uint64_t encode_integer(const tl_conversion *how, exact value)
{
    uint64_t all = low_bits(tl_dtypes[how->to].bits), limit = value.negative ? 0 : all;
    if (tl_dtype_in(how->to, SIGNED_INTEGERS))
        limit = (all >> 1) + value.negative;
    if (value.class == NOT_A_NUMBER)
        return 0;
    if (value.class == INFINITE && how->saturation == TL_WRAPPED)
        return value.negative ? 0 : all;

    uint64_t magnitude = limit;
    if (value.class == FINITE) {
        value = round_to_place(how, value, 0);
        magnitude = in_units(value, 0);
        bool too_large = magnitude > limit || (value.digits != 0 && leading(value) >= 64);
        if (too_large && tl_saturates(how->saturation))
            magnitude = limit;
    }
    return (value.negative ? -magnitude : magnitude) & all;
}

static const tl_hf8_band *band_of(int exponent)
{
    const tl_hf8_band *band = &tl_hf8_bands[TL_HF8_BANDS - 1];
    while (abs(exponent) < band->first)
        band--;
    return band;
}

/* The exponent of the format's last place, among values that lead with 2^exponent. */
static int last_place(tl_dtype dtype, int exponent)
{
    const tl_float_format *format = &tl_float_formats[dtype];
    exponent = larger(exponent, format->least_exponent);
    if (dtype != TL_HF8)
        return exponent - format->fraction_bits;
    return exponent - (exponent < -TL_HF8_MOST_EXPONENT ? 0 : band_of(exponent)->fraction_bits);
}

#define TOO_LARGE UINT64_MAX

static uint64_t hf8_code(int exponent, uint64_t units)
{
    if (exponent < -TL_HF8_MOST_EXPONENT)
        return exponent + TL_HF8_DENORMAL_BIAS;
    const tl_hf8_band *band = band_of(exponent);
    uint64_t code = band->prefix +
                    ((uint64_t)(abs(exponent) - band->first) << band->fraction_bits) +
                    (exponent < 0 ? band->below_one : 0) + units - (1U << band->fraction_bits);
    bool beyond = exponent > TL_HF8_MOST_EXPONENT || code == tl_float_formats[TL_HF8].overflow;
    return beyond ? TOO_LARGE : code;
}

/* The code, without its sign, of a finite value once it is rounded. */
static uint64_t finite_code(const tl_conversion *how, exact value)
{
    const tl_float_format *format = &tl_float_formats[how->to];
    if (how->to_whole)
        value = round_to_place(how, value, 0);
    if (value.digits != 0)
        value = round_to_place(how, value, last_place(how->to, leading(value)));
    if (value.digits == 0)
        return 0;

    int exponent = leading(value);
    uint64_t units = in_units(value, last_place(how->to, exponent));
    if (how->to == TL_HF8)
        return hf8_code(exponent, units);
    uint64_t code = larger(exponent - format->least_exponent, 0);
    if (how->to != TL_FP8E8M0)
        code = (code << format->fraction_bits) + units;
    return code > format->largest ? TOO_LARGE : code;
}

static bool may_overflow(tl_rounding rounding, bool negative)
{
    return rounding != TL_TOWARD_ZERO && rounding != TL_TO_ODD &&
           rounding != (negative ? TL_UPWARD : TL_DOWNWARD);
}

static uint64_t encode_float(const tl_conversion *how, exact value)
{
    const tl_float_format *format = &tl_float_formats[how->to];
    uint64_t sign = value.negative && how->to != TL_FP8E8M0 ? sign_bit(how->to) : 0;
    if (value.class == NOT_A_NUMBER) {
        if (how->saturation == TL_SATURATED || format->nan == 0)
            return 0;
        bool has_payload = tl_dtypes[how->to].bits > 8;
        return sign | format->nan |
               (has_payload ? value.digits >> (64 - format->fraction_bits) : 0);
    }
    uint64_t code = value.class == FINITE ? finite_code(how, value) : TOO_LARGE;
    if (code == TOO_LARGE) {
        bool overflows = !tl_saturates(how->saturation);
        if (value.class == INFINITE)
            overflows |= how->saturation == TL_SATURATED_IF_FINITE;
        else
            overflows &= may_overflow(how->rounding, value.negative);
        code = overflows ? format->overflow : format->largest;
    }
    return code == 0 && how->to == TL_HF8 ? 0 : sign | code;
}

uint64_t tl_convert(const tl_conversion *how, uint64_t bits)
{
    exact value = decode(how->from, bits);
    /* This pair only appends zeros, so a signalling NaN stays one, as in half.h. */
    if (value.class == NOT_A_NUMBER && how->from == TL_BF16 && how->to == TL_FP32 &&
        how->saturation != TL_SATURATED)
        return (bits & UINT16_MAX) << 16;
    return tl_dtype_in(how->to, INTEGERS) ? encode_integer(how, value) : encode_float(how, value);
}

void tl_convert_element(const tl_conversion *how, void *to, const void *from, size_t index)
{
    size_t from_bit = index * tl_dtypes[how->from].bits, to_bit = index * tl_dtypes[how->to].bits;
    uint8_t *target = (uint8_t *)to + (to_bit / 8);
    uint64_t bits = 0;
    memcpy(&bits, (const uint8_t *)from + (from_bit / 8), tl_dtype_size(how->from));
    bits = tl_convert(how, bits >> (from_bit % 8));
    if (tl_dtype_in(how->to, TL_NIBBLES))
        bits = (bits << (to_bit % 8)) | (*target & (0xf0U >> (to_bit % 8)));
    memcpy(target, &bits, tl_dtype_size(how->to));
}
