"""Enforces `--timeout` on a script and the processes that it starts."""

from __future__ import annotations

import functools
import math
import os
import subprocess
import time

from tilelab.cli.descendants import Descendants
from tilelab.compat import timeout
from tilelab.errors import Finding, Timeout, diagnostic_of
from tilelab.runtime.journal import Journal

_SECONDS_FOR_KERNELS = 0.5  # A grace period, in which running launches time out by themselves.
_SECONDS_TO_EXIT = 2.0
_SECONDS_TO_DUMP = 0.2


def _now() -> float:
    return time.clock_gettime(time.CLOCK_MONOTONIC)


class Deadline:
    """Create it just before the script starts, which inherits it through the environment."""

    def __init__(self, seconds: float) -> None:
        self._time = min(_now() + seconds, float(os.environ.get(timeout.DEADLINE, math.inf)))
        self._was_stopped = False
        self._descendants = Descendants()
        os.environ[timeout.DEADLINE] = repr(self._time)

    def enforce(self, child: subprocess.Popen[bytes], journal: Journal) -> None:
        """Wait for the script to end, and stop it if the deadline passes."""
        ends_within = functools.partial(self._descendants.ends_within, child)
        if not ends_within(self._time + _SECONDS_FOR_KERNELS - _now()):
            self._was_stopped = True
            child.send_signal(timeout.REPORT_LINE_SIGNAL)
            if not ends_within(_SECONDS_TO_EXIT):
                if journal.read().timeout_since(self._time) is None:
                    child.send_signal(timeout.DUMP_STACKS_SIGNAL)
                    ends_within(_SECONDS_TO_DUMP)
                child.kill()
        if _now() >= self._time and self.error(journal):
            self._descendants.kill()

    def error(self, journal: Journal) -> Finding | None:
        """Where the script was when its time was up; None if it ended in time."""
        found = journal.read().timeout_since(self._time)
        if found is None and self._was_stopped:
            return diagnostic_of(Timeout("the time was up, and the script did not say where"))
        return found
