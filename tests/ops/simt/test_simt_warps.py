"""Votes, shuffles and reductions in warps and groups, with and without divergence."""

import textwrap

import ml_dtypes
import numpy as np
import pytest

from helpers.threads import launch
from tilelab import errors

T = np.arange(64)
LANE = T % 32
X = np.random.default_rng(0).integers(-50, 50, 64, np.int32)
GROUPS = "block = s.this_thread_block()\ng = s.tiled_partition(block, 8)\n"


def evaluate(code, block=64):
    out = np.zeros(64, np.int64)
    launch(code, block, out=out, x=X)
    return out


def per_run(function, values, width=32):
    return np.repeat(function(values.reshape(-1, width), axis=1), width)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("s.lane_id() + s.warp_size()", LANE + 32),
        ("s.lanemask_le()", ((2 << LANE) - 1).astype(np.int32)),
        ("s.lanemask_gt()", -(2 << LANE).astype(np.int32)),
        ("s.lanemask_ge() + s.lanemask_lt()", np.full(64, -1)),
        ("s.lanemask_eq()", (1 << LANE).astype(np.int32)),
        ("s.warp_all(t < 40)", T < 32),
        ("s.warp_any(t == 40)", T >= 32),
        ("s.warp_ballot(x[t] > 0)", per_run(np.sum, (X > 0) << LANE)),
        ("s.warp_shfl(x[t], 11, 8)", X[T // 8 * 8 + 3]),
        ("s.warp_shfl_up(x[t], 3)", X[np.where(LANE >= 3, T - 3, T)]),
        ("s.warp_shfl_down(x[t], 2, width=4)", X[np.where(T % 4 < 2, T + 2, T)]),
        ("s.warp_shfl_xor(x[t], 21)", X[T ^ 21]),
        ("s.warp_reduce_add(x[t])", per_run(np.sum, X)),
        ("s.warp_reduce_max(x[t])", per_run(np.max, X)),
        ("s.warp_reduce_min(x[t])", per_run(np.min, X)),
        ("g.thread_rank() + 100 * g.size()", T % 8 + 800),
        ("g.meta_group_rank() + 100 * g.meta_group_size()", T // 8 + 800),
        ("s.tiled_partition(g, 2).meta_group_rank()", T % 8 // 2),
        ("g.shfl(x[t], 5)", X[T // 8 * 8 + 5]),
        ("g.shfl_xor(x[t], 6)", X[T ^ 6]),
        ("g.ballot(x[t] > 0)", per_run(np.sum, (X > 0) << T % 8, 8)),
        ("g.any(t == 9) + 2 * g.all(t > 50)", (T // 8 == 1) + 2 * (T >= 56)),
        ("s.binary_partition(g, t % 2).shfl_down(x[t], 1)", X[np.where(T % 8 < 6, T + 2, T)]),
        ("s.binary_partition(g, t % 8 < 3).size()", np.where(T % 8 < 3, 3, 5)),
        ("s.binary_partition(g, t % 8 > 2).meta_group_rank()", T % 8 > 2),
        ("s.binary_partition(g, t > 11).meta_group_rank()", (T > 11) & (T < 16)),
        ("s.binary_partition(g, t > 11).meta_group_size()", 1 + (T // 8 == 1)),
        ("s.warp_shfl(x[t], t + 33)", X[T - LANE + (T + 1) % 32]),
        ("s.warp_shfl_down(x[t], t + 32)", X),
        ("block.thread_rank() + block.size()", T + 64),
    ],
)
def test_collective(expression, expected):
    np.testing.assert_array_equal(evaluate(f"{GROUPS}out[t] = {expression}"), expected)


@pytest.mark.parametrize(("outer", "inner"), [(2, 1), (8, 2), (32, 16)])
def test_partition_sizes_may_be_read_at_run_time(outer, inner):
    out = np.zeros((4, 64), np.uint32)
    code = """
        parent = s.tiled_partition(s.this_thread_block(), sizes[0])
        g = s.tiled_partition(parent, sizes[1])
        out[0, t] = g.thread_rank() + 100 * g.size()
        out[1, t] = g.meta_group_rank() + 100 * g.meta_group_size()
        out[2, t] = parent.meta_group_rank() + 100 * parent.meta_group_size()
        out[3, t] = g.shfl(t, g.size() - 1)
    """
    launch(code, 64, out=out, sizes=np.array([outer, inner], np.uint32))

    expected = [
        T % inner + 100 * inner,
        T % outer // inner + 100 * (outer // inner),
        T // outer + 100 * (64 // outer),
        T | (inner - 1),
    ]
    np.testing.assert_array_equal(out, expected)


def test_branch_may_choose_between_partitions():
    code = """
        block = s.this_thread_block()
        g = s.tiled_partition(block, 4) if t < 32 else s.tiled_partition(block, 16)
        out[t] = s.tiled_partition(g, 2).meta_group_size()
    """

    np.testing.assert_array_equal(evaluate(code), np.where(T < 32, 2, 8))


@pytest.mark.parametrize("far", [11, 21, 32, 40, 2**32 - 1, 2**64 - 1])
def test_group_shuffle_wraps_a_rank_and_stops_a_shift_at_the_edge(far):
    out = np.zeros((3, 32), np.uint32)
    code = """
        g = s.binary_partition(s.coalesced_threads(), t % 3 == 0)
        out[0, t] = g.shfl(t, far[0])
        out[1, t] = g.shfl_up(t, far[0])
        out[2, t] = g.shfl_down(t, far[0])
    """
    launch(code, out=out, far=np.array([far], np.uint64))

    for lane in range(32):
        group = [other for other in range(32) if (other % 3 == 0) == (lane % 3 == 0)]
        ranks = [far % len(group), group.index(lane) - far, group.index(lane) + far]
        expected = [group[rank] if 0 <= rank < len(group) else lane for rank in ranks]
        assert out[:, lane].tolist() == expected


def test_inactive_member_of_a_group_votes_against():
    code = """
        if t != 3:
            out[t] = g.all(True) + 2 * s.warp_all(True) + 4 * s.binary_partition(g, t % 2).size()
    """
    expected = (T >= 8) + 2 + 4 * np.where(T < 8, 5 - 2 * (T % 2), 4)

    np.testing.assert_array_equal(evaluate(GROUPS + textwrap.dedent(code)), expected * (T != 3))


def test_last_partition_of_a_block_may_lack_lanes():
    code = (
        "out[t] = g.size() + 10 * g.meta_group_size() + 100 * g.all(True) + 1000 * g.ballot(True)"
    )

    assert evaluate(GROUPS + code, 19)[:19].tolist() == [255128] * 16 + [7028] * 3


@pytest.mark.parametrize(
    ("dtype", "bits"),
    [
        (np.float16, np.uint16([0x8000, 0x7E15, 0xFD37, 1])),
        (ml_dtypes.bfloat16, np.uint16([0x8000, 0x7FC5, 0xFF87, 1])),
        (np.float32, np.uint32([0x80000000, 0x7FC00125, 0xFF800137, 1])),
    ],
)
def test_shuffle_keeps_every_bit(dtype, bits):
    x = bits.copy().view(dtype)

    launch("x[t] = s.coalesced_threads().shfl(x[t], 3 - t)", 4, x=x)

    assert x.view(bits.dtype).tolist() == bits[::-1].tolist()


def test_branches_have_their_own_lanes_and_then_rejoin():
    code = """
        if x[t] > 0:
            own = s.warp_reduce_add(x[t])
        else:
            own = s.coalesced_threads().size()
        out[t] = own + 10000 * s.warp_reduce_add(1)
    """
    expected = np.where(X > 0, per_run(np.sum, X * (X > 0)), per_run(np.sum, X <= 0))

    np.testing.assert_array_equal(evaluate(code), expected + 320000)


def test_lanes_take_each_turn_of_a_loop_together():
    code = """
        for turn in pl.range(t % 4 + 1):
            out[t] += s.warp_reduce_add(1)
            if t % 2 == 0:
                continue
            out[t] += 100 * s.warp_reduce_add(1)
        out[t] += 10000 * s.warp_reduce_add(1)
    """
    totals = [
        32,
        32 + 24 + 100 * (16 + 16),
        32 + 24 + 16,
        32 + 24 + 16 + 8 + 100 * (16 + 16 + 8 + 8),
    ]

    np.testing.assert_array_equal(evaluate(code), np.tile(totals, 16) + 320000)


def test_last_warp_may_be_partial():
    out = evaluate("out[t] = s.warp_active_mask()", 35)

    assert out[:36].tolist() == [2**32 - 1] * 32 + [7, 7, 7, 0]


def test_float_sum_is_a_tree():
    x = np.random.default_rng(2).normal(0, 100, 32).astype(np.float16)
    level = x.copy()
    while level.size > 1:
        level = level[::2] + level[1::2]

    launch("x[t] = s.warp_reduce_add(x[t])", x=x)

    assert set(x) == {level[0]}


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("s.warp_shfl(t, 0, 3)", "width is 3"),
        ("s.warp_shfl(t, 32)", "src_lane is 32"),
        ("g.shfl_up(t, x[t])", "must not be negative"),
        ("s.tiled_partition(block, t + 1)", "thread 2: a partition's size is 3"),
        ("s.tiled_partition(g, block.size() // 4)", "8 threads has no part of 16"),
        ("s.tiled_partition(block, 4.0)", "integer"),
        ("s.warp_shfl_xor(t, 8, 8)", r"must be in 0\.\.7"),
        ("s.warp_reduce_add(t > 0)", "`value` must be"),
        ("s.tiled_partition(block, 0)", "size is 0"),
        ("s.tiled_partition(g, 8)", "no part of 8"),
        ("s.binary_partition(block, t)", "within one warp"),
        ("s.coalesced_threads().shfl_xor(t, 1)", "no attribute"),
        ("g.shfl(t)", "src_rank"),
    ],
)
def test_refused(code, words):
    with pytest.raises(errors.PyptoProError, match=words):
        evaluate(GROUPS + code)
