"""vf: compare and select. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.datatype import DataType
from tilelab.language.generated.constants import (
    MergeMode,
)
from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("vf.eq", "mask_register")
def eq(a: Any, b: float, preg: Any, cmp_dtype: DataType | None = None) -> Any:
    """Return the mask of the active lanes where a == b.

    a: a register
    b: a scalar or a register
    preg: a mask register
    cmp_dtype: a dtype
    """
    raise outside_kernel("vf.eq")


@op("vf.ne", "mask_register")
def ne(a: Any, b: float, preg: Any, cmp_dtype: DataType | None = None) -> Any:
    """Return the mask of the active lanes where a != b.

    a: a register
    b: a scalar or a register
    preg: a mask register
    cmp_dtype: a dtype
    """
    raise outside_kernel("vf.ne")


@op("vf.lt", "mask_register")
def lt(a: Any, b: float, preg: Any, cmp_dtype: DataType | None = None) -> Any:
    """Return the mask of the active lanes where a < b.

    a: a register
    b: a scalar or a register
    preg: a mask register
    cmp_dtype: a dtype
    """
    raise outside_kernel("vf.lt")


@op("vf.le", "mask_register")
def le(a: Any, b: float, preg: Any, cmp_dtype: DataType | None = None) -> Any:
    """Return the mask of the active lanes where a <= b.

    a: a register
    b: a scalar or a register
    preg: a mask register
    cmp_dtype: a dtype
    """
    raise outside_kernel("vf.le")


@op("vf.gt", "mask_register")
def gt(a: Any, b: float, preg: Any, cmp_dtype: DataType | None = None) -> Any:
    """Return the mask of the active lanes where a > b.

    a: a register
    b: a scalar or a register
    preg: a mask register
    cmp_dtype: a dtype
    """
    raise outside_kernel("vf.gt")


@op("vf.ge", "mask_register")
def ge(a: Any, b: float, preg: Any, cmp_dtype: DataType | None = None) -> Any:
    """Return the mask of the active lanes where a >= b.

    a: a register
    b: a scalar or a register
    preg: a mask register
    cmp_dtype: a dtype
    """
    raise outside_kernel("vf.ge")


@op("vf.select", "register")
def select(src0: Any, src1: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING) -> Any:
    """Return src0 in active lanes and src1 in the rest.

    src0: a register or a mask register; BOOL, INT8, UINT8, INT16, UINT16, INT32, UINT32,
        INT64, UINT64, FP16, BF16, FP32, FP8E4M3FN, FP8E5M2, FP8E8M0, HF8, INT4, UINT4, FP4,
        FP4E2M1, FP4E1M2, HF4
    src1: a register or a mask register
    preg: a mask register
    mode: a member of pl.MergeMode
    """
    raise outside_kernel("vf.select")
