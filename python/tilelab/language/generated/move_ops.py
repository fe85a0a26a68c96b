"""Moves between tiles. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from collections.abc import Sequence

from tilelab.language.generated.constants import (
    AccToVecMode,
    ReluPreMode,
    STPhase,
)
from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tile

__all__ = ["insert", "move"]


@op("move")
def move(
    dst_tile: Tile,
    src_tile: Tile,
    offset: Sequence[int] | None = None,
    *,
    relu_pre_mode: ReluPreMode | None = None,
    scale: Tile | float | None = None,
    phase: STPhase | None = None,
    acc_to_vec_mode: AccToVecMode | None = None,
) -> None:
    """Copy what is valid in both tiles. With `offset`, copy the smaller tile's valid region
    from, or to, that [row, column] of the larger one. From L1, the destination decides how
    much is copied. Into L1 the bytes keep their order, so make a tile NZ first.

    dst_tile: a tile; written; in Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft or
        ScaleRight, ND, DN, NZ, ZN, ZZ or NN
    src_tile: a tile; read; in Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft or
        ScaleRight, ND, DN, NZ, ZN, ZZ, NN, NC1HWC0, NDC1HWC0, FRACTAL_Z or FRACTAL_Z_3D
    offset: a list, each item an integer
    relu_pre_mode: a member of pl.ReluPreMode
    scale: a scalar or a tile; read; in Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft
        or ScaleRight, ND, DN, NZ, ZN, ZZ or NN
    phase: a member of pl.STPhase
    acc_to_vec_mode: a member of pl.AccToVecMode
    """
    raise outside_kernel("move")


@op("insert")
def insert(
    dst_tile: Tile,
    src_tile: Tile,
    offset: Sequence[int],
    *,
    relu_pre_mode: ReluPreMode | None = None,
    scale: Tile | float | None = None,
    phase: STPhase | None = None,
) -> None:
    """Copy the source's valid region to that [row, column] of the destination.

    dst_tile: a tile; written; in Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft or
        ScaleRight, ND, DN, NZ, ZN, ZZ or NN
    src_tile: a tile; read; in Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft or
        ScaleRight, ND, DN, NZ, ZN, ZZ or NN
    offset: a list, each item an integer
    relu_pre_mode: a member of pl.ReluPreMode
    scale: a scalar or a tile; read; in Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft
        or ScaleRight, ND, DN, NZ, ZN, ZZ or NN
    phase: a member of pl.STPhase
    """
    raise outside_kernel("insert")
