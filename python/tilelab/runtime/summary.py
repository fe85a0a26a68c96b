"""Lists a script's assumptions when it ends, under a `tilelab run` that has no journal."""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
from collections.abc import Iterable

from tilelab.errors import Assumption

VARIABLE = "TILELAB_SUMMARY"  # The id of the script's process.

_listed: set[tuple[str, str]] = set()
_waiting: list[Assumption] = []


def show(assumptions: Iterable[Assumption]) -> None:
    for assumption in assumptions:
        with contextlib.suppress(OSError, ValueError):  # The script may have closed the stream.
            print(f"tilelab: {assumption}", file=sys.stderr)


def add(assumption: Assumption) -> None:
    script = os.environ.get(VARIABLE)
    if not script or (key := (assumption.name, assumption.choice)) in _listed:
        return
    _listed.add(key)
    if script != str(os.getpid()):  # A worker may end without running its exit handlers.
        show([assumption])
        return
    if not _waiting:
        atexit.register(show, _waiting)
    _waiting.append(assumption)


os.register_at_fork(after_in_child=_waiting.clear)
