"""vf: moving lanes. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.datatype import DataType
from tilelab.language.generated.constants import (
    PackPart,
    SqueezeMode,
)
from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("vf.interleave", "register")
def interleave(src0: Any, src1: Any, dtype: DataType | None = None) -> Any:
    """Return two registers, or masks, whose lanes come from src0 and src1 in turn.

    src0: a register or a mask register
    src1: a register or a mask register
    dtype: a dtype
    """
    raise outside_kernel("vf.interleave")


@op("vf.de_interleave", "register")
def de_interleave(src0: Any, src1: Any, dtype: DataType | None = None) -> Any:
    """Return the even lanes of src0 and src1, and their odd lanes.

    src0: a register or a mask register
    src1: a register or a mask register
    dtype: a dtype
    """
    raise outside_kernel("vf.de_interleave")


@op("vf.pack", "register")
def pack(src: Any, dtype: DataType | None = None, part: PackPart = PackPart.LOWER) -> Any:
    """Put the low half of each lane, or a mask's even bits, in one half of the result.

    src: a register or a mask register
    dtype: a dtype
    part: a member of pl.PackPart
    """
    raise outside_kernel("vf.pack")


@op("vf.unpack", "register")
def unpack(src: Any, dtype: DataType | None = None, part: PackPart = PackPart.LOWER) -> Any:
    """Extend the lanes of one half of src, or the bits of a mask, to twice their width.

    src: a register or a mask register
    dtype: a dtype
    part: a member of pl.PackPart
    """
    raise outside_kernel("vf.unpack")


@op("vf.squeeze", "register")
def squeeze(
    src: Any,
    preg: Any,
    gather_mode: SqueezeMode = SqueezeMode.STORE_REG,
    dtype: DataType | None = None,
) -> Any:
    """Return the active lanes side by side, and then zeros.

    src: a register
    preg: a mask register
    gather_mode: a member of pl.SqueezeMode
    dtype: a dtype
    """
    raise outside_kernel("vf.squeeze")
