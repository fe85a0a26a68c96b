/* SIMT functions of several floats, and those that take integers as well. */
#include <inttypes.h>
#include <math.h>

#include "ops/simt/math_operands.h"

enum { LHS, RHS, ADDEND };

typedef enum operation {
    POW,
    FMOD,
    REMAINDER,
    FDIM,
    ATAN2,
    NEXTAFTER,
    MAX,
    MIN,
    MAX_NAN,
    MIN_NAN,
    FMA,
    FMA_RELU,
    NORM,
    RECIPROCAL_NORM,
    FIRST_KIND,
    SECOND_KIND,
} operation;

/* fmax and fmin leave the order of the zeros to the platform. */
static double extreme(bool larger, double a, double b)
{
    bool ascending = a == b ? signbit(a) != 0 : a < b;
    return ascending == larger ? b : a;
}

static double combine(operation op, double a, double b)
{
    switch (op) {
    case POW:
        /* A signalling NaN would spoil the cases that ignore NaN. */
        return a == 1 || b == 0 ? 1 : pow(a, b);
    case FMOD:
        return fmod(a, b);
    case REMAINDER:
        return remainder(a, b);
    case FDIM:
        return fdim(a, b);
    case ATAN2:
        return atan2(a, b);
    case NEXTAFTER:
        /* Between the two zeros the device stays at a, where C goes to b. */
        return a == b ? a : nextafterf((float)a, (float)b);
    default:
        return isunordered(a, b) ? NAN : extreme(op == MAX || op == MAX_NAN, a, b);
    }
}

static tl_status give_of_floats(tl_core *core, const tl_step *step, tl_number a, tl_number b)
{
    operation op = (operation)step->instr->op->kernel;
    /* Given a NaN, these return one of their operands untouched. */
    if (isunordered(a.f, b.f) && (op == MAX || op == MIN))
        return tl_give_number(core, step, isnan(a.f) ? b : a);
    if (isunordered(a.f, b.f) && op == FDIM)
        return tl_give_number(core, step, isnan(a.f) ? a : b);
    return tl_simt_give_rounded(core, step, combine(op, a.f, b.f));
}

static tl_status exec_binary(tl_core *core, const tl_step *step)
{
    tl_number a = tl_simt_operand(core, step, LHS), b = tl_simt_operand(core, step, RHS);
    if (tl_dtype_in(step->dtype, TL_FLOATS))
        return give_of_floats(core, step, a, b);
    bool ascending = step->dtype == TL_UINT64 ? a.u < b.u : a.i < b.i;
    return tl_give_number(core, step, ascending == (step->instr->op->kernel == MAX) ? b : a);
}

/* This and copysign change only the sign bit, even of a NaN. */
static tl_status exec_abs(tl_core *core, const tl_step *step)
{
    tl_number x = tl_simt_operand(core, step, 0);
    if (tl_dtype_in(step->dtype, TL_FLOATS))
        return tl_give_number(core, step, (tl_number){.f = fabs(x.f)});
    x.u = x.i < 0 ? -x.u : x.u;
    return tl_give_number(core, step, tl_number_convert(x, TL_UINT64, step->dtype));
}

static tl_status exec_copysign(tl_core *core, const tl_step *step)
{
    tl_number a = tl_simt_operand(core, step, LHS), b = tl_simt_operand(core, step, RHS);
    return tl_give_number(core, step, (tl_number){.f = copysign(a.f, b.f)});
}

enum { LESS = 1, EQUAL = 2, GREATER = 4 };

/* The op's kernel is the set of orders for which it holds. */
static tl_status exec_unordered(tl_core *core, const tl_step *step)
{
    double a = tl_simt_operand(core, step, LHS).f, b = tl_simt_operand(core, step, RHS).f;
    int order = (LESS * (a < b)) | (EQUAL * (a == b)) | (GREATER * (a > b));
    return tl_give_int(core, step, order == 0 || (order & step->instr->op->kernel) != 0);
}

/* a + b, rounded to odd, so that the later rounding to a narrower float is the only one to count.
 */
static double sum_to_odd(double a, double b)
{
    tl_number sum = {.f = a + b};
    double share = sum.f - a, lost = (a - (sum.f - share)) + (b - share);
    if (isfinite(sum.f) && lost != 0 && sum.u % 2 == 0)
        sum.i += (lost > 0) == (sum.f > 0) ? 1 : -1;
    return sum.f;
}

