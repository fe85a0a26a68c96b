"""Cores that wait for each other, and waits that nothing satisfies."""

import textwrap

import numpy as np
import pypto_pro.language as pl
import pytest

from helpers.harness import define
from tilelab import errors

NAMES = {pipe.name: pipe for pipe in pl.PipeType} | {m.name: m for m in pl.CrossCoreSyncMode}


def post(pipe, event, mode=pl.CrossCoreSyncMode.INTRA_BLOCK):
    pl.system.set_cross_core(pipe=pipe, event_id=event, sync_mode=mode)


def wait(pipe, event, mode=pl.CrossCoreSyncMode.INTRA_BLOCK):
    pl.system.wait_cross_core(pipe=pipe, event_id=event, sync_mode=mode)


def launch(vector, cube=None, blocks=1):
    """Each core has a row of `x`, since scalar writers must not share 64 bytes."""
    source = "@pl.jit()\ndef kernel(x: pl.Tensor[[8, 16], pl.DT_INT32]):\n"
    source += "    me = pl.get_block_idx()\n"
    source += "    t = pl.make_tile(pl.TileType([1, 16], pl.DT_INT32), addr=0)\n"
    for kind, code in (("vector", vector), ("cube", cube)):
        if code:
            source += f"    with pl.section_{kind}():\n"
            source += textwrap.indent(textwrap.dedent(code).strip(), " " * 8) + "\n"
    x = np.zeros((8, 16), np.int32)
    define(source, post=post, wait=wait, **NAMES)[blocks](x)
    return x[:, 0].tolist()


def test_cube_and_vector_cores_take_turns():
    vector = """
        for i in pl.range(3):
            wait(S, 0)
            x[me, 0] = x[2, 0] + me + 1
            pl.system.dcci(x)
            post(S, 1)
    """
    cube = """
        for i in pl.range(3):
            post(S, 0)
            wait(S, 1)
            x[2, 0] = x[0, 0] + x[1, 0]
            pl.system.dcci(x)
    """

    assert launch(vector, cube)[:3] == [10, 11, 21]


def test_unicast_reaches_the_vector_core_that_the_id_names():
    vector = "if me == 1:\n    wait(S, 3, UNICAST_BLOCK)\n    x[1, 0] = x[2, 0]"
    cube = "x[2, 0] = 7\npl.system.dcci(x)\npost(S, me + 19, UNICAST_BLOCK)"

    assert launch(vector, cube)[:3] == [0, 7, 7]


@pytest.mark.parametrize(
    ("barrier", "cube", "blocks", "expected"),
    [
        ("post(MTE3, 0, INTER_SUBBLOCK); wait(S, 0, INTER_SUBBLOCK)", "pass", 2, [2, 1, 4, 3]),
        ("post(MTE3, 0, INTER_BLOCK); wait(S, 0, INTER_BLOCK)", None, 4, [2, 1, 4, 3]),
        ("pl.system.sync_all(core_type=pl.SyncCoreType.AIV_ONLY)", "pass", 2, [2, 1, 4, 3]),
        ("pl.system.sync_all()", "pl.system.sync_all()", 2, [2, 1, 4, 3]),
    ],
)
def test_barrier_lets_each_core_see_its_neighbour(barrier, cube, blocks, expected):
    vector = "x[me + 4, 0] = me + 1\npl.system.dcci(x)\npl.system.bar_all()\n"
    vector += f"{barrier}\nx[me, 0] = x[(me ^ 1) + 4, 0]"

    assert launch(vector, cube, blocks)[:4] == expected


SET = "pl.system.sync_src(set_pipe=MTE2, wait_pipe=V, event_id=3)"
WAIT = SET.replace("sync_src", "sync_dst")


@pytest.mark.parametrize(
    ("vector", "cube", "words"),
    [
        (WAIT, None, ["pipe V of vector core 0 waits at line 6 for flag 3 from pipe MTE2"]),
        (f"{SET}\n{WAIT}\n{WAIT}\npl.system.bar_all()\n{SET}", None, ["waits at line 8"]),
        (f"for i in pl.range(me):\n    {SET}\n{WAIT}\npl.expands(t, 0)", None, ["flag 3"]),
        ("wait(V, 2)", None, ["event 2 from a cube core, which this kernel does not have"]),
        ("if me == 0: post(V, 1)", "wait(M, 1)", ["event 1 from vector core 1, which has ended"]),
        (
            "wait(V, 0); post(V, 1)",
            "wait(FIX, 1); post(FIX, 0)",
            ["pipe FIX of cube core 0", "pipe V of vector core 0", "pipe V of vector core 1"],
        ),
        ("pl.system.sync_all()", "pass", ["sync_all by cube core 0"]),
        ("pl.system.sync_all()", None, ["sync_all by a cube core, which this kernel does not"]),
    ],
)
def test_wait_that_nothing_satisfies_is_a_deadlock(vector, cube, words):
    with pytest.raises(errors.Deadlock) as caught:
        launch(vector, cube)

    assert [phrase for phrase in words if phrase not in caught.value.message] == []


@pytest.mark.parametrize(
    ("vector", "cube"),
    [(f"{WAIT}\n{SET}", None), ("wait(V, 0); post(MTE3, 1)", "wait(FIX, 1); post(MTE2, 0)")],
)
def test_wait_holds_up_only_its_own_pipe(vector, cube):
    assert launch(f"{vector}\nx[me, 0] = 5", cube)[0] == 5


def test_work_queued_behind_a_later_signal_runs_after_it():
    vector = f"{WAIT}\npl.expands(t, 7)\n{SET}\npl.system.bar_all()\nx[0, 0] = t[0, 3]"

    assert launch(vector)[0] == 7


def test_more_blocks_than_cores_cannot_meet():
    with pytest.raises(errors.Deadlock, match="65 blocks"):
        launch("pl.system.sync_all()", blocks=65)


@pytest.mark.parametrize(
    ("vector", "words"),
    [
        (SET.replace("=3", "=8"), "event_id is 8"),
        (SET.replace("=3", "=me - 1"), "event_id is -1"),
        (SET.replace("MTE2", "V"), "two different pipes"),
        (SET.replace("MTE2", "M"), "of one core"),
        ("post(V, 16)", "0..15"),
        ("post(S, 0, INTER_BLOCK)", "pipe S can set only"),
        ("pl.system.bar_m()", "only a cube core"),
        ("pl.system.mutex_lock(pipe=V, mutex_id=32)", "0..31"),
    ],
)
def test_refused(vector, words):
    with pytest.raises(errors.PyptoProError, match=words):
        launch(vector)
