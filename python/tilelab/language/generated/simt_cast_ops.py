"""SIMT: conversions. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.datatype import DataType
from tilelab.language.generated.constants import (
    RoundMode,
)
from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("simt.cast", "scalar")
def cast(value: float, dtype: DataType, *, mode: RoundMode = RoundMode.CAST_NONE) -> Any:
    """Convert a scalar. CAST_NONE acts as a C cast; a float that becomes an integer saturates.

    value: a scalar; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16,
        FP32
    dtype: a dtype; INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, BF16, FP32
    mode: a member of pl.RoundMode
    """
    raise outside_kernel("simt.cast")


@op("simt.bitcast", "scalar")
def bitcast(value: float, dtype: DataType) -> Any:
    """Read a float's bits as an integer of the same width, or the reverse.

    value: a scalar; INT16, UINT16, INT32, UINT32, FP16, BF16, FP32
    dtype: a dtype; INT16, UINT16, INT32, UINT32, FP16, BF16, FP32
    """
    raise outside_kernel("simt.bitcast")
