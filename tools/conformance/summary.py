"""Lays out the results of a run."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from tools.conformance.checkout import PAGES
from tools.conformance.journal import Result

_COLUMNS = ("passed", "failed", "skipped", "left out")


def _group(result: Result) -> str:
    folders = PurePosixPath(result.name.partition("::")[0]).parent.parts
    if folders[:1] == (PAGES,):
        return "/".join(folders if len(folders) <= 3 else (*folders[:2], "...", folders[-1]))
    return folders[0] if folders else "."


def _table(title: str, results: Sequence[Result]) -> Iterator[str]:
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    for result in sorted(results, key=_group):
        rows[_group(result)][result.outcome] += 1
    rows["total"] = Counter(result.outcome for result in results)
    width = max(map(len, [title, *rows]))
    yield "  ".join([title.ljust(width), *_COLUMNS])
    for group, counts in rows.items():
        yield "  ".join([group.ljust(width), *(f"{counts[c]:{len(c)}}" for c in _COLUMNS)])


def _listed(results: Sequence[Result], outcome: str) -> list[str]:
    return [f"  {r.name}: {r.reason}" for r in results if r.outcome == outcome]


def _findings(results: Sequence[Result]) -> Iterator[str]:
    cases = Counter(pair for r in results for pair in {tuple(pair) for pair in r.findings})
    for code, places in sorted(Counter(code for code, _ in cases).items()):
        yield f"  {code}: {places} place(s)"
        yield from (f"    {at}: {n} case(s)" for (c, at), n in sorted(cases.items()) if c == code)


def render(results: Sequence[Result]) -> str:
    results = sorted(results, key=lambda result: result.name)
    sections = {
        "Findings (warnings):": list(_findings(results)),
        "Left out:": _listed(results, "left out"),
        "Skipped:": _listed(results, "skipped"),
        "Failed (not supported):": _listed([r for r in results if r.unsupported], "failed"),
        "Failed otherwise:": _listed([r for r in results if not r.unsupported], "failed"),
    }
    blocks = [[title, *lines] for title, lines in sections.items() if lines]
    for title, of_pages in (("device tests", False), ("doc examples", True)):
        if chosen := [r for r in results if r.name.startswith(f"{PAGES}/") == of_pages]:
            blocks.append(list(_table(title, chosen)))
    return "\n\n".join("\n".join(block) for block in blocks)
