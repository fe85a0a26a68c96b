"""Filling a tensor. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tensor

__all__ = ["init_output"]


@op("init_output")
def init_output(tensor: Tensor, *, offset: int = 0, size: int, value: float = 0) -> None:
    """Set `size` elements of the tensor to `value`, from element `offset` on. It overwrites the
    first 8192 bytes of the vector buffer (512 for 64-bit dtypes), under mutex id 0.

    tensor: a tensor; written; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16,
        BF16, FP32
    offset: an integer
    size: an integer
    value: a scalar; dtype of `tensor`
    """
    raise outside_kernel("init_output")
