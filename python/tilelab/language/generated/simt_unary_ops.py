"""SIMT: functions of one float. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.datatype import DataType
from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("simt.isnan", "scalar")
def isnan(value: float) -> Any:
    """Return whether value is a NaN.

    value: a scalar; FP16, BF16, FP32
    """
    raise outside_kernel("simt.isnan")


@op("simt.isinf", "scalar")
def isinf(value: float) -> Any:
    """Return whether value is an infinity.

    value: a scalar; FP16, BF16, FP32
    """
    raise outside_kernel("simt.isinf")


@op("simt.isfinite", "scalar")
def isfinite(value: float) -> Any:
    """Return whether value is neither an infinity nor a NaN.

    value: a scalar; FP16, FP32
    """
    raise outside_kernel("simt.isfinite")


@op("simt.signbit", "scalar")
def signbit(value: float) -> Any:
    """Return the sign bit, as an INT32.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.signbit")


@op("simt.ilogb", "scalar")
def ilogb(value: float) -> Any:
    """Return the binary exponent, as an INT32: the least for 0 and NaN, the greatest for an
    infinity.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.ilogb")


@op("simt.rint", "scalar")
def rint(value: float, *, dtype: DataType | None = None) -> Any:
    """Round to a whole number, ties to even. With dtype=DT_INT64, an FP32 gives a saturated
    integer.

    value: a scalar; FP16, BF16, FP32
    dtype: a dtype
    """
    raise outside_kernel("simt.rint")


@op("simt.round", "scalar")
def round(value: float, *, dtype: DataType | None = None) -> Any:
    """Round to a whole number, ties away from zero. With dtype=DT_INT64, an FP32 gives a
    saturated integer.

    value: a scalar; FP16, BF16, FP32
    dtype: a dtype
    """
    raise outside_kernel("simt.round")


@op("simt.floor", "scalar")
def floor(value: float) -> Any:
    """Return value rounded down.

    value: a scalar; FP16, BF16, FP32
    """
    raise outside_kernel("simt.floor")


@op("simt.ceil", "scalar")
def ceil(value: float) -> Any:
    """Return value rounded up.

    value: a scalar; FP16, BF16, FP32
    """
    raise outside_kernel("simt.ceil")


@op("simt.trunc", "scalar")
def trunc(value: float) -> Any:
    """Return value rounded towards zero.

    value: a scalar; FP16, BF16, FP32
    """
    raise outside_kernel("simt.trunc")


@op("simt.saturate", "scalar")
def saturate(value: float) -> Any:
    """Return value clamped to [0, 1], and 0 for NaN.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.saturate")


@op("simt.rcp", "scalar")
def rcp(value: float) -> Any:
    """Return 1 / value.

    value: a scalar; FP16, BF16
    """
    raise outside_kernel("simt.rcp")


@op("simt.sqrt", "scalar")
def sqrt(value: float) -> Any:
    """Return the square root.

    value: a scalar; FP16, BF16, FP32
    """
    raise outside_kernel("simt.sqrt")


@op("simt.rsqrt", "scalar")
def rsqrt(value: float) -> Any:
    """Return 1 / sqrt(value).

    value: a scalar; FP16, BF16, FP32
    """
    raise outside_kernel("simt.rsqrt")


@op("simt.cbrt", "scalar")
def cbrt(value: float) -> Any:
    """Return the cube root.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.cbrt")


@op("simt.rcbrt", "scalar")
def rcbrt(value: float) -> Any:
    """Return 1 / cbrt(value).

    value: a scalar; FP32
    """
    raise outside_kernel("simt.rcbrt")


@op("simt.exp", "scalar")
def exp(value: float) -> Any:
    """Return e ** value.

    value: a scalar; FP16, BF16, FP32
    """
    raise outside_kernel("simt.exp")


@op("simt.exp2", "scalar")
def exp2(value: float) -> Any:
    """Return 2 ** value.

    value: a scalar; FP16, BF16, FP32
    """
    raise outside_kernel("simt.exp2")


@op("simt.exp10", "scalar")
def exp10(value: float) -> Any:
    """Return 10 ** value.

    value: a scalar; FP16, BF16, FP32
    """
    raise outside_kernel("simt.exp10")


@op("simt.expm1", "scalar")
def expm1(value: float) -> Any:
    """Return exp(value) - 1, accurate near 0.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.expm1")


@op("simt.log", "scalar")
def log(value: float) -> Any:
    """Return the natural logarithm.

    value: a scalar; FP16, BF16, FP32
    """
    raise outside_kernel("simt.log")


@op("simt.log2", "scalar")
def log2(value: float) -> Any:
    """Return the logarithm to base 2.

    value: a scalar; FP16, BF16, FP32
    """
    raise outside_kernel("simt.log2")


@op("simt.log10", "scalar")
def log10(value: float) -> Any:
    """Return the logarithm to base 10.

    value: a scalar; FP16, BF16, FP32
    """
    raise outside_kernel("simt.log10")


