"""Modes of the cube. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.generated.constants import (
    HF32RoundMode,
)
from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("system.enable_hf32")
def enable_hf32() -> None:
    """Have this core's later products round FP32 factors to 10 fraction bits."""
    raise outside_kernel("system.enable_hf32")


@op("system.disable_hf32")
def disable_hf32() -> None:
    """Have this core's later products use all the bits of FP32 factors, as at the start."""
    raise outside_kernel("system.disable_hf32")


@op("system.set_hf32_round_mode")
def set_hf32_round_mode(mode: int | HF32RoundMode) -> None:
    """Choose how HF32 rounds ties; a kernel starts with NEAREST_EVEN. As an integer, 0 is
    NEAREST_AWAY and 1 is NEAREST_EVEN.

    mode: an integer or a member of pl.HF32RoundMode
    """
    raise outside_kernel("system.set_hf32_round_mode")


@op("system.set_mm_layout_transform")
def set_mm_layout_transform(*, enabled: float) -> None:
    """Have the accumulator drained along N instead of M. Results are the same.

    enabled: a scalar
    """
    raise outside_kernel("system.set_mm_layout_transform")
