"""Tensor lists. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Ptr

__all__ = ["dynamic_input_dim", "dynamic_input_ptr"]


@op("dynamic_input_ptr", "pointer")
def dynamic_input_ptr(x: Ptr, i: int, *arrays: Ptr) -> Ptr:
    """Return a pointer, typed as `x`, to tensor `i` of a descriptor from
    pl.make_list_tensor_desc. Leave `arrays` out: tilelab passes the listed ones there.

    x: a pointer
    i: an integer
    arrays: a pointer
    """
    raise outside_kernel("dynamic_input_ptr")


@op("dynamic_input_dim", "scalar")
def dynamic_input_dim(x: Ptr, i: int, axis: int) -> Any:
    """Return an extent of tensor `i` of a descriptor that holds shapes.

    x: a pointer
    i: an integer
    axis: an integer
    """
    raise outside_kernel("dynamic_input_dim")
