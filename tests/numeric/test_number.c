#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "helpers/check.h"
#include "numeric/half.h"
#include "numeric/number.h"

static tl_number real(double value) { return (tl_number){.f = value}; }

static tl_number whole(int64_t value) { return (tl_number){.i = value}; }

static tl_number from_double(double value, tl_dtype to)
{
    return tl_number_convert(real(value), TL_FP64, to);
}

static tl_number from_int(int64_t value, tl_dtype to)
{
    return tl_number_convert(whole(value), TL_INT64, to);
}

static void test_load_and_store_keep_every_bit(void)
{
    for (tl_dtype dtype = TL_INT8; dtype <= TL_FP64; dtype++)
        for (uint64_t pattern = 0; pattern <= UINT16_MAX; pattern++) {
            uint64_t bits = pattern * UINT64_C(0x0001000100010001);
            uint8_t copy[10] = {0};
            size_t size = tl_dtype_size(dtype);

            tl_number_store(copy + 1, dtype, tl_number_load(&bits, dtype));
            CHECK_MSG(memcmp(copy + 1, &bits, size) == 0 && copy[size + 1] == 0, "%s %x",
                      tl_dtypes[dtype].name, (unsigned)pattern);
        }
    CHECK(tl_number_load("\xfe", TL_INT8).i == -2);
    CHECK(tl_number_load("\xfe", TL_UINT8).i == 254);
    CHECK(tl_number_load("\xfe", TL_BOOL).i == 1);
    CHECK(tl_number_load("\x40\xc0", TL_BF16).f == -3);
}

static void test_fp16_values_follow_the_format(void)
{
    for (uint16_t bits = 0; bits < TL_FP16_INFINITY; bits++) {
        int exponent = bits >> 10;
        double expected = exponent ? ldexp(1024 + (bits & 1023), exponent - 25) : ldexp(bits, -24);
        CHECK(tl_fp16_widen(bits) == expected && tl_fp16_widen(bits | 0x8000U) == -expected);
    }
}

static void check_every_tie(float (*widen)(uint16_t), uint16_t (*narrow)(float), unsigned infinity)
{
    for (uint16_t low = 0; low + 1U < infinity; low++) {
        uint16_t high = (uint16_t)(low + 1);
        float tie = (float)(((double)widen(low) + widen(high)) / 2);

        CHECK(narrow(tie) == (low % 2 ? high : low));
        CHECK(narrow(nextafterf(tie, 0)) == low);
        CHECK(narrow(-nextafterf(tie, INFINITY)) == (high | 0x8000U));
    }
    CHECK(narrow(INFINITY) == infinity);
    CHECK(narrow(tl_fp32_from_bits(TL_FP32_INFINITY + 1)) > infinity);
}

static void test_conversions(void)
{
    CHECK(from_int(300, TL_INT8).i == 44);
    CHECK(from_int(200, TL_INT8).i == -56);
    CHECK(from_int(-1, TL_UINT32).u == UINT32_MAX);
    CHECK(from_int(256, TL_BOOL).u == 1);
    CHECK(from_int(2049, TL_FP16).f == 2048);
    CHECK(from_int(INT64_MIN, TL_BF16).f == -0x1p63);
    CHECK(tl_number_convert(whole(-1), TL_UINT64, TL_FP32).f == 0x1p64);
    /* Just above a tie, where rounding twice would go down. */
    CHECK(from_int(0x1010000000000001, TL_BF16).f == 0x1.02p60);
    CHECK(from_int(0x1000001000000001, TL_FP32).f == 0x1.000002p60);
    CHECK(from_double(2049.00001, TL_FP16).f == 2048);
    CHECK(from_double(-2.9, TL_INT8).i == -2);
    CHECK(from_double(-2.9, TL_UINT8).i == 0);
    CHECK(from_double(0x1p63, TL_INT64).i == INT64_MAX);
    CHECK(from_double(0x1p63, TL_UINT64).u == UINT64_C(1) << 63);
    CHECK(from_double(-INFINITY, TL_INT16).i == INT16_MIN);
    CHECK(from_double(NAN, TL_INT32).i == 0);
    CHECK(from_double(NAN, TL_BOOL).i == 1);
    CHECK(from_double(-0.0, TL_BOOL).i == 0);
    CHECK(isnan(from_double(NAN, TL_FP16).f));
}

