"""Streams and events. A launch returns when it is done, so there is never anything to wait for."""

from __future__ import annotations

import ctypes
import itertools
import threading
import time
import weakref
from contextlib import AbstractContextManager, nullcontext

import torch

from tilelab.compat.npu.capture import Capture, Moment, refuse_to_wait, underway
from tilelab.compat.npu.devices import current_device, index_of, set_device

_handles = itertools.count()
STREAMS_BY_ID: weakref.WeakValueDictionary[int, Stream] = weakref.WeakValueDictionary()


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.current: dict[int, Stream] = {}
        self.outer: list[tuple[int, Stream]] = []


_state = _ThreadState()


class Stream:
    """A queue that is always empty, unless it gathers its work for a graph."""

    def __init__(self, device: object = None, priority: int = 0) -> None:
        self.device = torch.device("npu", index_of(device))
        self.priority = priority
        self.core_limits: dict[str, int] = {}
        self.npu_stream = self.stream_id = next(_handles)
        self.device_index = self.device.index
        self.capture: Capture | None = None
        STREAMS_BY_ID[self.stream_id] = self

    def __repr__(self) -> str:
        return f"<torch_npu.npu.Stream device={self.device} npu_stream={self.npu_stream:#x}>"

    @property
    def _as_parameter_(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(self.npu_stream)

    def __enter__(self) -> Stream:
        _state.outer.append((current_device(), current_stream(self.device)))
        set_device(self.device_index)
        set_stream(self)
        return self

    def __exit__(self, *error: object) -> None:
        index, stream = _state.outer.pop()
        set_stream(stream)
        set_device(index)

    def query(self) -> bool:
        self.synchronize()
        return True

    def synchronize(self) -> None:
        if self.capture:
            refuse_to_wait("synchronising or querying a stream")

    def wait_event(self, event: Event) -> None:
        if isinstance(event, Event):
            event.wait(self)

    def wait_stream(self, stream: Stream) -> None:
        if isinstance(stream, Stream):
            self.wait_event(stream.record_event())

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
        self._moment: Moment | None = None

    def record(self, stream: Stream | None = None) -> None:
        stream = given_or_current(stream)
        self._moment = stream.capture.moment(stream) if stream.capture else None
        if stream.capture and self._timed:
            stream.capture.add(None, self._note_time)
        self._note_time()

    def _note_time(self) -> None:
        self._seconds = time.perf_counter()

    def query(self) -> bool:
        self.synchronize()
        return True

    def synchronize(self) -> None:
        if self._moment and self._moment.capture in underway:
            refuse_to_wait("synchronising or querying an event")

    def wait(self, stream: Stream | None = None) -> None:
        """A stream that waits for an event of a capture takes part in that capture."""
        if self._moment and self._moment.capture in underway:
            self._moment.capture.wait(given_or_current(stream), self._moment)

    def elapsed_time(self, end_event: Event) -> float:
        """Milliseconds from this event to `end_event`."""
        if not (self._timed and end_event._timed):
            raise RuntimeError("elapsed_time needs two events made with enable_timing=True")
        if self._seconds is None or end_event._seconds is None:
            raise RuntimeError("elapsed_time needs both events to be recorded")
        return (end_event._seconds - self._seconds) * 1e3


_default_streams: dict[int, Stream] = {}


def _prepared_index(device: object) -> int:
    index = index_of(device)
    if index not in _default_streams:
        _default_streams.setdefault(index, Stream(index))
    return index


# As `torch.compiler.assume_constant_result`, which would take seconds to import. Dynamo can trace
# the rest of `current_stream`, and compiles again for another stream.
vars(_prepared_index)["_dynamo_marked_constant"] = True


def default_stream(device: object = None) -> Stream:
    index = _prepared_index(device)
    return _default_streams[index]


def current_stream(device: object = None) -> Stream:
    index = _prepared_index(device)
    return _state.current.get(index, _default_streams[index])


def given_or_current(stream: object) -> Stream:
    return stream if isinstance(stream, Stream) else current_stream()


def synchronize(device: object = None) -> None:
    """Every launch has finished already."""
    if any(capture.forbids_waiting() for capture in underway):
        refuse_to_wait("torch.npu.synchronize()")


def set_stream(stream: Stream) -> None:
    _state.current[stream.device.index] = stream


def stream(stream: Stream | None) -> AbstractContextManager[object]:
    """Choose a stream for a `with` block."""
    return stream or nullcontext()
