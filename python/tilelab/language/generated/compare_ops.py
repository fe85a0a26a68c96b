"""Compare and select. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tile

__all__ = ["eq", "ge", "gt", "le", "lt", "ne", "select"]


@op("eq")
def eq(out: Tile, lhs: Tile, rhs: Tile | float) -> None:
    """Set one bit of out for each element where lhs == rhs.

    out: a tile; written; in Vec, ND
    lhs: a tile; read; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64,
        FP16, BF16, FP32
    rhs: a scalar or a tile; read; in Vec, ND; dtype of `lhs`; shape of `lhs`
    """
    raise outside_kernel("eq")


@op("ne")
def ne(out: Tile, lhs: Tile, rhs: Tile | float) -> None:
    """Set one bit of out for each element where lhs != rhs.

    out: a tile; written; in Vec, ND
    lhs: a tile; read; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64,
        FP16, BF16, FP32
    rhs: a scalar or a tile; read; in Vec, ND; dtype of `lhs`; shape of `lhs`
    """
    raise outside_kernel("ne")


@op("lt")
def lt(out: Tile, lhs: Tile, rhs: Tile | float) -> None:
    """Set one bit of out for each element where lhs < rhs.

    out: a tile; written; in Vec, ND
    lhs: a tile; read; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64,
        FP16, BF16, FP32
    rhs: a scalar or a tile; read; in Vec, ND; dtype of `lhs`; shape of `lhs`
    """
    raise outside_kernel("lt")


@op("le")
def le(out: Tile, lhs: Tile, rhs: Tile | float) -> None:
    """Set one bit of out for each element where lhs <= rhs.

    out: a tile; written; in Vec, ND
    lhs: a tile; read; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64,
        FP16, BF16, FP32
    rhs: a scalar or a tile; read; in Vec, ND; dtype of `lhs`; shape of `lhs`
    """
    raise outside_kernel("le")


@op("gt")
def gt(out: Tile, lhs: Tile, rhs: Tile | float) -> None:
    """Set one bit of out for each element where lhs > rhs.

    out: a tile; written; in Vec, ND
    lhs: a tile; read; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64,
        FP16, BF16, FP32
    rhs: a scalar or a tile; read; in Vec, ND; dtype of `lhs`; shape of `lhs`
    """
    raise outside_kernel("gt")


@op("ge")
def ge(out: Tile, lhs: Tile, rhs: Tile | float) -> None:
    """Set one bit of out for each element where lhs >= rhs.

    out: a tile; written; in Vec, ND
    lhs: a tile; read; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64,
        FP16, BF16, FP32
    rhs: a scalar or a tile; read; in Vec, ND; dtype of `lhs`; shape of `lhs`
    """
    raise outside_kernel("ge")


@op("select")
def select(out: Tile, mask: Tile, lhs: Tile, rhs: Tile | float, tmp: Tile) -> None:
    """Store lhs in out where the mask's bit is set, and rhs elsewhere. out may be either input;
    tmp is not touched.

    out: a tile; written; in Vec, ND; BOOL, INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    mask: a tile; read; in Vec, ND
    lhs: a tile; read; in Vec, ND; dtype of `out`; shape of `out`
    rhs: a scalar or a tile; read; in Vec, ND; dtype of `out`; shape of `out`
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    """
    raise outside_kernel("select")
