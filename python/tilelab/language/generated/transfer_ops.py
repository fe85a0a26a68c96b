"""Loads and stores. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from collections.abc import Sequence

from tilelab.language.generated.constants import (
    AtomicType,
    ReluPreMode,
    STPhase,
    TLoadL2Hint,
    TStoreL2Hint,
)
from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tensor, Tile

__all__ = ["load", "load_tile", "store", "store_tile"]


@op("load")
def load(
    dst_tile: Tile,
    src_tensor: Tensor,
    offsets: Sequence[int],
    *,
    order: Sequence[int] | None = None,
    l2_cache_mode: TLoadL2Hint | None = None,
) -> None:
    """Fill the tile's valid region from the tensor. `order` names the tensor's axes along the
    tile's rows and columns: by default the last two. Along the later of them, and down a tile
    of one column, elements are consecutive whatever the stride.

    dst_tile: a tile; written; in Vec or Mat, ND, DN, NZ, ZN, ZZ, NN, NC1HWC0, NDC1HWC0,
        FRACTAL_Z or FRACTAL_Z_3D
    src_tensor: a tensor; read
    offsets: a list, each item an integer
    order: a list, each item a constant integer
    l2_cache_mode: a member of pl.TLoadL2Hint
    """
    raise outside_kernel("load")


@op("load_tile")
def load_tile(
    dst_tile: Tile,
    src_tensor: Tensor,
    tile_offsets: Sequence[int],
    *,
    order: Sequence[int] | None = None,
    l2_cache_mode: TLoadL2Hint | None = None,
) -> None:
    """As load, with the offsets on the tile's two axes counted in tiles.

    dst_tile: a tile; written; in Vec or Mat, ND, DN, NZ, ZN, ZZ, NN, NC1HWC0, NDC1HWC0,
        FRACTAL_Z or FRACTAL_Z_3D
    src_tensor: a tensor; read
    tile_offsets: a list, each item an integer
    order: a list, each item a constant integer
    l2_cache_mode: a member of pl.TLoadL2Hint
    """
    raise outside_kernel("load_tile")


@op("store")
def store(
    dst_tensor: Tensor,
    src_tile: Tile,
    offsets: Sequence[int],
    *,
    relu_pre_mode: ReluPreMode | None = None,
    scale: Tile | float | None = None,
    phase: STPhase | None = None,
    order: Sequence[int] | None = None,
    atomic: AtomicType = AtomicType.AtomicNone,
    l2_cache_mode: TStoreL2Hint | None = None,
) -> None:
    """Write the tile's valid region to the tensor. `order` is as for load, but ascending.

    dst_tensor: a tensor; written
    src_tile: a tile; read; in Vec or Acc, ND, DN, NZ, ZN, ZZ or NN
    offsets: a list, each item an integer
    relu_pre_mode: a member of pl.ReluPreMode
    scale: a scalar or a tile; read; in Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft
        or ScaleRight, ND, DN, NZ, ZN, ZZ or NN
    phase: a member of pl.STPhase
    order: a list, each item a constant integer
    atomic: a member of pl.AtomicType
    l2_cache_mode: a member of pl.TStoreL2Hint
    """
    raise outside_kernel("store")


@op("store_tile")
def store_tile(
    dst_tensor: Tensor,
    src_tile: Tile,
    tile_offsets: Sequence[int],
    *,
    relu_pre_mode: ReluPreMode | None = None,
    scale: Tile | float | None = None,
    phase: STPhase | None = None,
    order: Sequence[int] | None = None,
    atomic: AtomicType = AtomicType.AtomicNone,
    l2_cache_mode: TStoreL2Hint | None = None,
) -> None:
    """As store, with the offsets on the tile's two axes counted in tiles.

    dst_tensor: a tensor; written
    src_tile: a tile; read; in Vec or Acc, ND, DN, NZ, ZN, ZZ or NN
    tile_offsets: a list, each item an integer
    relu_pre_mode: a member of pl.ReluPreMode
    scale: a scalar or a tile; read; in Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft
        or ScaleRight, ND, DN, NZ, ZN, ZZ or NN
    phase: a member of pl.STPhase
    order: a list, each item a constant integer
    atomic: a member of pl.AtomicType
    l2_cache_mode: a member of pl.TStoreL2Hint
    """
    raise outside_kernel("store_tile")
