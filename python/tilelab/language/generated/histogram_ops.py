"""Histograms. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tile

__all__ = ["histogram"]


@op("histogram")
def histogram(dst: Tile, src: Tile, idx: Tile, *, is_msb: int) -> None:
    """Store in dst[r, b] how many elements of row r have a top byte (is_msb) or a bottom byte of
    at most b. The bottom byte counts only where the higher ones match idx: a column with one
    byte for each row of UINT16, or three rows, top byte first, for UINT32.

    dst: a tile; written; in Vec, ND; UINT32
    src: a tile; read; in Vec, ND; UINT16, UINT32
    idx: a tile; read; in Vec, ND or DN; UINT8
    is_msb: a constant integer
    """
    raise outside_kernel("histogram")
