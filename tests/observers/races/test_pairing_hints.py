"""The hint for a hang, or for half of a pair, puts back the line that is missing."""

import re

import pytest

import tilelab
from helpers.checking import launch, may_hang, source_of
from helpers.pasting import is_pasteable, mend
from helpers.sync_kernels import CONSUMER, FLAGS, HELPERS, LOCKS, PRODUCER, spelt_out
from tilelab import errors

pytestmark = may_hang
PRIMING = "    for k in pl.range(2):\n        src(MTE3, MTE2, k)\n"
DRAIN = "    dst(MTE3, MTE2, 1)\n"


def calls(source):
    """The kernel's calls in order, with each sync in the form of the tests' helpers."""
    code = source[source.index("@pl.jit") :]
    code = re.sub(r"pl\.system\.(sync_|mutex_)?|_cross_core|pl\.PipeType\.|\w+=", "", code)
    return re.findall(r"(?m)^ +[\w.]+\(.*", code.replace(" set(", " post("))


@pytest.mark.parametrize(
    "vector, cube, line",
    [
        (FLAGS, None, "src(MTE2, V, i % 2)"),
        (FLAGS, None, "src(MTE3, MTE2, i % 2)"),
        (LOCKS, None, "lock(MTE2, 0)"),
        (LOCKS, None, "unlock(MTE2, 0)"),
        (LOCKS, None, "unlock(MTE3, 1)"),
        (CONSUMER, PRODUCER, "post(FIX, 0)"),
    ],
    ids=lambda value: value if value and "\n" not in value else "",
)
def test_one_hint_restores_the_line(vector, cube, line):
    original = HELPERS + source_of(vector, cube)
    broken = spelt_out(re.sub(rf"(?m)^ +{re.escape(line)}\n", "", original))

    with tilelab.options(ignore=["pipe-race"]):  # A consequence, which may be listed first.
        pasted, _ = mend(broken, launch, rounds=1)

    assert not launch(pasted)
    assert calls(pasted) == calls(original) != calls(broken)


@pytest.mark.parametrize(
    "vector, cube, added",
    [
        (FLAGS.replace(PRIMING, ""), None, ["src(MTE3, MTE2, 0)", "src(MTE3, MTE2, 1)"]),
        (FLAGS.replace(DRAIN, ""), None, ["dst(MTE3, MTE2, 1)"]),
        (CONSUMER.replace("post(MTE3, 1)", "pass", 1), PRODUCER, ["post(MTE3, 1)"] * 2),
    ],
    ids=["flags primed", "flag drained", "event primed"],
)
def test_a_loop_is_primed_and_drained_from_outside(vector, cube, added):
    broken = spelt_out(HELPERS + source_of(vector, cube))

    pasted, left = mend(broken, launch, rounds=2)

    assert not left
    new = [call for call in calls(pasted) if call not in calls(broken)]
    assert new == [" " * 8 + call for call in added]


def test_a_flag_that_is_set_twice_has_its_first_wait_moved_up():
    pair = ["src(MTE2, V, 0)", "dst(MTE2, V, 0)"]

    pasted, left = mend(source_of("\n".join(sorted(pair * 2, reverse=True))), launch, rounds=2)

    assert not left
    assert [call.strip() for call in calls(pasted)] == pair * 2


def test_a_spare_set_of_several_lines_is_removed_whole():
    spare = "pl.system.sync_src(\n    set_pipe=MTE2, wait_pipe=V, event_id=0\n)"

    pasted, left = mend(source_of(spare), launch, rounds=2)

    assert not left
    assert "MTE2" not in pasted


@pytest.mark.parametrize(
    "vector, cube",
    [
        ("if me == 0:\n    post(MTE3, 0)", "wait(MTE2, 0)"),
        ("for i in pl.range(3):\n    post(MTE3, 0)", "for i in pl.range(4):\n    wait(MTE2, 0)"),
        ("wait(MTE2, 0)", None),
    ],
)
def test_there_is_only_advice_where_no_one_line_is_at_fault(vector, cube):
    with pytest.raises(errors.Deadlock) as caught:
        launch(source_of(vector, cube))

    assert not is_pasteable(caught.value.hint)
    assert "each wait uses up one signal" in caught.value.hint
