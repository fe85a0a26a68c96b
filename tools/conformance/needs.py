"""Tells from a case's source which parts of the device it uses."""

from __future__ import annotations

import contextlib
import inspect
import re
from collections.abc import Iterable

_SIGNS = {
    "cube": re.compile(r"section_cube|pl\.matmul|MemorySpace\.(Mat|Left|Right|Acc)\b"),
    "vf": re.compile(r"\b[vV]f\.\w"),
    "SIMT": re.compile(r"\.simt\b|[\"']simt[\"']"),
}


def parts_in(source: str) -> list[str]:
    return [part for part, sign in _SIGNS.items() if sign.search(source)]


def reachable_source(roots: Iterable[object]) -> str:
    """The source of the functions and kernels among `roots`, and of the globals that they name."""
    pending, seen, sources = list(roots), set(), []
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, dict):
            pending += value.values()
        elif isinstance(value, list | tuple):
            pending += value
        elif callable(value) and inspect.isfunction(function := inspect.unwrap(value)):
            if function.__module__.partition(".")[0] in ("tilelab", "torch", "numpy"):
                continue
            with contextlib.suppress(OSError):
                sources.append(source := inspect.getsource(function))
                names = set(re.findall(r"\w+", source)) & function.__globals__.keys()
                pending += [function.__globals__[name] for name in names]
    return "\n".join(sources)
