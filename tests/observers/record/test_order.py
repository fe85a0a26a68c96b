"""The record shows each kind of ordering edge, and the same order as the checker."""

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers import accumulators
from helpers.checking import NAMES, ORDER_CODES, findings, ramp, source_of
from helpers.harness import define
from helpers.recorded_order import racing_lines


def recorded(vector, blocks=1):
    with tilelab.record(cores="all") as run:
        findings(vector, blocks=blocks)
    return run.launches[0]


def phased(code, **limits):
    kernel, arguments = accumulators.build(code, product="", out=np.zeros((48, 64), np.float32))
    with tilelab.record(**limits) as run:
        tilelab.check(kernel, *arguments.values())
    return run.launches[0]


def edges(launch, kind):
    ops = launch.ops
    return [
        (ops[earlier], ops[index])
        for index, op in enumerate(launch.document["ops"])
        for earlier, label in op["waits_for"]
        if label == kind
    ]


PRODUCT = "pl.matmul(acc, a, b, phase=pl.AccPhase.Final)\n"
STORE = "pl.store(out, acc, [0, 0], phase=pl.STPhase.Final)\n"


def test_unit_flags_lead_from_product_to_store_and_back():
    launch = phased(2 * (PRODUCT + STORE))

    first, stored, second, stored_again = launch.ops[-4:]
    assert edges(launch, "unit flag") == [(first, stored), (stored, second), (second, stored_again)]
    assert stored.waits_for == [first]


def test_store_that_is_issued_before_its_product_is_recorded_after_it():
    product, store = phased(STORE + PRODUCT).ops[-2:]

    assert (store.name, store.waits_for, store.issued) == ("store", [product], product.index)
    (written,) = (operand for operand in store.operands.values() if operand.writes)
    np.testing.assert_array_equal(written.after.data, accumulators.FLOATS)


def test_no_edge_leads_to_an_op_that_is_left_out():
    launch = phased(PRODUCT + STORE, max_ops=5)

    assert (launch.ops[-1].name, edges(launch, "unit flag")) == ("matmul", [])


@pytest.mark.parametrize(
    "drain",
    [
        "pl.system.sync_all(core_type=AIV_ONLY)",
        "pl.dump_data(t)",
        "pl.dump_data(x, offsets=[0, 0], shapes=[1, 1]); pl.store(y, u, [8, 0])",
    ],
)
def test_drain_waits_for_the_last_op_of_each_pipe(drain):
    launch = recorded(f"""
        t, u = bare(0), bare(0x800)
        pl.load(t, x, [0, 0])
        pl.expands(u, 1.0)
        pl.neg(u, u)
        y[0, 0] = x[0, 0]
        {drain}
    """)

    load, _, neg, _, store, drained = launch.ops[:6]
    assert set(drained.waits_for) == {load, neg, store}


def test_fillpad_in_l1_waits_for_the_load_on_its_own_pipe():
    code = """
        kind = pl.TileType([16, 64], pl.DT_FP32, target_memory=pl.MemorySpace.Mat,
                           valid_shape=[-1, -1], pad=pl.TilePad.zero)
        t = pl.make_tile(kind, addr=0)
        pl.set_validshape(t, [8, 64])
        pl.load(t, x, [0, 0])
        pl.fillpad(t, t, mode=pl.FillPadMode.INPLACE)
    """
    with tilelab.record() as run:
        findings(None, code)

    load, fillpad = run.ops
    assert fillpad.waits_for == [load]


def test_init_output_takes_and_releases_its_mutex():
    load, init, neg = recorded("""
        t = slots(0, [0]).next()
        pl.load(t, x, [0, 0])
        pl.init_output(y, size=64)
        pl.neg(t, t)
    """).ops

    assert (init.waits_for, init in neg.waits_for) == ([load], True)


