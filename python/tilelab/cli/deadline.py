"""Holds a script, and the processes that it starts, to `--timeout`."""

from __future__ import annotations

import functools
import math
import os
import subprocess
import time

from tilelab.cli.offspring import Offspring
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
        self._offspring = Offspring()
        os.environ[overtime.DEADLINE] = repr(self._time)

    def enforce(self, child: subprocess.Popen[bytes], journal: Journal) -> None:
        """Return once the script has ended, of itself or otherwise."""
        ends_within = functools.partial(self._offspring.ends_within, child)
        if not ends_within(self._time + _SECONDS_FOR_KERNELS - _now()):
            self._was_stopped = True
            child.send_signal(overtime.NAME_THE_LINE)
            if not ends_within(_SECONDS_TO_EXIT):
                if journal.read().timeout_since(self._time) is None:
                    child.send_signal(overtime.DUMP_THE_STACKS)
                    ends_within(_SECONDS_TO_DUMP)
                child.kill()
        if _now() >= self._time and self.error(journal):
            self._offspring.kill()

    def error(self, journal: Journal) -> Finding | None:
        """Where the script was when its time was up; None if it ended in time."""
        found = journal.read().timeout_since(self._time)
        if found is None and self._was_stopped:
            return diagnostic_of(Timeout("the time was up, and the script did not say where"))
        return found
