"""Carries launches from every process of a script to `tilelab inspect`, one file each.

Each is written as its launch ends, so the page is whole however the script dies.
"""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import time
from pathlib import Path

from tilelab.inspector.limits import Limits
from tilelab.inspector.model import Launch
from tilelab.inspector.recording import Record

_LEFT_OUT = "left-out"  # One byte for each launch.


class _Spooling(Record):
    def __init__(self, limits: Limits, folder: Path) -> None:
        super().__init__(limits)
        self._folder = folder

    def _keep(self, launch: Launch) -> None:
        super()._keep(launch)
        staged = self._folder / f"{time.time_ns():020}-{os.urandom(4).hex()}"
        with contextlib.suppress(FileNotFoundError):  # This process has outlived the run.
            staged.write_bytes(json.dumps(launch.document).encode() + b"\n" + launch.values)
            staged.rename(staged.with_suffix(".launch"))

    def _leave_out(self) -> None:
        with contextlib.suppress(FileNotFoundError), open(self._folder / _LEFT_OUT, "ab") as file:
            file.write(b".")


def setting(limits: Limits, folder: str) -> str:
    """The variable's value that makes a process record into the folder."""
    return json.dumps([dataclasses.astuple(limits), folder])


def start(value: str) -> None:
    limits, folder = json.loads(value)
    _Spooling(Limits(*limits), Path(folder)).__enter__()


def collect(limits: Limits, folder: str) -> Record:
    gathered = Record(limits)
    for path in sorted(Path(folder).glob("*.launch")):
        text, _, values = path.read_bytes().partition(b"\n")
        gathered._take_whole(Launch(json.loads(text), values))
    with contextlib.suppress(FileNotFoundError):
        gathered.launches_left_out += (Path(folder) / _LEFT_OUT).stat().st_size
    return gathered