@op("simt.log1p", "scalar")
def log1p(value: float) -> Any:
    """Return log(1 + value), accurate near 0.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.log1p")


@op("simt.logb", "scalar")
def logb(value: float) -> Any:
    """Return floor(log2(abs(value))), as a float.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.logb")


@op("simt.sin", "scalar")
def sin(value: float) -> Any:
    """Return the sine.

    value: a scalar; FP16, BF16, FP32
    """
    raise outside_kernel("simt.sin")


@op("simt.cos", "scalar")
def cos(value: float) -> Any:
    """Return the cosine.

    value: a scalar; FP16, BF16, FP32
    """
    raise outside_kernel("simt.cos")


@op("simt.tan", "scalar")
def tan(value: float) -> Any:
    """Return the tangent.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.tan")


@op("simt.sinpi", "scalar")
def sinpi(value: float) -> Any:
    """Return sin(pi * value).

    value: a scalar; FP32
    """
    raise outside_kernel("simt.sinpi")


@op("simt.cospi", "scalar")
def cospi(value: float) -> Any:
    """Return cos(pi * value).

    value: a scalar; FP32
    """
    raise outside_kernel("simt.cospi")


@op("simt.tanpi", "scalar")
def tanpi(value: float) -> Any:
    """Return tan(pi * value).

    value: a scalar; FP32
    """
    raise outside_kernel("simt.tanpi")


@op("simt.asin", "scalar")
def asin(value: float) -> Any:
    """Return the inverse sine.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.asin")


@op("simt.acos", "scalar")
def acos(value: float) -> Any:
    """Return the inverse cosine.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.acos")


@op("simt.atan", "scalar")
def atan(value: float) -> Any:
    """Return the inverse tangent.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.atan")


@op("simt.sinh", "scalar")
def sinh(value: float) -> Any:
    """Return the hyperbolic sine.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.sinh")


@op("simt.cosh", "scalar")
def cosh(value: float) -> Any:
    """Return the hyperbolic cosine.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.cosh")


@op("simt.tanh", "scalar")
def tanh(value: float) -> Any:
    """Return the hyperbolic tangent.

    value: a scalar; FP16, BF16, FP32
    """
    raise outside_kernel("simt.tanh")


@op("simt.asinh", "scalar")
def asinh(value: float) -> Any:
    """Return the inverse hyperbolic sine.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.asinh")


@op("simt.acosh", "scalar")
def acosh(value: float) -> Any:
    """Return the inverse hyperbolic cosine.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.acosh")


@op("simt.atanh", "scalar")
def atanh(value: float) -> Any:
    """Return the inverse hyperbolic tangent.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.atanh")


@op("simt.erf", "scalar")
def erf(value: float) -> Any:
    """Return the error function.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.erf")


@op("simt.erfc", "scalar")
def erfc(value: float) -> Any:
    """Return 1 - erf(value), accurate in the tail.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.erfc")


@op("simt.erfcx", "scalar")
def erfcx(value: float) -> Any:
    """Return exp(value ** 2) * erfc(value).

    value: a scalar; FP32
    """
    raise outside_kernel("simt.erfcx")


@op("simt.erfinv", "scalar")
def erfinv(value: float) -> Any:
    """Return the inverse of erf.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.erfinv")


@op("simt.erfcinv", "scalar")
def erfcinv(value: float) -> Any:
    """Return the inverse of erfc.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.erfcinv")


@op("simt.normcdf", "scalar")
def normcdf(value: float) -> Any:
    """Return the standard normal distribution function.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.normcdf")


@op("simt.normcdfinv", "scalar")
def normcdfinv(value: float) -> Any:
    """Return the inverse of normcdf.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.normcdfinv")


@op("simt.tgamma", "scalar")
def tgamma(value: float) -> Any:
    """Return the gamma function.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.tgamma")


@op("simt.lgamma", "scalar")
def lgamma(value: float) -> Any:
    """Return log(abs(tgamma(value))).

    value: a scalar; FP32
    """
    raise outside_kernel("simt.lgamma")


@op("simt.j0", "scalar")
def j0(value: float) -> Any:
    """Return the Bessel function of the first kind, of order 0.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.j0")


@op("simt.j1", "scalar")
def j1(value: float) -> Any:
    """Return the Bessel function of the first kind, of order 1.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.j1")


@op("simt.y0", "scalar")
def y0(value: float) -> Any:
    """Return the Bessel function of the second kind, of order 0.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.y0")


@op("simt.y1", "scalar")
def y1(value: float) -> Any:
    """Return the Bessel function of the second kind, of order 1.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.y1")


@op("simt.cyl_bessel_i0", "scalar")
def cyl_bessel_i0(value: float) -> Any:
    """Return the modified Bessel function I0.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.cyl_bessel_i0")


@op("simt.cyl_bessel_i1", "scalar")
def cyl_bessel_i1(value: float) -> Any:
    """Return the modified Bessel function I1.

    value: a scalar; FP32
    """
    raise outside_kernel("simt.cyl_bessel_i1")