static tl_status exec_fma(tl_core *core, const tl_step *step)
{
    double exact_product = tl_simt_operand(core, step, LHS).f * tl_simt_operand(core, step, RHS).f;
    double sum = sum_to_odd(exact_product, tl_simt_operand(core, step, ADDEND).f);
    return tl_simt_give_rounded(core, step,
                                step->instr->op->kernel == FMA_RELU && sum <= 0 ? 0 : sum);
}

/* No square of an fp32 leaves the range of a double. An infinity outweighs a NaN. */
static tl_status exec_norm(tl_core *core, const tl_step *step)
{
    double sum = 0;
    for (int i = 0; tl_operand_of(step->instr, i)->name != NULL && !isinf(sum); i++) {
        double x = tl_simt_operand(core, step, i).f;
        sum = isinf(x) ? INFINITY : sum + (x * x);
    }
    return tl_simt_give_rounded(core, step,
                                step->instr->op->kernel == NORM ? sqrt(sum) : 1 / sqrt(sum));
}

/* A shift that takes any fp32 out of range, but no double. */
enum { MAX_SHIFT = 400 };

static tl_status exec_scale(tl_core *core, const tl_step *step)
{
    tl_number x = tl_simt_operand(core, step, LHS);
    if (isnan(x.f))
        return tl_give_number(core, step, x);
    int64_t shift = tl_number_at(core, step, RHS).i;
    if (shift < -MAX_SHIFT || shift > MAX_SHIFT)
        shift = shift < 0 ? -MAX_SHIFT : MAX_SHIFT;
    return tl_simt_give_rounded(core, step, ldexp(x.f, (int)shift));
}

/* The time grows with the order, and a launch cannot be interrupted within one call. */
enum { MAX_ORDER = 1 << 16, SLOW_ORDER = 64 };

static tl_status exec_bessel(tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    int64_t order = tl_number_at(core, step, LHS).i;
    double x = tl_simt_operand(core, step, RHS).f;
    if (order > MAX_ORDER)
        return tl_fault(core, instr, TL_NOT_SUPPORTED,
                        "the order is %" PRId64 ", but orders above %d are not supported", order,
                        MAX_ORDER);
    if (order >= SLOW_ORDER && !tl_may_go_on(core, instr))
        return TL_FAILED;
    if (order < 0)
        return tl_simt_give_rounded(core, step, NAN);
    if (instr->op->kernel == SECOND_KIND)
        return tl_simt_give_rounded(core, step, yn((int)order, x));
    bool vanishes = order >= 2 && (x == 0 || isinf(x)); /* To +0, whatever the sign of x. */
    return tl_simt_give_rounded(core, step, vanishes ? 0 : jn((int)order, x));
}

#define NUMBER(name) {name, TL_SIMT_NUMBER}
#define FAMILY(...) TL_SIMT_FUNCTION(tl_simt_verify_same, __VA_ARGS__)
#define FP32 TL_DT(FP32)

static const tl_family binary = FAMILY(exec_binary, NUMBER("lhs"), NUMBER("rhs"));
static const tl_family angle = FAMILY(exec_binary, NUMBER("y"), NUMBER("x"));
static const tl_family neighbour = FAMILY(exec_binary, NUMBER("value"), NUMBER("direction"));
static const tl_family magnitude = FAMILY(exec_abs, NUMBER("value"));
static const tl_family with_sign = FAMILY(exec_copysign, NUMBER("magnitude"), NUMBER("sign"));
static const tl_family fused = FAMILY(exec_fma, NUMBER("lhs"), NUMBER("rhs"), NUMBER("addend"));
static const tl_family norm2 = FAMILY(exec_norm, NUMBER("lhs"), NUMBER("rhs"));
static const tl_family norm3 = FAMILY(exec_norm, NUMBER("x"), NUMBER("y"), NUMBER("z"));
static const tl_family norm4 =
    FAMILY(exec_norm, NUMBER("x"), NUMBER("y"), NUMBER("z"), NUMBER("w"));
static const tl_family scale =
    FAMILY(exec_scale, NUMBER("value"), {"exponent", TL_INDEX, .dtypes = TL_DT(INT32)});
