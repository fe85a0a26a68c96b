"""Races between pipes and cores, unpaired locks, and how they are reported."""

import re
import textwrap

import numpy as np
import pytest

import tilelab
from helpers.checking import ORDER_CODES, findings, launch, race_codes, ramp, source_of
from helpers.pasting import paste
from tilelab import errors

PIPE, CORE, LINE, LOCK = ["pipe-race"], ["core-race"], ["cache-line-race"], ["unpaired-lock"]

ON_CHIP = {
    "load": ("MTE2", True, "pl.load(t, x, [0, 0])"),
    "store": ("MTE3", False, "pl.store(y, t, [ROW, 0])"),
    "vector read": ("V", False, "pl.add(bare(4096), t, t)"),
    "vector write": ("V", True, "pl.expands(t, 1.0)"),
    "scalar read": ("S", False, "_ = t[3, 5]"),
    "scalar write": ("S", True, "t[3, 5] = 1.0"),
}


@pytest.mark.parametrize("second", ON_CHIP)
@pytest.mark.parametrize("first", ON_CHIP)
def test_each_pair_of_accesses_to_a_tile(first, second):
    (source, wrote, before), (target, writes, after) = ON_CHIP[first], ON_CHIP[second]
    needs_order = (wrote or writes) and first != "scalar read" and source != target

    def with_between(sync):
        lines = ["t = bare(0)", before.replace("ROW", "0"), sync, after.replace("ROW", "8")]
        return race_codes("\n".join(lines))

    assert with_between("pass") == PIPE * (needs_order or first == second == "load")
    if needs_order:
        assert with_between(f"order({source}, {target})") == []
        assert with_between(f"order({target}, {source})") == PIPE
        assert with_between("pl.system.bar_all()") == []


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("order(MTE2, V); order(V, MTE3)", []),
        ("order(V, MTE3); order(MTE2, V)", PIPE),
        ("order(MTE2, S)", []),
        ("src(MTE2, MTE3)", PIPE),
        ("dst(MTE2, MTE3, 1)", PIPE),
        ("src(MTE2, MTE3, 1); dst(MTE2, MTE3, 1)", PIPE),
        ("src(MTE2, MTE3, 1); dst(MTE2, MTE3, 1); dst(MTE2, MTE3, 1)", []),
    ],
)
def test_flags_chain_and_pair_up_oldest_first(between, expected):
    code = (
        f"src(MTE2, MTE3, 1)\npl.load(bare(0), x, [0, 0])\n{between}\npl.store(y, bare(0), [0, 0])"
    )

    assert race_codes(code) == expected


@pytest.mark.parametrize(
    ("loaded", "filled", "expected"),
    [
        ("[:, :32]", "[:, 32:]", []),
        ("[:, :33]", "[:, 32:]", PIPE),
        ("[:4, :]", "[4:, :]", []),
        ("[:5, :8]", "[4:, 8:]", []),
        ("[:5, :9]", "[4:, 8:]", PIPE),
    ],
)
def test_parts_of_a_tile_race_only_where_they_meet(loaded, filled, expected):
    code = f"t = bare(0)\npl.load(t{loaded}, x, [0, 0])\npl.expands(t{filled}, 0.0)"

    assert race_codes(code) == expected


VIEWS = {
    "left": lambda a: a[:8, :8],
    "right": lambda a: a[:8, 8:16],
    "shifted": lambda a: a[7:15, 7:15],
    "even rows": lambda a: a[0:16:2, :8],
    "odd rows": lambda a: a[1:16:2, :8],
    "every third row": lambda a: a[2:26:3, 4:12],
    "backwards": lambda a: a[15:0:-2, 8:16],
}