static void test_fits(void)
{
    static const struct {
        double value;
        tl_dtype to;
        bool fits;
    } cases[] = {
        {127, TL_INT8, true},        {128, TL_INT8, false},      {-128, TL_INT8, true},
        {-129, TL_INT8, false},      {0.5, TL_INT8, false},      {-0.5, TL_INT8, false},
        {-1, TL_UINT8, false},       {-0.0, TL_UINT8, true},     {0x1p63, TL_INT64, false},
        {-0x1p63, TL_INT64, true},   {0x1p64, TL_UINT64, false}, {NAN, TL_INT32, false},
        {INFINITY, TL_INT32, false}, {1, TL_BOOL, true},         {2, TL_BOOL, false},
        {65519, TL_FP16, true},      {65520, TL_FP16, false},    {1e39, TL_FP32, false},
        {1e-60, TL_FP32, true},      {-INFINITY, TL_FP16, true}, {NAN, TL_BF16, true},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double value = cases[i].value;
        CHECK_MSG(tl_number_fits(real(value), TL_FP64, cases[i].to) == cases[i].fits, "case %zu",
                  i);
        if (fabs(value) < 1e9 && value == floor(value))
            CHECK(tl_number_fits(whole((int64_t)value), TL_INT64, cases[i].to) == cases[i].fits);
    }
    CHECK(!tl_number_fits(whole(-1), TL_UINT64, TL_INT64));
    CHECK(!tl_number_fits(whole(-1), TL_INT64, TL_UINT64));
}

static bool prints_as(tl_number value, tl_dtype dtype, const char *expected)
{
    char text[TL_NUMBER_TEXT_SIZE];

    return strcmp(tl_number_text(text, value, dtype), expected) == 0;
}

static void test_text(void)
{
    static const char *const doubles[] = {"0.0",
                                          "-0.0",
                                          "300.0",
                                          "12.25",
                                          "0.0001",
                                          "1e-05",
                                          "1e+16",
                                          "1000000000000000.0",
                                          "5e-324",
                                          "-1.7976931348623157e+308",
                                          "0.30000000000000004",
                                          "-inf",
                                          "nan",
                                          "5.960464477539063e-08"};

    for (size_t i = 0; i < sizeof doubles / sizeof *doubles; i++)
        CHECK_MSG(prints_as(real(strtod(doubles[i], NULL)), TL_FP64, doubles[i]), "%s", doubles[i]);
    CHECK(prints_as(real(0.1F), TL_FP32, "0.1"));
    CHECK(prints_as(real(0.333251953125), TL_FP16, "0.3333"));
    CHECK(prints_as(whole(INT64_MIN), TL_INT64, "-9223372036854775808"));
    CHECK(prints_as(whole(-1), TL_UINT64, "18446744073709551615"));
}

static void test_parsing(void)
{
    static const char *const good[] = {"1",        "+1.",   "-.5",    "007.50E+2",
                                       "0.000",    "1e400", "1e-400", "0x1.8p1",
                                       "-0X.Ap-3", "0xff",  "-inf",   "1e99999999999999999999999",
                                       "4.9e-324"};
    static const char *const bad[] = {"",   "-",   ".",  "1e",  "1e+",  "1.2.3", "1..", " 1",
                                      "1 ", "1,5", "0x", "+-1", "nanx", "1p3",   "e5"};
    char tie[1000] = "9007199254740993.";
    double value = 0;

    for (size_t i = 0; i < sizeof good / sizeof *good; i++)
        CHECK_MSG(tl_parse_float(good[i], strlen(good[i]), &value) &&
                      value == strtod(good[i], NULL),
                  "%s", good[i]);
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        CHECK_MSG(!tl_parse_float(bad[i], strlen(bad[i]), &value), "%s", bad[i]);
    CHECK(tl_parse_float("-nan", 4, &value) && isnan(value) && signbit(value));

    /* The thousandth character breaks the tie. */
    memset(tie + 17, '0', sizeof tie - 17);
    tie[sizeof tie - 1] = '1';
    CHECK(tl_parse_float(tie, sizeof tie - 1, &value) && value == 0x1p53);
    CHECK(tl_parse_float(tie, sizeof tie, &value) && value == 0x1p53 + 2);
}

int main(void)
{
    test_load_and_store_keep_every_bit();
    test_fp16_values_follow_the_format();
    check_every_tie(tl_fp16_widen, tl_fp16_narrow, TL_FP16_INFINITY);
    check_every_tie(tl_bf16_widen, tl_bf16_narrow, TL_BF16_INFINITY);
    test_conversions();
    test_fits();
    test_text();
    test_parsing();
    return check_status();
}
