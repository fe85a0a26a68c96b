/* One scalar of any of TL_SCALAR_DTYPES, and conversions between them. */
#ifndef TL_NUMERIC_NUMBER_H
#define TL_NUMERIC_NUMBER_H

#include "numeric/dtype.h"

/* Integers are extended to 64 bits by their own sign, and a bool is 0 or 1. A float is the double
 * of the same value, with a NaN's sign and payload. TL_FP64 is accepted as a source. */
typedef union tl_number {
    int64_t i;
    uint64_t u;
    double f;
} tl_number;

/* Reads and writes one element at any alignment. A load and a store keep every bit. */
tl_number tl_number_load(const void *element, tl_dtype dtype);
void tl_number_store(void *element, tl_dtype dtype, tl_number value);

/* As a C cast: integers wrap; floats round once to nearest even (a TL_FP64 passes through fp32
 * on its way to a narrower float, as a literal does on the device); a float becomes an integer
 * by truncation, saturating, with NaN as 0; anything but zero is true. */
tl_number tl_number_convert(tl_number value, tl_dtype from, tl_dtype to);

/* Whether `to` holds the value: an integer type exactly, a float type without turning a finite
 * value into an infinity. */
bool tl_number_fits(tl_number value, tl_dtype from, tl_dtype to);

#define TL_NUMBER_TEXT_SIZE 32

/* The shortest text that reads back as the value, whatever the locale. Returns `text`. */
const char *tl_number_text(char text[TL_NUMBER_TEXT_SIZE], tl_number value, tl_dtype dtype);

/* Reads all of text[0..size) as a decimal or hexadecimal float, "inf" or "nan", with an optional
 * sign, whatever the locale. */
bool tl_parse_float(const char *text, size_t size, double *value);

/* The NaN that the device computes in FP32, FP16 or BF16: every bit is set but the sign. */
tl_number tl_computed_nan(tl_dtype dtype);

#endif
