"""vf: address registers. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tilelab.language.datatype import DataType
from tilelab.language.generated.constants import (
    DT_FP32,
)
from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("vf.create_addr_reg", "scalar")
def create_addr_reg(
    *strides: int, dtype: DataType = DT_FP32, loops: Sequence[int] | None = None
) -> Any:
    """Return an offset for loads and stores that grows by a stride, in elements of `dtype`, with
    each turn of the enclosing `loops`, outermost first. Pairs of a loop's variable and its
    stride are accepted too.

    strides: an integer
    dtype: a dtype
    loops: a list, each item an integer
    """
    raise outside_kernel("vf.create_addr_reg")
