"""The device that host code is told about."""

from dataclasses import dataclass

DEVICE_NAME = "Ascend950 (tilelab)"


@dataclass(frozen=True)
class PlatformInfo:
    """`core_num` bounds the blocks of a cube or mixed kernel, `vector_core_num` a vector one's."""

    soc_version: str = "DAV_3510"
    core_num: int = 32
    cube_core_num: int = 32
    vector_core_num: int = 64


def get_platform_info() -> PlatformInfo:
    """The modelled device's architecture and core counts."""
    return PlatformInfo()
