"""Streams and events. A launch returns when it is done, so there is never anything to wait for."""

from __future__ import annotations

import functools
import itertools
import threading
import time
from contextlib import AbstractContextManager, nullcontext

import torch

from tilelab.compat.npu.devices import index_of

_handles = itertools.count()


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.current: dict[int, Stream] = {}
        self.outer: list[Stream] = []


_state = _ThreadState()


class Stream:
    """A queue that is always empty."""

    def __init__(self, device: object = None, priority: int = 0) -> None:
        self.device = torch.device("npu", index_of(device))
        self.priority = priority
        self.core_limits: dict[str, int] = {}
        self.npu_stream = self.stream_id = next(_handles)

    def __enter__(self) -> Stream:
        _state.outer.append(current_stream(self.device))
        set_stream(self)
        return self

    def __exit__(self, *error: object) -> None:
        set_stream(_state.outer.pop())

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        pass

    def wait_event(self, event: Event) -> None:
        pass

    def wait_stream(self, stream: Stream) -> None:
        pass

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event


class Event:
    """A moment on the host's clock, which says nothing of the device's speed."""

    def __init__(
        self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False
    ) -> None:
        self._timed = enable_timing
        self._seconds: float | None = None

    def record(self, stream: Stream | None = None) -> None:
        self._seconds = time.perf_counter()

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        pass

    def wait(self, stream: Stream | None = None) -> None:
        pass

    def elapsed_time(self, end_event: Event) -> float:
        """Milliseconds from this event to `end_event`."""
        if not (self._timed and end_event._timed):
            raise RuntimeError("elapsed_time needs two events made with enable_timing=True")
        if self._seconds is None or end_event._seconds is None:
            raise RuntimeError("elapsed_time needs both events to be recorded")
        return (end_event._seconds - self._seconds) * 1e3


@functools.cache
def _default_stream(index: int) -> Stream:
    return Stream(index)


def default_stream(device: object = None) -> Stream:
    return _default_stream(index_of(device))


def current_stream(device: object = None) -> Stream:
    return _state.current.get(index_of(device)) or default_stream(device)


def set_stream(stream: Stream) -> None:
    _state.current[stream.device.index] = stream


def stream(stream: Stream | None) -> AbstractContextManager[object]:
    """Choose a stream for a `with` block."""
    return stream or nullcontext()
