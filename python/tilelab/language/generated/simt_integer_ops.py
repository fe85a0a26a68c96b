"""SIMT: integer functions. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("simt.popcount", "scalar")
def popcount(value: int) -> Any:
    """Count the set bits, as an INT32.

    value: an integer; UINT32, UINT64
    """
    raise outside_kernel("simt.popcount")


@op("simt.clz", "scalar")
def clz(value: int) -> Any:
    """Count the leading zero bits, as an INT32.

    value: an integer; INT32, INT64
    """
    raise outside_kernel("simt.clz")


@op("simt.ffs", "scalar")
def ffs(value: int) -> Any:
    """Return the position of the lowest set bit, from 1, as an INT32; 0 if there is none.

    value: an integer; INT32, INT64
    """
    raise outside_kernel("simt.ffs")


@op("simt.brev", "scalar")
def brev(value: int) -> Any:
    """Reverse the order of the bits.

    value: an integer; UINT32, UINT64
    """
    raise outside_kernel("simt.brev")


@op("simt.mul_hi", "scalar")
def mul_hi(lhs: int, rhs: int) -> Any:
    """Return the upper half of the full product.

    lhs: an integer; INT32, UINT32, INT64, UINT64
    rhs: an integer; dtype of `lhs`
    """
    raise outside_kernel("simt.mul_hi")


@op("simt.mul24", "scalar")
def mul24(lhs: int, rhs: int) -> Any:
    """Multiply the low 24 bits, with their sign for INT32, and keep 32 bits of the product.

    lhs: an integer; INT32, UINT32
    rhs: an integer; dtype of `lhs`
    """
    raise outside_kernel("simt.mul24")


@op("simt.mul_i32_to_i64", "scalar")
def mul_i32_to_i64(lhs: int, rhs: int) -> Any:
    """Return the full product, as an INT64 or a UINT64.

    lhs: an integer; INT32, UINT32
    rhs: an integer; dtype of `lhs`
    """
    raise outside_kernel("simt.mul_i32_to_i64")


@op("simt.hadd", "scalar")
def hadd(lhs: int, rhs: int) -> Any:
    """Return the exact mean, rounded down.

    lhs: an integer; INT32, UINT32
    rhs: an integer; dtype of `lhs`
    """
    raise outside_kernel("simt.hadd")


@op("simt.rhadd", "scalar")
def rhadd(lhs: int, rhs: int) -> Any:
    """Return the exact mean, rounded up.

    lhs: an integer; INT32, UINT32
    rhs: an integer; dtype of `lhs`
    """
    raise outside_kernel("simt.rhadd")


@op("simt.sad", "scalar")
def sad(lhs: int, rhs: int, addend: int) -> Any:
    """Return abs(lhs - rhs) + addend, as a UINT32.

    lhs: an integer; INT32, UINT32
    rhs: an integer; dtype of `lhs`
    addend: an integer; UINT32
    """
    raise outside_kernel("simt.sad")


@op("simt.byte_perm", "scalar")
def byte_perm(lhs: int, rhs: int, selector: int) -> Any:
    """Make byte i of the result byte (selector >> 4 * i) & 7 of the eight in lhs and then rhs.

    lhs: an integer; UINT32
    rhs: an integer; dtype of `lhs`
    selector: an integer; dtype of `lhs`
    """
    raise outside_kernel("simt.byte_perm")
