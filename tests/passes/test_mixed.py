"""Hand-overs between the cube and the vector cores: by hand, through SSBUF and by `pipeline=`."""

import ctypes

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.checking import NAMES, codes, findings, may_hang
from helpers.harness import define
from tilelab import errors

TURNS = 5
Space = pl.MemorySpace


def group(space, rows, address, ids, forward=None, backward=None, layout=None):
    tile_type = pl.TileType([rows, 32], pl.DT_FP32, target_memory=space, layout=layout)
    return pl.make_tile_group(
        type=tile_type, addrs=address, mutex_ids=ids, fwd_ids=forward, bwd_ids=backward
    )


def times_b(source, cube):
    left, acc = cube.left.next(), cube.acc.next()
    pl.move(left, source)
    pl.matmul(acc, left, cube.right.current())
    return acc


@pl.pipeline.stage
def first_product(i, a, cube, scores):
    source = cube.a.next()
    pl.load(source, a, [32 * i, 0])
    pl.move(scores.next(), times_b(source, cube), acc_to_vec_mode=pl.AccToVecMode.DualModeSplitM)


@pl.pipeline.stage
def activate(scores, packed, weights):
    rows, nz = scores.next(), packed.next()
    pl.relu(rows, rows)
    pl.move(nz, rows)
    pl.insert(weights.next(), nz, [16 * pl.get_subblock_idx(), 0])


@pl.pipeline.stage
def second_product(cube, weights, results):
    pl.store(results, times_b(weights.next(), cube), [0, 0])


@pl.pipeline.stage
def write_out(i, results, staging, out):
    rows, half = staging.next(), 16 * pl.get_subblock_idx()
    pl.load(rows, results, [half, 0])
    pl.store(out, rows, [32 * i + half, 0])


KERNEL = """\
@pl.jit(pipeline=CONFIG)
def kernel(a: MATRIX, b: MATRIX, work: MATRIX, out: MATRIX):
    scores = group(Space.Vec, 16, 0, [10, 11], [0, 1], {scores_back})
    weights = group(Space.Mat, 32, 0x8000, [12, 13], {weights_ids}, [6, 7])
    results = pl.make_tensor(work, [32, 32], depth=2, fwd_ids=[8, 9], bwd_ids={results_back})
    with pl.section_cube():
        cube = pl.make_tuple(
            a=group(Space.Mat, 32, 0, [0, 1]), left=group(Space.Left, 32, 0, [2, 3]),
            right=group(Space.Right, 32, 0, [4]), acc=group(Space.Acc, 32, 0, [5, 6]))
        b_l1 = group(Space.Mat, 32, 0x4000, [7]).next()
        pl.load(b_l1, b, [0, 0])
        pl.move(cube.right.current(), b_l1)
    with pl.section_vector():
        packed = group(Space.Vec, 16, 0x4000, [0, 1], None, None, pl.NZ)
        staging = group(Space.Vec, 16, 0x8000, [2, 3])
    for i in pl.range(TURNS):
{loop}
"""
STAGES = """\
        with pl.section_cube():
            first_product(i, a, cube, scores)
        with pl.section_vector():
            activate(scores, packed, weights)
        with pl.section_cube():
            second_product(cube, weights, results)
        with pl.section_vector():
            write_out(i, results, staging, out)"""
BY_HAND = """\
        with pl.section_cube():
            if i >= 2:
                wait(FIX, 1)
            first_product(i, a, cube, scores)
            post(FIX, 0)
        with pl.section_vector():
            wait(MTE3, 0)
            pl.store(out, scores.next(), [32 * i + 16 * pl.get_subblock_idx(), 0])
            if i < TURNS - 2:
                post(MTE3, 1)"""


def launch(loop, config=None, **changes):
    """Gives a, b, work, out and the codes found."""
    ids = {"scores_back": [2, 3], "weights_ids": [4, 5], "results_back": [10, 11]} | changes
    matrix = pl.Tensor[[pl.DYNAMIC, 32], pl.DT_FP32]
    kernel = define(
        KERNEL.format(loop=loop, **ids), **(globals() | NAMES), CONFIG=config, MATRIX=matrix
    )
    random = np.random.default_rng(0)
    a, b = (random.integers(-3, 4, (n, 32)).astype(np.float32) for n in (32 * TURNS, 32))
    work, out = np.zeros((64, 32), np.float32), np.zeros_like(a)
    report = tilelab.check(kernel, a, b, work, out)
    return a, b, work, out, sorted({finding.code for finding in report})


