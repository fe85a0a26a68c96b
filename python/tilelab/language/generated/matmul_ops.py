"""Matrix products. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.generated.constants import (
    AccPhase,
)
from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tile

__all__ = ["matmul", "matmul_acc", "matmul_mx", "matmul_mx_acc"]


@op("matmul")
def matmul(
    dst_tile: Tile,
    lhs_tile: Tile,
    rhs_tile: Tile,
    bias_tile: Tile | None = None,
    *,
    phase: AccPhase | None = None,
) -> None:
    """Store lhs_tile @ rhs_tile in dst_tile, with the one row of bias_tile added to each row.

    dst_tile: a tile; written; in Acc, NZ; INT32, FP32
    lhs_tile: a tile; read; in Left, NZ or ZZ; INT8, FP16, BF16, FP32, FP8E4M3FN, FP8E5M2, HF8
    rhs_tile: a tile; read; in Right, ZN; INT8, FP16, BF16, FP32, FP8E4M3FN, FP8E5M2, HF8
    bias_tile: a tile; read; in Bias, ND; dtype of `dst_tile`
    phase: a member of pl.AccPhase
    """
    raise outside_kernel("matmul")


@op("matmul_acc")
def matmul_acc(
    dst_tile: Tile, acc_tile: Tile, lhs_tile: Tile, rhs_tile: Tile, *, phase: AccPhase | None = None
) -> None:
    """Add lhs_tile @ rhs_tile to dst_tile. acc_tile must be the same tile.

    dst_tile: a tile; written; in Acc, NZ; INT32, FP32
    acc_tile: a tile; read; in Acc, NZ; dtype of `dst_tile`; shape of `dst_tile`
    lhs_tile: a tile; read; in Left, NZ or ZZ; INT8, FP16, BF16, FP32, FP8E4M3FN, FP8E5M2, HF8
    rhs_tile: a tile; read; in Right, ZN; INT8, FP16, BF16, FP32, FP8E4M3FN, FP8E5M2, HF8
    phase: a member of pl.AccPhase
    """
    raise outside_kernel("matmul_acc")


@op("matmul_mx")
def matmul_mx(
    dst_tile: Tile,
    lhs_tile: Tile,
    rhs_tile: Tile,
    scale_a: Tile,
    scale_b: Tile,
    bias_tile: Tile | None = None,
    *,
    phase: AccPhase | None = None,
) -> None:
    """As matmul, with each 32 elements along K multiplied by their power of two in scale_a or
    scale_b.

    dst_tile: a tile; written; in Acc, NZ; FP32
    lhs_tile: a tile; read; in Left, NZ or ZZ; FP8E4M3FN, FP8E5M2, FP4E2M1, FP4E1M2
    rhs_tile: a tile; read; in Right, ZN; FP8E4M3FN, FP8E5M2, FP4E2M1, FP4E1M2
    scale_a: a tile; read; in ScaleLeft, ZZ; FP8E8M0
    scale_b: a tile; read; in ScaleRight, NN; FP8E8M0
    bias_tile: a tile; read; in Bias, ND; dtype of `dst_tile`
    phase: a member of pl.AccPhase
    """
    raise outside_kernel("matmul_mx")


@op("matmul_mx_acc")
def matmul_mx_acc(
    dst_tile: Tile,
    acc_tile: Tile,
    lhs_tile: Tile,
    rhs_tile: Tile,
    scale_a: Tile,
    scale_b: Tile,
    *,
    phase: AccPhase | None = None,
) -> None:
    """Add the product that matmul_mx gives to dst_tile. acc_tile must be the same tile.

    dst_tile: a tile; written; in Acc, NZ; FP32
    acc_tile: a tile; read; in Acc, NZ; dtype of `dst_tile`; shape of `dst_tile`
    lhs_tile: a tile; read; in Left, NZ or ZZ; FP8E4M3FN, FP8E5M2, FP4E2M1, FP4E1M2
    rhs_tile: a tile; read; in Right, ZN; FP8E4M3FN, FP8E5M2, FP4E2M1, FP4E1M2
    scale_a: a tile; read; in ScaleLeft, ZZ; FP8E8M0
    scale_b: a tile; read; in ScaleRight, NN; FP8E8M0
    phase: a member of pl.AccPhase
    """
    raise outside_kernel("matmul_mx_acc")
