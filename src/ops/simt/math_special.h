/* Functions that libm lacks. They take fp32 values, and are accurate far beyond fp32. */
#ifndef TL_OPS_SIMT_MATH_SPECIAL_H
#define TL_OPS_SIMT_MATH_SPECIAL_H

double tl_sinpi(double x);
double tl_cospi(double x);
double tl_tanpi(double x);
double tl_erfcx(double x);
double tl_erfinv(double y);
double tl_erfcinv(double y);
double tl_normcdf(double x);
double tl_normcdfinv(double p);
double tl_bessel_i0(double x);
double tl_bessel_i1(double x);

#endif
