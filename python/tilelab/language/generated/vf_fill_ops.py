"""vf: fills and moves. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.datatype import DataType
from tilelab.language.generated.constants import (
    DuplicatePos,
    MergeMode,
)
from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("vf.full", "register")
def full(
    src: float,
    preg: Any = None,
    dtype: DataType | None = None,
    mode: MergeMode = MergeMode.ZEROING,
    pos: DuplicatePos = DuplicatePos.LOWEST,
    *,
    previous: Any = None,
) -> Any:
    """Return a scalar, or the first or last lane of a register, in every lane.

    src: a scalar or a register
    preg: a mask register
    dtype: a dtype
    mode: a member of pl.MergeMode
    pos: a member of pl.DuplicatePos
    previous: a register or a mask register
    """
    raise outside_kernel("vf.full")


@op("vf.move", "register")
def move(
    src: Any, preg: Any = None, mode: MergeMode = MergeMode.MERGING, *, previous: Any = None
) -> Any:
    """Return src. A register's inactive lanes keep the value of the variable that the call is
    assigned to; a mask's are cleared.

    src: a register or a mask register; BOOL, INT8, UINT8, INT16, UINT16, INT32, UINT32,
        INT64, UINT64, FP16, BF16, FP32, FP8E4M3FN, FP8E5M2, FP8E8M0, HF8, INT4, UINT4, FP4,
        FP4E2M1, FP4E1M2, HF4
    preg: a mask register
    mode: a member of pl.MergeMode
    previous: a register or a mask register
    """
    raise outside_kernel("vf.move")


@op("vf.move_merg", "register")
def move_merg(dst: Any, src: Any, preg: Any, mode: MergeMode = MergeMode.MERGING) -> Any:
    """Return src in active lanes and dst in the rest.

    dst: a register or a mask register
    src: a register or a mask register; BOOL, INT8, UINT8, INT16, UINT16, INT32, UINT32,
        INT64, UINT64, FP16, BF16, FP32, FP8E4M3FN, FP8E5M2, FP8E8M0, HF8, INT4, UINT4, FP4,
        FP4E2M1, FP4E1M2, HF4
    preg: a mask register
    mode: a member of pl.MergeMode
    """
    raise outside_kernel("vf.move_merg")


@op("vf.move_acc", "register")
def move_acc(dst: Any, src: Any, preg: Any, mode: MergeMode = MergeMode.MERGING) -> Any:
    """The earlier name of vf.move_merg.

    dst: a register or a mask register
    src: a register or a mask register; BOOL, INT8, UINT8, INT16, UINT16, INT32, UINT32,
        INT64, UINT64, FP16, BF16, FP32, FP8E4M3FN, FP8E5M2, FP8E8M0, HF8, INT4, UINT4, FP4,
        FP4E2M1, FP4E1M2, HF4
    preg: a mask register
    mode: a member of pl.MergeMode
    """
    raise outside_kernel("vf.move_acc")
