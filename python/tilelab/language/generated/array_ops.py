"""Struct fields. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.datatype import DataType
from tilelab.language.marks import op, outside_kernel

__all__ = ["array"]


@op("array", "array")
def array(size: int, *, dtype: DataType) -> Any:
    """Return `size` scalars that are private to the core, to be read and written as a[i]. They
    start undefined, and assigning the array makes an alias.

    size: a constant integer
    dtype: a dtype
    """
    raise outside_kernel("array")
