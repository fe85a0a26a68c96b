"""The device that host code is told about."""

from dataclasses import dataclass
from typing import NamedTuple

from tilelab import _engine
from tilelab.runtime.settings import settings

DEVICE_NAME = "Ascend950 (tilelab)"


class Chip(NamedTuple):
    """One model of the Ascend 950."""

    name: str
    cube_cores: int
    vector_cores: int
    l2_bytes: int


_CHIPS = {row[0]: Chip(*row) for row in _engine.chips()}


def chip() -> Chip:
    """The chip that the settings choose here and now."""
    return _CHIPS[settings().device]


@dataclass(frozen=True)
class PlatformInfo:
    """`core_num` bounds the blocks of a cube or mixed kernel, `vector_core_num` a vector one's."""

    soc_version: str = "DAV_3510"
    core_num: int = 32
    cube_core_num: int = 32
    vector_core_num: int = 64


def get_platform_info() -> PlatformInfo:
    """The modelled device's architecture and core counts."""
    chosen = chip()
    return PlatformInfo("DAV_3510", chosen.cube_cores, chosen.cube_cores, chosen.vector_cores)
