"""The results of one pytest run, written as they come so that they outlive a crash."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Result:
    name: str
    outcome: str  # "running", "passed", "failed", "skipped", "left out" or "collected"
    reason: str = ""
    unsupported: bool = False
    findings: list[list[str]] = field(default_factory=list)  # Pairs of code and place.


def append(journal: Path, result: Result) -> None:
    with journal.open("a", encoding="utf-8") as file:
        print(json.dumps(asdict(result)), file=file)


def read(journal: Path) -> dict[str, Result]:
    """The last word on each case."""
    lines = journal.read_text(encoding="utf-8").splitlines() if journal.exists() else []
    results = (Result(**json.loads(line)) for line in lines)
    return {result.name: result for result in results}
