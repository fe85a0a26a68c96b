"""The table of public names tells the truth about the package."""

import runpy

import pypto_pro.language as pl

from helpers import ROOT

TOOL = ROOT / "tools/public_names.py"


def test_table_follows_the_package(monkeypatch):
    page = runpy.run_path(str(TOOL))["page"]

    rows = page().splitlines()
    monkeypatch.delattr(pl.system, "dsb")

    assert "| `pl.system.dsb` | yes |" in rows
    assert "| `vf.add` | yes |" in rows
    assert "| `pl.parse` | no |" in rows
    assert "| `pld.barrier` | no |" in rows
    assert "| `pl.system.dsb` | no |" in page().splitlines()
