"""The vector mask. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.marks import op, outside_kernel

__all__ = ["reset_mask", "set_mask_count", "set_mask_norm", "set_vec_mask"]


@op("set_vec_mask")
def set_vec_mask(mask_high: int, mask_low: int) -> None:
    """Set the 128 bits of the vector mask. Tile ops ignore it.

    mask_high: an integer
    mask_low: an integer
    """
    raise outside_kernel("set_vec_mask")


@op("reset_mask")
def reset_mask() -> None:
    """Set every bit of the vector mask."""
    raise outside_kernel("reset_mask")


@op("set_mask_count")
def set_mask_count() -> None:
    """Make the vector mask's low word a count of elements."""
    raise outside_kernel("set_mask_count")


@op("set_mask_norm")
def set_mask_norm() -> None:
    """Make the vector mask one bit per element again."""
    raise outside_kernel("set_mask_norm")
