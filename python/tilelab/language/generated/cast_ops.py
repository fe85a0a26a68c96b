"""Conversions. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.datatype import DataType
from tilelab.language.generated.constants import (
    RoundMode,
)
from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tile

__all__ = ["add_relu_cast", "cast", "mul_cast", "sub_relu_cast"]


@op("cast")
def cast(out: Tile, src: Tile, *, mode: RoundMode | None = None) -> None:
    """Convert src to out's dtype, over out's valid shape. mode is CAST_ROUND (ties away from
    zero) by default, but CAST_RINT for E4M3 and E5M2. From fp32 to fp32 it rounds to whole
    numbers.

    out: a tile; written; in Vec, ND or DN
    src: a tile; read; in Vec, ND or DN
    mode: a member of pl.RoundMode
    """
    raise outside_kernel("cast")


@op("add_relu_cast")
def add_relu_cast(
    out: Tile, lhs: Tile, rhs: Tile, *, target_type: DataType, mode: RoundMode | None = None
) -> None:
    """Store relu(lhs + rhs) in lhs, and then cast that into out, whose dtype is target_type.

    out: a tile; written; in Vec, ND
    lhs: a tile; read and written; in Vec, ND; INT32, FP16, FP32
    rhs: a tile; read; in Vec, ND; dtype of `lhs`
    target_type: a dtype
    mode: a member of pl.RoundMode
    """
    raise outside_kernel("add_relu_cast")


@op("sub_relu_cast")
def sub_relu_cast(
    out: Tile, lhs: Tile, rhs: Tile, *, target_type: DataType, mode: RoundMode | None = None
) -> None:
    """Store relu(lhs - rhs) in lhs, and then cast that into out, whose dtype is target_type.

    out: a tile; written; in Vec, ND
    lhs: a tile; read and written; in Vec, ND; INT32, FP16, FP32
    rhs: a tile; read; in Vec, ND; dtype of `lhs`
    target_type: a dtype
    mode: a member of pl.RoundMode
    """
    raise outside_kernel("sub_relu_cast")


@op("mul_cast")
def mul_cast(
    out: Tile, lhs: Tile, rhs: Tile, *, target_type: DataType, mode: RoundMode | None = None
) -> None:
    """Store lhs * rhs in lhs, and then cast that into out, whose dtype is target_type.

    out: a tile; written; in Vec, ND
    lhs: a tile; read and written; in Vec, ND; INT16, INT32, UINT32, INT64, FP16, BF16, FP32
    rhs: a tile; read; in Vec, ND; dtype of `lhs`
    target_type: a dtype
    mode: a member of pl.RoundMode
    """
    raise outside_kernel("mul_cast")
