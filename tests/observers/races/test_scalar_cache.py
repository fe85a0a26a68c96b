"""Accesses that are in order, but that a core's scalar cache keeps apart."""

import pytest

from helpers.checking import codes, findings

STALE = ["stale-cache"]
DCCI = "pl.system.dcci(y)"
MEET = "pl.system.sync_all(core_type=AIV_ONLY)"
LOAD = "pl.load(bare(0, 1, 8), y, [0, 0])"
STORE = "t = slots(0, [0], 1, 8).next(); pl.expands(t, 1.0); pl.store(y, t, [0, {}])"


def line_of(offset):
    return f"pl.system.dcci(y, {offset}, cache_line=pl.CacheLine.SINGLE_CACHE_LINE)"


def in_turn(*steps):
    """Each step is a block's number and its code, and all blocks meet after each."""
    return codes("".join(f"if me == {who}: {code}\n{MEET}\n" for who, code in steps), blocks=2)


@pytest.mark.parametrize("reader", [0, 1])
@pytest.mark.parametrize("read", [LOAD, "v = pl.atomic_load(y, 1)"])
@pytest.mark.parametrize(
    "after, expected",
    [
        ("pass", STALE),
        ("pl.system.dsb()", STALE),
        (DCCI, []),
        ("pl.system.dcci(x)", []),
        (line_of("[0, 15]"), []),
        (line_of(16), STALE),
        (line_of("[1, 0]"), STALE),
        (line_of(1 << 60), STALE),
        ("pl.system.dcci(bare(0))", STALE),
        ("pl.system.dcci(y, dst=pl.DcciDst.CACHELINE_UB)", STALE),
        (f"{DCCI}; y[0, 1] = 3.0", STALE),
    ],
)
def test_a_scalar_write_needs_dcci(reader, read, after, expected):
    assert in_turn((0, f"y[0, 1] = 2.0; {after}"), (reader, read)) == expected


@pytest.mark.parametrize(
    "who, code, expected",
    [
        (0, "v = y[0, 8]", []),
        (1, "v = y[0, 8]", STALE),
        (1, "v = y[0, 9]", []),
        (1, LOAD, []),
        (1, "y[0, 9] = 1.0", STALE),
        (1, "y[0, 16] = 1.0", []),
        (0, STORE.format(0), STALE),
        (0, STORE.format(16), []),
        (0, "pl.atomic_add(y, 0, 1.0)", STALE),
    ],
)
def test_reads_miss_the_written_bytes_and_writes_lose_the_line(who, code, expected):
    assert in_turn((0, "y[0, 8] = 2.0"), (who, code)) == expected


@pytest.mark.parametrize(
    "write", [STORE.format(0), "pl.atomic_add(y, 0, 1.0)", f"y[0, 0] = 1.0; {DCCI}"]
)
@pytest.mark.parametrize(
    "first, then, expected",
    [
        ("v = y[0, 12]", "w = y[0, 0]", STALE),
        ("v = y[0, 12]", "y[0, 12] = 1.0", STALE),
        ("v = y[0, 12]", "w = y[0, 13]", []),
        ("v = y[0, 16]", "w = y[0, 0]", []),
        ("v = y[0, 12]", f"{DCCI}; w = y[0, 0]", []),
        (f"v = y[0, 12]; {line_of(0)}", "w = y[0, 0]", []),
    ],
)
def test_a_line_that_was_read_goes_stale(write, first, then, expected):
    assert in_turn((0, first), (1, write), (0, then)) == expected


def test_dcci_after_the_signal_is_too_late():
    assert codes(f"wait(MTE2, 0); {LOAD}", f"y[0, 0] = 1.0; post(S, 0); {DCCI}") == STALE


def test_the_end_of_a_block_is_too_late():
    code = f"""
        if me == 0:
            y[0, 0] = 1.0
            pl.atomic_add(x, 0, 1.0)
        else:
            while pl.atomic_load(x, 0) == 0: pass
            {LOAD}
    """

    assert codes(code, blocks=2) == STALE


@pytest.mark.parametrize("order, expected", [("pl.system.dsb()", []), ("pass", ["pipe-race"])])
def test_dsb_finishes_scalar_writes(order, expected):
    assert codes(f"y[0, 0] = 1.0; {DCCI}; {order}; {LOAD}") == expected


def test_cores_that_write_one_value_each_read_their_own():
    code = "y[0, 0] = 1.0; pl.system.sync_all(); v = y[0, 0]"

    assert codes(code, code) == []


def test_a_finding_shows_the_write_and_a_dcci_that_mends_it():
    (finding,) = findings(f"y[0, 0] = 1.0\npl.system.bar_all()\n{LOAD}")

    assert finding.other_place.text == "y[0, 0] = 1.0"
    assert f"after line {finding.other_place.line}" in finding.hint
    assert finding.hint.endswith(DCCI)
