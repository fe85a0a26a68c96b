/* The error of fp32 exp and log against the C library's fp64, and their bits on every instruction
 * set. `test_exp_log 1` tries all 2^32 inputs; the argument is the stride between them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "helpers/check.h"
#include "kernels/elementwise.h"
#include "numeric/half.h"

enum { BATCH = 4096, DEFAULT_STRIDE = 4099 };

static double ulps(float actual, double exact)
{
    float nearest = fabs(exact) >= 0x1.ffffffp127 ? copysignf(INFINITY, exact < 0 ? -1.0F : 1.0F)
                                                  : (float)exact;
    if (isnan(exact))
        return tl_fp32_bits(actual) == TL_FP32_DEVICE_NAN ? 0 : INFINITY;
    if (!isfinite(actual) || isinf(nearest) || exact == 0)
        return tl_fp32_bits(actual) == tl_fp32_bits(nearest) ? 0 : INFINITY;
    int exponent = fabs(exact) < 0x1p-126 ? -126 : ilogb(exact);
    return ldexp(fabs(actual - exact), 23 - exponent);
}

static void compute(tl_isa isa, tl_unary op, uint32_t *out, uint32_t *in)
{
    tl_unary_kernels(isa)->unary[op][TL_FP32]((tl_plane){(uint8_t *)out, 0},
                                              (tl_plane){(uint8_t *)in, 0}, (tl_extent){1, BATCH});
}

static void measure(const char *name, tl_unary op, double (*exact)(double), uint64_t stride)
{
    uint32_t in[BATCH], out[BATCH], other[BATCH];
    double worst = 0;
    float worst_input = 0;

    for (uint64_t bits = 0; bits <= UINT32_MAX;) {
        for (size_t i = 0; i < BATCH; i++, bits += stride)
            in[i] = (uint32_t)bits;
        compute(TL_ISA_BASELINE, op, out, in);
        for (tl_isa isa = tl_isa_best(); isa > TL_ISA_BASELINE; isa--) {
            compute(isa, op, other, in);
            CHECK_MSG(memcmp(out, other, sizeof out) == 0, "%s differs on set %d", name, isa);
        }
        for (size_t i = 0; i < BATCH; i++) {
            float x = tl_fp32_from_bits(in[i]);
            double error = ulps(tl_fp32_from_bits(out[i]), exact(x));
            if (error > worst) {
                worst = error;
                worst_input = x;
            }
        }
    }
    printf("%s: at most %.4f ULP, at %a\n", name, worst, worst_input);
    CHECK(worst < 1);
}

static double flushed(double x) { return fabs(x) < 0x1p-126 ? copysign(0, x) : x; }

static double flushed_exp(double x) { return flushed(exp(x)); }

static double flushed_log(double x) { return log(flushed(x)); }

int main(int argc, char **argv)
{
    uint64_t stride = argc > 1 ? strtoul(argv[1], NULL, 10) : DEFAULT_STRIDE;

    if (CHECK(stride > 0 && stride <= UINT32_MAX)) {
        measure("exp", TL_UNARY_EXP, flushed_exp, stride);
        measure("log", TL_UNARY_LOG, flushed_log, stride);
        measure("precise exp", TL_UNARY_EXP_PRECISE, exp, stride);
        measure("precise log", TL_UNARY_LOG_PRECISE, log, stride);
    }
    return check_status();
}
