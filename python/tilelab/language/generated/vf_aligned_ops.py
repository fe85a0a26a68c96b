"""vf: aligned loads and stores. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("vf.load_align", "register")
def load_align(tile: Any, offset: int = 0) -> Any:
    """Return the 256 bytes at `offset` elements into the tile.

    tile: a tile's address; read
    offset: an integer
    """
    raise outside_kernel("vf.load_align")


@op("vf.store_align")
def store_align(tile: Any, src: Any, preg: Any) -> None:
    """Store the register's active lanes.

    tile: a tile's address; written
    src: a register
    preg: a mask register
    """
    raise outside_kernel("vf.store_align")