@pytest.mark.parametrize(
    "options, changes",
    [
        ({"preload": 2}, {}),
        ({"preload": [0]}, {"weights_ids": [4], "scores_back": [2]}),
        ({"sync_only": True}, {}),
    ],
)
def test_pipeline_hands_each_buffer_over(options, changes):
    a, b, work, out, found = launch(STAGES, pl.pipeline.PipelineConfig(**options), **changes)

    expected = np.maximum(a @ b, 0) @ b
    assert found == []
    np.testing.assert_array_equal(out, expected)
    np.testing.assert_array_equal(work, np.vstack([expected[128:], expected[96:128]]))


def test_a_long_pipeline_loses_no_signal(monkeypatch):
    monkeypatch.setitem(globals(), "TURNS", 40)

    assert launch(STAGES, pl.pipeline.PipelineConfig(preload=2))[-1] == []


def test_stages_get_no_hand_over_without_the_option():
    assert "core-race" in launch(STAGES)[-1]


@pytest.mark.parametrize("back, expected", [([2, 3], []), (None, ["core-race"])])
def test_reused_slot_needs_bwd_ids(back, expected):
    loop = STAGES.partition("        with pl.section_cube():\n            second")[0]
    loop = loop.replace("activate(scores, packed, weights)", "keep(i, scores, out)")

    assert launch(loop, pl.pipeline.PipelineConfig(), scores_back=back)[-1] == expected


@pl.pipeline.stage
def keep(i, scores, out):
    pl.store(out, scores.next(), [32 * i + 16 * pl.get_subblock_idx(), 0])


@pl.pipeline.stage
def clip_one_then_keep(i, scores, staging, out):
    rows = scores.next()
    if i == 2:
        pl.relu(rows, rows)
    pl.store(out, rows, [32 * i + 16 * pl.get_subblock_idx(), 0])


@pl.pipeline.stage
def keep_then_clip_one(i, scores, staging, out):
    rows = scores.next()
    pl.store(out, rows, [32 * i + 16 * pl.get_subblock_idx(), 0])
    if i == 2:
        pl.relu(staging.next(), rows)


def in_turn(cube, vector):
    indent = "\n            "
    return (
        f"        with pl.section_cube():{indent}{cube}\n"
        f"        with pl.section_vector():{indent}{vector}"
    )


FIRST_PRODUCT = "first_product(i, a, cube, scores)"


@pytest.mark.parametrize("stage", ["clip_one_then_keep", "keep_then_clip_one"])
def test_hand_over_covers_each_pipe_whichever_branch_runs(stage):
    loop = in_turn(FIRST_PRODUCT, f"{stage}(i, scores, staging, out)")

    a, b, _, out, found = launch(loop, pl.pipeline.PipelineConfig())

    expected = a @ b
    if stage == "clip_one_then_keep":
        expected[64:96] = np.maximum(expected[64:96], 0)
    assert found == []
    np.testing.assert_array_equal(out, expected)


@pl.vector_function
def copy_registers(to, source):
    for start in pl.range(0, 16 * 32, 64):
        pl.Vf.store_align(to + start, pl.Vf.load_align(source, start), pl.Vf.create_mask())


@pl.pipeline.stage
def keep_by_registers(i, scores, staging, out):
    rows = staging.next()
    copy_registers(rows, scores.next())
    pl.store(out, rows, [32 * i + 16 * pl.get_subblock_idx(), 0])


def test_buffer_that_only_a_vector_function_reads_is_handed_over():
    loop = in_turn(FIRST_PRODUCT, "keep_by_registers(i, scores, staging, out)")

    a, b, _, out, found = launch(loop, pl.pipeline.PipelineConfig())

    assert found == []
    np.testing.assert_array_equal(out, a @ b)


@pl.pipeline.stage
def product_to_memory(i, a, cube, results):
    source = cube.a.next()
    pl.load(source, a, [32 * i, 0])
    pl.store(results, times_b(source, cube), [0, 0])


@pl.pipeline.stage
def feed_back(i, source, staging, packed, weights):
    rows, nz, half = staging.next(), packed.next(), 16 * pl.get_subblock_idx()
    pl.load(rows, source, [32 * i + half, 0])
    pl.move(nz, rows)
    pl.insert(weights.next(), nz, [half, 0])


