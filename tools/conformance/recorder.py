"""The pytest plugin that judges each case and writes the journal."""

from __future__ import annotations

import faulthandler
import os
import random
import re
import signal
import sys
import warnings
from collections.abc import Generator, Mapping
from pathlib import Path

import numpy as np
import pytest

from tilelab import FindingWarning, PyptoProError
from tools.conformance import journal, pages
from tools.conformance.checkout import Checkout
from tools.conformance.journal import Result
from tools.conformance.refusals import Refusals, is_not_supported

_LACKING = re.compile(r"not supported|'pypto_pro[\w.]*'")


def _first_line(error: BaseException) -> str:
    if isinstance(error, PyptoProError):
        return f"error[{error.code}]: {error.message}".splitlines()[0]
    line = f"{type(error).__name__}: {error}".strip().splitlines()[0]
    # When `pytest.raises` rejects a message, that message is what tells why.
    behind = error.__context__
    return f"{line} After {_first_line(behind)}" if isinstance(behind, PyptoProError) else line


def _is_unsupported(error: BaseException) -> bool:
    missing = isinstance(error, AttributeError | ImportError) and _LACKING.search(str(error))
    return is_not_supported(error) or bool(missing)


class Recorder:
    def __init__(
        self, checkout: Checkout, path: Path, left_out: Mapping[str, str], timeout: int
    ) -> None:
        self._checkout = checkout
        self._journal = path
        self._left_out = left_out
        self._timeout = timeout
        self._done = {name for name, r in journal.read(path).items() if r.outcome != "collected"}
        self._refusals = Refusals(path.with_name("refusal.txt"))
        self._result = Result("", "running")

    def _name(self, node: pytest.Item | pytest.Collector) -> str:
        _, separator, inner = node.nodeid.partition("::")
        return self._checkout.name_of(node.path) + separator + inner

    def _begin(self, name: str) -> None:
        self._result = Result(name, "running")
        self._refusals.forget()
        journal.append(self._journal, self._result)
        signal.alarm(self._timeout)  # Its default action ends a process that is stuck in C too.

    def _end(self) -> None:
        signal.alarm(0)
        journal.append(self._journal, self._result)

    def _fail(self, error: BaseException) -> None:
        refusal = self._refusals.first()
        result = self._result
        result.outcome, result.reason = "failed", _first_line(refusal or error)
        result.unsupported = refusal is not None or _is_unsupported(error)

    def pytest_configure(self, config: pytest.Config) -> None:
        patch = pytest.MonkeyPatch()
        config.add_cleanup(patch.undo)
        self._refusals.install(patch)
        faulthandler.register(signal.SIGALRM, file=os.dup(2), chain=True)

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pages.Page | None:
        if file_path.suffix == ".md" and file_path.is_relative_to(self._checkout.pages):
            return pages.Page.from_parent(parent, path=file_path)
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        if not isinstance(collector, pytest.Module):
            return (yield)
        if (name := self._name(collector)) in self._done:
            collector.collect = list  # type: ignore[method-assign]
            return (yield)
        self._begin(name)
        report = yield
        self._result.outcome = "skipped" if report.skipped else "collected"
        if report.failed:
            error = report.call.excinfo.value
            self._fail(error.__cause__ or error)
            self._result.reason = f"on import: {self._result.reason}"
        self._end()
        return report

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        kept = []
        for item in items:
            name = self._name(item)
            if reason := self._left_out.get(name.partition("[")[0]):
                journal.append(self._journal, Result(name, "left out", reason))
            elif name not in self._done:
                kept.append(item)
        items[:] = kept

    def pytest_runtest_logfinish(self) -> None:
        if self._result.outcome == "running":
            self._result.outcome = "passed"

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._begin(self._name(item))
        # Some cases draw unseeded data, and a run should repeat.
        random.seed(0)
        np.random.seed(0)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(0)
        try:
            return (yield)
        finally:
            self._end()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        yield
        if refusal := self._refusals.first():
            refusal.note = "the case accepted this error, which is not the one that it tests for"
            raise refusal

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self._result.outcome == "running" and not report.passed:
            error = call.excinfo.value if call.excinfo else AssertionError(report.longreprtext)
            if report.failed:
                self._fail(error)
            else:
                self._result.outcome, self._result.reason = "skipped", _first_line(error)
        return report

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage) -> None:
        if isinstance(warning := warning_message.message, FindingWarning):
            file = Path(warning_message.filename)
            name = (
                self._checkout.name_of(file)
                if file.is_relative_to(self._checkout.tests)
                else file.name
            )
            self._result.findings.append([warning.finding.code, f"{name}:{warning_message.lineno}"])
