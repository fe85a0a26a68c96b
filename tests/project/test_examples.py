"""The examples check their own results against NumPy or torch."""

import runpy

import pytest

from helpers import ROOT

pytestmark = pytest.mark.usefixtures("rules_apply")


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_example_agrees_with_its_reference(path, capsys):
    runpy.run_path(str(path), run_name="__main__")

    assert "agree" in capsys.readouterr().out
