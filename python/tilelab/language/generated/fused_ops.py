"""Fused and partial arithmetic. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tile

__all__ = [
    "add_relu",
    "addc",
    "axpy",
    "fused_mul_add",
    "fused_mul_add_relu",
    "mul_add_dst",
    "partadd",
    "partmax",
    "partmin",
    "partmul",
    "sub_relu",
]


@op("axpy")
def axpy(out: Tile, src: Tile, alpha: float) -> None:
    """Add alpha * src to out, rounding once. out may be FP32 when src is FP16.

    out: a tile; read and written; in Vec, ND; FP16, FP32
    src: a tile; read; in Vec, ND; FP16, FP32
    alpha: a scalar; dtype of `src`
    """
    raise outside_kernel("axpy")


@op("fused_mul_add")
def fused_mul_add(out: Tile, lhs: Tile, rhs: Tile) -> None:
    """Store out * lhs + rhs in out, rounding once. The 2026-08 release rounds twice, and leaves
    the product in lhs.

    out: a tile; read and written; in Vec, ND; INT16, UINT16, INT32, UINT32, FP16, BF16, FP32
    lhs: a tile; read; in Vec, ND; dtype of `out`
    rhs: a tile; read; in Vec, ND; dtype of `out`
    """
    raise outside_kernel("fused_mul_add")


@op("fused_mul_add_relu")
def fused_mul_add_relu(out: Tile, a: Tile, b: Tile) -> None:
    """Store relu(out * a + b) in out, rounding once. The 2026-08 release rounds twice, and
    leaves the sum in a.

    out: a tile; read and written; in Vec, ND; INT16, UINT16, INT32, UINT32, FP16, BF16, FP32
    a: a tile; read; in Vec, ND; dtype of `out`
    b: a tile; read; in Vec, ND; dtype of `out`
    """
    raise outside_kernel("fused_mul_add_relu")


@op("mul_add_dst")
def mul_add_dst(out: Tile, lhs: Tile, rhs: Tile) -> None:
    """Add lhs * rhs to out, rounding once. The 2026-08 release rounds twice, and leaves the
    product in lhs.

    out: a tile; read and written; in Vec, ND; INT16, UINT16, INT32, UINT32, INT64, UINT64,
        FP16, BF16, FP32
    lhs: a tile; read; in Vec, ND; dtype of `out`
    rhs: a tile; read; in Vec, ND; dtype of `out`
    """
    raise outside_kernel("mul_add_dst")


@op("addc")
def addc(out: Tile, a: Tile, b: Tile, c: Tile) -> None:
    """Store (a + b) + c in out.

    out: a tile; written; in Vec, ND; INT16, UINT16, INT32, UINT32, FP16, BF16, FP32
    a: a tile; read; in Vec, ND; dtype of `out`
    b: a tile; read; in Vec, ND; dtype of `out`
    c: a tile; read; in Vec, ND; dtype of `out`
    """
    raise outside_kernel("addc")


@op("add_relu")
def add_relu(out: Tile, lhs: Tile, rhs: Tile) -> None:
    """Store lhs + rhs in lhs, and then its relu in out.

    out: a tile; written; in Vec, ND; INT32, FP16, FP32
    lhs: a tile; read and written; in Vec, ND; dtype of `out`
    rhs: a tile; read; in Vec, ND; dtype of `out`
    """
    raise outside_kernel("add_relu")


@op("sub_relu")
def sub_relu(out: Tile, lhs: Tile, rhs: Tile) -> None:
    """Store lhs - rhs in lhs, and then its relu in out.

    out: a tile; written; in Vec, ND; INT32, FP16, FP32
    lhs: a tile; read and written; in Vec, ND; dtype of `out`
    rhs: a tile; read; in Vec, ND; dtype of `out`
    """
    raise outside_kernel("sub_relu")


@op("partadd")
def partadd(out: Tile, src0: Tile, src1: Tile) -> None:
    """Store src0 + src1 in out where both are valid, and elsewhere the one that is.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src0: a tile; read; in Vec, ND; dtype of `out`
    src1: a tile; read; in Vec, ND; dtype of `out`
    """
    raise outside_kernel("partadd")


@op("partmul")
def partmul(out: Tile, src0: Tile, src1: Tile) -> None:
    """Store src0 * src1 in out where both are valid, and elsewhere the one that is.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src0: a tile; read; in Vec, ND; dtype of `out`
    src1: a tile; read; in Vec, ND; dtype of `out`
    """
    raise outside_kernel("partmul")


@op("partmax")
def partmax(out: Tile, src0: Tile, src1: Tile) -> None:
    """Store the larger input in out where both are valid, and elsewhere the one that is.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src0: a tile; read; in Vec, ND; dtype of `out`
    src1: a tile; read; in Vec, ND; dtype of `out`
    """
    raise outside_kernel("partmax")


@op("partmin")
def partmin(out: Tile, src0: Tile, src1: Tile) -> None:
    """Store the smaller input in out where both are valid, and elsewhere the one that is.

    out: a tile; written; in Vec, ND; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64,
        UINT64, FP16, BF16, FP32
    src0: a tile; read; in Vec, ND; dtype of `out`
    src1: a tile; read; in Vec, ND; dtype of `out`
    """
    raise outside_kernel("partmin")
