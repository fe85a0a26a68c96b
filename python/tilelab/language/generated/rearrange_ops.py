"""Transposes and column patterns. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tile

__all__ = ["gathermask", "transpose"]


@op("transpose")
def transpose(out: Tile, src: Tile) -> None:
    """Store the transpose of src's valid region in out, which is another tile.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, FP16, BF16,
        FP32
    src: a tile; read; in Vec, ND; dtype of `out`
    """
    raise outside_kernel("transpose")


@op("gathermask")
def gathermask(out: Tile, src: Tile, *, pattern_mode: int) -> None:
    """Store some of src's valid columns in out, whose elements are as wide: for pattern_mode 1
    and 2, columns 0::2 and 1::2; for 3 to 6, 0::4 to 3::4; for 7, all. The rows are joined
    end to end from the start of out, whatever its shape.

    out: a tile; written; in Vec, ND
    src: a tile; read; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64,
        FP16, BF16, FP32, FP8E4M3FN, FP8E5M2, FP8E8M0, HF8
    pattern_mode: a constant integer
    """
    raise outside_kernel("gathermask")
