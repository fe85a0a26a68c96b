"""Special registers. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.generated.constants import (
    SaturationFlagMode,
)
from tilelab.language.marks import op, outside_kernel

__all__ = [
    "get_ctrl_spr",
    "get_saturation_flag",
    "get_spr",
    "reset_ctrl_spr",
    "set_ctrl_spr",
    "set_saturation_flag",
]


@op("get_spr", "scalar")
def get_spr() -> Any:
    """Return AR: the bytes that vf.squeeze has kept with STORE_REG."""
    raise outside_kernel("get_spr")


@op("vf.clear_spr")
def clear_spr() -> None:
    """Set AR to 0."""
    raise outside_kernel("vf.clear_spr")


@op("set_ctrl_spr")
def set_ctrl_spr(start_bit: int, end_bit: int, value: int) -> None:
    """Write bits start_bit..end_bit of the control register. Bits 48, 50, 53, 59 and 60 set the
    saturation of register ops.

    start_bit: a constant integer
    end_bit: a constant integer
    value: an integer
    """
    raise outside_kernel("set_ctrl_spr")


@op("get_ctrl_spr", "scalar")
def get_ctrl_spr(start_bit: int, end_bit: int) -> Any:
    """Return bits start_bit..end_bit of the control register.

    start_bit: a constant integer
    end_bit: a constant integer
    """
    raise outside_kernel("get_ctrl_spr")


@op("reset_ctrl_spr")
def reset_ctrl_spr(start_bit: int, end_bit: int) -> None:
    """Give those bits of the control register their defaults. That of bit 48 is 0, though a
    kernel starts with 1.

    start_bit: a constant integer
    end_bit: a constant integer
    """
    raise outside_kernel("reset_ctrl_spr")


@op("set_saturation_flag")
def set_saturation_flag(*, mode: SaturationFlagMode, enable: int) -> None:
    """Turn saturation on or off for arithmetic on FP16 or integer registers, and for each
    vf.astype that has no `saturate` of its own.

    mode: a member of pl.SaturationFlagMode
    enable: an integer
    """
    raise outside_kernel("set_saturation_flag")


@op("get_saturation_flag", "scalar")
def get_saturation_flag(*, mode: SaturationFlagMode) -> Any:
    """Return whether that kind of saturation is on.

    mode: a member of pl.SaturationFlagMode
    """
    raise outside_kernel("get_saturation_flag")