@pl.pipeline.stage
def product_to_output(i, cube, weights, out):
    pl.store(out, times_b(weights.next(), cube), [32 * i, 0])


SECOND_LOOP = """
    pl.system.sync_all()
    for i in pl.range(TURNS):
        with pl.section_vector():
            feed_back(i, out, staging, packed, weights)
        with pl.section_cube():
            product_to_output(i, cube, weights, out)"""


def test_later_loop_may_signal_forward_on_ids_that_went_backward():
    first = in_turn("product_to_memory(i, a, cube, results)", "write_out(i, results, staging, out)")

    a, b, _, out, found = launch(
        first + SECOND_LOOP, pl.pipeline.PipelineConfig(), weights_ids=[10, 11]
    )

    assert found == []
    np.testing.assert_array_equal(out, a @ b @ b)


@pytest.mark.parametrize("address, ids", [(0, [10, 11]), (2048, [11]), (1024, [[10, 11]])])
def test_producer_waits_for_a_later_stage_that_reuses_its_buffers_bytes(address, ids):
    loop = STAGES.replace("results, staging", f"results, group(Space.Vec, 16, {address}, {ids})")

    a, b, _, out, found = launch(loop, pl.pipeline.PipelineConfig(preload=2))

    assert found == []
    np.testing.assert_array_equal(out, np.maximum(a @ b, 0) @ b)


def test_stage_that_may_be_skipped_does_not_hold_the_producer_up():
    spare = "group(Space.Vec, 16, 0, [10, 11])"
    later = f"keep(i, scores, out)\n            if i == TURNS - 1: clear({spare})"

    a, b, _, out, found = launch(in_turn(FIRST_PRODUCT, later), pl.pipeline.PipelineConfig())

    assert found == []
    np.testing.assert_array_equal(out, a @ b)


@pl.pipeline.stage
def clear(tiles):
    pl.expands(tiles.next(), 0.0)


def test_buffer_with_two_readers_is_refused():
    loop = in_turn(FIRST_PRODUCT, "keep(i, scores, out); activate(scores, packed, weights)")

    with pytest.raises(errors.InvalidOperation, match="1 cube and 2 vector stages"):
        launch(loop, pl.pipeline.PipelineConfig())


@pl.pipeline.stage
def nesting(i, scores, out):
    keep(i, scores, out)


def test_faulty_pipelines_are_refused():
    config = pl.pipeline.PipelineConfig()
    with pytest.raises(errors.InvalidArgument, match="fwd_ids has 3 ids"):
        launch(STAGES, config, weights_ids=[4, 5, 12])
    with pytest.raises(errors.InvalidOperation, match="cannot call a stage"):
        launch(
            STAGES.replace("activate(scores, packed, weights)", "nesting(i, scores, out)"), config
        )
    with pytest.raises(errors.OutOfRange, match="preload"):
        pl.pipeline.PipelineConfig(preload=-1)


def test_hand_over_by_hand_is_clean():
    a, b, _, out, found = launch(BY_HAND)

    assert found == []
    np.testing.assert_array_equal(out, a @ b)


@pytest.mark.parametrize(
    "right, wrong",
    [
        ("post(FIX, 0)", "post(M, 0)"),
        ("wait(MTE3, 0)", "wait(V, 0)"),
        ("wait(MTE3, 0)", "pass"),
        ("wait(FIX, 1)", "pass"),
        ("i >= 2", "i >= 3"),
        ("post(MTE3, 1)", "post(V, 1)"),
    ],
)
def test_faulty_hand_over_is_a_race(right, wrong):
    assert "core-race" in launch(BY_HAND.replace(right, wrong))[-1]


def test_sync_all_drains_the_pipes():
    loop = BY_HAND.replace("post(FIX, 0)", "pl.system.sync_all()")

    assert launch(loop.replace("wait(MTE3, 0)", "pl.system.sync_all()"))[-1] == []


@may_hang
def test_sync_all_hangs_behind_a_wait_that_only_later_code_satisfies():
    vector, cube = "wait(V, 0); pl.system.sync_all()", "pl.system.sync_all(); post(M, 0)"

    assert codes(vector, cube) == ["deadlock"]
    assert codes(vector, "post(M, 0); pl.system.sync_all()") == []


