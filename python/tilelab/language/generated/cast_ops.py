"""Conversions. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.generated.constants import (
    RoundMode,
)
from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tile

__all__ = ["cast"]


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
