"""vf: masks. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.datatype import DataType
from tilelab.language.generated.constants import (
    DT_FP32,
    MaskPattern,
)
from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("vf.create_mask", "mask_register")
def create_mask(pattern: MaskPattern = MaskPattern.ALL, dtype: DataType = DT_FP32) -> Any:
    """Return a mask with that pattern of the dtype's lanes active.

    pattern: a member of pl.MaskPattern
    dtype: a dtype
    """
    raise outside_kernel("vf.create_mask")
