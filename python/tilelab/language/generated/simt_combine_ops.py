"""SIMT: functions of several numbers. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("simt.abs", "scalar")
def abs(value: float) -> Any:
    """Return the magnitude. The least integer stays as it is.

    value: a scalar; INT32, INT64, FP16, BF16, FP32
    """
    raise outside_kernel("simt.abs")


@op("simt.copysign", "scalar")
def copysign(magnitude: float, sign: float) -> Any:
    """Return magnitude with the sign bit of sign.

    magnitude: a scalar; FP32
    sign: a scalar; dtype of `magnitude`
    """
    raise outside_kernel("simt.copysign")


@op("simt.max", "scalar")
def max(lhs: float, rhs: float) -> Any:
    """Return the larger operand, ignoring a single NaN.

    lhs: a scalar; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16, FP32
    rhs: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.max")


@op("simt.min", "scalar")
def min(lhs: float, rhs: float) -> Any:
    """Return the smaller operand, ignoring a single NaN.

    lhs: a scalar; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16, FP32
    rhs: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.min")


@op("simt.max_nan", "scalar")
def max_nan(lhs: float, rhs: float) -> Any:
    """Return the larger operand, or NaN if either is.

    lhs: a scalar; FP16, BF16
    rhs: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.max_nan")


@op("simt.min_nan", "scalar")
def min_nan(lhs: float, rhs: float) -> Any:
    """Return the smaller operand, or NaN if either is.

    lhs: a scalar; FP16, BF16
    rhs: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.min_nan")


@op("simt.equ", "scalar")
def equ(lhs: float, rhs: float) -> Any:
    """Return whether lhs == rhs or either is NaN.

    lhs: a scalar; FP16, BF16
    rhs: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.equ")


@op("simt.geu", "scalar")
def geu(lhs: float, rhs: float) -> Any:
    """Return whether lhs >= rhs or either is NaN.

    lhs: a scalar; FP16, BF16
    rhs: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.geu")


@op("simt.gtu", "scalar")
def gtu(lhs: float, rhs: float) -> Any:
    """Return whether lhs > rhs or either is NaN.

    lhs: a scalar; FP16, BF16
    rhs: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.gtu")


@op("simt.leu", "scalar")
def leu(lhs: float, rhs: float) -> Any:
    """Return whether lhs <= rhs or either is NaN.

    lhs: a scalar; FP16, BF16
    rhs: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.leu")


@op("simt.ltu", "scalar")
def ltu(lhs: float, rhs: float) -> Any:
    """Return whether lhs < rhs or either is NaN.

    lhs: a scalar; FP16, BF16
    rhs: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.ltu")


@op("simt.fma", "scalar")
def fma(lhs: float, rhs: float, addend: float) -> Any:
    """Return lhs * rhs + addend, rounded once.

    lhs: a scalar; FP16, BF16, FP32
    rhs: a scalar; dtype of `lhs`
    addend: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.fma")


@op("simt.fma_relu", "scalar")
def fma_relu(lhs: float, rhs: float, addend: float) -> Any:
    """Return fma(lhs, rhs, addend), or 0 if that is negative.

    lhs: a scalar; FP16, BF16
    rhs: a scalar; dtype of `lhs`
    addend: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.fma_relu")


@op("simt.pow", "scalar")
def pow(lhs: float, rhs: float) -> Any:
    """Return lhs ** rhs.

    lhs: a scalar; FP32
    rhs: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.pow")


@op("simt.fmod", "scalar")
def fmod(lhs: float, rhs: float) -> Any:
    """Return lhs - rhs * trunc(lhs / rhs), exactly.

    lhs: a scalar; FP32
    rhs: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.fmod")


@op("simt.remainder", "scalar")
def remainder(lhs: float, rhs: float) -> Any:
    """Return lhs - rhs * rint(lhs / rhs), exactly.

    lhs: a scalar; FP32
    rhs: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.remainder")


@op("simt.fdim", "scalar")
def fdim(lhs: float, rhs: float) -> Any:
    """Return lhs - rhs, or 0 if lhs <= rhs.

    lhs: a scalar; FP32
    rhs: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.fdim")


@op("simt.atan2", "scalar")
def atan2(y: float, x: float) -> Any:
    """Return the angle of the point (x, y), in [-pi, pi].

    y: a scalar; FP32
    x: a scalar; dtype of `y`
    """
    raise outside_kernel("simt.atan2")


@op("simt.nextafter", "scalar")
def nextafter(value: float, direction: float) -> Any:
    """Return the next float from value towards direction.

    value: a scalar; FP32
    direction: a scalar; dtype of `value`
    """
    raise outside_kernel("simt.nextafter")


@op("simt.hypot", "scalar")
def hypot(lhs: float, rhs: float) -> Any:
    """Return the length of the vector (lhs, rhs).

    lhs: a scalar; FP32
    rhs: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.hypot")


@op("simt.rhypot", "scalar")
def rhypot(lhs: float, rhs: float) -> Any:
    """Return 1 / hypot(lhs, rhs).

    lhs: a scalar; FP32
    rhs: a scalar; dtype of `lhs`
    """
    raise outside_kernel("simt.rhypot")


@op("simt.norm3d", "scalar")
def norm3d(x: float, y: float, z: float) -> Any:
    """Return the length of the vector (x, y, z).

    x: a scalar; FP32
    y: a scalar; dtype of `x`
    z: a scalar; dtype of `x`
    """
    raise outside_kernel("simt.norm3d")


@op("simt.rnorm3d", "scalar")
def rnorm3d(x: float, y: float, z: float) -> Any:
    """Return 1 / norm3d(x, y, z).

    x: a scalar; FP32
    y: a scalar; dtype of `x`
    z: a scalar; dtype of `x`
    """
    raise outside_kernel("simt.rnorm3d")


@op("simt.norm4d", "scalar")
def norm4d(x: float, y: float, z: float, w: float) -> Any:
    """Return the length of the vector (x, y, z, w).

    x: a scalar; FP32
    y: a scalar; dtype of `x`
    z: a scalar; dtype of `x`
    w: a scalar; dtype of `x`
    """
    raise outside_kernel("simt.norm4d")


@op("simt.rnorm4d", "scalar")
def rnorm4d(x: float, y: float, z: float, w: float) -> Any:
    """Return 1 / norm4d(x, y, z, w).

    x: a scalar; FP32
    y: a scalar; dtype of `x`
    z: a scalar; dtype of `x`
    w: a scalar; dtype of `x`
    """
    raise outside_kernel("simt.rnorm4d")


@op("simt.ldexp", "scalar")
def ldexp(value: float, exponent: int) -> Any:
    """Return value * 2 ** exponent.

    value: a scalar; FP32
    exponent: an integer; INT32
    """
    raise outside_kernel("simt.ldexp")


@op("simt.scalbn", "scalar")
def scalbn(value: float, exponent: int) -> Any:
    """Return value * 2 ** exponent.

    value: a scalar; FP32
    exponent: an integer; INT32, INT64
    """
    raise outside_kernel("simt.scalbn")


@op("simt.jn", "scalar")
def jn(order: int, value: float) -> Any:
    """Return the Bessel function of the first kind, or NaN for a negative order.

    order: an integer; INT32
    value: a scalar; FP32
    """
    raise outside_kernel("simt.jn")


@op("simt.yn", "scalar")
def yn(order: int, value: float) -> Any:
    """Return the Bessel function of the second kind, or NaN for a negative order.

    order: an integer; INT32
    value: a scalar; FP32
    """
    raise outside_kernel("simt.yn")
