"""tilelab.record and tilelab inspect, without a browser."""

import json
import re

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers import ROOT
from helpers.hosts import python

ROWS = pl.TileType(shape=[8, 64], dtype=pl.DT_FP32)
BITS = pl.TileType(shape=[8, 32], dtype=pl.DT_UINT8)
Matrix = pl.Tensor[[pl.DYNAMIC, 64], pl.DT_FP32]


@pl.jit()
def log_of_positive(x: Matrix, out: Matrix, cols: pl.DT_INT32):
    a = pl.make_tile_group(type=ROWS, addrs=0, mutex_ids=[0]).next()
    b = pl.make_tile_group(type=ROWS, addrs=2048, mutex_ids=[1]).next()
    tmp = pl.make_tile(ROWS, addr=4096)
    mask = pl.make_tile(BITS, addr=8192)
    with pl.section_vector():
        pl.set_validshape(a, [8, cols])
        pl.set_validshape(b, [8, cols])
        pl.load(a, x, [8 * pl.get_block_idx(), 0])
        pl.gt(mask, a, 0.0)
        pl.log(b, a)
        pl.select(b, mask, b, 0.0, tmp)
        pl.store(out, b, [8 * pl.get_block_idx(), 0])


LOAD_LINE = log_of_positive.__wrapped__.__code__.co_firstlineno + 9


