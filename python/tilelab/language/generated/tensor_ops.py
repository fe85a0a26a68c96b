"""Tensors and pointers. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tilelab.language.datatype import DataType
from tilelab.language.generated.constants import (
    Layout,
)
from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Ptr, Tensor

__all__ = ["addptr", "make_ptr", "make_tensor", "set_stride", "tensor_view"]


@op("make_ptr", "pointer")
def make_ptr(ptr: Tensor | Ptr, dtype: DataType | None = None) -> Ptr:
    """Return a pointer to the same address, of another dtype if given.

    ptr: a tensor or a pointer
    dtype: a dtype
    """
    raise outside_kernel("make_ptr")


@op("addptr", "pointer")
def addptr(ptr: Ptr, offset: int) -> Ptr:
    """Return the pointer moved by `offset` elements.

    ptr: a pointer
    offset: an integer
    """
    raise outside_kernel("addptr")


@op("make_tensor", "tensor")
def make_tensor(
    ptr: Tensor | Ptr,
    shape: Sequence[int],
    stride: Sequence[int] | None = None,
    dtype: DataType | None = None,
    *,
    layout: Layout = Layout.ND,
    depth: int | None = None,
    fwd_ids: Sequence[int] | None = None,
    bwd_ids: Sequence[int] | None = None,
) -> Tensor:
    """Return a tensor at that address. Strides count elements, and are row-major unless given.
    Under pipeline=, stages take turns on `depth` such tensors, one after another.

    ptr: a tensor or a pointer
    shape: a list, each item an integer
    stride: a list, each item an integer
    dtype: a dtype
    layout: a member of pl.Layout
    depth: a constant integer
    fwd_ids: a list, each item a constant integer
    bwd_ids: a list, each item a constant integer
    """
    raise outside_kernel("make_tensor")


@op("tensor_view", "tensor")
def tensor_view(tensor: Tensor, offset: Any, shape: Sequence[int]) -> Tensor:
    """Return a part of a tensor, with its strides. `offset` is one coordinate per axis, or a
    row-major element number.

    tensor: a tensor
    offset: an integer, or a list of them
    shape: a list, each item an integer
    """
    raise outside_kernel("tensor_view")


@op("set_stride")
def set_stride(tensor: Tensor, stride: Sequence[int]) -> None:
    """Set the strides, in elements, by which this core's later transfers walk the tensor. Two
    strides are those along the tile's rows and columns. Offsets keep the old ones.

    tensor: a tensor
    stride: a list, each item an integer
    """
    raise outside_kernel("set_stride")
