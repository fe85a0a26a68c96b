"""vf: bitwise ops. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.datatype import DataType
from tilelab.language.generated.constants import (
    MergeMode,
)
from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("vf.and_", "register")
def and_(
    src0: Any,
    src1: Any,
    preg: Any,
    mode: MergeMode = MergeMode.ZEROING,
    dtype: DataType | None = None,
    *,
    previous: Any = None,
) -> Any:
    """Return src0 & src1.

    src0: a register or a mask register
    src1: a register or a mask register
    preg: a mask register
    mode: a member of pl.MergeMode
    dtype: a dtype
    previous: a register or a mask register
    """
    raise outside_kernel("vf.and_")


@op("vf.or_", "register")
def or_(
    src0: Any,
    src1: Any,
    preg: Any,
    mode: MergeMode = MergeMode.ZEROING,
    dtype: DataType | None = None,
    *,
    previous: Any = None,
) -> Any:
    """Return src0 | src1.

    src0: a register or a mask register
    src1: a register or a mask register
    preg: a mask register
    mode: a member of pl.MergeMode
    dtype: a dtype
    previous: a register or a mask register
    """
    raise outside_kernel("vf.or_")


@op("vf.xor", "register")
def xor(
    src0: Any,
    src1: Any,
    preg: Any,
    mode: MergeMode = MergeMode.ZEROING,
    dtype: DataType | None = None,
    *,
    previous: Any = None,
) -> Any:
    """Return src0 ^ src1.

    src0: a register or a mask register
    src1: a register or a mask register
    preg: a mask register
    mode: a member of pl.MergeMode
    dtype: a dtype
    previous: a register or a mask register
    """
    raise outside_kernel("vf.xor")


@op("vf.not_", "register")
def not_(src: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING, *, previous: Any = None) -> Any:
    """Return ~src.

    src: a register or a mask register; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.not_")


@op("vf.shift_left", "register")
def shift_left(
    src: Any,
    shift: int,
    preg: Any,
    mode: MergeMode = MergeMode.ZEROING,
    dtype: DataType | None = None,
    *,
    previous: Any = None,
) -> Any:
    """Return src << shift, of integers.

    src: a register
    shift: an integer or a register
    preg: a mask register
    mode: a member of pl.MergeMode
    dtype: a dtype
    previous: a register or a mask register
    """
    raise outside_kernel("vf.shift_left")


@op("vf.shift_right", "register")
def shift_right(
    src: Any,
    shift: int,
    preg: Any,
    mode: MergeMode = MergeMode.ZEROING,
    dtype: DataType | None = None,
    *,
    previous: Any = None,
) -> Any:
    """Return src >> shift, of integers. Signed ones keep their sign.

    src: a register
    shift: an integer or a register
    preg: a mask register
    mode: a member of pl.MergeMode
    dtype: a dtype
    previous: a register or a mask register
    """
    raise outside_kernel("vf.shift_right")