def tensor_like(view, whole):
    """Kernel code for the elements of `y` that the NumPy view has of `whole`."""
    offset = (view.ctypes.data - whole.ctypes.data) // 4
    strides = [stride // 4 for stride in view.strides]
    return f"pl.make_tensor(pl.addptr(pl.make_ptr(y), {offset}), [8, 8], {strides})"


@pytest.mark.parametrize("blocks", [1, 2])
@pytest.mark.parametrize("stored", VIEWS)
def test_strided_windows_race_exactly_if_numpy_says_they_share_memory(stored, blocks):
    whole = ramp()
    for name, view in VIEWS.items():
        written, read = VIEWS[stored](whole), view(whole)
        code = f"""
            if me == 0: pl.store({tensor_like(written, whole)}, bare(0, 8, 8), [0, 0])
            if me == {blocks - 1}: pl.load(bare(256, 8, 8), {tensor_like(read, whole)}, [0, 0])
        """

        expected = (PIPE if blocks == 1 else CORE) * np.shares_memory(written, read)
        assert race_codes(code, blocks=blocks) == expected, name


@pytest.mark.parametrize("blocks", [1, 2])
@pytest.mark.parametrize(("shift", "races"), [(0, 1), (7, 1), (-7, 1), (8, 0), (-8, 0)])
def test_arguments_that_share_memory(shift, races, blocks):
    whole = np.zeros((96, 64), np.float32)
    code = f"""
        if me == 0: pl.store(y, bare(0), [16, 0])
        if me == {blocks - 1}: pl.load(bare(2048), x, [16, 0])
    """

    found = race_codes(code, None, blocks, (whole[16:80], whole[16 + shift : 80 + shift]))

    assert found == (PIPE if blocks == 1 else CORE) * races


ADD, PUT = "pl.store(y, t, [0, 0], atomic=AtomicAdd)", "pl.store(y, t, [0, 0])"
GET = "pl.load(t, y, [0, 0])"
PLACEMENTS = {"two blocks": (None, 2), "one block": ("pass", 1)}


@pytest.mark.parametrize("placement", PLACEMENTS)
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [(ADD, ADD, []), (GET, GET, []), (ADD, PUT, CORE), (PUT, ADD, CORE), (ADD, GET, CORE)],
)
def test_atomic_adds_may_overlap_only_each_other(first, second, expected, placement):
    code = f"t = slots(0, [0]).next()\npl.expands(t, 1.0)\nif me == 0: {first}\nelse: {second}"

    assert race_codes(code, *PLACEMENTS[placement]) == expected


@pytest.mark.parametrize(
    ("code", "placement", "expected"),
    [
        ("y[0, 0] = 5.0", "one block", []),
        ("y[0, 0] = me + 1", "one block", CORE),
        ("y[0, 0] = 5.0", "two blocks", CORE),
        ("y[0, me] = 5.0", "one block", LINE),
        ("y[0, 15 + me] = 5.0", "one block", []),
        ("if me == 0: x[0, 0] = y[0, 0]\ny[0, 0] = 5.0", "one block", CORE),
        (f"t = slots(0, [0]).next()\npl.expands(t, 1.0)\n{PUT}", "one block", []),
        (f"t = slots(0, [0]).next()\npl.expands(t, me)\n{PUT}", "one block", CORE),
    ],
)
def test_cores_of_one_block_may_write_equal_bytes(code, placement, expected):
    assert race_codes(code, *PLACEMENTS[placement]) == expected


@pytest.mark.parametrize(
    ("sync", "cube", "blocks", "reader", "expected"),
    [
        ("post(MTE3, 0, INTER_SUBBLOCK); wait(MTE2, 0, INTER_SUBBLOCK)", "pass", 2, 1, []),
        ("post(MTE3, 0, INTER_SUBBLOCK); wait(MTE2, 0, INTER_SUBBLOCK)", "pass", 2, 2, CORE),
        ("post(MTE3, 0, INTER_BLOCK); wait(MTE2, 0, INTER_BLOCK)", "pass", 2, 3, []),
        ("post(V, 0, INTER_BLOCK); wait(MTE2, 0, INTER_BLOCK)", None, 2, 1, CORE),
        ("post(MTE3, 0); wait(MTE2, 1)", "wait(M, 0); post(M, 1)", 1, 1, []),
        ("post(MTE3, 0); wait(MTE2, 1)", "wait(M, 0); post(FIX, 1)", 1, 1, CORE),
        ("post(MTE3, 0); wait(MTE2, 1)", "wait(M, 0); post(M, 1)", 2, 2, CORE),
        *[
            (
                "post(MTE3, 0, UNICAST_BLOCK); wait(MTE2, 1)",
                f"wait(M, me + {event}, UNICAST_BLOCK); post(M, 1)",
                1,
                1,
                expected,
            )
            for event, expected in [(0, []), (16, CORE)]
        ],
        ("pl.system.sync_all()", "pl.system.sync_all()", 2, 3, []),
        ("pl.system.bar_all()", "pl.system.sync_all(core_type=AIC_ONLY)", 2, 3, CORE),
        # A barrier that the reader's pipe took no part in gives it nothing, though a later one did.
        (
            "post(MTE3, 0, INTER_BLOCK); wait(V, 0, INTER_BLOCK)\n"
            "post(MTE2, 1, INTER_BLOCK); wait(MTE2, 1, INTER_BLOCK)",
            None,
            2,
            1,
            CORE,
        ),
        (
            "post(MTE3, 0, INTER_BLOCK); wait(V, 0, INTER_BLOCK)\n"
            "for i in pl.range(100): post(V, 1, INTER_BLOCK); wait(MTE2, 1, INTER_BLOCK)",
            None,
            2,
            1,
            [],
        ),
        # Through the cubes, which alone meet.
        (
            "post(MTE3, 0); wait(MTE2, 1)",
            "wait(S, 0); pl.system.sync_all(core_type=AIC_ONLY); post(M, 1)",
            2,
            3,
            [],
        ),
    ],
)
def test_hand_over_from_the_first_vector_core(sync, cube, blocks, reader, expected):
    code = f"if me == 0: pl.store(y, bare(0), [0, 0])\n{sync}\n"
    code += f"if me == {reader}: pl.load(bare(2048), y, [0, 0])"

    assert race_codes(code, cube, blocks) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("lock(V, 3); unlock(V, 3)", []),
        ("lock(V, 3)", LOCK),
        ("unlock(V, 3)", LOCK),
        ("lock(V, 3); lock(V, 3); unlock(V, 3)", LOCK),
        ("lock(V, 3); unlock(MTE2, 3)", LOCK),
        ("lock(V, 3); lock(MTE2, 3); unlock(MTE2, 3)", ["deadlock"]),
        ("lock(V, 3); lock(MTE2, 3); unlock(V, 3); unlock(MTE2, 3)", LOCK),
    ],
)
def test_locks_pair_up_on_their_pipe(code, expected):
    assert race_codes(code) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("pl.add(t, t, t)", []),
        ("pl.add(t[:4, :], t[:4, :], 1.0)", []),
        ("pl.add(out=t, lhs=t, rhs=t)", PIPE),
        ("pl.add(t, lhs=t, rhs=t)", []),
        ("lock(V, 5); pl.expands(bare(0), 1.0); unlock(V, 5)", []),
        ("lock(V, 4); pl.expands(bare(0), 1.0); unlock(V, 4)", PIPE),
    ],
)
def test_auto_mutex_covers_positional_tiles(code, expected):
    assert race_codes(f"t = slots(0, [5]).next()\npl.load(t, x, [0, 0])\n{code}") == expected


