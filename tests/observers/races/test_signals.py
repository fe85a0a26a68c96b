"""Flags and events that the device may lose, or that outlive the kernel."""

import pytest

import tilelab
from helpers.checking import codes, findings

LOST, UNPAIRED = ["lost-signal"], ["unpaired-signal"]


@pytest.mark.parametrize(
    "code, expected",
    [
        ("src(MTE2, V); src(MTE2, V); dst(MTE2, V); dst(MTE2, V)", LOST),
        ("src(MTE2, V); src(MTE2, V, 1); dst(MTE2, V); dst(MTE2, V, 1)", []),
        ("src(MTE2, V); src(MTE3, V); dst(MTE2, V); dst(MTE3, V)", []),
        ("for i in pl.range(4): src(MTE2, V); dst(MTE2, V)", []),
        # The first wait is issued in time, although its pipe is held up.
        (
            "dst(S, V); src(MTE2, V); dst(MTE2, V); src(MTE2, V); dst(MTE2, V); src(S, V)",
            [],
        ),
        # The second set is issued early, but its pipe waits until the first has been taken.
        (
            "src(MTE2, V); dst(V, MTE2); src(MTE2, V); dst(MTE2, V); src(V, MTE2); dst(MTE2, V)",
            [],
        ),
        # Here it waits for something else, which only happens to come later.
        (
            "src(MTE2, V); dst(S, MTE2); src(MTE2, V); dst(MTE2, V); src(S, MTE2); dst(MTE2, V)",
            LOST,
        ),
        ("src(V, MTE2, 3)", UNPAIRED),
        ("lock(V, 3); unlock(V, 3)", []),
    ],
)
def test_flags(code, expected):
    assert codes(code) == expected


@pytest.mark.parametrize("drained, expected", [(2, []), (1, UNPAIRED)])
def test_ping_pong_drains_what_it_primed(drained, expected):
    code = f"""
        src(V, MTE2, 0); src(V, MTE2, 1)
        for i in pl.range(6):
            dst(V, MTE2, i % 2); src(MTE2, V, i % 2)
            dst(MTE2, V, i % 2); src(V, MTE2, i % 2)
        for k in pl.range({drained}):
            dst(V, MTE2, k)
    """

    assert codes(code, blocks=3) == expected


def test_a_leftover_names_its_flag_and_counts_the_cores():
    (finding,) = findings("src(V, MTE2, 3)", blocks=5)

    assert "flag 3 from V to MTE2" in finding.message
    assert finding.count == 5


@pytest.mark.parametrize("turns, expected", [(15, []), (16, LOST)])
@pytest.mark.parametrize("cube_sends", [True, False])
def test_an_event_counts_to_fifteen(turns, expected, cube_sends):
    send, receive = (f"for i in pl.range({turns}): {call}(MTE2, 0)" for call in ("post", "wait"))

    assert codes(*((receive, send) if cube_sends else (send, receive))) == expected


@pytest.mark.parametrize(
    "lead, pipe, expected", [(15, "FIX", []), (16, "FIX", LOST), (2, "S", []), (2, "M", LOST)]
)
def test_answers_hold_back_only_the_pipe_that_waits_for_them(lead, pipe, expected):
    vector = f"""
        for i in pl.range(40):
            wait(V, 0)
            if i < 40 - {lead}: post(V, 1)
    """
    cube = f"""
        for i in pl.range(40):
            if i >= {lead}: wait({pipe}, 1)
            post(FIX, 0)
    """

    assert codes(vector, cube) == expected


def test_sync_all_holds_a_sender_back():
    vector, cube = (
        f"for i in pl.range(20): {call}(MTE2, 0); pl.system.sync_all()" for call in ("wait", "post")
    )

    assert codes(vector, cube, blocks=2) == []


@pytest.mark.parametrize("ahead, expected", [(1, []), (15, []), (16, LOST)])
def test_an_event_between_blocks_counts_to_fifteen(ahead, expected):
    code = f"""
        for turn in pl.range(20):
            for i in pl.range({ahead}): post(MTE3, 0, INTER_BLOCK)
            for i in pl.range({ahead}): wait(MTE2, 0, INTER_BLOCK)
    """

    assert codes(code, blocks=2) == expected


@pytest.mark.parametrize("event", [10, 11, 12, 13, 14])
@pytest.mark.parametrize("cube_sends", [True, False])
def test_an_event_that_is_pending_across_a_mixed_barrier(event, cube_sends):
    send = f"post(MTE2, {event}); pl.system.sync_all()"
    receive = f"pl.system.sync_all(); wait(MTE2, {event})"

    found = codes(*((receive, send) if cube_sends else (send, receive)), blocks=2)

    assert found == (LOST if 11 <= event <= 13 else [])


def test_a_reserved_id_is_free_between_barriers():
    vector, cube = (
        f"for i in pl.range(3): pl.system.sync_all(); {call}(MTE2, 12)" for call in ("post", "wait")
    )

    assert codes(vector, cube, blocks=2) == []


@pytest.mark.parametrize("event, expected", [(13, []), (14, LOST)])
def test_a_barrier_of_vector_cores_reserves_one_id(event, expected):
    code = f"""
        post(MTE3, {event}, INTER_BLOCK)
        pl.system.sync_all(core_type=AIV_ONLY)
        wait(MTE2, {event}, INTER_BLOCK)
    """

    assert codes(code, blocks=2) == expected


def test_an_event_that_one_vector_core_never_takes():
    assert codes("if me == 0: wait(V, 2)", "post(FIX, 2)") == UNPAIRED


@pytest.mark.parametrize("mutex, expected", [(3, ["unpaired-lock"]), (4, [])])
def test_auto_mutex_cannot_lock_what_its_pipe_holds(mutex, expected):
    code = f"lock(MTE2, {mutex}); pl.load(slots(0, [3]).next(), x, [0, 0]); unlock(MTE2, {mutex})"

    assert codes(code) == expected


def test_signals_can_be_silenced():
    with tilelab.options(ignore=["unpaired-signal"]):
        assert codes("src(V, MTE2); src(V, MTE2)") == LOST
