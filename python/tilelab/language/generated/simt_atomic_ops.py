"""SIMT: atomics. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tensor, Tile

__all__ = []


@op("simt.atomic_add", "scalar")
def atomic_add(target: Tile | Tensor, offset: Sequence[int], value: float) -> Any:
    """Add to an element, and return its old value; for FP16 and BF16, nothing.

    target: a tile or a tensor; read and written; in Vec, ND, DN, NZ, ZN, ZZ or NN; INT32,
        UINT32, INT64, UINT64, FP16, BF16, FP32
    offset: a list, each item an integer
    value: a scalar
    """
    raise outside_kernel("simt.atomic_add")


@op("simt.atomic_sub", "scalar")
def atomic_sub(target: Tile | Tensor, offset: Sequence[int], value: float) -> Any:
    """Subtract from an element, and return its old value.

    target: a tile or a tensor; read and written; in Vec, ND, DN, NZ, ZN, ZZ or NN; INT32,
        UINT32, INT64, UINT64, FP32
    offset: a list, each item an integer
    value: a scalar
    """
    raise outside_kernel("simt.atomic_sub")


@op("simt.atomic_min", "scalar")
def atomic_min(target: Tile | Tensor, offset: Sequence[int], value: float) -> Any:
    """Lower an element to value, and return its old value; for FP16 and BF16, nothing.

    target: a tile or a tensor; read and written; in Vec, ND, DN, NZ, ZN, ZZ or NN; INT32,
        UINT32, INT64, UINT64, FP16, BF16, FP32
    offset: a list, each item an integer
    value: a scalar
    """
    raise outside_kernel("simt.atomic_min")


@op("simt.atomic_max", "scalar")
def atomic_max(target: Tile | Tensor, offset: Sequence[int], value: float) -> Any:
    """Raise an element to value, and return its old value; for FP16 and BF16, nothing.

    target: a tile or a tensor; read and written; in Vec, ND, DN, NZ, ZN, ZZ or NN; INT32,
        UINT32, INT64, UINT64, FP16, BF16, FP32
    offset: a list, each item an integer
    value: a scalar
    """
    raise outside_kernel("simt.atomic_max")


@op("simt.atomic_exch", "scalar")
def atomic_exch(target: Tile | Tensor, offset: Sequence[int], value: float) -> Any:
    """Replace an element, and return its old value.

    target: a tile or a tensor; read and written; in Vec, ND, DN, NZ, ZN, ZZ or NN; INT32,
        UINT32, INT64, UINT64, FP32
    offset: a list, each item an integer
    value: a scalar
    """
    raise outside_kernel("simt.atomic_exch")


@op("simt.atomic_cas", "scalar")
def atomic_cas(target: Tile | Tensor, offset: Sequence[int], compare: float, value: float) -> Any:
    """Replace an element if it has the bits of compare, and return its old value.

    target: a tile or a tensor; read and written; in Vec, ND, DN, NZ, ZN, ZZ or NN; INT32,
        UINT32, INT64, UINT64, FP32
    offset: a list, each item an integer
    compare: a scalar
    value: a scalar
    """
    raise outside_kernel("simt.atomic_cas")


@op("simt.atomic_and", "scalar")
def atomic_and(target: Tile | Tensor, offset: Sequence[int], value: float) -> Any:
    """Clear the bits of an element that value lacks, and return its old value.

    target: a tile or a tensor; read and written; in Vec, ND, DN, NZ, ZN, ZZ or NN; INT32,
        UINT32, INT64, UINT64
    offset: a list, each item an integer
    value: a scalar
    """
    raise outside_kernel("simt.atomic_and")


@op("simt.atomic_or", "scalar")
def atomic_or(target: Tile | Tensor, offset: Sequence[int], value: float) -> Any:
    """Set the bits of value in an element, and return its old value.

    target: a tile or a tensor; read and written; in Vec, ND, DN, NZ, ZN, ZZ or NN; INT32,
        UINT32, INT64, UINT64
    offset: a list, each item an integer
    value: a scalar
    """
    raise outside_kernel("simt.atomic_or")


@op("simt.atomic_xor", "scalar")
def atomic_xor(target: Tile | Tensor, offset: Sequence[int], value: float) -> Any:
    """Flip the bits of value in an element, and return its old value.

    target: a tile or a tensor; read and written; in Vec, ND, DN, NZ, ZN, ZZ or NN; INT32,
        UINT32, INT64, UINT64
    offset: a list, each item an integer
    value: a scalar
    """
    raise outside_kernel("simt.atomic_xor")


@op("simt.atomic_inc", "scalar")
def atomic_inc(target: Tile | Tensor, offset: Sequence[int], limit: float) -> Any:
    """Count an element up, from limit or above to 0, and return its old value.

    target: a tile or a tensor; read and written; in Vec, ND, DN, NZ, ZN, ZZ or NN; UINT32,
        UINT64
    offset: a list, each item an integer
    limit: a scalar
    """
    raise outside_kernel("simt.atomic_inc")


@op("simt.atomic_dec", "scalar")
def atomic_dec(target: Tile | Tensor, offset: Sequence[int], limit: float) -> Any:
    """Count an element down, from 0 or above limit to limit, and return its old value.

    target: a tile or a tensor; read and written; in Vec, ND, DN, NZ, ZN, ZZ or NN; UINT32,
        UINT64
    offset: a list, each item an integer
    limit: a scalar
    """
    raise outside_kernel("simt.atomic_dec")
