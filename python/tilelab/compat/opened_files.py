"""Tells a command whether any Python of its run has opened a certain file."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from typing import Any

# A JSON list of pairs: a file to watch, and a file to append to when that one is opened.
VARIABLE = "TILELAB_WATCHED"


class Watch:
    """Until it is closed, covers the processes that this one starts, and this one if it listens."""

    def __init__(self, path: str) -> None:
        import tempfile  # Slow to import, and most processes only listen.

        self._marks = tempfile.NamedTemporaryFile(prefix="tilelab-opened-")  # noqa: SIM115
        self._pair = [path, self._marks.name]
        os.environ[VARIABLE] = json.dumps([*_watched(), self._pair])

    def has_been_opened(self) -> bool:
        return os.fstat(self._marks.fileno()).st_size > 0

    def close(self) -> None:
        if others := [pair for pair in _watched() if pair != self._pair]:
            os.environ[VARIABLE] = json.dumps(others)
        else:
            os.environ.pop(VARIABLE, None)
        self._marks.close()


def _watched() -> list[list[str]]:
    pairs: list[list[str]] = json.loads(os.environ.get(VARIABLE, "[]"))
    return pairs


def listen() -> None:
    """Report this process's use of the watched files. With none, it adds no audit hook."""
    pairs = _watched()

    def note_open(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int):
            return
        for path, marks in pairs:
            with contextlib.suppress(OSError, ValueError):
                if os.path.samefile(arguments[0], path):
                    # The marks are gone if this process has outlived the run.
                    with open(os.open(marks, os.O_WRONLY | os.O_APPEND), "wb") as file:
                        file.write(b".")

    if pairs:
        sys.addaudithook(note_open)
