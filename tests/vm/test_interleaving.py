"""Blocks take turns at atomics, so that their order hides no race."""

import numpy as np
import pytest

import tilelab
from helpers.checking import codes, findings

RACE = ["core-race"]
TILE = "t = slots(0, [0], 1).next()"
UPDATE = "pl.load(t, y, [{0}, 0]); pl.add(t, t, 1.0); pl.store(y, t, [{0}, 0]); pl.system.bar_all()"
QUEUE = f"""
    {TILE}
    job = pl.astype(pl.atomic_add(x, 0, 1.0), pl.DT_INT32)
    while job < 12:
        {UPDATE}
        job = pl.astype(pl.atomic_add(x, 0, 1.0), pl.DT_INT32)
"""


def zeros():
    return np.zeros((64, 64), np.float32), np.zeros((64, 64), np.float32)


@pytest.mark.parametrize("blocks", [2, 5, 100])
@pytest.mark.parametrize("row, expected", [("job", []), ("0", RACE), ("job // 2", RACE)])
def test_jobs_of_a_queue_go_to_different_blocks(blocks, row, expected):
    x, y = zeros()

    assert codes(QUEUE.format(row), blocks=blocks, arguments=(x, y)) == expected
    assert y[:, 0].sum() == 12


@pytest.mark.parametrize("waiter", [0, 2, 4])
@pytest.mark.parametrize("poll", ["pl.atomic_load(x, 0)", "pl.atomic_add(x, 0, 0.0)"])
@pytest.mark.parametrize("count, expected", [(4, []), (3, RACE), (1, RACE)])
def test_a_wait_ends_at_the_first_count_that_allows_it(waiter, poll, count, expected):
    code = f"""
        {TILE}
        if me == {waiter}:
            for i in pl.range(1000): pl.system.nop(1)
            while {poll} < {count}: pass
            pl.load(bare(4096, 5), y, [0, 0])
        else:
            {UPDATE.format("me")}
            pl.atomic_add(x, 0, 1.0)
    """

    assert codes(code, blocks=5) == expected


@pytest.mark.parametrize("ticket, expected", [(5, []), (4, RACE)])
def test_the_last_block_to_finish_may_read_all(ticket, expected):
    code = f"""
        {TILE}
        {UPDATE.format("me")}
        if pl.atomic_add(x, 0, 1.0) == {ticket}:
            pl.load(bare(4096, 6), y, [0, 0])
    """

    assert codes(code, blocks=6) == expected


@pytest.mark.parametrize(
    "acquire, expected",
    [
        ("while pl.atomic_cas(x, 0, 0.0, 1.0) != 0: pass", []),
        ("while pl.atomic_exch(x, 0, 1.0) != 0: pass", []),
        ("while pl.atomic_add(x, 0, 1.0) != 0: pl.atomic_sub(x, 0, 1.0)", []),
        ("while pl.atomic_load(x, 0) != 0: pass\n        pl.atomic_add(x, 0, 1.0)", RACE),
        ("was_held = pl.atomic_add(x, 0, 1.0) != 0", RACE),
    ],
)
def test_locks(acquire, expected):
    code = f"""
        {TILE}
        {acquire}
        {UPDATE.format(0)}
        pl.atomic_sub(x, 0, 1.0)
    """
    x, y = zeros()

    assert codes(code, blocks=6, arguments=(x, y)) == expected
    assert (x[0, 0], y[0, 0]) == (0, 6)


@pytest.mark.parametrize("threads", [1, 4])
def test_jobs_are_dealt_in_turn_on_any_number_of_threads(threads):
    code = "for i in pl.range(3): y[me, i] = pl.atomic_add(x, 0, 1.0)"
    x, y = zeros()

    with tilelab.options(threads=threads):
        assert not findings(code, blocks=4, arguments=(x, y))

    np.testing.assert_array_equal(y[:4, :3], np.arange(12).reshape(3, 4).T)


def test_cores_run_on_after_the_last_turn():
    code = "while pl.atomic_add(x, 0, 1.0) < 5000: y[me, 0] = y[me, 0] + 1"
    x, y = zeros()

    assert codes(code, blocks=3, arguments=(x, y)) == []
    assert (x[0, 0], y[:, 0].sum()) == (5003, 5000)
