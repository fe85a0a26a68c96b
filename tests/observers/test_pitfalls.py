"""Faults that people have reported on devices, each beside its mended twin.

A line that ends in `# wrong` is only in the faulty kernel, and one in `# right` only in the twin.
"""

import numpy as np
import pytest

from helpers.checking import codes, findings, may_hang, ramp
from helpers.harness import BF16, run
from tilelab import errors


def twins(code):
    lines = code.split("\n")
    return ["\n".join(s for s in lines if not s.endswith(mark)) for mark in ("# right", "# wrong")]


def case(name, code, vector, cube=None, blocks=1):
    return pytest.param(code, vector, cube, blocks, id=name)


FAULTS = [
    case(
        "a bare tile gets no lock",
        "pipe-race",
        """
        t = bare(0)  # wrong
        t = slots(0, [0]).next()  # right
        pl.load(t, x, [0, 0])
        pl.store(y, t, [0, 0])
        """,
    ),
    case(
        "two groups on one address have different ids",
        "pipe-race",
        """
        a = slots(0, [0]).next()
        b = slots(0, [1]).next()  # wrong
        b = slots(0, [0]).next()  # right
        pl.load(a, x, [0, 0])
        pl.add(b, b, 1.0)
        """,
    ),
    case(
        "groups may overlap only where both uses are on V",
        "pipe-race",
        """
        a, b = slots(0, [0]).next(), slots(0, [1]).next()
        pl.expands(a, 1.0)
        pl.add(b, b, 1.0)  # right
        pl.store(y, b, [0, 0])
        """,
    ),
    case(
        "a barrier on one pipe does not hold another",
        "pipe-race",
        """
        t = bare(0)
        pl.load(t, x, [0, 0])
        pl.system.bar_mte2()  # wrong
        pl.system.bar_all()  # right
        pl.add(t, t, 1.0)
        """,
    ),
    case(
        "a store is reloaded through another slot",
        "pipe-race",
        """
        group = slots(0, [0, 1])
        pl.expands(group.next(), 1.0)
        pl.store(y, group.current(), [0, 0])
        order(MTE3, MTE2)  # right
        pl.load(group.next(), y, [0, 0])
        """,
    ),
    case(
        "two stores overlap",
        "pipe-race",
        """
        group = slots(0, [0, 1])
        for i in pl.range(2):
            pl.expands(group.next(), i)
            pl.system.bar_mte3()  # right
            pl.store(y, group.current(), [4 * i, 0])
        """,
    ),
    case(
        "a buffer is reused with no edge back",
        "pipe-race",
        """
        t = bare(0)
        for i in pl.range(2):
            pl.load(t, x, [8 * i, 0])
            order(MTE2, MTE3)
            pl.store(y, t, [8 * i, 0])
            order(MTE3, MTE2)  # right
        """,
    ),
    case(
        "the only wait is in a loop that runs no times",
        "pipe-race",
        """
        t = bare(0)
        pl.load(t, x, [0, 0])
        order(MTE2, V)  # right
        for i in pl.range(me):
            order(MTE2, V)  # wrong
            pl.add(t, t, t)
        pl.add(t, t, 1.0)
        """,
    ),
    case(
        "a read overruns, and the surplus rows are dropped",
        "out-of-bounds",
        """
        t = slots(0, [0], 64).next()
        pl.set_validshape(t, [32, 64])  # right
        pl.load(t, x, [32, 0])
        pl.set_validshape(t, [32, 64])
        pl.store(y, t, [0, 0])
        """,
    ),
    case(
        "a mixed kernel is launched with a block for each vector core",
        "out-of-bounds",
        """
        t = slots(0, [0], 32).next()
        pl.expands(t, 1.0)
        pl.store(y, t, [32 * me, 0])  # wrong
        if me < 2: pl.store(y, t, [32 * me, 0])  # right
        """,
        "pass",
        blocks=2,
    ),
    case(
        "the end of a loaded row's last 32 bytes is taken for zeros",
        "unwritten",
        """
        t = slots(0, [0], 8, 8).next()
        pl.set_validshape(t, [8, 5])
        pl.load(t, x, [0, 0])
        pl.set_validshape(t, [8, 8])  # wrong
        pl.store(y, t, [0, 0])
        """,
    ),
    case(
        "an accumulator starts with what the last kernel left",
        "unwritten",
        """
        total, t = slots(0, [0]).next(), slots(2048, [1]).next()
        pl.expands(total, 0.0)  # right
        pl.load(t, x, [0, 0])
        pl.add(total, total, t)
        pl.store(y, total, [0, 0])
        """,
    ),
    case(
        "a load lands in the scratch of init_output",
        "pipe-race",
        """
        pl.init_output(y, size=8)
        pl.load(bare(4096), x, [0, 0])  # wrong
        pl.load(bare(8192), x, [0, 0])  # right
        """,
    ),
    case(
        "compare and select see the mask through different views",
        "not-a-mask",
        """
        t = slots(0, [0], 32, 32).next()
        mask = slots(4096, [1], 32, 32, pl.DT_UINT8).next()
        wide = slots(4096, [1], 32, 64, pl.DT_UINT8).next()
        pl.load(t, x, [0, 0])
        pl.expands(wide, 0)
        pl.gt(mask, t, 100.0)
        pl.select(t, wide, t, 0.0, t)  # wrong
        pl.select(t, mask, t, 0.0, t)  # right
        pl.store(y, t, [0, 0])
        """,
    ),
    case(
        "a signal is not on the pipe that wrote",
        "core-race",
        """
        t = slots(0, [0]).next()
        pl.expands(t, 1.0)
        pl.store(y, t, [8 * me, 0])
        post(V, 0)  # wrong
        post(MTE3, 0)  # right
        """,
        "wait(S, 0)\nx[0, 0] = y[0, 0]",
    ),
    case(
        "a wait stops only the pipe that it names",
        "core-race",
        """
        wait(V, 0)  # wrong
        wait(MTE2, 0)  # right
        pl.load(bare(0), y, [0, 0])
        """,
        "y[0, 0] = 1.0\npl.system.dcci(y)\npost(S, 0)",
    ),
    case(
        "a buffer between cores is reused with no signal back",
        "core-race",
        """
        for i in pl.range(2):
            wait(S, 0)
            x[me, i] = y[0, 0]
            pl.system.dcci(y)
            post(S, 1)  # right
        """,
        """
        for i in pl.range(2):
            y[0, 0] = i + 1
            pl.system.dcci(y)
            post(S, 0)
            wait(S, 1)  # right
        """,
    ),
    case(
        "a vector core without work does not signal",
        "deadlock",
        "if me == 0: post(V, 0)  # wrong\npost(V, 0)  # right",
        "wait(FIX, 0)",
    ),
    case(
        "bar_all does not join the cores",
        "core-race",
        """
        t = slots(0, [0]).next()
        pl.expands(t, 1.0)
        pl.store(y, t, [8 * me, 0])
        pl.system.bar_all()  # wrong
        pl.system.sync_all(core_type=AIV_ONLY)  # right
        pl.load(t, y, [8 * (1 - me), 0])
        """,
        blocks=2,
    ),
    case(
        "a set and its wait are under different conditions",
        "deadlock",
        """
        if me > 0: src(MTE2, V)
        dst(MTE2, V)  # wrong
        if me > 0: dst(MTE2, V)  # right
        """,
        blocks=2,
    ),
    case(
        "sixteen cores write neighbouring scalars",
        "cache-line-race",
        "y[0, me] = 1.0  # wrong\ny[me // 4, 16 * (me % 4)] = 1.0  # right",
        blocks=16,
    ),
    case(
        "dcci does not cure scalar writers, but tile stores are exact",
        "cache-line-race",
        """
        y[0, me] = 1.0  # wrong
        pl.system.dcci(y, [0, me])  # wrong
        t = slots(0, [0], 1, 8).next()  # right
        pl.expands(t, 1.0)  # right
        pl.store(y, t[:, :1], [0, me])  # right
        """,
        blocks=8,
    ),
    case(
        "current() never advances, so the second load hits the first one's slot",
        "pipe-race",
        """
        group = slots(0, [0, 1])
        pl.load(group.next(), x, [0, 0])
        pl.load(group.current(), x, [8, 0])  # wrong
        pl.load(group.next(), x, [8, 0])  # right
        """,
    ),
]


