"""What a race's finding says, and that its hint can be pasted where the author writes."""

import textwrap

import numpy as np
import pytest

import tilelab
from helpers.checking import findings, launch, ramp, source_of
from helpers.pasting import mend, paste
from helpers.sync_kernels import CONSUMER, CUBE, HELPERS, PRODUCER, without

MORE_HELPERS = """\
def fetched(t, x):
    pl.load(t, x, [0, 0])
    return t

def doubled(t):
    pl.add(t, t, t)
    return t

def put(y, t):
    pl.store(y, t, [0, 0])

"""


def check(source, y=None, blocks=1):
    return launch(source, ramp(), np.zeros((64, 64), np.float32) if y is None else y, blocks=blocks)


LOAD, ADD, STORE = "pl.load(t, x, [0, 0])", "pl.add(t, t, t)", "pl.store(y, t, [0, 0])"
DOUBLINGS = {
    "helpers in arguments": "pl.store(y, doubled(fetched(t, x)), [0, 0])",
    "helpers in a helper's arguments": "put(y, doubled(fetched(t, x)))",
    "statements on a line": f"{LOAD}; {ADD}; {STORE}  # a; b",
    "helpers on a line": "fetched(t, x); doubled(t); put(y, t)",
    "a loop on a line": f"for i in pl.range(3): {LOAD}; {ADD}; {STORE}",
    "a branch on a line": f"if me == 0: {LOAD}; {ADD}\n{STORE}",
    "a continued line": "pl.load(t, x, \\\n    [0, 0])\npl.add(t, t,\n    t)\nput(\n    y, t)",
    "a vector function": f"{LOAD}\ntwice(\n    bare(2048), t, bare(4096))\nput(y, bare(2048))",
    "a simt function": f"{LOAD}\ntwice_by_threads[64](y, t)",
    "a function of a helper's result": "twice_by_threads[64](y, fetched(t, x))",
    "nested loops": f"for i in pl.range(2):\n for j in pl.range(2):\n  {LOAD}\n {ADD}\n {STORE}",
    "a while": f"n = 0\nwhile n < 3:\n  {LOAD}\n  {ADD}\n  {STORE}\n  n += 1",
}


@pytest.mark.parametrize("name", DOUBLINGS)
def test_hints_mend_each_way_of_writing(name):
    source = HELPERS + MORE_HELPERS + source_of(f"t = bare(0)\n{DOUBLINGS[name]}")
    y = np.zeros((64, 64), np.float32)
    assert check(source)

    source, left = mend(source, lambda each: check(each, y))

    assert not left, f"{source}{left}"
    np.testing.assert_array_equal(y[:8], 2 * ramp()[:8])


def test_a_refill_overtakes_the_last_reader_and_not_the_load_before():
    (found,) = check(without(HELPERS + source_of(None, CUBE), r"(src|dst)\(MTE1, MTE2"))

    assert (
        found.message
        == "pl.load in turn 1 may overwrite `staged` before pl.move in turn 0 has read it"
    )
    assert found.other_place.text == "pl.move(right, staged)"
    assert "set_pipe=pl.PipeType.MTE1, wait_pipe=pl.PipeType.MTE2" in found.hint


def test_a_missing_signal_back_is_primed_and_drained():
    source = without(HELPERS + source_of(CONSUMER, PRODUCER), r"(post|wait)\(\w+, 1")

    (found,) = check(source)

    assert (
        found.message
        == "pl.move in turn 2 may overwrite `halves` before pl.store in turn 0 has read it"
    )
    assert found.hint.count("set_cross_core(pipe=pl.PipeType.MTE3, event_id=1)") == 2 + 1
    assert found.hint.count("wait_cross_core(pipe=pl.PipeType.FIX, event_id=1)") == 1 + 2
    assert not check(paste(source, found.hint))


def test_turns_are_counted_from_the_start_of_the_range():
    code = f"t = bare(0)\nfor row in pl.range(8, 32, 8):\n  {LOAD}\n  order(MTE2, V)\n  {ADD}"

    (found,) = findings(code)

    assert "in turn 1 may write `t` before pl.add in turn 0" in found.message
    assert "at row = 16" in found.text
    assert "at row = 8" in found.text


