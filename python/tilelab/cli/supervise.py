"""Runs a script as a child, to gather its findings and judge them when it has ended."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace

from tilelab.cli.deadline import Deadline
from tilelab.cli.outputs import Output
from tilelab.compat import overtime
from tilelab.runtime.journal import Journal

_FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (*_FROM_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


def supervise(
    command: Sequence[str],
    json_file: Output | None,
    strict: bool,
    timeout: float | None,
    afterwards: Callable[[], None] | None = None,
) -> int:
    """The script's exit status, or 1 if that is 0 in spite of findings under check="error".

    It is 124 if the script was still running after `timeout` seconds.
    """
    with contextlib.closing(Journal()) as journal:
        deadline = None if timeout is None else Deadline(timeout)
        child = _start(command)
        if deadline:
            deadline.enforce(child, journal)
        status = child.wait()
        summary = journal.read()
        overdue = deadline.error(journal) if deadline else None
    if json_file:
        replace(summary.report, error=overdue or summary.report.error).save(json_file.confirm())
    if afterwards:
        afterwards()
    if overdue:
        print(f"tilelab: stopped by --timeout {timeout:g}\n{overdue}", file=sys.stderr)
        return overtime.STATUS
    if status < 0:
        with contextlib.suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
        return 128 - status
    if status == 0 and strict and summary.refused:
        for finding in summary.report:
            print(finding, file=sys.stderr)
        print("tilelab run: check is `error`, so these findings fail the run", file=sys.stderr)
        return 1
    return status


def _is_in_foreground() -> bool:
    try:
        with open(os.ctermid(), "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _start(command: Sequence[str]) -> subprocess.Popen[bytes]:
    child = subprocess.Popen(command, close_fds=False)

    def pass_on(number: int, _frame: object) -> None:
        # The terminal has signalled the child as well.
        if not (number in _FROM_KEYBOARD and _is_in_foreground()):
            child.send_signal(number)

    for number in _PASSED_ON:
        signal.signal(number, pass_on)
    return child
