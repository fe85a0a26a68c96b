/* SIMT functions of one float. Each computes in double and rounds once. */
#include <math.h>

#include "ops/simt/math_operands.h"
#include "ops/simt/math_special.h"

static double reciprocal(double x) { return 1 / x; }

static double reciprocal_sqrt(double x) { return 1 / sqrt(x); }

static double reciprocal_cbrt(double x) { return 1 / cbrt(x); }

static double power_of_ten(double x) { return pow(10, x); }

static double saturate(double x) { return x > 0 ? fmin(x, 1) : 0; }

/* lgamma itself writes a global, on which the blocks' threads would race. */
static double log_gamma(double x)
{
    int sign = 0;
    return lgamma_r(x, &sign);
}

#define FP32 TL_DT(FP32)

/* The name in kernels, the C function, the dtypes and what is returned. */
#define FUNCTIONS(F)                                                                               \
    F(floor, floor, TL_FLOATS, "value rounded down")                                               \
    F(ceil, ceil, TL_FLOATS, "value rounded up")                                                   \
    F(trunc, trunc, TL_FLOATS, "value rounded towards zero")                                       \
    F(saturate, saturate, FP32, "value clamped to [0, 1], and 0 for NaN")                          \
    F(rcp, reciprocal, TL_HALVES, "1 / value")                                                     \
    F(sqrt, sqrt, TL_FLOATS, "the square root")                                                    \
    F(rsqrt, reciprocal_sqrt, TL_FLOATS, "1 / sqrt(value)")                                        \
    F(cbrt, cbrt, FP32, "the cube root")                                                           \
    F(rcbrt, reciprocal_cbrt, FP32, "1 / cbrt(value)")                                             \
    F(exp, exp, TL_FLOATS, "e ** value")                                                           \
    F(exp2, exp2, TL_FLOATS, "2 ** value")                                                         \
    F(exp10, power_of_ten, TL_FLOATS, "10 ** value")                                               \
    F(expm1, expm1, FP32, "exp(value) - 1, accurate near 0")                                       \
    F(log, log, TL_FLOATS, "the natural logarithm")                                                \
    F(log2, log2, TL_FLOATS, "the logarithm to base 2")                                            \
    F(log10, log10, TL_FLOATS, "the logarithm to base 10")                                         \
    F(log1p, log1p, FP32, "log(1 + value), accurate near 0")                                       \
    F(logb, logb, FP32, "floor(log2(abs(value))), as a float")                                     \
    F(sin, sin, TL_FLOATS, "the sine")                                                             \
    F(cos, cos, TL_FLOATS, "the cosine")                                                           \
    F(tan, tan, FP32, "the tangent")                                                               \
    F(sinpi, tl_sinpi, FP32, "sin(pi * value)")                                                    \
    F(cospi, tl_cospi, FP32, "cos(pi * value)")                                                    \
    F(tanpi, tl_tanpi, FP32, "tan(pi * value)")                                                    \
    F(asin, asin, FP32, "the inverse sine")                                                        \
    F(acos, acos, FP32, "the inverse cosine")                                                      \
    F(atan, atan, FP32, "the inverse tangent")                                                     \
    F(sinh, sinh, FP32, "the hyperbolic sine")                                                     \
    F(cosh, cosh, FP32, "the hyperbolic cosine")                                                   \
    F(tanh, tanh, TL_FLOATS, "the hyperbolic tangent")                                             \
    F(asinh, asinh, FP32, "the inverse hyperbolic sine")                                           \
    F(acosh, acosh, FP32, "the inverse hyperbolic cosine")                                         \
    F(atanh, atanh, FP32, "the inverse hyperbolic tangent")                                        \
    F(erf, erf, FP32, "the error function")                                                        \
    F(erfc, erfc, FP32, "1 - erf(value), accurate in the tail")                                    \
    F(erfcx, tl_erfcx, FP32, "exp(value ** 2) * erfc(value)")                                      \
    F(erfinv, tl_erfinv, FP32, "the inverse of erf")                                               \
    F(erfcinv, tl_erfcinv, FP32, "the inverse of erfc")                                            \
    F(normcdf, tl_normcdf, FP32, "the standard normal distribution function")                      \
    F(normcdfinv, tl_normcdfinv, FP32, "the inverse of normcdf")                                   \
    F(tgamma, tgamma, FP32, "the gamma function")                                                  \
    F(lgamma, log_gamma, FP32, "log(abs(tgamma(value)))")                                          \
    F(j0, j0, FP32, "the Bessel function of the first kind, of order 0")                           \
    F(j1, j1, FP32, "the Bessel function of the first kind, of order 1")                           \
    F(y0, y0, FP32, "the Bessel function of the second kind, of order 0")                          \
    F(y1, y1, FP32, "the Bessel function of the second kind, of order 1")                          \
    F(cyl_bessel_i0, tl_bessel_i0, FP32, "the modified Bessel function I0")                        \
    F(cyl_bessel_i1, tl_bessel_i1, FP32, "the modified Bessel function I1")

