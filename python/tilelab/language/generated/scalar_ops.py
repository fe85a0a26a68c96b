"""Scalars. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.datatype import DataType
from tilelab.language.marks import op, outside_kernel

__all__ = ["astype", "ceil", "ceildiv", "const", "floor", "max", "min", "scalar_abs"]


@op("min", "scalar")
def min(lhs: float, rhs: float) -> Any:
    """Return the smaller of two scalars. A NaN gives NaN.

    lhs: a scalar
    rhs: a scalar
    """
    raise outside_kernel("min")


@op("max", "scalar")
def max(lhs: float, rhs: float) -> Any:
    """Return the larger of two scalars. A NaN gives NaN.

    lhs: a scalar
    rhs: a scalar
    """
    raise outside_kernel("max")


@op("ceildiv", "scalar")
def ceildiv(lhs: float, rhs: float) -> Any:
    """Return lhs / rhs, rounded up.

    lhs: a scalar
    rhs: a scalar
    """
    raise outside_kernel("ceildiv")


@op("scalar_abs", "scalar")
def scalar_abs(x: float) -> Any:
    """Return the magnitude of a scalar; also spelled abs(x).

    x: a scalar
    """
    raise outside_kernel("scalar_abs")


@op("ceil", "scalar")
def ceil(x: float) -> Any:
    """Round a scalar up, keeping its dtype.

    x: a scalar
    """
    raise outside_kernel("ceil")


@op("floor", "scalar")
def floor(x: float) -> Any:
    """Round a scalar down, keeping its dtype.

    x: a scalar
    """
    raise outside_kernel("floor")


@op("astype", "scalar")
def astype(x: float, dtype: DataType) -> Any:
    """Convert a scalar: integers wrap, floats round to nearest even or truncate to an integer.
    No scalar is a 4-bit type or an 8-bit float.

    x: a scalar
    dtype: a dtype
    """
    raise outside_kernel("astype")


@op("const", "scalar")
def const(value: float, dtype: DataType) -> Any:
    """Return a constant of the given dtype.

    value: a constant number
    dtype: a dtype; BOOL, INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16,
        BF16, FP32
    """
    raise outside_kernel("const")