@may_hang
@pytest.mark.parametrize(("code", "vector", "cube", "blocks"), FAULTS)
def test_fault_is_named_and_its_twin_is_clean(code, vector, cube, blocks):
    wrong, right = zip(twins(vector), twins(cube or ""), strict=True)

    assert codes(*wrong, blocks) == [code]
    assert codes(*right, blocks) == []


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("src(MTE2, V, 8)  # wrong\norder(MTE2, V)  # right", "0..7"),
        ("t = bare(0, 8, 4)  # wrong\nt = bare(0, 8, 8)[:, :4]  # right", "32"),
        (
            "t = bare(0, 4, 1)  # wrong\nt = bare(0, 8, 1)  # right",
            "32",
        ),
        (
            """
            f, half, i = bare(0), bare(2048, 8, 64, pl.DT_FP16), bare(4096, 8, 64, pl.DT_INT8)
            pl.expands(f, 1.0)
            pl.cast(i, f)  # wrong
            pl.cast(half, f)  # right
            pl.cast(i, half)  # right
            """,
            "FP16",
        ),
    ],
    ids=["event id 8", "four fp32 columns", "a column of four fp32 rows", "fp32 to int8"],
)
def test_what_only_the_device_build_refuses_is_refused_at_once(code, words):
    wrong, right = twins(code)

    with pytest.raises(errors.PyptoProError, match=words):
        findings(wrong)
    assert codes(right) == []


