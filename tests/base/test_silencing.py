"""Dropping a code for one line or one run."""

import re

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers import ROOT

Rows = pl.Tensor[[8, 64], pl.DT_FP32]
ROWS = pl.TileType(shape=[8, 64], dtype=pl.DT_FP32)


def found(kernel):
    return tilelab.check(kernel, np.ones((8, 64), np.float32))


def codes(kernel):
    return [finding.code for finding in found(kernel)]


@pl.jit()
def two_faults(x: Rows):
    t = pl.make_tile(ROWS, addr=0)
    with pl.section_vector():
        pl.load(t, x, [4, 0])
        pl.sub(t, t, 1.0)


def subtract(t):
    pl.sub(t, t, 1.0)


@pl.jit()
def on_the_earlier_line(x: Rows):
    t = pl.make_tile(ROWS, addr=0)
    with pl.section_vector():
        pl.load(t, x, [4, 0])  # tilelab: ignore[pipe-race, out-of-bounds]
        pl.sub(t, t, 1.0)


@pl.jit()
def on_a_callers_line(x: Rows):
    t = pl.make_tile(ROWS, addr=0)
    with pl.section_vector():
        pl.load(t, x, [0, 0])
        subtract(t)  # Meant.  # tilelab: ignore[pipe-race] for this reason


@pl.jit()
def inside_a_long_call(x: Rows):
    t = pl.make_tile(ROWS, addr=0)
    with pl.section_vector():
        pl.load(
            t,
            x,  # tilelab: ignore[out-of-bounds]
            [4, 0],
        )  # tilelab: ignore[pipe-race]
        pl.sub(t, t, 1.0)


@pytest.mark.parametrize("kernel", [on_the_earlier_line, on_a_callers_line, inside_a_long_call])
def test_silenced_finding_does_not_fail_error_mode(kernel):
    assert codes(kernel) == []
    with tilelab.options(check="error"):
        kernel(np.ones((8, 64), np.float32))


def test_comment_reaches_only_its_code_and_its_statement():
    @pl.jit()
    def kernel(x: Rows):
        t = pl.make_tile(ROWS, addr=0)  # tilelab: ignore[out-of-bounds]
        with pl.section_vector():  # tilelab: ignores nothing here
            pl.printf("# tilelab: ignore[nonsense]")
            # tilelab: ignore[out-of-bounds]
            pl.load(t, x, [4, 0])  # tilelab: ignore[pipe-race]
            pl.sub(t, t, 1.0)

    assert codes(kernel) == ["out-of-bounds"]


@pytest.mark.parametrize("first, second", [(0, 2048), (2048, 0)])
def test_silenced_side_does_not_hide_another_race_of_the_line(first, second):
    @pl.jit()
    def kernel(x: Rows):
        a = pl.make_tile(ROWS, addr=first)
        b = pl.make_tile(ROWS, addr=second)
        both = pl.make_tile(pl.TileType(shape=[16, 64], dtype=pl.DT_FP32), addr=0)
        with pl.section_vector():
            pl.load(a, x, [0, 0])  # tilelab: ignore[pipe-race]
            pl.load(b, x, [0, 0])
            pl.sub(both, both, 1.0)

    (race,) = found(kernel)

    assert (race.other_place.text, race.count) == ("pl.load(b, x, [0, 0])", 1)


@pytest.mark.parametrize("first, second", [(0, 2048), (2048, 0)])
def test_silenced_read_does_not_hide_other_unwritten_bytes_of_the_store(first, second):
    @pl.jit()
    def kernel(x: pl.Tensor[[16, 64], pl.DT_FP32]):
        a = pl.make_tile(ROWS, addr=first)
        b = pl.make_tile(ROWS, addr=second)
        both = pl.make_tile(pl.TileType(shape=[16, 64], dtype=pl.DT_FP32), addr=0)
        with pl.section_vector():
            pl.neg(a, a)  # tilelab: ignore[unwritten]
            pl.neg(b, b)
            pl.system.bar_all()
            pl.store(x, both, [0, 0])

    (finding,) = tilelab.check(kernel, np.ones((16, 64), np.float32))

    assert (finding.code, finding.other_place.text) == ("unwritten", "pl.neg(b, b)")


@pytest.mark.parametrize("threads", [1, 3])
def test_run_drops_codes_on_every_thread_and_lists_add_up(threads, monkeypatch):
    with tilelab.options(threads=threads, ignore="pipe-race"):
        assert codes(two_faults[4]) == ["out-of-bounds"]
        with tilelab.options(ignore=["out-of-bounds", "core-race"]):
            assert codes(two_faults[4]) == []
        monkeypatch.setenv("TILELAB_IGNORE", "valid-shape, out-of-bounds")
        assert codes(two_faults[4]) == []
    assert codes(two_faults) == ["pipe-race"]


def test_race_between_blocks_can_be_silenced():
    @pl.jit()
    def fill(x: Rows):
        t = pl.make_tile_group(type=ROWS, addrs=0, mutex_ids=[0]).next()
        with pl.section_vector():
            pl.expands(t, 1.0)
            pl.store(x, t, [0, 0])

    assert codes(fill[2]) == ["core-race"]
    with tilelab.options(ignore="core-race"):
        assert codes(fill[2]) == []


def test_unknown_code_is_an_error_that_lists_the_codes(monkeypatch):
    @pl.jit()
    def misspelt(x: Rows):
        x[0, 0] = 1.0  # tilelab: ignore[pipe]

    @pl.jit()
    def bare(x: Rows):
        x[0, 0] = 1.0  # tilelab: ignore

    listed = ", ".join(tilelab.FINDING_CODES)
    with pytest.raises(ValueError, match=f"`pipe`.*{listed}") as caught:
        found(misspelt)
    assert caught.value.span.text.startswith("x[0, 0] = 1.0")
    with pytest.raises(ValueError, match="in brackets"):
        found(bare)
    with pytest.raises(ValueError, match=f"`deadlock`.*{listed}"):
        tilelab.options(ignore="deadlock")
    monkeypatch.setenv("TILELAB_IGNORE", "races")
    with pytest.raises(ValueError, match="TILELAB_IGNORE names `races`"):
        found(two_faults)


def test_table_has_every_code_that_the_engine_defines():
    header = (ROOT / "src/base/report.h").read_text()
    defined = re.findall(r'"(.*)"', header.split("/* Finding codes.")[1].split("\n\n")[0])

    assert sorted(set(defined)) == sorted(tilelab.FINDING_CODES)
