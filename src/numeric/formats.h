/* How floats are encoded. The table is in the header so that SIMD kernels can fold it. */
#ifndef TL_NUMERIC_FORMATS_H
#define TL_NUMERIC_FORMATS_H

#include "numeric/dtype.h"

/* Codes leave out the sign bit. */
typedef struct tl_float_format {
    int fraction_bits;  /* The maximum, since HiFloat8's precision varies. */
    int least_exponent; /* Of a value with a leading 1. */
    uint64_t largest;   /* The code of the largest finite value, */
    uint64_t overflow;  /* of what lies beyond it, */
    uint64_t nan;       /* and of the NaN that conversions give. */
} tl_float_format;

static const tl_float_format tl_float_formats[TL_DTYPE_COUNT] = {
    [TL_FP64] = {52, -1022, 0x7fefffffffffffff, 0x7ff0000000000000, 0x7ff8000000000000},
    [TL_FP32] = {23, -126, 0x7f7fffff, 0x7f800000, 0x7fc00000},
    [TL_BF16] = {7, -126, 0x7f7f, 0x7f80, 0x7fc0},
    [TL_FP16] = {10, -14, 0x7bff, 0x7c00, 0x7e00},
    [TL_FP8E5M2] = {2, -14, 0x7b, 0x7c, 0x7e},
    [TL_FP8E4M3FN] = {3, -6, 0x7e, 0x7f, 0x7f},
    [TL_FP8E8M0] = {0, -127, 0xfe, 0xfe, 0xff}, /* No sign and no zero. */
    [TL_HF8] = {3, -22, 0x6e, 0x6f, 0x80},      /* NaN takes the place of -0. */
    [TL_FP4E2M1] = {1, 0, 7, 7, 0},
    [TL_FP4E1M2] = {2, 0, 7, 7, 0},
};

/* HiFloat8 is a sign, a prefix that picks a band, the exponent's sign and size, and a fraction. */
typedef struct tl_hf8_band {
    int first; /* The least size of an exponent in the band. */
    int fraction_bits;
    unsigned prefix;
    unsigned below_one; /* The exponent's sign bit. */
} tl_hf8_band;

enum {
    TL_HF8_BANDS = 5,
    TL_HF8_MOST_EXPONENT = 15,
    TL_HF8_DENORMAL_BIAS = 23, /* Codes 1..7 are the powers of two from 2^-22. */
};

static const tl_hf8_band tl_hf8_bands[TL_HF8_BANDS] = {
    {0, 3, 0x08, 0}, {1, 3, 0x10, 0x08}, {2, 3, 0x20, 0x10}, {4, 2, 0x40, 0x10}, {8, 1, 0x60, 0x10},
};

#endif