def test_hand_over_joins_each_pipe_that_touches_the_buffer():
    kernel = define(
        """
        @pl.pipeline.stage
        def produce(acc, shared):
            pl.move(shared.next(), acc, acc_to_vec_mode=pl.AccToVecMode.DualModeSplitM)

        @pl.pipeline.stage
        def consume(shared, own, y):
            rows = shared.next()
            pl.neg(own, rows)
            pl.store(y, rows, [16 * pl.get_subblock_idx(), 0])

        @pl.jit(pipeline=pl.pipeline.PipelineConfig(sync_only=True))
        def kernel(y: pl.Tensor[[32, 32], pl.DT_FP32]):
            shared = pl.make_tile_group(
                type=HALF, addrs=0, mutex_ids=[0], fwd_ids=[0], bwd_ids=[1])
            own, acc = pl.make_tile(HALF, addr=0x1000), pl.make_tile(SUMS, addr=0)
            for i in pl.range(1):
                with pl.section_cube():
                    produce(acc, shared)
                with pl.section_vector():
                    consume(shared, own, y)
        """,
        HALF=pl.TileType([16, 32], pl.DT_FP32),
        SUMS=pl.TileType([32, 32], pl.DT_FP32, target_memory=pl.MemorySpace.Acc),
    )
    with tilelab.record(cores="cube0,vector0") as run:
        tilelab.check(kernel, np.zeros((32, 32), np.float32))

    (wait, first), (last, post) = edges(run.launches[0], "hand-over")
    assert [op.name for op in wait.waits_for] == ["stage.hand_over"]
    assert (wait.name, post.name) == ("stage.hand_over", "stage.hand_over")
    assert [(wait.pipe, first.name), (last.name, post.pipe)] == [("V", "store"), ("neg", "MTE3")]


def test_atomic_read_waits_for_every_update_since_the_last_store():
    launch = recorded(
        """
        if me == 4:
            for i in pl.range(200_000):  # The others finish before its first read.
                pl.system.nop(1)
            while pl.atomic_load(y, 0) < 12:
                pass
        elif me == 1:
            pl.atomic_store(y, 0, 10)
        else:
            pl.atomic_add(y, 0, 1)
        """,
        blocks=5,
    )

    last_read = [op for op in launch.ops if op.name == "atomic_load"][-1]
    assert sorted(op.core[-1] for op in last_read.waits_for) == ["1", "2", "3"]


def test_atomics_whose_results_are_unused_order_nothing():
    assert [op.waits_for for op in recorded("pl.atomic_add(y, 0, 1)", blocks=2).ops] == [[], []]


@pytest.mark.parametrize("fence, count", [("pl.simt.threadfence()", 1), ("pass", 0)])
def test_threads_publish_their_function_only_after_a_fence(fence, count):
    kernel = define(f"""
        @pl.vector_function(mode="simt", max_threads=1)
        def count_in(done):
            {fence}
            if pl.simt.atomic_add(done, [0], 1) == 1:
                done[16] = 1

        @pl.jit()
        def kernel(done: pl.Tensor[[32], pl.DT_INT32]):
            with pl.section_vector():
                pl.simt.launch(count_in, threads=1, args=(done,))
    """)
    with tilelab.record(cores="all") as run:
        kernel[2](np.zeros(32, np.int32))

    assert edges(run.launches[0], "atomic") == count * [tuple(run.ops)]


FUNCTION = """
@pl.vector_function
def double(t):
    {}
    every = pl.Vf.create_mask(pattern=pl.MaskPattern.ALL, dtype=pl.DT_FP32)
    row = pl.Vf.load_align(t, 0)
    pl.Vf.store_align(t, pl.Vf.add(row, row, every), every)
"""


def with_function(first_line, vector):
    kernel = define(FUNCTION.format(first_line) + source_of(vector), **NAMES)
    with tilelab.record() as run:
        tilelab.check(kernel, ramp(), ramp())
    return run.ops


def test_mem_bar_puts_a_scalar_store_before_the_function():
    barrier = "pl.Vf.mem_bar(pl.MemBarMode.ST_VLD)"

    store, function = with_function(barrier, "t = bare(0)\nt[0, 0] = 1.0\ndouble(t)")

    assert function.waits_for == [store]


