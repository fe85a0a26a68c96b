"""vf: masks. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.datatype import DataType
from tilelab.language.generated.constants import (
    DT_FP32,
    MaskPattern,
    MaskWidth,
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


@op("vf.update_mask", "mask_register")
def update_mask(scalar: float, dtype: DataType = DT_FP32) -> Any:
    """Return a mask with the first `scalar` lanes active. The count is read as a UINT32.

    scalar: a scalar
    dtype: a dtype
    """
    raise outside_kernel("vf.update_mask")


@op("vf.mask_gen_with_reg_tensor", "mask_register")
def mask_gen_with_reg_tensor(src: Any, offset: int = 0) -> Any:
    """Return a mask from one bit of src for each lane; offset counts whole masks.

    src: a register; INT16, UINT16, INT32, UINT32, FP16, BF16, FP32
    offset: a constant integer
    """
    raise outside_kernel("vf.mask_gen_with_reg_tensor")


@op("vf.get_mask_spr", "mask_register")
def get_mask_spr(width: MaskWidth = MaskWidth.B32) -> Any:
    """Return the bits that pl.set_vec_mask has set as a mask, even if they are a count.

    width: a member of pl.MaskWidth
    """
    raise outside_kernel("vf.get_mask_spr")
