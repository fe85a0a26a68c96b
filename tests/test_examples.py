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
    Path("good.py").write_text(source)
    Path("relu.py").write_text(source.replace("load(t, x, [0, 0])", "load(t, x, [4, 0])"))

    runpy.run_path("good.py")
    with pytest.warns(tilelab.FindingWarning) as caught:
        runpy.run_path("relu.py")

    assert str(caught[0].message) == shown