def test_function_keeps_its_values_around_a_scalar_access():
    code = "t = bare(0)\npl.expands(t, 3.0)\ndouble(t)"

    _, function, _ = with_function("first = t[0, 0]", code)

    np.testing.assert_array_equal(function.operands["t"].after.data[:2, 0], [6, 3])


def test_queued_work_is_recorded_when_it_runs_with_the_operands_of_its_issue():
    ops = recorded("""
        t = bare(0)
        dst(MTE2, V)
        for i in pl.range(2):
            pl.add(t, t, i + 1)
        pl.load(t, x, [0, 0])
        src(MTE2, V)
    """).ops

    assert [(op.name.removeprefix("system."), op.issued) for op in ops] == [
        ("load", 0),
        ("sync_src", 1),
        ("sync_dst", 0),
        ("add", 0),
        ("add", 0),
    ]
    assert ops[2].waits_for == [ops[1]]
    for op, scalar, total in [(ops[3], 1, 1), (ops[4], 2, 3)]:
        assert float(op.scalars["rhs"]) == scalar
        np.testing.assert_array_equal(op.operands["out"].after.data, ramp()[:8] + total)


# Each is free of races, and has one without its lines that end in `#`.
KERNELS = {
    "flags": """
        pl.load(t, x, [0, 0])
        order(MTE2, V)  #
        pl.neg(t, t)
        order(V, MTE3)
        pl.store(y, t, [8 * me, 0])""",
    "barrier": """
        pl.load(t, x, [0, 0])
        pl.system.bar_all()  #
        pl.neg(t, t)""",
    "sync_all": """
        pl.expands(t, me)
        order(V, MTE3)
        pl.store(y, t, [8 * me, 0])
        pl.system.sync_all(core_type=AIV_ONLY)  #
        pl.load(u, y, [8 - 8 * me, 0])""",
    "dump": """
        pl.load(t, x, [0, 0])
        pl.dump_data(x, offsets=[0, 0], shapes=[1, 1])  #
        pl.neg(t, t)""",
    "init_output": """
        lock(MTE2, 0)  #
        pl.load(t, x, [0, 0])
        unlock(MTE2, 0)  #
        pl.init_output(y, offset=512 * me, size=64)""",
    "atomics": """
        if me == 1:
            pl.expands(t, 1.0)
            order(V, MTE3)
            pl.store(y, t, [8, 0])
            order(MTE3, S)  #
            pl.atomic_store(y, 0, 1)
        else:
            while pl.atomic_load(y, 0) == 0:
                pass
            pl.load(t, y, [8, 0])""",
    "queued": """
        dst(MTE3, V)
        pl.neg(t, t)
        pl.load(t, x, [0, 0])
        order(MTE2, MTE3)  #
        src(MTE3, V)""",
}


@pytest.mark.parametrize("synced", [True, False])
@pytest.mark.parametrize("name", [*KERNELS, "unit flags"])
def test_record_and_checker_agree_on_what_races(name, synced):
    if name in KERNELS:
        lines = [line for line in KERNELS[name].splitlines() if synced or not line.endswith("#")]
        launch = recorded("\n".join(["        t, u = bare(0), bare(0x4000)", *lines]), blocks=2)
    else:
        bare = "acc = pl.make_tile(pl.TileType([48, 64], pl.DT_FP32, pl.MemorySpace.Acc), addr=0)\n"
        code = PRODUCT + STORE if synced else "pl.matmul(acc, a, b)\npl.store(out, acc, [0, 0])"
        launch = phased((bare + code).replace("acc", "sums"))

    races = [finding for finding in launch.findings if finding.code in ORDER_CODES]
    reported = {frozenset((race.place.line, race.other_place.line)) for race in races}
    # The checker counts a race under another that overtakes the same access.
    consequences = {frozenset((7, 10))} if (name, synced) == ("flags", False) else set()
    assert racing_lines(launch.ops) == reported | consequences
    assert bool(races) != synced
