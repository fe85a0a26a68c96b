"""Turns what a launch reported into warnings and exceptions."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

from tilelab.errors import Finding, FindingError, FindingWarning, Place, engine_error

_registries: dict[tuple[str, Place | None], dict[Any, Any]] = {}

# Takes the findings of the launches inside `tilelab.check`.
collector: ContextVar[list[Finding] | None] = ContextVar("tilelab.check", default=None)


def conclude_launch(error: Finding | None, findings: Sequence[Finding], strict: bool) -> None:
    """Called by the binding after a launch that failed or had findings."""
    if error is None:
        if (collected := collector.get()) is not None:
            collected.extend(findings)
            return
        for finding in findings:
            _warn(finding)
        return
    if strict and findings and (error.code, error.place) == (findings[0].code, findings[0].place):
        raise FindingError(findings)
    for finding in findings:
        # They may explain the error, but a filter that raises them must not hide it.
        with contextlib.suppress(FindingWarning):
            _warn(finding)
    failure = engine_error(error, compile_time=False)
    failure.findings = tuple(findings)
    raise failure


def _warn(finding: Finding) -> None:
    """Warn once per code and place, unless a filter such as "always" or "error" says otherwise."""
    warning = FindingWarning(finding)
    file, line = (finding.place.file, finding.place.line) if finding.place else ("<kernel>", 0)
    registry = _registries.setdefault((finding.code, finding.place), {})
    # Python remembers a warning by its text, and ours varies with offsets and counts.
    for shown in [key for key in list(registry) if isinstance(key, tuple)]:
        registry.pop(shown, None)
        registry[str(warning), FindingWarning, line] = True
    warnings.warn_explicit(warning, FindingWarning, file, line, registry=registry)
