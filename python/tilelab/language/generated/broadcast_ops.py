"""Broadcasts. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tile

__all__ = [
    "col_expand_add",
    "col_expand_div",
    "col_expand_expdif",
    "col_expand_max",
    "col_expand_min",
    "col_expand_mul",
    "col_expand_sub",
    "expand_add",
    "expand_div",
    "expand_expdif",
    "expand_max",
    "expand_min",
    "expand_mul",
    "expand_sub",
    "row_expand_add",
    "row_expand_div",
    "row_expand_expdif",
    "row_expand_max",
    "row_expand_min",
    "row_expand_mul",
    "row_expand_sub",
]


@op("expand_add")
def expand_add(out: Tile, src: Tile, scalar: Tile, *, dim: int = 0) -> None:
    """Store src + scalar in out. scalar has one value for each row (dim=0) or column (dim=1).

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    dim: a constant integer
    """
    raise outside_kernel("expand_add")


@op("row_expand_add")
def row_expand_add(out: Tile, src: Tile, scalar: Tile) -> None:
    """As expand_add with dim=0.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    """
    raise outside_kernel("row_expand_add")


@op("col_expand_add")
def col_expand_add(out: Tile, src: Tile, scalar: Tile) -> None:
    """As expand_add with dim=1.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    """
    raise outside_kernel("col_expand_add")


@op("expand_sub")
def expand_sub(out: Tile, src: Tile, scalar: Tile, *, dim: int = 0) -> None:
    """Store src - scalar in out. scalar has one value for each row (dim=0) or column (dim=1).

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    dim: a constant integer
    """
    raise outside_kernel("expand_sub")


@op("row_expand_sub")
def row_expand_sub(out: Tile, src: Tile, scalar: Tile) -> None:
    """As expand_sub with dim=0.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    """
    raise outside_kernel("row_expand_sub")


@op("col_expand_sub")
def col_expand_sub(out: Tile, src: Tile, scalar: Tile) -> None:
    """As expand_sub with dim=1.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    """
    raise outside_kernel("col_expand_sub")


@op("expand_mul")
def expand_mul(out: Tile, src: Tile, scalar: Tile, *, dim: int = 0) -> None:
    """Store src * scalar in out. scalar has one value for each row (dim=0) or column (dim=1).

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    dim: a constant integer
    """
    raise outside_kernel("expand_mul")


@op("row_expand_mul")
def row_expand_mul(out: Tile, src: Tile, scalar: Tile) -> None:
    """As expand_mul with dim=0.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    """
    raise outside_kernel("row_expand_mul")


@op("col_expand_mul")
def col_expand_mul(out: Tile, src: Tile, scalar: Tile) -> None:
    """As expand_mul with dim=1.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    """
    raise outside_kernel("col_expand_mul")


@op("expand_div")
def expand_div(out: Tile, src: Tile, scalar: Tile, *, dim: int = 0) -> None:
    """Store src / scalar in out. scalar has one value for each row (dim=0) or column (dim=1).

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    dim: a constant integer
    """
    raise outside_kernel("expand_div")


@op("row_expand_div")
def row_expand_div(out: Tile, src: Tile, scalar: Tile) -> None:
    """As expand_div with dim=0.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    """
    raise outside_kernel("row_expand_div")


@op("col_expand_div")
def col_expand_div(out: Tile, src: Tile, scalar: Tile) -> None:
    """As expand_div with dim=1.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    """
    raise outside_kernel("col_expand_div")


@op("expand_max")
def expand_max(out: Tile, src: Tile, scalar: Tile, *, dim: int = 0) -> None:
    """Store the larger of src and scalar in out. scalar has one value for each row (dim=0) or
    column (dim=1).

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    dim: a constant integer
    """
    raise outside_kernel("expand_max")


@op("row_expand_max")
def row_expand_max(out: Tile, src: Tile, scalar: Tile) -> None:
    """As expand_max with dim=0.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    """
    raise outside_kernel("row_expand_max")


@op("col_expand_max")
def col_expand_max(out: Tile, src: Tile, scalar: Tile) -> None:
    """As expand_max with dim=1.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    """
    raise outside_kernel("col_expand_max")


@op("expand_min")
def expand_min(out: Tile, src: Tile, scalar: Tile, *, dim: int = 0) -> None:
    """Store the smaller of src and scalar in out. scalar has one value for each row (dim=0) or
    column (dim=1).

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    dim: a constant integer
    """
    raise outside_kernel("expand_min")


@op("row_expand_min")
def row_expand_min(out: Tile, src: Tile, scalar: Tile) -> None:
    """As expand_min with dim=0.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    """
    raise outside_kernel("row_expand_min")


@op("col_expand_min")
def col_expand_min(out: Tile, src: Tile, scalar: Tile) -> None:
    """As expand_min with dim=1.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    """
    raise outside_kernel("col_expand_min")


@op("expand_expdif")
def expand_expdif(out: Tile, src: Tile, scalar: Tile, *, dim: int = 0) -> None:
    """Store exp(src - scalar) in out. scalar has one value for each row (dim=0) or column
    (dim=1).

    out: a tile; written; in Vec, ND; FP16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    dim: a constant integer
    """
    raise outside_kernel("expand_expdif")


@op("row_expand_expdif")
def row_expand_expdif(out: Tile, src: Tile, scalar: Tile) -> None:
    """As expand_expdif with dim=0.

    out: a tile; written; in Vec, ND; FP16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    """
    raise outside_kernel("row_expand_expdif")


@op("col_expand_expdif")
def col_expand_expdif(out: Tile, src: Tile, scalar: Tile) -> None:
    """As expand_expdif with dim=1.

    out: a tile; written; in Vec, ND; FP16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    scalar: a tile; read; in Vec, ND or DN; dtype of `out`
    """
    raise outside_kernel("col_expand_expdif")
