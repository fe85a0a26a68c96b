"""vf: arithmetic. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.generated.constants import (
    MergeMode,
)
from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("vf.add", "register")
def add(
    src0: Any, src1: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None
) -> Any:
    """Return src0 + src1.

    src0: a register; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16,
        FP32
    src1: a register
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.add")


@op("vf.sub", "register")
def sub(
    src0: Any, src1: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None
) -> Any:
    """Return src0 - src1.

    src0: a register; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16,
        FP32
    src1: a register
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.sub")


@op("vf.mul", "register")
def mul(
    src0: Any, src1: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None
) -> Any:
    """Return src0 * src1.

    src0: a register; INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16, FP32
    src1: a register
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.mul")


@op("vf.div", "register")
def div(
    src0: Any,
    src1: Any,
    preg: Any,
    mode: MergeMode = MergeMode.ZEROING,
    precision: str | int | None = None,
    *,
    previous: Any = None,
) -> Any:
    """Return src0 / src1. Integers truncate. Subnormals count as 0 unless `precision` is true.

    src0: a register; INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, FP32
    src1: a register
    preg: a mask register
    mode: a member of pl.MergeMode
    precision: a constant integer or a string
    previous: a register or a mask register
    """
    raise outside_kernel("vf.div")


@op("vf.max", "register")
def max(
    src0: Any, src1: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None
) -> Any:
    """Return the larger of each pair of lanes.

    src0: a register; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16,
        FP32
    src1: a register
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.max")


@op("vf.min", "register")
def min(
    src0: Any, src1: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None
) -> Any:
    """Return the smaller of each pair of lanes.

    src0: a register; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16,
        FP32
    src1: a register
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.min")


@op("vf.abs_sub", "register")
def abs_sub(
    src0: Any, src1: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None
) -> Any:
    """Return |src0 - src1|.

    src0: a register; INT64, FP16, FP32
    src1: a register
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.abs_sub")


@op("vf.adds", "register")
def adds(
    src: Any, scalar: float, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None
) -> Any:
    """Return src + scalar.

    src: a register; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16,
        FP32
    scalar: a scalar
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.adds")


@op("vf.subs", "register")
def subs(
    src: Any, scalar: float, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None
) -> Any:
    """Return src - scalar.

    src: a register; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16,
        FP32
    scalar: a scalar
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.subs")


@op("vf.muls", "register")
def muls(
    src: Any, scalar: float, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None
) -> Any:
    """Return src * scalar.

    src: a register; INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16, FP32
    scalar: a scalar
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.muls")


@op("vf.maxs", "register")
def maxs(
    src: Any, scalar: float, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None
) -> Any:
    """Return src, raised to the scalar.

    src: a register; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16,
        FP32
    scalar: a scalar
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.maxs")


@op("vf.mins", "register")
def mins(
    src: Any, scalar: float, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None
) -> Any:
    """Return src, lowered to the scalar.

    src: a register; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16,
        FP32
    scalar: a scalar
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.mins")


@op("vf.abs", "register")
def abs(src: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None) -> Any:
    """Return |src|.

    src: a register; INT8, INT16, INT32, INT64, FP16, FP32
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.abs")


@op("vf.neg", "register")
def neg(src: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None) -> Any:
    """Return -src.

    src: a register; INT8, INT16, INT32, INT64, FP16, FP32
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.neg")


@op("vf.relu", "register")
def relu(src: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None) -> Any:
    """Return max(src, 0).

    src: a register; INT32, INT64, FP16, FP32
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.relu")


@op("vf.leaky_relu", "register")
def leaky_relu(
    src: Any, scalar: float, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None
) -> Any:
    """Return src, times the scalar where its sign bit is set.

    src: a register; FP16, FP32
    scalar: a scalar
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.leaky_relu")


@op("vf.prelu", "register")
def prelu(
    src: Any, slope: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None
) -> Any:
    """Return src, times the slope where its sign bit is set.

    src: a register; FP16, FP32
    slope: a register
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.prelu")


@op("vf.sqrt", "register")
def sqrt(
    src: Any,
    preg: Any,
    mode: MergeMode = MergeMode.ZEROING,
    precision: str | int | None = None,
    *,
    previous: Any = None,
) -> Any:
    """Return the square root of src. Subnormals count as 0 unless `precision` is true.

    src: a register; FP16, FP32
    preg: a mask register
    mode: a member of pl.MergeMode
    precision: a constant integer or a string
    previous: a register or a mask register
    """
    raise outside_kernel("vf.sqrt")


@op("vf.exp", "register")
def exp(
    src: Any,
    preg: Any,
    mode: MergeMode = MergeMode.ZEROING,
    precision: str | int | None = None,
    *,
    previous: Any = None,
) -> Any:
    """Return e to the power of src. Subnormals count as 0 unless `precision` is true.

    src: a register; FP16, FP32
    preg: a mask register
    mode: a member of pl.MergeMode
    precision: a constant integer or a string
    previous: a register or a mask register
    """
    raise outside_kernel("vf.exp")


@op("vf.ln", "register")
def ln(
    src: Any,
    preg: Any,
    mode: MergeMode = MergeMode.ZEROING,
    precision: str | int | None = None,
    *,
    previous: Any = None,
) -> Any:
    """Return the natural logarithm of src. Subnormals count as 0 unless `precision` is true.

    src: a register; FP16, FP32
    preg: a mask register
    mode: a member of pl.MergeMode
    precision: a constant integer or a string
    previous: a register or a mask register
    """
    raise outside_kernel("vf.ln")


@op("vf.log", "register")
def log(
    src: Any,
    preg: Any,
    mode: MergeMode = MergeMode.ZEROING,
    precision: str | int | None = None,
    *,
    previous: Any = None,
) -> Any:
    """The same as vf.ln.

    src: a register; FP16, FP32
    preg: a mask register
    mode: a member of pl.MergeMode
    precision: a constant integer or a string
    previous: a register or a mask register
    """
    raise outside_kernel("vf.log")


@op("vf.log2", "register")
def log2(
    src: Any,
    preg: Any,
    mode: MergeMode = MergeMode.ZEROING,
    precision: str | int | None = None,
    *,
    previous: Any = None,
) -> Any:
    """Return ln(src) times 1 / ln(2). Subnormals count as 0 unless `precision` is true.

    src: a register; FP16, FP32
    preg: a mask register
    mode: a member of pl.MergeMode
    precision: a constant integer or a string
    previous: a register or a mask register
    """
    raise outside_kernel("vf.log2")


@op("vf.log10", "register")
def log10(
    src: Any,
    preg: Any,
    mode: MergeMode = MergeMode.ZEROING,
    precision: str | int | None = None,
    *,
    previous: Any = None,
) -> Any:
    """Return ln(src) times 1 / ln(10). Subnormals count as 0 unless `precision` is true.

    src: a register; FP16, FP32
    preg: a mask register
    mode: a member of pl.MergeMode
    precision: a constant integer or a string
    previous: a register or a mask register
    """
    raise outside_kernel("vf.log10")
