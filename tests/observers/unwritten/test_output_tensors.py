"""Global memory that is marked pl.Output holds nothing until the kernel writes it."""

import numpy as np
import pytest

from helpers.checking import launch, ramp, source_of

THREADS = """\
@pl.vector_function(mode="simt", max_threads=64)
def copy_row(x, y):
    x[0, pl.simt.linear_thread_idx()] = y[7, pl.simt.linear_thread_idx()]

"""
LOAD, ADD = "pl.load(t, y, [0, 0])", "pl.store(y, t, [0, 0], atomic=AtomicAdd)"


def findings(code, blocks=1, x=None, y=None, mark=", pl.Output"):
    source = source_of(f"t = slots(0, [0]).next()\npl.expands(t, 1.0)\n{code}")
    source = THREADS + source.replace("pl.DT_FP32]):", f"pl.DT_FP32{mark}]):")
    return launch(source, ramp() if x is None else x, ramp() if y is None else y, blocks=blocks)


def codes(*arguments, **options):
    return [finding.code for finding in findings(*arguments, **options)]


READS = {
    "a load": f"{LOAD}\npl.store(x, t, [0, 0])",
    "arithmetic": f"{LOAD}\npl.exp(t, t)\npl.store(x, t, [0, 0])",
    "a scalar": "x[0, 0] = y[7, 3]",
    "a branch": "if y[7, 3] > 0.0: x[0, 0] = 1.0",
    "a thread": "copy_row[64](x, y)",
    "an atomic": ADD,
}


@pytest.mark.parametrize("read", READS)
@pytest.mark.parametrize(
    ("write", "expected"),
    [
        ("pl.store(y, t, [0, 0])", []),
        ("pl.init_output(y, size=512); pl.system.bar_all(); pl.expands(t, 1.0)", []),
        ("pl.store(y, t[:7, :], [0, 0])", ["unwritten"]),
        ("pl.init_output(y, size=448); pl.system.bar_all(); pl.expands(t, 1.0)", ["unwritten"]),
    ],
)
def test_reading_a_row_that_was_not_written(write, read, expected):
    assert codes(f"{write}\npl.system.bar_all()\n{READS[read]}") == expected


def test_the_finding_names_the_output_and_its_bytes():
    (found,) = findings(f"pl.store(y, t[:7, :], [0, 0])\n{READS['a load']}")

    assert (found.memory, found.first_byte, found.end_byte) == ("y", 7 * 256, 8 * 256)
    assert found.other_place.text == LOAD
    assert "`y` is marked pl.Output" in found.hint


def test_rows_that_are_dropped_are_no_fault():
    assert codes(f"pl.store(y, t[:7, :], [0, 0])\n{LOAD}\npl.store(x, t[:7, :], [0, 0])") == []


def test_an_argument_without_the_mark_holds_data():
    assert codes(READS["a load"], mark="") == []


def test_an_output_that_is_also_an_input_holds_data():
    both = ramp()

    assert codes(READS["a load"], x=both, y=both) == []


def test_the_host_may_clear_an_output_for_atomics():
    y = np.zeros((64, 64), np.float32)

    assert codes(ADD, blocks=3, y=y) == []
    assert (y[:8] == 3).all()


def test_a_window_that_leaves_the_output_still_writes_what_is_inside():
    code = "pl.store(y, t, [60, 0])\npl.load(t, y, [{}, 0])\npl.store(x, t[:4, :], [0, 0])"

    assert set(codes(code.format(60))) == {"out-of-bounds"}
    assert set(codes(code.format(58))) == {"out-of-bounds", "unwritten"}


@pytest.mark.parametrize(("shift", "expected"), [(1, []), (2, ["unwritten"])])
def test_blocks_see_each_others_writes_after_a_barrier(shift, expected):
    code = f"""\
pl.store(y, t, [8 * me, 0])
pl.system.sync_all(core_type=AIV_ONLY)
pl.load(t, y, [8 * (me ^ {shift}), 0])
pl.store(x, t, [8 * me, 0])"""

    assert codes(code, blocks=2) == expected


def test_a_launch_does_not_inherit_the_writes_of_the_last():
    y = ramp()
    code = f"if x[0, 0] == 0.0: pl.store(y, t, [0, 0])\n{LOAD}\npl.store(y, t, [8, 0])"

    assert codes(code, y=y) == []
    assert codes(code, x=ramp() + 1, y=y) == ["unwritten"]
