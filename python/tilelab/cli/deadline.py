"""Holds a script, and the processes that it starts, to `--timeout`."""

from __future__ import annotations

import contextlib
import math
import os
import signal
import subprocess
import time
from pathlib import Path

from tilelab.compat import overtime
from tilelab.errors import Finding, Timeout, diagnostic_of
from tilelab.runtime.journal import Journal

_SECONDS_FOR_KERNELS = 0.5  # To stop by themselves, in any thread or process.
_SECONDS_TO_EXIT = 2.0
_SECONDS_TO_DUMP = 0.2


def _now() -> float:
    return time.clock_gettime(time.CLOCK_MONOTONIC)


class Deadline:
    """Make it just before the script starts, which inherits it."""

    def __init__(self, timeout: float) -> None:
        self._time = min(_now() + timeout, float(os.environ.get(overtime.DEADLINE, math.inf)))
        self._was_stopped = False
        os.environ[overtime.DEADLINE] = repr(self._time)

    def enforce(self, child: subprocess.Popen[bytes], journal: Journal) -> None:
        """Return once the script has ended, of itself or otherwise."""
        if _ends_within(child, self._time - _now()):
            return
        descendants = _descendants(child.pid)
        if not _ends_within(child, _SECONDS_FOR_KERNELS):
            self._was_stopped = True
            descendants += _descendants(child.pid)
            child.send_signal(overtime.NAME_THE_LINE)
            if not _ends_within(child, _SECONDS_TO_EXIT):
                if journal.read().timeout_since(self._time) is None:
                    child.send_signal(overtime.DUMP_THE_STACKS)
                    _ends_within(child, _SECONDS_TO_DUMP)
                child.kill()
        if self.error(journal):
            for process in descendants:
                with contextlib.suppress(OSError):
                    os.kill(process, signal.SIGKILL)

    def error(self, journal: Journal) -> Finding | None:
        """Where the script was when its time was up; None if it ended in time."""
        found = journal.read().timeout_since(self._time)
        if found is None and self._was_stopped:
            return diagnostic_of(Timeout("the time was up, and the script did not say where"))
        return found


def _ends_within(child: subprocess.Popen[bytes], timeout: float) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(max(timeout, 0))
    return child.returncode is not None


def _descendants(process: int) -> list[int]:
    """Empty where there is no /proc."""
    children: dict[int, list[int]] = {}
    for status in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError):
            parent = status.read_bytes().rpartition(b")")[2].split()[1]
            children.setdefault(int(parent), []).append(int(status.parent.name))
    found = children.pop(process, [])
    for each in found:
        found += children.pop(each, [])
    return found