def recorded(x, cols=64, **limits):
    with tilelab.record(**limits) as run:
        log_of_positive[len(x) // 8](x, np.zeros_like(x), cols)
    return run


def positive(rows=8):
    return np.random.default_rng(0).uniform(1, 2, (rows, 64)).astype(np.float32)


def test_ops_come_with_lines_pipes_and_edges():
    ops = recorded(positive()).ops

    assert [(op.name, op.pipe, op.line - LOAD_LINE) for op in ops] == [
        ("load", "MTE2", 0),
        ("gt", "V", 1),
        ("log", "V", 2),
        ("select", "V", 3),
        ("store", "MTE3", 4),
    ]
    assert [[each.name for each in op.waits_for] for op in ops] == [
        [],
        ["load"],
        [],
        [],
        ["select"],
    ]
    assert ops[0].place.text.startswith("pl.load(a, x")
    assert ops[0].scalars["offsets"] == "[0, 0]"


def test_values_show_the_whole_tile_its_unwritten_part_and_the_mask():
    x = positive() - 1.5
    load, gt, *_ = recorded(x, cols=50).ops
    tile = next(operand for operand in load.operands.values() if operand.writes)

    assert (tile.name, tile.memory, tile.shape, tile.valid_shape) == ("a", "Vec", (8, 64), (8, 50))
    assert tile.before.unwritten.all()
    np.testing.assert_array_equal(tile.after.data[:, :50], x[:, :50])
    assert not tile.after.unwritten[:, :50].any()
    assert tile.after.unwritten[:, 56:].all()
    np.testing.assert_array_equal(gt.operands["out"].after.mask, x[:, :50] > 0)


def test_tiles_are_listed_with_their_bytes():
    tiles = recorded(positive()).launches[0].tiles

    assert [(t.first_byte, t.end_byte) for t in tiles] == [
        (0, 2048),
        (2048, 4096),
        (4096, 6144),
        (8192, 8448),
    ]
    assert [t.name for t in tiles] == ["a", "b", "tmp", "mask"]


def test_first_nan_is_found_on_any_core_whatever_the_limits():
    x = positive(32)
    x[9, 1], x[26, 3] = 0, -1

    run = recorded(x, max_ops=1)

    assert (run.first_nonfinite.name, run.first_nonfinite.core) == ("log", "vector core 1")
    assert (run.first_nan.name, run.first_nan.core) == ("log", "vector core 3")
    assert np.argwhere(np.isnan(run.first_nan.operands["out"].after.data)).tolist() == [[2, 3]]


def test_nan_that_came_in_or_is_unwritten_was_not_made():
    x = positive()
    x[0, 0] = np.nan

    assert recorded(x).first_nonfinite is None
    assert recorded(positive(), cols=8).first_nonfinite is None


@pytest.mark.parametrize(
    ("limits", "count", "note"),
    [
        ({}, 5, "10 ops of other cores"),
        ({"cores": "vector1,vector core 2"}, 10, "5 ops of other cores"),
        ({"cores": "all", "lines": f"{LOAD_LINE}-{LOAD_LINE + 1}"}, 6, "9 ops on other lines"),
        ({"cores": "all", "max_ops": 4}, 4, "11 ops past max_ops"),
    ],
)
def test_limits_say_what_they_left_out(limits, count, note):
    run = recorded(positive(24), **limits)

    assert len(run.ops) == count
    assert run.left_out == [f"log_of_positive: {note}"]


def test_values_stop_at_max_bytes_and_ops_go_on():
    run = recorded(positive(), max_bytes=10_000)

    assert len(run.launches[0].values) <= 5_000
    assert run.ops[-1].name == "store"
    assert any(operand.after is None for op in run.ops for operand in op.operands.values())
    assert "values past max_bytes" in run.left_out[0]


def test_first_infinity_and_first_nan_are_kept_past_max_launches():
    with tilelab.record(max_launches=1) as run:
        for value in (1, 0, 0, -1, -1):
            x = np.full((8, 64), value, np.float32)
            log_of_positive(x, np.zeros_like(x), 64)

    assert np.isneginf(run.first_nonfinite.operands["out"].after.data).all()
    assert np.isnan(run.first_nan.operands["out"].after.data).all()
    assert (len(run.launches), run.launches_left_out) == (3, 2)


def test_first_infinity_leaves_room_for_a_launch_with_findings():
    with tilelab.record(max_launches=1) as run:
        for x in (positive(), 0 * positive()):
            log_of_positive(x, np.zeros_like(x), 64)
        with pytest.warns(tilelab.FindingWarning, match="valid-shape"):
            log_of_positive(x, np.zeros_like(x), 65)

    assert [bool(launch.findings) for launch in run.launches] == [False, False, True]


def test_launches_past_the_limit_are_kept_only_if_something_is_wrong():
    x = positive()
    with tilelab.record(max_launches=1) as run:
        for _ in range(3):
            log_of_positive(x, x.copy(), 64)
        with pytest.raises(TypeError):
            log_of_positive(x.astype(np.int32), x, 64)
    log_of_positive(x, x.copy(), 64)

    assert [launch.error and launch.error.code for launch in run.launches] == [None, "invalid-type"]
    assert run.left_out == ["2 launches past max_launches"]


@pytest.mark.parametrize(
    "limits", [{"cores": "npu"}, {"cores": 3}, {"lines": "9-2"}, {"lines": []}, {"max_ops": 0}]
)
def test_bad_limits_are_refused(limits):
    with pytest.raises(ValueError, match=r"core|lines|max_ops"):
        tilelab.record(**limits)


def test_finding_leads_to_both_ops_and_flags_are_edges():
    @pl.jit()
    def racy(x: pl.Tensor[[8, 64], pl.DT_FP32]):
        t = pl.make_tile(ROWS, addr=0)
        with pl.section_vector():
            pl.load(t, x, [0, 0])
            pl.neg(t, t)
            pl.system.sync_src(set_pipe=pl.PipeType.V, wait_pipe=pl.PipeType.MTE3, event_id=0)
            pl.system.sync_dst(set_pipe=pl.PipeType.V, wait_pipe=pl.PipeType.MTE3, event_id=0)
            pl.store(x, t, [0, 0])

    with tilelab.record() as run:
        tilelab.check(racy, positive())

    race = run.launches[0].document["findings"][0]
    assert (race["code"], race["other_op"], race["op"]) == ("pipe-race", 0, 1)
    assert run.ops[3].waits_for == [run.ops[2]]
    neg = run.ops[1].operands["out"]
    np.testing.assert_array_equal(neg.before.data, positive())
    np.testing.assert_array_equal(neg.after.data, -positive())


def test_vector_function_is_one_op_on_its_tiles():
    @pl.vector_function
    def double(t):
        every = pl.Vf.create_mask(pattern=pl.MaskPattern.ALL, dtype=pl.DT_FP32)
        row = pl.Vf.load_align(t, 0)
        twice = pl.Vf.add(row, row, every)
        pl.Vf.store_align(t, twice, every)

    @pl.jit()
    def kernel(x: pl.Tensor[[8, 64], pl.DT_FP32]):
        t = pl.make_tile_group(type=ROWS, addrs=0, mutex_ids=[0]).next()
        with pl.section_vector():
            pl.load(t, x, [0, 0])
            double(t)

    with tilelab.record() as run:
        kernel(positive())

    load, function = run.ops
    assert function.waits_for == [load]
    np.testing.assert_array_equal(function.operands["t"].before.data, positive())
    np.testing.assert_array_equal(function.operands["t"].after.data[0], 2 * positive()[0])


def test_notebook_gets_the_page_in_a_frame():
    shown = recorded(positive())._repr_html_()

    assert shown.startswith('<iframe sandbox="allow-scripts"')
    assert shown.count("<") == 2
    assert "log_of_positive" in shown


def launches_in(page):
    text = re.search(r'type="application/json"[^>]*>(.*?)</script>', page.read_text(), re.S)[1]
    return json.loads(text)["launches"]


SCRIPT = """
import os, sys, numpy as np, pypto_pro.language as pl

@pl.jit()
def divide(x: pl.Tensor[[8, 64], pl.DT_FP32], n: pl.DT_INT32):
    t = pl.make_tile(pl.TileType(shape=[8, 64], dtype=pl.DT_FP32), addr={addr})
    with pl.section_vector():
        pl.load(t, x, [0, 0])  # </script><b>
        pl.load(t, x, [8 // n, 0])

try:
    divide(np.ones((8, 64), np.float32), 0)
finally:
    os._exit(len(sys.argv) + 2)
"""


@pytest.mark.parametrize(("addr", "ops", "line"), [(0, ["load"], 9), (3, [], 6)])
def test_inspect_writes_the_page_however_the_script_ends(tmp_path, addr, ops, line):
    (tmp_path / "s.py").write_text(SCRIPT.format(addr=addr))

    done = python(tmp_path, "-m", "tilelab", "inspect", "s.py", "-o", "p.html", "-o", "own")

    (launch,) = launches_in(tmp_path / "p.html")
    assert done.returncode == 5, done.stderr
    assert [op["name"] for op in launch["ops"]] == ops
    assert launch["error"]["place"]["line"] == line
    assert any(
        text.endswith("</script><b>") for s in launch["sources"].values() for text in s["lines"]
    )


def test_inspect_never_replaces_the_script(tmp_path):
    (tmp_path / "s.py").write_text("pass")

    done = python(tmp_path, "-m", "tilelab", "inspect", "s.py", "-o", "s.py")

    assert done.returncode == 2
    assert (tmp_path / "s.py").read_text() == "pass"


def test_cube_operands_are_shown_in_logical_order(tmp_path):
    script = f"""
import runpy, numpy as np, tilelab
with tilelab.record() as run:
    runpy.run_path({str(ROOT / "examples/matmul.py")!r}, run_name="__main__")
op = next(op for op in run.ops if op.name == "matmul")
acc, a, b = op.operands.values()
wanted = a.before.data.astype(float) @ b.before.data.astype(float)
np.testing.assert_allclose(acc.after.data, wanted, atol=1e-3)
assert abs(wanted).max() > 1
"""
    done = python(tmp_path, "-m", "tilelab", "run", "-c", script)

    assert done.returncode == 0, done.stderr
