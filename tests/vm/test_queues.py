"""What is issued to a stalled pipe waits in its queue, while the core and the other pipes go on."""

import numpy as np
import pytest

import tilelab
from helpers.checking import NAMES, codes, launch, may_hang, ramp, source_of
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


def test_two_cores_that_wait_with_full_queues_hang():
    loads = f"t = bare(0, 1, 8)\n{STALL}\nfor i in pl.range(16383):\n    pl.load(t, x, [0, 0])"

    with tilelab.options(timeout=60), pytest.raises(errors.Deadlock, match="flag 5 from pipe V"):
        result(f"{loads}\nwait(MTE3, 0)", "wait(S, 1)")


def test_a_core_goes_past_its_wait_for_one_that_counts_its_polls():
    vector = "wait(MTE2, 0)\npl.atomic_add(y, 0, 1.0)"
    cube = """
        tries = 0
        while pl.atomic_load(y, 0) < 2.0:
            tries += 1
        post(S, 0)
    """

    with tilelab.options(timeout=60):
        assert result(vector, cube)[0, 0] == 2


FUNCTIONS = """
@pl.vector_function
def add_ones(t, count):
    every = vf.create_mask()
    total = vf.load_align(t)
    for i in pl.range(count):
        total = vf.adds(total, 1.0, every)
    vf.store_align(t, total, every)
"""


def queued_loop(count):
    vector = f"""
        t = slots(0, [0], 1).next()
        dst(S, MTE2, 5)
        pl.load(t, x, [me, 0])
        add_ones(t, {count})
        pl.store(y, t, [me, 0])
        src(S, MTE2, 5)
    """
    y = np.zeros((64, 64), np.float32)
    define(FUNCTIONS + source_of(vector), **NAMES)[64](ramp(), y)
    return y


def test_a_queued_loop_outlasts_its_turn_and_a_cancelled_one_leaves_nothing_behind():
    with tilelab.options(threads=2):
        with tilelab.options(timeout=0.05), pytest.raises(errors.Timeout):
            queued_loop(2**40)

        np.testing.assert_array_equal(queued_loop(1000), ramp() + 1000)


SYNCHRONISING = """
@pl.vector_function
def drain(t):
    {}
    pl.system.bar_all()
"""


@may_hang
def test_a_function_with_a_barrier_does_not_wait_for_itself():
    vector = """
        t = slots(0, [0], 1).next()
        wait(MTE2, 0)
        pl.load(t, x, [me, 0])
        post(MTE3, 1)
        drain(t)
        pl.store(y, t, [me, 0])
    """
    cube = "wait(S, 1)\npost(S, 0)"
    y = np.zeros((64, 64), np.float32)

    with tilelab.options(check="warn"):
        define(SYNCHRONISING.format("pass") + source_of(vector, cube), **NAMES)(ramp(), y)

    np.testing.assert_array_equal(y[:2], ramp()[:2])


@may_hang
@pytest.mark.parametrize(
    ("inside", "words"),
    [
        ("pass", "flag 5 from pipe S"),
        ("pl.system.sync_src(set_pipe=S, wait_pipe=MTE2, event_id=5)", "work that is queued"),
    ],
)
def test_a_barrier_that_hangs_in_a_function_names_its_cause(inside, words):
    vector = "t = bare(0)\ndst(S, MTE2, 5)\npl.load(t, x, [0, 0])\ndrain(t)"

    with tilelab.options(check="warn"), pytest.raises(errors.Deadlock, match=words):
        launch(SYNCHRONISING.format(inside) + source_of(vector))
