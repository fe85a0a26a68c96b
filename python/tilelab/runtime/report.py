"""Findings as data: `tilelab.check` and the report that it returns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tilelab.errors import Finding
from tilelab.runtime.findings import collector
from tilelab.runtime.settings import options


@dataclass(frozen=True)
class Report:
    """Findings in program order, one per code and place. It is true if there is any."""

    findings: tuple[Finding, ...] = ()

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)

    def __getitem__(self, index: int) -> Finding:
        return self.findings[index]

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings)) or "no findings"


def check(kernel: Callable[..., object], /, *args: object, **kwargs: object) -> Report:
    """Launch `kernel` or `kernel[...]` with checks on, and return its findings without warning.

    An error, such as a deadlock, raises as ever. The findings made before it are then warned, and
    are its `findings`.
    """
    collected: list[Finding] = []
    token = collector.set(collected)
    try:
        with options(check="warn"):
            kernel(*args, **kwargs)
    finally:
        collector.reset(token)
    return Report(tuple(collected))
