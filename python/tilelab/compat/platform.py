"""The device that host code is told about."""

import functools
import json
from dataclasses import dataclass
from typing import NamedTuple

from tilelab import _engine
from tilelab.runtime.arch import NpuArch, known_arch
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

    @property
    def arch(self) -> NpuArch | str | None:
        """What kernels are compiled for. The 2026-08 release calls the Ascend 950 "a5"."""
        arch = NpuArch.__members__.get(self.soc_version)
        return "a5" if arch is NpuArch.DAV_3510 and settings().api == "2026-08" else arch


def get_platform_info(force_refresh: bool = False) -> PlatformInfo:
    """The modelled device's architecture and core counts. Nothing is cached."""
    chosen = chip()
    return PlatformInfo("DAV_3510", chosen.cube_cores, chosen.cube_cores, chosen.vector_cores)


@functools.cache
def _buffer_bytes() -> dict[str, int]:
    return dict(json.loads(_engine.describe_language())["buffer_bytes"])


def get_memory_limit(arch: NpuArch | str, memory_space: str) -> int:
    """The bytes of a buffer, such as "Vec" or "Left". As in PyPTO, 0 stands for unknown."""
    if known_arch(arch) is not NpuArch.DAV_3510:
        return 0
    return _buffer_bytes().get(str(memory_space), 0)
