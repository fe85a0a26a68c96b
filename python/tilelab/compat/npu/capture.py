"""The work that streams gather for a graph, in the order in which it was issued."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, NoReturn

if TYPE_CHECKING:
    from tilelab.compat.npu.streams import Stream

underway: list[Capture] = []


def refuse_to_wait(action: str) -> NoReturn:
    """The device fails the whole capture too, even if the caller goes on after the error."""
    for capture in underway:
        if capture.thread is threading.current_thread():
            capture.fault = capture.fault or action
    raise RuntimeError(
        f"{action} waits for the device, which is not allowed while a graph is captured: "
        "captured work runs only when the graph is replayed"
    )


class Moment(NamedTuple):
    """What an event stands for: by stream, how many of its steps come before the event."""

    capture: Capture
    clock: dict[Stream, int]


class Capture:
    """Begins on one stream. Others join by waiting for its events, and it must wait for them."""

    def __init__(self, origin: Stream, error_mode: str) -> None:
        self.origin = origin
        self.thread = threading.current_thread()
        self.steps: list[Callable[[], object]] = []
        self.fault: str | None = None
        self._error_mode = error_mode
        self._clocks: dict[Stream, dict[Stream, int]] = {origin: {}}
        origin.capture = self
        underway.append(self)

    def forbids_waiting(self) -> bool:
        return self._error_mode == "global" or self.thread is threading.current_thread()

    def add(self, stream: Stream | None, step: Callable[[], object]) -> None:
        """`stream` is None for a step that nothing needs to wait for."""
        self.steps.append(step)
        if stream is not None:
            self._clocks[stream][stream] = len(self.steps)

    def moment(self, stream: Stream) -> Moment:
        return Moment(self, dict(self._clocks[stream]))

    def wait(self, stream: Stream, moment: Moment) -> None:
        if stream.capture not in (None, self):
            raise RuntimeError("a stream that captures a graph cannot wait for another capture")
        stream.capture = self
        clock = self._clocks.setdefault(stream, {})
        for other, steps in moment.clock.items():
            clock[other] = max(clock.get(other, 0), steps)

    def end(self) -> bool:
        """Release the streams. Gives whether the first has waited for the work of all others."""
        underway.remove(self)
        seen = self._clocks[self.origin]
        for stream in self._clocks:
            stream.capture = None
        return all(clock.get(each) == seen.get(each) for each, clock in self._clocks.items())
