"""The examples and the README's kernel check their own results against NumPy or torch."""

import re
import runpy
from pathlib import Path

import pytest

import tilelab

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_example_agrees_with_its_reference(path, capsys):
    runpy.run_path(str(path), run_name="__main__")

    assert "agree" in capsys.readouterr().out


def test_readme_shows_the_warning_that_its_kernel_gives(tmp_path, monkeypatch):
    readme = (ROOT / "README.md").read_text("utf-8")
    source, shown = (
        re.search(f"```{kind}\n(.*?)\n```", readme, re.S)[1] for kind in ("python", "text")
    )
    monkeypatch.chdir(tmp_path)
    lines, fix = source.splitlines(), shown.splitlines()[-2:]
    Path("shift.py").write_text(source)
    lines[9:9] = [f"    {line}" for line in fix]
    Path("mended.py").write_text("\n".join(lines))

    runpy.run_path("mended.py")
    with pytest.warns(tilelab.FindingWarning) as caught:
        runpy.run_path("shift.py")

    assert [str(warning.message) for warning in caught] == [shown]
