"""Calls that shape a kernel's code and are no instruction of the engine."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from tilelab.language.marks import outside_kernel

_Constant = TypeVar("_Constant")


def constexpr(value: _Constant, /) -> _Constant:
    """Give `value`, and refuse the kernel unless that is known while it compiles."""
    return value


def range(*bounds: int) -> Iterable[int]:
    """Loop at run time over (stop), (start, stop) or (start, stop, step), as Python's range."""
    raise outside_kernel("range")


def numel(tensor: Any) -> int:
    """Return the product of a tensor's extents. Only an AI CPU kernel can call it."""
    raise outside_kernel("numel")


def section_vector() -> AbstractContextManager[None]:
    """Run the `with` block on the vector cores only. It is not a scope."""
    raise outside_kernel("section_vector")


def section_cube() -> AbstractContextManager[None]:
    """Run the `with` block on the cube cores only. It is not a scope."""
    raise outside_kernel("section_cube")


def struct(type_name: str, /, **fields: Any) -> Any:
    """Return mutable scalars, or lists of them, under one name. Assigning it makes an alias.

    A field keeps the dtype of its first value. Each core has its own copy.
    """
    raise outside_kernel("struct")


def struct_array(size: int, type_name: str, /, **fields: Any) -> Any:
    """Return `size` structs, which a constant or run-time integer indexes."""
    raise outside_kernel("struct_array")


def ssbuf_store(struct_var: Any, offset: int, /) -> None:
    """Copy a struct, in C's layout, to a byte offset in the scalar buffer that a block shares."""
    raise outside_kernel("ssbuf_store")


def ssbuf_load(struct_var: Any, offset: int, /) -> None:
    """Fill a struct from a byte offset in the scalar buffer that a block shares."""
    raise outside_kernel("ssbuf_load")


def make_tuple(**fields: Any) -> Any:
    """Return an immutable tuple whose items have names. They may be tiles or tensors too."""
    raise outside_kernel("make_tuple")
