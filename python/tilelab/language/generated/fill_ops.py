"""Fills. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.generated.constants import (
    FillPadMode,
)
from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tile

__all__ = ["expands", "fill_index", "fillpad"]


@op("expands")
def expands(out: Tile, scalar: float) -> None:
    """Fill the valid region with the scalar; in L1, all of the tile. An integer tile drops a
    float's fraction.

    out: a tile; written; in Vec or Mat, ND, DN, NZ, ZN, ZZ or NN; INT8, UINT8, INT16, UINT16,
        INT32, UINT32, INT64, UINT64, FP16, BF16, FP32
    scalar: a scalar
    """
    raise outside_kernel("expands")


@op("fill_index")
def fill_index(out: Tile, start: float) -> None:
    """Fill the valid columns of a one-row tile with start, start + 1 and so on.

    out: a tile; written; in Vec, ND; INT16, UINT16, INT32, UINT32
    start: a scalar
    """
    raise outside_kernel("fill_index")


@op("fillpad")
def fillpad(out: Tile, src: Tile, *, mode: FillPadMode = FillPadMode.NORMAL) -> None:
    """Copy the valid region of src to out, and fill the rest of out's valid rows, to their
    declared end, with its TileType's `pad`. For floats, min and max are the infinities.

    out: a tile; written; in Vec or Mat, ND, DN, NZ, ZN, ZZ or NN; BOOL, INT8, UINT8, INT16,
        UINT16, INT32, UINT32, FP16, BF16, FP32, FP8E4M3FN, FP8E5M2, FP8E8M0, HF8, INT4,
        UINT4, FP4, FP4E2M1, FP4E1M2, HF4
    src: a tile; read; in Vec or Mat, ND, DN, NZ, ZN, ZZ or NN
    mode: a member of pl.FillPadMode
    """
    raise outside_kernel("fillpad")