@pytest.mark.parametrize(("address", "expected"), [(4096, []), (2048, []), (1024, PIPE)])
def test_automatic_ids_cover_groups_unless_their_tiles_cross(address, expected):
    group = 'pl.make_tile_group(type=pl.TileType([8, 64], pl.DT_FP32), mutex_ids="auto", depth=2'
    code = f"""
        inputs, outputs = {group}, addrs=0), {group}, addrs={address})
        for i in pl.range(8):
            pl.load(inputs.next(), x, [8 * i, 0])
            pl.add(outputs.next(), inputs.current(), 1.0)
            pl.store(y, outputs.current(), [8 * i, 0])
    """

    assert race_codes(code) == expected


def test_waits_in_a_helper_are_told_apart_by_their_callers():
    words = r"pipe V .*from line 5\) for flag 0 .*pipe MTE3 .*from line 6\) for flag 1"

    with pytest.raises(errors.Deadlock, match=words):
        findings("dst(MTE2, V)\ndst(V, MTE3, 1)")


def test_report_shows_both_sides_and_a_fix():
    (finding,) = findings("t = bare(0)\npl.load(t, x, [0, 0])\npl.sub(t, t, 1.0)")

    flag = "(set_pipe=pl.PipeType.MTE2, wait_pipe=pl.PipeType.V, event_id=0)"
    assert finding.text.splitlines() == [
        f"{finding.place.file}:7: warning[pipe-race]: "
        "pl.sub may read `t` before pl.load has filled it",
        "    6 | pl.load(t, x, [0, 0])    MTE2 writes Vec[0x0, 0x800)",
        "    7 | pl.sub(t, t, 1.0)        V reads Vec[0x0, 0x800)",
        "  on vector core 0; nothing orders MTE2 before V",
        "  hint: insert after line 6",
        f"    pl.system.sync_src{flag}",
        f"    pl.system.sync_dst{flag}",
    ]


def test_race_between_cores_names_both_and_the_shared_bytes():
    code = "if me == 1: pl.load(bare(0), y, [2, 0])\nif me == 2: y[3, 4] = 1.0"

    (found,) = findings(code, blocks=3)

    assert (found.other_place.line, found.other_core) == (5, "vector core 1")
    assert (found.place.line, found.core) == (6, "vector core 2")
    assert (found.memory, found.first_byte, found.end_byte) == ("y", 784, 788)


@pytest.mark.parametrize("operation", ["pl.expands(t, 1.0)", "pl.add(t, t, t)"])
def test_a_place_is_reported_once_and_counted_each_time_it_runs(operation):
    code = f"""
        t = bare(0)
        for i in pl.range(5):
            pl.load(t, x, [0, 0])
            {operation}
            pl.system.bar_all()
    """

    assert [finding.count for finding in findings(code, blocks=3)] == [15]


