/* Numbers as text. The locale does not matter, because no decimal point is passed to the C library
 * or taken from its output. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "numeric/number.h"

enum {
    ROUND_TRIP_DIGITS = 17,
    DECISIVE_DIGITS = 800, /* Later digits matter to a double only by being zero or not. */
    EXPONENT_ROOM = 32
};
#define EXPONENT_LIMIT INT64_C(1000000000000000)

typedef struct decimal {
    uint64_t digits;
    int exponent; /* Of the last digit. */
} decimal;

static decimal nearest_decimal(double magnitude, int digit_count)
{
    char text[64];
    decimal result = {0};
    const char *at = text;

    (void)snprintf(text, sizeof text, "%.*e", digit_count - 1, magnitude);
    for (; *at != 'e'; at++)
        if (*at >= '0' && *at <= '9')
            result.digits = (result.digits * 10) + (uint64_t)(*at - '0');
    result.exponent = (int)strtol(at + 1, NULL, 10) - (digit_count - 1);
    return result;
}

static double read_back(decimal value, tl_dtype dtype)
{
    char text[64];

    (void)snprintf(text, sizeof text, "%" PRIu64 "e%d", value.digits, value.exponent);
    return tl_number_convert((tl_number){.f = strtod(text, NULL)}, TL_FP64, dtype).f;
}

static decimal shortest_decimal(double magnitude, tl_dtype dtype)
{
    for (int count = 1; count < ROUND_TRIP_DIGITS; count++) {
        decimal nearest = nearest_decimal(magnitude, count);
        if (read_back(nearest, dtype) == magnitude)
            return nearest;
        /* More numbers round to a power of two from above than from below. */
        nearest.digits++;
        if (read_back(nearest, dtype) == magnitude)
            return nearest;
    }
    return nearest_decimal(magnitude, ROUND_TRIP_DIGITS);
}

/* Lays the digits out as Python does, so that a float never looks like an integer. */
static void write_decimal(char *text, size_t room, decimal value)
{
    char digits[ROUND_TRIP_DIGITS + 4];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, value.digits);
    int point = count + value.exponent;
    bool scientific = point < -3 || point > 16;
    int whole = scientific ? 1 : point;
    int end = scientific || count > whole ? count : whole + 1;
    size_t size = 0;

    for (int i = whole > 0 ? 0 : whole - 1; i < end; i++) {
        if (i == whole)
            text[size++] = '.';
        text[size++] = (char)(i >= 0 && i < count ? digits[i] : '0');
    }
    text[size] = '\0';
    if (scientific)
        (void)snprintf(text + size, room - size, "e%+03d", point - 1);
}

const char *tl_number_text(char text[TL_NUMBER_TEXT_SIZE], tl_number value, tl_dtype dtype)
{
    if (tl_dtype_in(dtype, TL_SIGNED_INTS)) {
        (void)snprintf(text, TL_NUMBER_TEXT_SIZE, "%" PRId64, value.i);
    } else if (!tl_dtype_in(dtype, TL_FLOATS | TL_DT(FP64))) {
        (void)snprintf(text, TL_NUMBER_TEXT_SIZE, "%" PRIu64, value.u);
    } else {
        char *unsigned_text = text;
        if (signbit(value.f))
            *unsigned_text++ = '-';
        if (isfinite(value.f))
            write_decimal(unsigned_text, TL_NUMBER_TEXT_SIZE - 1,
                          shortest_decimal(fabs(value.f), dtype));
        else
            memcpy(unsigned_text, isnan(value.f) ? "nan" : "inf", sizeof "nan");
    }
    return text;
}

typedef struct cursor {
    const char *at;
    const char *end;
} cursor;

static int lower_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool take(cursor *text, const char *word)
{
    const char *at = text->at;

    for (; *word != '\0'; word++, at++)
        if (at == text->end || lower_case(*at) != *word)
            return false;
    text->at = at;
    return true;
}

/* Returns true if the sign is a minus. */
static bool take_sign(cursor *text) { return !take(text, "+") && take(text, "-"); }

static bool at_digit(const cursor *text, bool hex)
{
    int letter = text->at < text->end ? lower_case(*text->at) : 0;

    return (letter >= '0' && letter <= '9') || (hex && letter >= 'a' && letter <= 'f');
}

static bool take_exponent(cursor *text, int64_t *exponent)
{
    bool negative = take_sign(text);
    bool any = at_digit(text, false);

    for (; at_digit(text, false); text->at++)
        if (*exponent < EXPONENT_LIMIT)
            *exponent = (*exponent * 10) + (*text->at - '0');
    if (negative)
        *exponent = -*exponent;
    return any;
}

/* Copies the digits that matter as a whole number, and counts the places that its point lies
 * further right. Gives the number of digits copied, or 0 if the text has none. */
static size_t take_digits(cursor *text, bool hex, char *digits, int64_t *places)
{
    size_t count = 0;
    bool fraction = false;

    for (;; text->at++) {
        fraction = fraction || take(text, ".");
        if (!at_digit(text, hex))
            return count;
        if (fraction)
            --*places;
        if (count == 1 && digits[0] == '0')
            count = 0;
        if (count < DECISIVE_DIGITS) {
            digits[count++] = *text->at;
        } else {
            ++*places;
            if (*text->at != '0')
                digits[count - 1] = '1';
        }
    }
}

static bool take_magnitude(cursor *text, double *magnitude)
{
    char plain[2 + DECISIVE_DIGITS + EXPONENT_ROOM] = "0x";
    bool hex = take(text, "0x");
    char *digits = hex ? plain + 2 : plain;
    const char *marker = hex ? "p" : "e";
    int64_t places = 0;
    int64_t exponent = 0;
    size_t count = take_digits(text, hex, digits, &places);

    if (count == 0 || (take(text, marker) && !take_exponent(text, &exponent)))
        return false;
    (void)snprintf(digits + count, EXPONENT_ROOM, "%s%" PRId64, marker,
                   exponent + (hex ? 4 * places : places));
    *magnitude = strtod(plain, NULL);
    return true;
}

bool tl_parse_float(const char *text, size_t size, double *value)
{
    cursor rest = {text, text + size};
    bool negative = take_sign(&rest);
    double magnitude = INFINITY;

    if (take(&rest, "nan"))
        magnitude = NAN;
    else if (!take(&rest, "inf") && !take_magnitude(&rest, &magnitude))
        return false;
    if (rest.at != rest.end)
        return false;
    *value = negative ? -magnitude : magnitude;
    return true;
}
