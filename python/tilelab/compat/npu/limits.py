"""How many cores a device or a stream offers. Host code sizes its launches by these."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from tilelab.compat.npu import scheduler
from tilelab.compat.npu.devices import index_of
from tilelab.compat.npu.scheduler import all_cores, device_limits
from tilelab.compat.npu.streams import Stream


def _changes(cube_num: int, vector_num: int) -> dict[str, int]:
    changes = {}
    for (name, most), count in zip(all_cores().items(), (cube_num, vector_num), strict=True):
        if count == -1:
            continue
        if not 0 < count <= most:
            raise ValueError(f"{name} must be in 1..{most}, or -1 to keep it, not {count}")
        changes[name] = count
    return changes


def get_device_limit(device: object = None) -> dict[str, int]:
    return all_cores() | device_limits.get(index_of(device), {})


def set_device_limit(device: object, cube_num: int = -1, vector_num: int = -1) -> None:
    device_limits.setdefault(index_of(device), {}).update(_changes(cube_num, vector_num))
    scheduler.engage("limits")


def get_stream_limit(stream: Stream) -> dict[str, int]:
    return get_device_limit(stream.device) | stream.core_limits


def set_stream_limit(stream: Stream, cube_num: int = -1, vector_num: int = -1) -> None:
    stream.core_limits.update(_changes(cube_num, vector_num))
    scheduler.engage("limits")


def reset_stream_limit(stream: Stream) -> None:
    stream.core_limits.clear()


@contextlib.contextmanager
def limited(stream: Stream, cube_num: int, vector_num: int) -> Iterator[None]:
    """Limit a stream for a `with` block."""
    before, reason = dict(stream.core_limits), object()
    stream.core_limits.update(_changes(cube_num, vector_num))
    scheduler.engage(reason)
    try:
        yield
    finally:
        stream.core_limits = before
        scheduler.disengage(reason)
