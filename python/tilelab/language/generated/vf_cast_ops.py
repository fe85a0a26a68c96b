"""vf: casts. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.datatype import DataType
from tilelab.language.generated.constants import (
    DT_FP16,
    DT_FP32,
    CastLayout,
    MergeMode,
    SaturateMode,
    VFRoundMode,
)
from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("vf.astype", "register")
def astype(
    src: Any,
    preg: Any,
    dtype: DataType,
    layout: CastLayout = CastLayout.ZERO,
    round_mode: VFRoundMode | None = None,
    saturate: SaturateMode | None = None,
    mode: MergeMode = MergeMode.ZEROING,
) -> Any:
    """Convert the active lanes to dtype, with ties to even by default. layout picks which of the
    narrower type's lanes are read or written.

    src: a register
    preg: a mask register
    dtype: a dtype
    layout: a member of pl.CastLayout
    round_mode: a member of pl.VFRoundMode
    saturate: a member of pl.SaturateMode
    mode: a member of pl.MergeMode
    """
    raise outside_kernel("vf.astype")


@op("vf.truncate", "register")
def truncate(
    src: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING, round_mode: VFRoundMode | None = None
) -> Any:
    """Round to whole numbers of the same dtype: by default with ties to even, but toward zero
    with TILELAB_API=2026-08.

    src: a register; FP16, BF16, FP32
    preg: a mask register
    mode: a member of pl.MergeMode
    round_mode: a member of pl.VFRoundMode
    """
    raise outside_kernel("vf.truncate")


@op("vf.muls_cast", "register")
def muls_cast(
    src: Any,
    scalar: float,
    preg: Any,
    dtype: DataType = DT_FP16,
    layout: CastLayout = CastLayout.ZERO,
) -> Any:
    """Return src * scalar as fp16, with ties away from zero.

    src: a register; FP32
    scalar: a scalar
    preg: a mask register
    dtype: a dtype
    layout: a member of pl.CastLayout
    """
    raise outside_kernel("vf.muls_cast")


@op("vf.bit_cast", "register")
def bit_cast(src: Any, dtype: DataType = DT_FP32) -> Any:
    """Return the same bits as a register of dtype.

    src: a register
    dtype: a dtype
    """
    raise outside_kernel("vf.bit_cast")
