"""Sorting. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tile

__all__ = ["mrgsort", "mrgsort2", "sort32"]


@op("sort32")
def sort32(dst: Tile, src: Tile, idx: Tile, tmp: Tile | None = None) -> None:
    """Sort each 32 values of a row, greatest first and then by index, into 8-byte records: the
    value, padded to 4 bytes, and its element of idx, which may have one row for all. A
    shorter last group needs tmp, and is filled up with -inf.

    dst: a tile; written; in Vec, ND; FP16, FP32
    src: a tile; read; in Vec, ND; dtype of `dst`
    idx: a tile; read; in Vec, ND; UINT32
    tmp: a tile; dtype of `dst`
    """
    raise outside_kernel("sort32")


@op("mrgsort")
def mrgsort(dst: Tile, src: Tile, *, block_len: int) -> None:
    """Merge each four sorted blocks of records into one. block_len counts elements, not records.

    dst: a tile; written; in Vec, ND; FP16, FP32
    src: a tile; read; in Vec, ND; dtype of `dst`; shape of `dst`
    block_len: a constant integer
    """
    raise outside_kernel("mrgsort")


@op("mrgsort2")
def mrgsort2(
    src0: Tile,
    src1: Tile,
    dst: Tile,
    tmp: Tile,
    src2: Tile | None = None,
    src3: Tile | None = None,
    *,
    exhausted: int = False,
) -> None:
    """Merge two to four sorted rows of records, and keep as many as fill the valid shape of dst.
    With exhausted, stop when a source runs out. tmp is as wide as the sources together.

    src0: a tile; read; in Vec, ND; FP16, FP32
    src1: a tile; read; in Vec, ND; dtype of `src0`
    dst: a tile; written; in Vec, ND; dtype of `src0`
    tmp: a tile; dtype of `src0`
    src2: a tile; read; in Vec, ND; dtype of `src0`
    src3: a tile; read; in Vec, ND; dtype of `src0`
    exhausted: a constant integer
    """
    raise outside_kernel("mrgsort2")