@may_hang
def test_deadlock_names_every_waiting_core():
    only_one_answers = "if pl.get_subblock_idx() == 0: post(MTE3, 1)"

    with pytest.raises(errors.Deadlock) as raised:
        launch(BY_HAND.replace("post(MTE3, 1)", only_one_answers))

    for waiter in ("FIX of cube core 0", "MTE3 of vector core 0", "MTE3 of vector core 1"):
        assert f"pipe {waiter} waits" in str(raised.value)


def test_vector_cores_that_update_the_same_bytes_race_but_keep_in_step():
    x, y = np.zeros((2, 64, 64), np.float32)
    update = "t = slots(0, [0]).next()\npl.load(t, y, [0, 0])\npl.add(t, t, 1.0)\n"

    assert codes(update + "pl.store(y, t, [0, 0])", "pass", arguments=(x, y)) == ["core-race"]
    assert (y[:8] == 1).all()


MESSAGE = 'm = pl.struct("M", a=pl.astype(me, pl.DT_INT8), b=0, c=[0.0, 0.0, 0.0])\n'
SEND = MESSAGE + "m.b = -5\nm.c = [1.5, 2.5, 3.5]\nif me == 1:\n    pl.ssbuf_store(m, 8)\n"


class Message(ctypes.Structure):
    _fields_ = (("a", ctypes.c_int8), ("b", ctypes.c_int64), ("c", ctypes.c_float * 3))


def test_struct_lies_in_ssbuf_as_in_c():
    x, y = np.zeros((2, 64, 64), np.float32)
    receive = f"""wait(S, 0)\n{MESSAGE}pl.ssbuf_load(m, 8)\none = pl.struct("One", value=0.0)
pl.ssbuf_load(one, {8 + Message.c.offset + 4})
y[0, 0] = m.a\ny[0, 1] = m.b\ny[0, 2] = m.c[2]\ny[0, 3] = one.value"""

    assert not findings(SEND + "post(S, 0)", receive, arguments=(x, y))
    assert y[0, :4].tolist() == [1, -5, 3.5, 2.5]


@pytest.mark.parametrize(
    "pipe, offset, expected",
    [
        ("S", "8", []),
        ("MTE2", "8", ["core-race"]),
        ("S", "64", ["unwritten"]),
        ("S", "me + 3068", ["out-of-bounds"]),
        ("S", "me - 64", ["out-of-bounds"]),
    ],
)
def test_ssbuf_is_checked(pipe, offset, expected):
    receive = f"wait(S, 0)\n{MESSAGE}pl.ssbuf_load(m, {offset})\ny[0, 0] = m.b"

    assert codes(f"{SEND}post({pipe}, 0)", receive) == expected


def test_constant_offset_outside_ssbuf_is_refused():
    with pytest.raises(errors.OutOfRange, match=f"0..{3072 - ctypes.sizeof(Message)}"):
        findings(MESSAGE + "pl.ssbuf_store(m, 3048)")


LOCKED = """\
tiles = slots(0, [3])
t, alias, u = tiles.next(), bare(0), slots(0x1000, [4]).next()
lock(MTE2, 3)
"""
USE = "for i in pl.range(2):\n    pl.add(u, t, 1.0 + i)\n    pl.store(y, u, [8 * i, 0])\n"
FILL = "pl.load(alias, x, [0, 0])\n"


@pytest.mark.parametrize("steps", [FILL + USE, USE + FILL, USE + FILL.replace("alias", "t")])
def test_op_waits_for_the_explicit_lock_of_another_pipe(steps):
    x, y = np.random.default_rng(0).standard_normal((2, 64, 64), np.float32)

    found = codes(LOCKED + steps + "unlock(MTE2, 3)", arguments=(x, y))

    assert set(found) == {"unpaired-lock"}
    np.testing.assert_array_equal(y[:16], np.vstack([x[:8] + 1, x[:8] + 2]))


@may_hang
@pytest.mark.parametrize("steps", [USE, "y[0, 0] = t[0, 0]\nunlock(MTE2, 3)"])
def test_op_hangs_on_a_lock_that_cannot_be_released(steps):
    with pytest.raises(errors.Deadlock, match="mutex id 3"):
        findings(LOCKED + FILL + steps)