#define NUMBER(name, function, dtypes, doc) FUNCTION_##name,
#define POINTER(name, function, dtypes, doc) function,
#define ROW(name, function, dtypes, doc)                                                           \
    {"simt." #name, &unary, FUNCTION_##name, dtypes, "Return " doc "."},

enum { VALUE, DTYPE };
enum { FUNCTIONS(NUMBER) };

static double (*const functions[])(double) = {FUNCTIONS(POINTER)};

/* The device composes FP32 functions of several steps. Some return a NaN before the first step, and
 * some end by copying the operand's sign. */
static double result_of_nan(int function, double x)
{
    switch (function) {
    case FUNCTION_cbrt:
    case FUNCTION_rcbrt:
    case FUNCTION_exp2:
    case FUNCTION_exp10:
    case FUNCTION_expm1:
    case FUNCTION_log2:
    case FUNCTION_logb:
    case FUNCTION_cospi:
        return x;
    case FUNCTION_cosh:
        return fabs(x);
    case FUNCTION_asin:
    case FUNCTION_atan:
    case FUNCTION_sinh:
    case FUNCTION_tanh:
        return copysign(tl_simt_computed_nan(TL_FP32).f, x);
    default:
        return tl_simt_computed_nan(TL_FP32).f;
    }
}

static tl_status exec_unary(tl_core *core, const tl_step *step)
{
    double x = tl_simt_operand(core, step, VALUE).f;
    int function = step->instr->op->kernel;
    if (isnan(x) && step->dtype == TL_FP32 && function != FUNCTION_saturate)
        return tl_give_number(core, step, (tl_number){.f = result_of_nan(function, x)});
    return tl_simt_give_rounded(core, step, functions[function](x));
}

static bool verify_nearest(tl_verifier *v)
{
    if (!tl_simt_check_scalars(v))
        return false;
    const tl_value *asked = &v->instr->arg[DTYPE];
    tl_dtype from = v->instr->dtype,
             to = asked->form == TL_ABSENT ? from : (tl_dtype)asked->constant;
    tl_dtype_set allowed = TL_BIT(from) | (from == TL_FP32 ? TL_DT(INT64) : 0);
    if (!tl_dtype_in(to, allowed))
        return tl_refuse_by(v, "simt-round-dtype",
                            "`value` is %s, so `dtype` must be %s, not %s" TL_HINT
                            "pl.simt.cast rounds to other dtypes",
                            tl_dtype_name(from), tl_dtypes_phrase(allowed).text, tl_dtype_name(to));
    return tl_yield_scalar(v, to);
}

enum { TIES_EVEN, TIES_AWAY };

static tl_status exec_nearest(tl_core *core, const tl_step *step)
{
    double x = tl_simt_operand(core, step, VALUE).f;
    tl_number whole = {.f = step->instr->op->kernel == TIES_EVEN ? rint(x) : round(x)};
    if (step->instr->result[0]->type.dtype == TL_INT64)
        return tl_give_number(core, step, tl_number_convert(whole, TL_FP64, TL_INT64));
    return tl_simt_give_rounded(core, step, whole.f);
}

enum { IS_NAN, IS_INF, IS_FINITE, SIGN_BIT, EXPONENT };

static int64_t property_of(int property, double x)
{
    switch (property) {
    case IS_NAN:
        return isnan(x) != 0;
    case IS_INF:
        return isinf(x) != 0;
    case IS_FINITE:
        return isfinite(x) != 0;
    case SIGN_BIT:
        return signbit(x) != 0;
    default:
        /* C leaves ilogb of 0 and NaN to the platform. */
        return x == 0 || isnan(x) ? INT32_MIN : ilogb(x);
    }
}

static tl_status exec_property(tl_core *core, const tl_step *step)
{
    return tl_give_int(core, step,
                       property_of(step->instr->op->kernel, tl_simt_operand(core, step, VALUE).f));
}

static const tl_family unary =
    TL_SIMT_FUNCTION(tl_simt_verify_same, exec_unary, {"value", TL_SIMT_NUMBER});
static const tl_family nearest =
    TL_SIMT_FUNCTION(verify_nearest, exec_nearest, {"value", TL_SIMT_NUMBER},
                     {"dtype", TL_DTYPE | TL_KEYWORD, "None"});
static const tl_family test =
    TL_SIMT_FUNCTION(tl_simt_verify_bool, exec_property, {"value", TL_SIMT_NUMBER});
static const tl_family field =
    TL_SIMT_FUNCTION(tl_simt_verify_int32, exec_property, {"value", TL_SIMT_NUMBER});

const tl_op tl_simt_unary_ops[] = {
    {"simt.isnan", &test, IS_NAN, TL_FLOATS, "Return whether value is a NaN."},
    {"simt.isinf", &test, IS_INF, TL_FLOATS, "Return whether value is an infinity."},
    {"simt.isfinite", &test, IS_FINITE, TL_DT(FP16) | FP32,
     "Return whether value is neither an infinity nor a NaN."},
    {"simt.signbit", &field, SIGN_BIT, FP32, "Return the sign bit, as an INT32."},
    {"simt.ilogb", &field, EXPONENT, FP32,
     "Return the binary exponent, as an INT32: the least for 0 and NaN, the greatest for an "
     "infinity."},
    {"simt.rint", &nearest, TIES_EVEN, TL_FLOATS,
     "Round to a whole number, ties to even. With dtype=DT_INT64, an FP32 gives a saturated "
     "integer."},
    {"simt.round", &nearest, TIES_AWAY, TL_FLOATS,
     "Round to a whole number, ties away from zero. With dtype=DT_INT64, an FP32 gives a saturated "
     "integer."},
    FUNCTIONS(ROW){0},
};
