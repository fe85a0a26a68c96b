"""What only `preload` breaks, although the stages give the right result in the order written."""

import pytest

from helpers.pipelines import run_pipeline

pytestmark = pytest.mark.usefixtures("rules_apply")

KEEP, USE = "pl.move(saved[i % KEPT], rows)", "pl.add(total, results.next(), saved[i % KEPT])"
BY_REGISTERS = (
    "def multiply(",
    """@pl.vector_function
def add_registers(to, x, y):
    for at in pl.range(0, 16 * 32, 64):
        every = pl.Vf.create_mask()
        lhs = pl.Vf.load_align(x, at)
        rhs = pl.Vf.load_align(y, at)
        total = pl.Vf.add(lhs, rhs, every)
        pl.Vf.store_align(to + at, total, every)

def multiply(""",
)


def preload(turns):
    return "preload=2", f"preload={turns}"


def codes(*edits, **options):
    report, is_right = run_pipeline(*edits, **options)
    assert is_right
    return [finding.code for finding in report]


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("kept", range(1, 5))
def test_tile_that_stays_on_a_core_needs_a_slot_more_than_preload(turns, kept):
    assert codes(preload(turns), kept=kept) == (["stage-order"] if kept <= turns else [])


def test_finding_names_both_stages_and_the_slots_that_mend_it():
    [finding], _ = run_pipeline(kept=2)

    assert "stage `weigh` will overwrite" in finding.message
    assert "before stage `update` has read it" in finding.message
    assert (finding.place.text, finding.other_place.text) == (KEEP, USE)
    assert "keep 3 slots" in finding.hint


@pytest.mark.parametrize("kept, expected", [(2, ["stage-order"]), (3, [])])
def test_registers_read_too(kept, expected):
    assert codes(BY_REGISTERS, (USE, USE.replace("pl.add", "add_registers")), kept=kept) == expected


@pytest.mark.parametrize("slots, expected", [(2, ["stage-order"]), (3, [])])
def test_global_memory_needs_slots_too(slots, expected):
    place = f"[32 * (i % {slots}) + half, 0]"
    spill = f"pl.store(work, rows, {place}); pl.system.bar_all()"
    fetch = f"pl.load(total, work, {place}); pl.add(total, results.next(), total)"

    assert codes((KEEP, spill), (USE, fetch)) == expected


@pytest.mark.parametrize("turns, expected", [(2, ["stage-order"]), (0, [])])
def test_cursor_has_moved_on_when_a_later_stage_asks_for_it(turns, expected):
    edits = (KEEP, "pl.move(saved.next(), rows)"), ("saved[i % KEPT])", "saved.current())")

    assert codes(*edits, preload(turns)) == expected


@pytest.mark.parametrize("turns, expected", [(2, ["stage-order"]), (0, [])])
def test_early_stage_cannot_read_what_a_late_one_left_for_the_next_turn(turns, expected):
    edits = (
        (KEEP, f"{KEEP}\n    if i > 0: pl.move(nz, saved[KEPT])"),
        (USE, f"{USE}; pl.move(saved[KEPT], total)"),
        ("KEPT_IDS", "[20, 21, 22, 23]"),
    )

    assert codes(*edits, preload(turns)) == expected


def test_tile_that_each_stage_fills_before_it_reads_needs_one_slot():
    edits = ("0, [8, 9])\n", "0, [8])\n"), ("[11, 12]", "[11]")

    assert codes(*edits) == []


@pytest.mark.parametrize("kept, expected", [(3, ["stage-order"]), (4, [])])
def test_code_before_the_stages_has_no_delay(kept, expected):
    fill = """TURNS):
        with pl.section_vector():
            pl.load(saved[i % KEPT], a, [32 * i + 16 * pl.get_subblock_idx(), 0])"""

    assert codes((KEEP, "pass"), ("TURNS):", fill), kept=kept) == expected


def test_stages_have_drained_when_their_loop_ends():
    last = "totals, out, work)\n"

    assert codes((last, last + "    with pl.section_vector(): pl.expands(saved[0], 0.0)\n")) == []


@pytest.mark.parametrize(
    "ids, turns, expected",
    [
        ("[2, 3], [4, 5])", 2, ["core-race"]),
        ("[2, 3], [4, 5])", 1, []),
        ("[2, 3, 30], [4, 5, 6])", 2, []),
    ],
)
def test_buffer_without_bwd_ids_relies_on_the_other_hand_overs(ids, turns, expected):
    assert codes(("[2, 3, 30], [4, 5, 6], [7])", ids), preload(turns)) == expected