static const tl_family wide_scale =
    FAMILY(exec_scale, NUMBER("value"), {"exponent", TL_INDEX, .dtypes = TL_SIGNED_WORDS});
static const tl_family bessel =
    FAMILY(exec_bessel, {"order", TL_INDEX, .dtypes = TL_DT(INT32)}, NUMBER("value"));
static const tl_family unordered =
    TL_SIMT_FUNCTION(tl_simt_verify_bool, exec_unordered, NUMBER("lhs"), NUMBER("rhs"));

const tl_op tl_simt_combine_ops[] = {
    {"simt.abs", &magnitude, 0, TL_FLOATS | TL_SIGNED_WORDS,
     "Return the magnitude. The least integer stays as it is."},
    {"simt.copysign", &with_sign, 0, FP32, "Return magnitude with the sign bit of sign."},
    {"simt.max", &binary, MAX, TL_NUMBERS, "Return the larger operand, ignoring a single NaN."},
    {"simt.min", &binary, MIN, TL_NUMBERS, "Return the smaller operand, ignoring a single NaN."},
    {"simt.max_nan", &binary, MAX_NAN, TL_HALVES,
     "Return the larger operand, or NaN if either is."},
    {"simt.min_nan", &binary, MIN_NAN, TL_HALVES,
     "Return the smaller operand, or NaN if either is."},
    {"simt.equ", &unordered, EQUAL, TL_HALVES, "Return whether lhs == rhs or either is NaN."},
    {"simt.geu", &unordered, GREATER | EQUAL, TL_HALVES,
     "Return whether lhs >= rhs or either is NaN."},
    {"simt.gtu", &unordered, GREATER, TL_HALVES, "Return whether lhs > rhs or either is NaN."},
    {"simt.leu", &unordered, LESS | EQUAL, TL_HALVES,
     "Return whether lhs <= rhs or either is NaN."},
    {"simt.ltu", &unordered, LESS, TL_HALVES, "Return whether lhs < rhs or either is NaN."},
    {"simt.fma", &fused, FMA, TL_FLOATS, "Return lhs * rhs + addend, rounded once."},
    {"simt.fma_relu", &fused, FMA_RELU, TL_HALVES,
     "Return fma(lhs, rhs, addend), or 0 if that is negative."},
    {"simt.pow", &binary, POW, FP32, "Return lhs ** rhs."},
    {"simt.fmod", &binary, FMOD, FP32, "Return lhs - rhs * trunc(lhs / rhs), exactly."},
    {"simt.remainder", &binary, REMAINDER, FP32, "Return lhs - rhs * rint(lhs / rhs), exactly."},
    {"simt.fdim", &binary, FDIM, FP32, "Return lhs - rhs, or 0 if lhs <= rhs."},
    {"simt.atan2", &angle, ATAN2, FP32, "Return the angle of the point (x, y), in [-pi, pi]."},
    {"simt.nextafter", &neighbour, NEXTAFTER, FP32,
     "Return the next float from value towards direction."},
    {"simt.hypot", &norm2, NORM, FP32, "Return the length of the vector (lhs, rhs)."},
    {"simt.rhypot", &norm2, RECIPROCAL_NORM, FP32, "Return 1 / hypot(lhs, rhs)."},
    {"simt.norm3d", &norm3, NORM, FP32, "Return the length of the vector (x, y, z)."},
    {"simt.rnorm3d", &norm3, RECIPROCAL_NORM, FP32, "Return 1 / norm3d(x, y, z)."},
    {"simt.norm4d", &norm4, NORM, FP32, "Return the length of the vector (x, y, z, w)."},
    {"simt.rnorm4d", &norm4, RECIPROCAL_NORM, FP32, "Return 1 / norm4d(x, y, z, w)."},
    {"simt.ldexp", &scale, 0, FP32, "Return value * 2 ** exponent."},
    {"simt.scalbn", &wide_scale, 0, FP32, "Return value * 2 ** exponent."},
    {"simt.jn", &bessel, FIRST_KIND, FP32,
     "Return the Bessel function of the first kind, or NaN for a negative order."},
    {"simt.yn", &bessel, SECOND_KIND, FP32,
     "Return the Bessel function of the second kind, or NaN for a negative order."},
    {0},
};
