"""What is issued to a stalled pipe waits in its queue, while the core and the other pipes go on."""

import numpy as np
import pytest

import tilelab
from helpers.checking import NAMES, codes, ramp, source_of
from helpers.harness import define
from tilelab import errors

# MTE2 stalls at the first of these until the second has run.
STALL, RELEASE = "dst(V, MTE2, 5)", "src(V, MTE2, 5)"


def result(vector, cube=None):
    y = np.zeros((64, 64), np.float32)
    define(source_of(vector, cube), **NAMES)(ramp(), y)
    return y


@pytest.fixture(params=["error", "off"], autouse=True)
def check(request):
    with tilelab.options(check=request.param):
        yield


def test_queued_work_has_the_operands_that_it_was_issued_with():
    y = result(f"""
        tiles = slots(0, [0, 1, 2], 2)
        {STALL}
        for i in pl.range(3):
            t = tiles.next()
            pl.set_validshape(t, [2, 8 * i + 8])
            pl.load(t, x, [10 * i, 0])
            pl.store(y, t, [2 * i, 0])
        {RELEASE}
    """)

    expected = np.zeros((64, 64), np.float32)
    for i in range(3):
        expected[2 * i : 2 * i + 2, : 8 * i + 8] = ramp()[10 * i : 10 * i + 2, : 8 * i + 8]
    np.testing.assert_array_equal(y, expected)


def test_other_pipes_get_a_mutex_id_in_program_order():
    y = result("""
        t = slots(0, [0]).next()
        dst(S, MTE2, 5)
        for i in pl.range(8):
            pl.load(t, x, [8 * i, 0])
            pl.add(t, t, i)
            pl.store(y, t, [8 * i, 0])
        src(S, MTE2, 5)
    """)

    np.testing.assert_array_equal(y, ramp() + np.arange(8).repeat(8)[:, None])


def test_a_barrier_keeps_its_place_in_the_queue():
    loads = f"t = bare(0)\n{STALL}\npl.load(t, x, [0, 0])\n{{}}\npl.load(t, x, [8, 0])\n{RELEASE}"

    assert codes(loads.format("pl.system.bar_mte2()")) == []
    assert codes(loads.format("pass")) == ["pipe-race"]


def test_queued_work_comes_after_only_what_the_core_did_before_it_was_issued():
    start = "t = bare(0)\npl.expands(t, 1.0)\norder(V, S)\nwait(MTE2, 0)\n"
    read, load = "y[me, 0] = t[0, 0]\n", "pl.load(t, x, [0, 0])\npost(V, 1)\n"
    cube = "wait(S, 1)\npost(S, 0)"

    assert codes(start + read + load, cube) == []
    assert codes(start + load + read, cube) == ["pipe-race"]


def test_work_waits_for_a_core_that_needs_later_code_of_this_one():
    vector = """
        t = slots(0, [0]).next()
        wait(MTE2, 0)
        pl.load(t, y, [0, 0])
        pl.store(y, t, [8 + 8 * me, 0])
        post(V, 1)
    """
    cube = "wait(S, 1)\ny[0, 3] = 7.0\npl.system.dcci(y)\npost(S, 0)"

    assert np.argwhere(result(vector, cube) == 7).tolist() == [[0, 3], [8, 3], [16, 3]]


def test_a_dump_waits_for_queued_work(capsys):
    result("""
        t = bare(0, 1, 8)
        dst(S, MTE2, 5)
        pl.load(t, x, [1, 0])
        src(S, MTE2, 5)
        pl.dump_data(t)
    """)

    assert "71" in capsys.readouterr().out


def test_the_scalar_unit_cannot_wait_for_what_only_it_can_release():
    with pytest.raises(errors.Deadlock, match=r"pipe MTE2 .* flag 5 from pipe V"):
        result(f"t = slots(0, [0]).next()\n{STALL}\npl.load(t, x, [0, 0])\n_ = t[0, 0]\n{RELEASE}")


def test_endless_work_behind_a_wait_fills_the_queue_and_hangs():
    with pytest.raises(errors.Deadlock, match=r"flag 5 from pipe V; the queues .* are full"):
        result(f"t = bare(0)\n{STALL}\nwhile True:\n    pl.load(t, x, [0, 0])")
