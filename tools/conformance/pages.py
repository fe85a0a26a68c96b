"""Collects the examples of a doc page that check their own results."""

from __future__ import annotations

import re
import runpy
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

_BLOCK = re.compile(r"^ *```python\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
_CHECK = re.compile(r"^\s*(assert |\S*testing\.assert_)", re.MULTILINE)
_KERNEL = re.compile(r"^@\S*\bjit\b", re.MULTILINE)
_IMPORT = re.compile(r"^(import|from) pypto_pro", re.MULTILINE)


def examples(page: Path) -> dict[int, str]:
    """Scripts by the line of their check's block. A script's line numbers are the page's."""
    text = page.read_text(encoding="utf-8")
    found = {}
    script = ""
    for match in _BLOCK.finditer(text):
        block, line = textwrap.dedent(match[1]), text.count("\n", 0, match.start(1))
        # A tutorial may give imports, kernel and host code in blocks of their own.
        if _IMPORT.search(block):
            script = ""
        elif not (script and (_KERNEL.search(block) or _CHECK.search(block))):
            continue
        script += "\n" * (line - script.count("\n")) + block
        if _CHECK.search(block):
            is_fragment = "torch." in script and "import torch" not in script
            if not is_fragment:
                found[line + 1] = script
            script = ""
    return found


class Page(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        for line, source in examples(self.path).items():
            yield Example.from_parent(self, name=f"line{line}", source=source)


class Example(pytest.Item):
    def __init__(self, *, source: str, **node: Any) -> None:
        super().__init__(**node)
        self.source = source
        self.script = Path(f"{self.path.stem}_{self.name}.py").absolute()

    def runtest(self) -> None:
        self.script.write_text(self.source, encoding="utf-8")
        names = runpy.run_path(str(self.script), run_name="__main__")
        for name, value in names.items():
            is_test = name.startswith("test_") and getattr(value, "__test__", True)
            if is_test and len(re.findall(rf"\b{name}\(", self.source)) == 1:
                value()  # The page defines it, and leaves the call to pytest.

    def _traceback_filter(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:
        return excinfo.traceback.cut(path=self.script)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.name}::{self.name}"
