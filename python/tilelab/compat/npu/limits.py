"""How many cores a device or a stream offers. Host code sizes its launches by these."""

from __future__ import annotations

from tilelab import _engine
from tilelab.compat.npu.devices import index_of
from tilelab.compat.npu.streams import Stream, current_stream
from tilelab.compat.platform import get_platform_info

_device_limits: dict[int, dict[str, int]] = {}


def _all_cores() -> dict[str, int]:
    platform = get_platform_info()
    return {"cube_core_num": platform.cube_core_num, "vector_core_num": platform.vector_core_num}


def _limits_in_force(given: object) -> dict[str, int]:
    """Only those that were set: otherwise a launch may have more blocks than there are cores."""
    stream = given if isinstance(given, Stream) else current_stream()
    return _device_limits.get(index_of(stream.device), {}) | stream.core_limits


def _changes(cube_num: int, vector_num: int) -> dict[str, int]:
    changes = {}
    for (name, most), count in zip(_all_cores().items(), (cube_num, vector_num), strict=True):
        if count == -1:
            continue
        if not 0 < count <= most:
            raise ValueError(f"{name} must be in 1..{most}, or -1 to keep it, not {count}")
        changes[name] = count
    _engine.obey_core_limits(_limits_in_force)
    return changes


def get_device_limit(device: object = None) -> dict[str, int]:
    return _all_cores() | _device_limits.get(index_of(device), {})


def set_device_limit(device: object, cube_num: int = -1, vector_num: int = -1) -> None:
    _device_limits.setdefault(index_of(device), {}).update(_changes(cube_num, vector_num))


def get_stream_limit(stream: Stream) -> dict[str, int]:
    return get_device_limit(stream.device) | stream.core_limits


def set_stream_limit(stream: Stream, cube_num: int = -1, vector_num: int = -1) -> None:
    stream.core_limits.update(_changes(cube_num, vector_num))


def reset_stream_limit(stream: Stream) -> None:
    stream.core_limits.clear()