def test_consequences_are_counted_under_their_cause():
    adds = [f"pl.add(bare({2048 * (n + 1)}), t, t)" for n in range(5)]

    (found,) = findings("\n".join(["t = bare(0)", LOAD, *adds, "order(V, MTE3)", STORE]))

    assert found.count == 6
    assert "6 times in all, 5 of them at other lines that the same fix mends" in found.text


def test_each_missing_flag_is_a_finding_and_their_hints_paste_together():
    source = source_of("\n".join(["t = bare(0)", LOAD, ADD, ADD, STORE, LOAD, ADD]))

    found = check(source)

    assert [finding.place.text for finding in found] == [ADD, STORE, LOAD, ADD]
    assert not check(paste(source, *(finding.hint for finding in found)))


def test_one_missing_mem_bar_is_one_finding():
    function = """
        @pl.vector_function
        def reread(t):
            first = vf.load_align(t)
            vf.store_align(t + 64, first, vf.create_mask()); second = vf.load_align(t + 64)
            third = vf.load_align(t + 64)
    """
    source = textwrap.dedent(function).lstrip() + source_of(
        f"t = slots(0, [0]).next()\n{LOAD}\nreread(t)"
    )

    (found,) = check(source)

    assert (found.code, found.count) == ("missing-mem-bar", 2)
    assert not check(paste(source, found.hint))


def test_ids_that_are_computed_leave_the_others_free():
    flags = "for i in pl.range(4):\n  src(MTE2, V, i % 2)\n  dst(MTE2, V, i % 2)"
    code = f"t = bare(0)\n{flags}\n{LOAD}\n{ADD}"

    (found,) = findings(code)

    assert found.hint.count("event_id=2") == 2


SET, GET = "y[0, 0] = 1.0", "pl.load(bare(0), y, [0, 0])"
BETWEEN_CORES = {
    "from the cube": (GET, SET, 1),
    "to a branch": (f"if pl.get_subblock_idx() == 1:\n  {GET}", SET, 1),
    "to a loop": (f"for i in pl.range(3):\n  {GET}\n  pl.system.bar_mte2()", SET, 1),
    "out of a loop": (GET, "for i in pl.range(3):\n  y[0, i] = 1.0", 1),
    "more often than an event counts": (
        "for i in pl.range(40):\n  pl.load(bare(0, 1), y, [i, 0])\n  pl.system.bar_mte2()",
        "for i in pl.range(40):\n  y[i, 0] = 1.0",
        1,
    ),
    "from the cube of another block": (f"if me == 3:\n  {GET}", f"if me == 0:\n  {SET}", 2),
    "from a scalar of the other vector core": (
        f"if me == 1:\n  {SET}\nif me == 0:\n  {GET}",
        "pass",
        1,
    ),
    "from another block": (f"if me == 1:\n  {SET}\nif me == 0:\n  {GET}", None, 2),
}


@pytest.mark.parametrize("name", BETWEEN_CORES)
def test_one_hint_mends_a_race_between_cores(name):
    vector, cube, blocks = BETWEEN_CORES[name]
    source = source_of(vector, cube)

    with tilelab.options(ignore=["stale-cache"]):
        (found,) = check(source, blocks=blocks)
        left = check(paste(source, found.hint), blocks=blocks)

    assert "may read `y` before" in found.message
    assert not left, found.hint


def test_lines_outside_the_sections_are_kept_to_their_core():
    loop = """\
        halves = square(Vec, 0, None, 2, 8)
        sums = square(Acc, 0).next()
        for i in pl.range(4):
            with pl.section_cube():
                pl.move(halves.next(), sums, acc_to_vec_mode=pl.AccToVecMode.DualModeSplitM)
            with pl.section_vector():
                pl.add(bare(4096, 8, 16), halves.next(), 1.0)
    """
    source = HELPERS + source_of(None) + textwrap.indent(textwrap.dedent(loop), "    ")

    source, left = mend(source, check)

    assert source.count("set_cross_core") >= 2
    assert not left, f"{source}{left}"
