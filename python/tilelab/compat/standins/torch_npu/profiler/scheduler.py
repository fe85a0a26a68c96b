"""Which steps of a loop the profiler records."""

from __future__ import annotations

import enum
import logging


class ProfilerAction(enum.Enum):
    NONE = 0
    WARMUP = 1
    RECORD = 2
    RECORD_AND_SAVE = 3


def _at_least(least: int, name: str, value: object) -> int:
    """torch_npu replaces a bad count too, and goes on."""
    if isinstance(value, int) and value >= least:
        return value
    logging.getLogger("tilelab").warning("the schedule's %s is %r; using %d", name, value, least)
    return least


class Schedule:
    """After `skip_first` steps, cycles of waiting, warming up and recording.

    `repeat` is the number of cycles, or 0 for no end. With `skip_first_wait`, the first cycle
    does not wait.
    """

    def __init__(
        self,
        wait: int,
        active: int,
        warmup: int = 0,
        repeat: int = 0,
        skip_first: int = 0,
        skip_first_wait: int = 0,
    ) -> None:
        self.wait = _at_least(0, "wait", wait)
        self.active = _at_least(1, "active", active)
        self.warmup = _at_least(0, "warmup", warmup)
        self.repeat = _at_least(0, "repeat", repeat)
        self.skip_first = _at_least(0, "skip_first", skip_first)
        self.skip_first_wait = skip_first_wait

    def __call__(self, step: int) -> ProfilerAction:
        if step < 0:
            raise ValueError(f"a step cannot be negative, but is {step}")
        length = self.wait + self.warmup + self.active
        start = self.skip_first - (self.wait if self.skip_first_wait else 0)
        cycle, place = divmod(step - start, length)
        if step < self.skip_first or 0 < self.repeat <= cycle or place < self.wait:
            return ProfilerAction.NONE
        if place == length - 1:
            return ProfilerAction.RECORD_AND_SAVE
        return ProfilerAction.WARMUP if place < self.wait + self.warmup else ProfilerAction.RECORD
