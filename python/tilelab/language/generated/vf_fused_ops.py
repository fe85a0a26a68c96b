"""vf: fused arithmetic. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.datatype import DataType
from tilelab.language.generated.constants import (
    CastLayout,
    MergeMode,
)
from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("vf.exp_sub", "register")
def exp_sub(
    src0: Any,
    src1: Any,
    preg: Any,
    layout: CastLayout = CastLayout.ZERO,
    dtype: DataType | None = None,
) -> Any:
    """Return exp(src0 - src1) in FP32. Of FP16 sources, `layout` picks the even or odd lanes.

    src0: a register; FP16, FP32
    src1: a register; dtype of `src0`
    preg: a mask register
    layout: a member of pl.CastLayout
    dtype: a dtype
    """
    raise outside_kernel("vf.exp_sub")


@op("vf.axpy", "register")
def axpy(
    src: Any, scalar: float, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None
) -> Any:
    """Return src * scalar + dst, rounded once; dst is the variable that the call is assigned to.

    src: a register; INT64, UINT64, FP16, FP32
    scalar: a scalar
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.axpy")


@op("vf.mul_add_dst", "register")
def mul_add_dst(
    src0: Any, src1: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None
) -> Any:
    """Return src0 * src1 + dst, rounded once; dst is the variable that the call is assigned to.

    src0: a register; INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16, FP32
    src1: a register
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.mul_add_dst")


@op("vf.mul_dst_add", "register")
def mul_dst_add(
    src0: Any, src1: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None
) -> Any:
    """Return dst * src0 + src1, rounded once; dst is the variable that the call is assigned to.

    src0: a register; FP16, BF16, FP32
    src1: a register
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.mul_dst_add")


@op("vf.axpy_acc", "register")
def axpy_acc(
    dst: Any, src: Any, scalar: float, preg: Any, mode: MergeMode = MergeMode.ZEROING
) -> Any:
    """Return src * scalar + dst, rounded once.

    dst: a register
    src: a register; INT64, UINT64, FP16, FP32
    scalar: a scalar
    preg: a mask register
    mode: a member of pl.MergeMode
    """
    raise outside_kernel("vf.axpy_acc")


@op("vf.mul_add_dst_acc", "register")
def mul_add_dst_acc(
    dst: Any, src0: Any, src1: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING
) -> Any:
    """Return src0 * src1 + dst, rounded once.

    dst: a register
    src0: a register; INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16, FP32
    src1: a register
    preg: a mask register
    mode: a member of pl.MergeMode
    """
    raise outside_kernel("vf.mul_add_dst_acc")


@op("vf.mul_dst_add_acc", "register")
def mul_dst_add_acc(
    dst: Any, src0: Any, src1: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING
) -> Any:
    """Return dst * src0 + src1, rounded once.

    dst: a register
    src0: a register; FP16, BF16, FP32
    src1: a register
    preg: a mask register
    mode: a member of pl.MergeMode
    """
    raise outside_kernel("vf.mul_dst_add_acc")
