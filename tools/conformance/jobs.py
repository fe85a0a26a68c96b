"""Runs pytest in child processes, and carries on after a case that crashes or hangs."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import signal
import sys
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

import pytest

from tools.conformance import journal
from tools.conformance.checkout import Checkout
from tools.conformance.journal import Result
from tools.conformance.recorder import Recorder

_NORMAL_ENDS = (
    pytest.ExitCode.OK,
    pytest.ExitCode.TESTS_FAILED,
    pytest.ExitCode.NO_TESTS_COLLECTED,
)


@dataclass(frozen=True)
class Plan:
    checkout: Checkout
    options: Sequence[str]
    left_out: Mapping[str, str]
    timeout: int
    quiet: bool


@dataclass(frozen=True)
class Job:
    """One pytest run over `names`, in a scratch folder of its own."""

    plan: Plan
    names: Sequence[str]
    folder: Path

    @property
    def journal(self) -> Path:
        return self.folder / "journal.jsonl"

    def run(self) -> None:
        plan = self.plan
        self.folder.mkdir(exist_ok=True)
        os.chdir(self.folder)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if plan.quiet:
            os.setpgid(0, 0)
            log = os.open(os.devnull, os.O_WRONLY)
            os.dup2(log, 1)
            os.dup2(log, 2)
        arguments = [
            *("-c", os.devnull, "--noconftest", f"--rootdir={plan.checkout.root}"),
            *("-p", "no:cacheprovider", "-p", "tilelab.pytest_plugin", "--tilelab"),
            *("--continue-on-collection-errors", "-W", "always::tilelab.FindingWarning"),
            *("-W", "ignore::pytest.PytestAssertRewriteWarning"),
            *(["--tb=no"] if plan.quiet else []),
            *plan.options,
            *(str(plan.checkout.path_of(name)) for name in self.names),
        ]
        recorder = Recorder(plan.checkout, self.journal, plan.left_out, plan.timeout)
        sys.exit(pytest.main(arguments, plugins=[recorder]))

    def results(self) -> list[Result]:
        recorded = journal.read(self.journal).values()
        return [result for result in recorded if result.outcome not in ("collected", "running")]

    def conclude(self, status: int) -> bool:
        """Record why the process ended early, if it did. False if cases remain to be run."""
        if status == -signal.SIGALRM:
            reason = f"hang: no result within {self.plan.timeout} s"
        elif status < 0:
            reason = f"crash: {signal.Signals(-status).name}"
        else:
            reason = f"crash: pytest ended with status {status}"
        running = [r for r in journal.read(self.journal).values() if r.outcome == "running"]
        for result in running:
            journal.append(self.journal, Result(result.name, "failed", reason))
        if not running and status not in _NORMAL_ENDS:
            journal.append(self.journal, Result(self.names[0], "failed", reason))
        return not running


def _stop_group(process: Any) -> None:
    """End a quiet job's process group, which holds whatever its cases started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def run_all(jobs: Sequence[Job], workers: int) -> Generator[Job, None, None]:
    """Each job as it ends. Forking spares each one the import of torch."""
    context = multiprocessing.get_context("fork")
    pending = list(reversed(jobs))
    running: dict[Any, Job] = {}
    try:
        while pending or running:
            while pending and len(running) < workers:
                job = pending.pop()
                process = context.Process(target=job.run)
                process.start()
                running[process] = job
            # A case's own child may hold the sentinel open, hence the time limit.
            wait([process.sentinel for process in running], timeout=1)
            for ended in [process for process in running if not process.is_alive()]:
                job = running.pop(ended)
                _stop_group(ended)
                if job.conclude(ended.exitcode):
                    yield job
                else:
                    pending.append(job)
    finally:
        for unfinished in running:
            _stop_group(unfinished)
            unfinished.kill()
            unfinished.join()
