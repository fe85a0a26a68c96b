"""Single elements. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Ptr, Tensor, Tile

__all__ = ["getval", "setval"]


@op("getval", "scalar")
def getval(container: Tile | Tensor | Ptr, offset: Any) -> Any:
    """Return the element at a linear offset; also spelled container[i, j]. Integers but UINT64
    become INT64.

    container: a tile, a tensor or a pointer; read; in Vec, ND, DN, NZ, ZN, ZZ or NN; BOOL,
        INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16, FP32
    offset: an integer, or a list of them
    """
    raise outside_kernel("getval")


@op("setval")
def setval(container: Tile | Tensor | Ptr, offset: Any, value: float) -> None:
    """Write the element at a linear offset; also spelled container[i, j] = value.

    container: a tile, a tensor or a pointer; written; in Vec, ND, DN, NZ, ZN, ZZ or NN; BOOL,
        INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16, FP32
    offset: an integer, or a list of them
    value: a scalar; dtype of `container`
    """
    raise outside_kernel("setval")
