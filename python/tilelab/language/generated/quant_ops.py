"""Quantisation. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.generated.constants import (
    QuantMode,
)
from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tile

__all__ = ["dequant", "quant"]


@op("quant")
def quant(
    out: Tile,
    src: Tile,
    scale: Tile,
    *,
    mode: QuantMode = QuantMode.SYM,
    offset: Tile | None = None,
) -> None:
    """Store src * scale in int8 (SYM), or src * scale + offset in uint8 (ASYM), with ties to
    even and saturation. scale and offset have one value for each row.

    out: a tile; written; in Vec, ND; INT8, UINT8
    src: a tile; read; in Vec, ND; FP32; shape of `out`
    scale: a tile; read; in Vec, ND or DN; FP32
    mode: a member of pl.QuantMode
    offset: a tile; read; in Vec, ND or DN; FP32
    """
    raise outside_kernel("quant")


@op("dequant")
def dequant(out: Tile, src: Tile, scale: Tile, offset: Tile) -> None:
    """Store (src - offset) * scale in out. scale and offset have one value for each row.

    out: a tile; written; in Vec, ND; FP32
    src: a tile; read; in Vec, ND; INT8, INT16; shape of `out`
    scale: a tile; read; in Vec, ND or DN; FP32
    offset: a tile; read; in Vec, ND or DN; FP32
    """
    raise outside_kernel("dequant")