def test_missing_edge_back_stays_hidden_while_each_core_has_one_tile():
    code = """
        t = bare(0)
        for i in pl.range(me, 8, pl.get_block_num()):
            pl.load(t, x, [8 * i, 0])
            order(MTE2, MTE3)
            pl.store(y, t, [8 * i, 0])
    """

    assert (codes(code, blocks=8), codes(code, blocks=4)) == ([], ["pipe-race"])


def test_tiles_on_the_same_bytes_see_each_other():
    x, y = ramp(), np.zeros((64, 64), np.float32)
    code = """
        pl.load(slots(0, [0]).next(), x, [0, 0])
        pl.store(y, slots(1024, [0], 4).next(), [0, 0])
    """

    assert codes(code, arguments=(x, y)) == []
    np.testing.assert_array_equal(y[:4], x[4:8])


@pytest.mark.parametrize(("pad", "largest"), [("zero", 0), ("min", -1)])
def test_zero_padding_gives_negative_rows_a_false_maximum(pad, largest):
    x, y = -1 - ramp(), np.ones((64, 64), np.float32)
    code = f"""
        t = slots(0, [0]).next()
        padded = pl.make_tile(pl.TileType([8, 64], pl.DT_FP32, pad=pl.TilePad.{pad}), addr=2048)
        top = slots(4096, [1], 8, 1).next()
        pl.set_validshape(t, [8, 50])
        pl.load(t, x, [0, 0])
        pl.fillpad(padded, t)
        pl.row_max(top, padded, bare(8192))
        pl.store(pl.make_tensor(y, [8, 1]), top, [0, 0])
    """

    assert codes(code, arguments=(x, y)) == []
    assert y[0, 0] == largest


@pytest.mark.parametrize(
    ("mode", "whole", "narrow"),
    [("", 3, 1.0234375), (", mode=pl.RoundMode.CAST_RINT", 2, 1.015625)],
)
def test_cast_rounds_ties_unlike_torch_unless_told(mode, whole, narrow):
    got = run(
        f"pl.cast(i, a{mode})\npl.cast(h, a{mode})",
        a=np.float32([[2.5, 1.01953125]]),
        i=np.zeros((1, 2), np.int32),
        h=np.zeros((1, 2), BF16),
    )

    assert (got.i[0, 0], float(got.h[0, 1])) == (whole, narrow)


def test_row_sums_as_a_tree_and_not_from_the_left():
    row = np.float32([[1e8, 1, -1e8, 1]])

    got = run("pl.row_sum(out, a, tmp)", out=np.ones((1, 1), np.float32), a=row, tmp=row)

    assert (got.out[0, 0], np.cumsum(row)[-1]) == (0, 1)


def test_permuted_strides_do_not_transpose_a_store():
    x, y = ramp(), np.zeros((64, 64), np.float32)
    code = """
        t = slots(0, [0]).next()
        pl.load(t, x, [0, 0])
        pl.store(pl.make_tensor(y, [64, 64], [1, 64]), t, [0, 0])
    """

    assert codes(code, arguments=(x, y)) == ["ignored-stride"]
    assert not y[2:].any()
