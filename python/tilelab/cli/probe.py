"""Write a script that settles tilelab's assumptions when it is run on an Ascend 950."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
from pathlib import Path

import tilelab
from tilelab.errors import BadFd
from tilelab.runtime.files import destination, replace_file


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="SCRIPT", default="probe.py", help="probe.py by default"
    )


def _write(path: str, script: str) -> None:
    """Any earlier content is the user's, even a probe: it may have been edited."""
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    with contextlib.suppress(OSError):
        if size == len(script) and Path(path).read_bytes() == script.encode():
            return
    destination(path)
    if size > 0:
        raise BadFd(f"cannot write {path}: that would replace a file that tilelab did not write")
    replace_file(path, script)


def execute(parsed: argparse.Namespace) -> int:
    script = Path(__file__).with_name("probe_script.py.in").read_text(encoding="utf-8")
    try:
        _write(parsed.output, script)
    except tilelab.PyptoProError as error:
        print(f"tilelab probe: {error.message}", file=sys.stderr)
        return 2
    print(
        f"tilelab probe: wrote {parsed.output}; run it with Python on a machine with an Ascend 950",
        file=sys.stderr,
    )
    return 0
