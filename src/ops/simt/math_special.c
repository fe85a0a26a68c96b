#include "ops/simt/math_special.h"

#include <math.h>

/* From the starts used here, Newton's method has converged by then. */
enum { NEWTON_STEPS = 6 };

/* The reductions are exact, so the zeros and poles are too. */
double tl_sinpi(double x)
{
    double turn = remainder(x, 2);
    if (fabs(turn) > 0.5)
        turn = copysign(1, turn) - turn;
    return turn == 0 ? copysign(0, x) : sin(M_PI * turn);
}

double tl_cospi(double x) { return sin(M_PI * (0.5 - fabs(remainder(x, 2)))); }

/* As on the device, and unlike in C, a zero has the sign of x at odd integers too. */
double tl_tanpi(double x)
{
    double sine = tl_sinpi(x);
    return sine == 0 ? sine : sine / tl_cospi(x);
}

double tl_erfcx(double x)
{
    if (x < 25)
        return exp(x * x) * erfc(x);
    /* erfc is about to underflow, and the asymptotic series needs few terms. */
    double sum = 1;
    for (int odd = 15; odd > 0; odd -= 2)
        sum = 1 - (sum * odd / (2 * x * x));
    return sum * M_2_SQRTPI / (2 * x);
}

/* For |y| <= 1/2. */
static double central_erfinv(double y)
{
    double x = y / M_2_SQRTPI;
    for (int step = 0; step < NEWTON_STEPS; step++)
        x -= (erf(x) - y) * exp(x * x) / M_2_SQRTPI;
    return x;
}

/* For y <= 1/2. log(erfc) is concave, so the steps descend to the root from this upper bound. */
static double tail_erfcinv(double y)
{
    double x = sqrt(-log(y));
    for (int step = 0; step < NEWTON_STEPS && isfinite(x); step++) {
        double tail = erfc(x);
        x += log(tail / y) * tail * exp(x * x) / M_2_SQRTPI;
    }
    return x;
}

double tl_erfinv(double y)
{
    return copysign(fabs(y) <= 0.5 ? central_erfinv(y) : tail_erfcinv(1 - fabs(y)), y);
}

double tl_erfcinv(double y) { return y <= 0.5 ? tail_erfcinv(y) : tl_erfinv(1 - y); }

double tl_normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }

double tl_normcdfinv(double p) { return p == 0.5 ? 0 : -M_SQRT2 * tl_erfcinv(2 * p); }

/* The power series of I0(x), or of I1(x) / (x / 2). Its terms are positive, so nothing cancels. */
static double bessel_series(int order, double x)
{
    if (fabs(x) > 100) /* Both overflow fp32 near 92. */
        return INFINITY;
    double sum = 1, term = 1;
    for (int k = 1; term > sum * 0x1p-60; k++) {
        term *= x * x / (4 * k * (k + order));
        sum += term;
    }
    return sum;
}

double tl_bessel_i0(double x) { return bessel_series(0, x); }

double tl_bessel_i1(double x) { return x / 2 * bessel_series(1, x); }