def test_findings_do_not_depend_on_the_threads():
    code = """
        t = bare(0, 2)
        for i in pl.range(me % 5 * 20 + 1):
            pl.load(t, x, [me, 0])
            if me % 7 == 3: pl.add(t, t, t)
            pl.system.bar_all()
        pl.store(y, t, [me, 0])
        x[60 + me % 3, me] = 1.0
    """
    reports = []
    for threads in (1, 2, 8, 8, 8):
        with tilelab.options(threads=threads):
            found = findings(code, blocks=40)
        reports.append(re.sub(r"<kernel \d+>", "", str(found)))

    assert {finding.code for finding in found} == {*PIPE, *CORE, *LINE}
    assert reports == reports[:1] * 5


HELPERS = """\
def fetch(t, x, row):
    pl.load(t, x, [row, 0])
def double(t):
    pl.add(t, t, t)
"""
ALL_IDS_TAKEN = "for k in pl.range(8): src(MTE2, V, k)"
UNSYNCED = {
    "loop": """
        for i in pl.range(8):
            pl.load(t, x, [8 * i, 0])
            pl.add(t, t, t)
            pl.store(y, t, [8 * i, 0])
    """,
    "helpers": """
        for i in pl.range(4):
            fetch(t, x, 8 * i)
            double(t)
            pl.store(y, t, [8 * i, 0])
        fetch(t, x, 0)
        double(t)
    """,
    "branches": """
        for i in pl.range(4):
            if i % 2 == 0:
                pl.load(t, x, [0, 0])
            else:
                t[0, 0] = 2.0
            pl.add(t, t, t)
            if i > 1:
                pl.store(y, t, [0, 0])
    """,
    "global memory": """
        pl.load(t, x, [0, 0])
        pl.load(t, x, [8, 0])
        pl.store(y, t, [0, 0])
        pl.store(y, t, [4, 0])
        y[4, 0] = y[5, 0]
        pl.load(bare(2048), y, [0, 0])
    """,
    "a flag that is already pending": """
        src(MTE2, V, 0)
        pl.load(t, x, [0, 0])
        pl.add(t, t, t)
    """,
    "no free id": f"""
        {ALL_IDS_TAKEN}
        pl.load(t, x, [0, 0])
        pl.add(t, t, t)
    """,
    "a call over several lines": """
        pl.load(
            t, x, [0, 0]
        )
        pl.add(
            t, t, t
        )
    """,
    "an elif": """
        pl.load(t, x, [0, 0])
        if me > 0:
            pass
        elif t[0, 0] > 0:
            pass
    """,
    "an else on one line": """
        pl.load(t, x, [0, 0])
        if me > 0: pass
        else: pl.add(t, t, t)
    """,
    "a while": """
        pl.load(t, x, [0, 0])
        while t[0, 0] < 3:
            pl.add(t, t, 1.0)
    """,
}


@pytest.mark.parametrize("name", UNSYNCED)
def test_pasting_the_hints_mends_the_kernel(name):
    source = HELPERS + source_of("t = bare(0)" + textwrap.dedent(UNSYNCED[name]))
    pasted = 0

    while (found := [f for f in launch(source) if f.code in ORDER_CODES]) and pasted < 12:
        source = paste(source, found[0].hint)
        pasted += 1

    assert pasted > 0
    assert found == [], source


@pytest.mark.parametrize(
    ("code", "where"),
    [
        (
            "pl.load(t, x,\n    [0, 0])\nif me > 0: pass\nelif t[0, 2] < 0.0:\n    y[0, 0] = 1.0",
            "before line 8",
        ),
        ("pl.load(t, x, [0, 0])\npl.setval(\n    y, 0,\n    pl.getval(t, 0),\n)", "before line 7"),
        ("pl.load(\n    t, x, [0, 0])\ny[0, 0] = (\n    t[0, 0])", "before line 8"),
    ],
)
def test_hint_does_not_point_into_a_statement(code, where):
    (finding,) = findings(f"t = bare(0)\n{code}")

    assert finding.hint.startswith(f"insert {where}\n")


@pytest.mark.parametrize(("cube", "blocks"), [(None, 2), ("pass", 1), ("pass", 2)])
def test_pasting_the_hint_mends_a_race_between_vector_cores(cube, blocks):
    code = "t = slots(0, [0]).next()\npl.expands(t, 1.0)\npl.store(y, t, [8 * me, 0])\n{}\n"
    code += f"pl.load(bare(2048), y, [8 * (me ^ {blocks if cube else 1}), 0])"

    hint = findings(code.format("pass"), cube, blocks)[-1].hint
    fix = textwrap.dedent(hint.partition("\n")[2])

    assert race_codes(code.format(fix), cube, blocks) == []


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("pl.init_output(y, size=64, value=1)", []),
        ("pl.load(slots(0, [0]).next(), x, [0, 0])", []),
        ("pl.load(slots(0, [1]).next(), x, [0, 0])", PIPE),
    ],
)
def test_init_output_takes_mutex_id_0(before, expected):
    assert race_codes(f"{before}\npl.init_output(y, offset=8, size=64)") == expected
