"""Reductions. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tile

__all__ = [
    "argmax",
    "argmin",
    "col_argmax",
    "col_argmin",
    "col_max",
    "col_min",
    "col_prod",
    "col_sum",
    "prod",
    "row_argmax",
    "row_argmin",
    "row_max",
    "row_min",
    "row_prod",
    "row_sum",
    "sum",
]


@op("sum")
def sum(out: Tile, src: Tile, tmp: Tile, *, dim: int = 0) -> None:
    """Store in out the sum of each row of src (dim=0) or of each column (dim=1). tmp is not
    touched. Rows cannot be INT8, UINT8, UINT16, UINT32 or BF16.

    out: a tile; written; in Vec, ND or DN; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    dim: a constant integer
    """
    raise outside_kernel("sum")


@op("prod")
def prod(out: Tile, src: Tile, tmp: Tile, *, dim: int = 0) -> None:
    """Store in out the product of each row of src (dim=0) or of each column (dim=1). tmp is not
    touched. Rows cannot be INT8, UINT8, UINT16, UINT32 or BF16.

    out: a tile; written; in Vec, ND or DN; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    dim: a constant integer
    """
    raise outside_kernel("prod")


@op("argmax")
def argmax(out: Tile, src: Tile, tmp: Tile | None = None, *, dim: int = 0) -> None:
    """Store in out the index of the first greatest element of each row of src (dim=0) or of each
    column (dim=1). tmp is not touched. Rows must be FP16 or FP32. In a row, each 256 bytes
    that hold a NaN are passed over. In a column, a NaN wins only in the first row.

    out: a tile; written; in Vec, ND or DN; INT32, UINT32
    src: a tile; read; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, FP16, BF16, FP32
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    dim: a constant integer
    """
    raise outside_kernel("argmax")


@op("argmin")
def argmin(out: Tile, src: Tile, tmp: Tile | None = None, *, dim: int = 0) -> None:
    """Store in out the index of the first least element of each row of src (dim=0) or of each
    column (dim=1). tmp is not touched. Rows must be FP16 or FP32. In a row, each 256 bytes
    that hold a NaN are passed over. In a column, a NaN wins only in the first row.

    out: a tile; written; in Vec, ND or DN; INT32, UINT32
    src: a tile; read; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, FP16, BF16, FP32
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    dim: a constant integer
    """
    raise outside_kernel("argmin")


@op("row_sum")
def row_sum(out: Tile, src: Tile, tmp: Tile | None = None) -> None:
    """As sum with dim=0.

    out: a tile; written; in Vec, ND or DN; INT16, INT32, INT64, UINT64, FP16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    """
    raise outside_kernel("row_sum")


@op("row_prod")
def row_prod(out: Tile, src: Tile, tmp: Tile | None = None) -> None:
    """As prod with dim=0.

    out: a tile; written; in Vec, ND or DN; INT16, INT32, INT64, UINT64, FP16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    """
    raise outside_kernel("row_prod")


@op("row_max")
def row_max(out: Tile, src: Tile, tmp: Tile | None = None) -> None:
    """As maximum with dim=0.

    out: a tile; written; in Vec, ND or DN; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    """
    raise outside_kernel("row_max")


@op("row_min")
def row_min(out: Tile, src: Tile, tmp: Tile | None = None) -> None:
    """As minimum with dim=0.

    out: a tile; written; in Vec, ND or DN; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    """
    raise outside_kernel("row_min")


@op("row_argmax")
def row_argmax(out: Tile, src: Tile, tmp: Tile | None = None) -> None:
    """As argmax with dim=0.

    out: a tile; written; in Vec, ND or DN; INT32, UINT32
    src: a tile; read; in Vec, ND; FP16, FP32
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    """
    raise outside_kernel("row_argmax")


@op("row_argmin")
def row_argmin(out: Tile, src: Tile, tmp: Tile | None = None) -> None:
    """As argmin with dim=0.

    out: a tile; written; in Vec, ND or DN; INT32, UINT32
    src: a tile; read; in Vec, ND; FP16, FP32
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    """
    raise outside_kernel("row_argmin")


@op("col_sum")
def col_sum(out: Tile, src: Tile, tmp: Tile | None = None) -> None:
    """As sum with dim=1.

    out: a tile; written; in Vec, ND or DN; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    """
    raise outside_kernel("col_sum")


@op("col_prod")
def col_prod(out: Tile, src: Tile, tmp: Tile | None = None) -> None:
    """As prod with dim=1.

    out: a tile; written; in Vec, ND or DN; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    """
    raise outside_kernel("col_prod")


@op("col_max")
def col_max(out: Tile, src: Tile, tmp: Tile | None = None) -> None:
    """As maximum with dim=1.

    out: a tile; written; in Vec, ND or DN; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    """
    raise outside_kernel("col_max")


@op("col_min")
def col_min(out: Tile, src: Tile, tmp: Tile | None = None) -> None:
    """As minimum with dim=1.

    out: a tile; written; in Vec, ND or DN; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    """
    raise outside_kernel("col_min")


@op("col_argmax")
def col_argmax(out: Tile, src: Tile, tmp: Tile | None = None) -> None:
    """As argmax with dim=1.

    out: a tile; written; in Vec, ND or DN; INT32, UINT32
    src: a tile; read; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, FP16, BF16, FP32
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    """
    raise outside_kernel("col_argmax")


@op("col_argmin")
def col_argmin(out: Tile, src: Tile, tmp: Tile | None = None) -> None:
    """As argmin with dim=1.

    out: a tile; written; in Vec, ND or DN; INT32, UINT32
    src: a tile; read; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, FP16, BF16, FP32
    tmp: a tile; in Vec, ND, DN, NZ, ZN, ZZ or NN
    """
    raise outside_kernel("col_argmin")
