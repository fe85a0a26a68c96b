"""Scalar atomics. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Ptr, Tensor

__all__ = [
    "atomic_add",
    "atomic_and",
    "atomic_cas",
    "atomic_dec",
    "atomic_exch",
    "atomic_inc",
    "atomic_load",
    "atomic_max",
    "atomic_min",
    "atomic_or",
    "atomic_store",
    "atomic_sub",
    "atomic_xor",
]


@op("atomic_load", "scalar")
def atomic_load(tensor: Tensor | Ptr, offset: int) -> Any:
    """Return the element at a linear offset. A core that polls with it lets the others run.

    tensor: a tensor or a pointer; read; INT32, UINT32, INT64, UINT64, FP32
    offset: an integer
    """
    raise outside_kernel("atomic_load")


@op("atomic_store")
def atomic_store(tensor: Tensor | Ptr, offset: int, value: float) -> None:
    """Write the element at a linear offset.

    tensor: a tensor or a pointer; written; INT32, UINT32, INT64, UINT64, FP32
    offset: an integer
    value: a scalar; dtype of `tensor`
    """
    raise outside_kernel("atomic_store")


@op("atomic_exch", "scalar")
def atomic_exch(tensor: Tensor | Ptr, offset: int, value: float) -> Any:
    """Write value to the element, and return the old one.

    tensor: a tensor or a pointer; read and written; INT32, UINT32, INT64, UINT64, FP32
    offset: an integer
    value: a scalar; dtype of `tensor`
    """
    raise outside_kernel("atomic_exch")


@op("atomic_cas", "scalar")
def atomic_cas(tensor: Tensor | Ptr, offset: int, compare: float, value: float) -> Any:
    """Write value if the element has the bits of compare, and return the old one.

    tensor: a tensor or a pointer; read and written; INT32, UINT32, INT64, UINT64, FP32
    offset: an integer
    compare: a scalar; dtype of `tensor`
    value: a scalar; dtype of `tensor`
    """
    raise outside_kernel("atomic_cas")


@op("atomic_add", "scalar")
def atomic_add(tensor: Tensor | Ptr, offset: int, value: float) -> Any:
    """Add value to the element, and return the old one.

    tensor: a tensor or a pointer; read and written; INT32, UINT32, INT64, UINT64, FP32
    offset: an integer
    value: a scalar; dtype of `tensor`
    """
    raise outside_kernel("atomic_add")


@op("atomic_sub", "scalar")
def atomic_sub(tensor: Tensor | Ptr, offset: int, value: float) -> Any:
    """Subtract value from the element, and return the old one.

    tensor: a tensor or a pointer; read and written; INT32, UINT32, INT64, UINT64, FP32
    offset: an integer
    value: a scalar; dtype of `tensor`
    """
    raise outside_kernel("atomic_sub")


@op("atomic_max", "scalar")
def atomic_max(tensor: Tensor | Ptr, offset: int, value: float) -> Any:
    """Keep the larger of the element and value, and return the old one.

    tensor: a tensor or a pointer; read and written; INT32, UINT32, INT64, UINT64, FP32
    offset: an integer
    value: a scalar; dtype of `tensor`
    """
    raise outside_kernel("atomic_max")


@op("atomic_min", "scalar")
def atomic_min(tensor: Tensor | Ptr, offset: int, value: float) -> Any:
    """Keep the smaller of the element and value, and return the old one.

    tensor: a tensor or a pointer; read and written; INT32, UINT32, INT64, UINT64, FP32
    offset: an integer
    value: a scalar; dtype of `tensor`
    """
    raise outside_kernel("atomic_min")


@op("atomic_and", "scalar")
def atomic_and(tensor: Tensor | Ptr, offset: int, value: float) -> Any:
    """Clear the element's bits that value lacks, and return the old one.

    tensor: a tensor or a pointer; read and written; INT32, UINT32, INT64, UINT64
    offset: an integer
    value: a scalar; dtype of `tensor`
    """
    raise outside_kernel("atomic_and")


@op("atomic_or", "scalar")
def atomic_or(tensor: Tensor | Ptr, offset: int, value: float) -> Any:
    """Set value's bits in the element, and return the old one.

    tensor: a tensor or a pointer; read and written; INT32, UINT32, INT64, UINT64
    offset: an integer
    value: a scalar; dtype of `tensor`
    """
    raise outside_kernel("atomic_or")


@op("atomic_xor", "scalar")
def atomic_xor(tensor: Tensor | Ptr, offset: int, value: float) -> Any:
    """Flip value's bits in the element, and return the old one.

    tensor: a tensor or a pointer; read and written; INT32, UINT32, INT64, UINT64
    offset: an integer
    value: a scalar; dtype of `tensor`
    """
    raise outside_kernel("atomic_xor")


@op("atomic_inc", "scalar")
def atomic_inc(tensor: Tensor | Ptr, offset: int, limit: float) -> Any:
    """Add 1, or write 0 if the element has reached limit, and return the old one.

    tensor: a tensor or a pointer; read and written; UINT32, UINT64
    offset: an integer
    limit: a scalar; dtype of `tensor`
    """
    raise outside_kernel("atomic_inc")


@op("atomic_dec", "scalar")
def atomic_dec(tensor: Tensor | Ptr, offset: int, limit: float) -> Any:
    """Subtract 1, or write limit if the element is 0 or above limit, and return the old one.

    tensor: a tensor or a pointer; read and written; UINT32, UINT64
    offset: an integer
    limit: a scalar; dtype of `tensor`
    """
    raise outside_kernel("atomic_dec")
