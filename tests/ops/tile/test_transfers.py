"""Loads, stores, tile groups and blocks."""

import numpy as np
import pypto_pro.language as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tilelab
from helpers.harness import Tensor, run

MATRIX = pl.Tensor[[pl.DYNAMIC, pl.DYNAMIC], pl.DT_INT32]
TILE = pl.TileType(shape=[4, 8], dtype=pl.DT_INT32)
POISON = -1


def ramp(*shape):
    return np.arange(np.prod(shape), dtype=np.int32).reshape(shape)


@pl.jit()
def tiled_maximum(x: MATRIX, y: MATRIX, out: MATRIX):
    lefts = pl.make_tile_group(type=TILE, addrs=0, mutex_ids=[0, 1])
    rights = pl.make_tile_group(type=TILE, addrs=[0x400, 0x200], mutex_ids=[2, 3])
    mask = pl.make_tile_group(type=TILE, addrs=0x800, mutex_ids=[4]).current()
    rows, cols = x.shape
    with pl.section_vector():
        for i in pl.range(pl.get_block_idx(), (rows + 3) // 4, pl.get_block_num()):
            for j in pl.range((cols + 7) // 8):
                a, b = lefts.next(), rights.next()
                valid = [pl.min(4, rows - 4 * i), pl.min(8, cols - 8 * j)]
                pl.set_validshape(a, valid)
                pl.set_validshape(rights, valid)
                pl.load_tile(a, x, [i, j])
                pl.load(b, y, [4 * i, 8 * j])
                pl.gt(mask, a, b)
                pl.select(a, mask, a, b, mask)
                pl.store_tile(out, a, [i, j])


@given(
    shape=st.tuples(st.integers(0, 50), st.integers(0, 50)),
    blocks=st.integers(1, 20),
    threads=st.integers(1, 4),
)
def test_ragged_tiling_over_blocks_and_threads(isa, shape, blocks, threads):
    x, y = np.random.default_rng(0).integers(-99, 99, (2, *shape), np.int32)
    out = np.zeros_like(x)

    with tilelab.options(threads=threads):
        tiled_maximum[None, blocks](x, y, out)

    np.testing.assert_array_equal(out, np.maximum(x, y))


def test_tensors_too_large_for_the_caches(isa):
    x, y = np.random.default_rng(0).integers(-99, 99, (2, 1500, 1403), np.int32)
    out = np.zeros_like(x)

    tiled_maximum[None, 3](x, y, out)

    np.testing.assert_array_equal(out, np.maximum(x, y))


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("pl.load(t, x, [1, 2, 3])", lambda x: x[1, 2:6, 3:11]),
        ("pl.load(t, x, [1, 2, 3], order=[0, 2])", lambda x: x[1:5, 2, 3:11]),
        ("pl.load(t, x, [1, 2, 3], order=[2, 1])", lambda x: x[1, 2:10, 3:7].T),
        ("pl.load_tile(t, x, [1, 2, 1], order=[0, 2])", lambda x: x[4:8, 2, 8:16]),
    ],
)
def test_order_names_the_tiles_axes(call, expected):
    x = ramp(8, 10, 16)

    got = run(call, t=np.zeros((4, 8), np.int32), x=Tensor(x))

    np.testing.assert_array_equal(got.t, expected(x))


@pytest.mark.parametrize("shape", [(1, 8), (8, 1)])
def test_tensor_of_one_dimension_fills_a_row_or_a_column(shape):
    got = run("pl.load(t, x, [3])", t=np.zeros(shape, np.int32), x=Tensor(ramp(16)))

    np.testing.assert_array_equal(got.t.ravel(), np.arange(3, 11))


def test_group_cursor_starts_at_the_last_tile_and_only_next_moves_it():
    got = run(
        """
        group = pl.make_tile_group(type=ROW, addrs=0, mutex_ids=[0, 1, 2])
        for i in pl.range(3):
            pl.load(group[i], x, [i, 0])
        picks = (group.current(), group.previous(), group.next(), group.previous(), group[1],
                 group.current(), group.next(), group.next(), group.next())
        for i in pl.range(9):
            pl.store(out, picks[i], [i, 0])
        """,
        ROW=pl.TileType(shape=[1, 8], dtype=pl.DT_INT32),
        x=Tensor(ramp(3, 8) // 8),
        out=Tensor(np.zeros((9, 8), np.int32)),
    )

    assert got.out[:, 0].tolist() == [2, 1, 0, 2, 1, 0, 1, 2, 0]


@pl.jit()
def copy_window(x: MATRIX, out: MATRIX, r: pl.DT_INT64, c: pl.DT_INT64, s: pl.DT_INT64):
    t = pl.make_tile_group(type=TILE, addrs=0, mutex_ids=[0]).next()
    with pl.section_vector():
        pl.load(t, x, [r, c])
        pl.store_tile(out, t, [s, 0])


def finding_of(*args):
    with pytest.warns(tilelab.FindingWarning) as caught:
        copy_window(*args)
    (warning,) = caught
    assert warning.message.finding.code == "out-of-bounds"
    return warning.message.finding


@pytest.mark.parametrize("check", ["warn", "off"])
def test_load_past_the_end_reads_poison_and_not_the_array_that_it_is_a_slice_of(check):
    whole, out = ramp(12, 8), np.zeros((4, 8), np.int32)

    with tilelab.options(check=check):
        finding = finding_of(whole[:6], out, 4, 0, 0)

    assert "4..7 on axis 0 is 2 over" in finding.message
    assert finding.place.text == "pl.load(t, x, [r, c])"
    np.testing.assert_array_equal(out, np.vstack([whole[4:6], np.full((2, 8), POISON)]))


def test_overrun_that_stays_inside_the_argument_is_carried_out():
    x, out = ramp(6, 10), np.zeros((4, 8), np.int32)

    assert "5..12 on axis 1 is 3 over" in finding_of(x, out, 0, 5, 0).message
    np.testing.assert_array_equal(out, 10 * np.arange(4)[:, None] + np.arange(5, 13))


def test_store_past_the_end_is_dropped():
    whole = np.zeros((12, 8), np.int32)

    assert "was dropped" in finding_of(ramp(4, 8), whole[2:8], 0, 0, 1).message
    np.testing.assert_array_equal(whole[6:8], ramp(2, 8))
    assert not whole[:6].any()
    assert not whole[8:].any()


@pytest.mark.parametrize("offset", [-4, 2**31, 2**59, 2**61, 2**62, 2**63 - 1, -(2**63)])
def test_offsets_that_overflow_never_wrap_back_inside(offset):
    out = np.zeros((4, 8), np.int32)

    finding_of(ramp(4, 8), out, 0, 0, offset)
    assert not out.any()
    finding_of(ramp(4, 8), out, offset, 0, 0)
    assert (out == POISON).all()


def test_check_error_raises_the_finding():
    with tilelab.options(check="error"), pytest.raises(tilelab.FindingError) as caught:
        copy_window(ramp(4, 8), ramp(4, 8), 1, 0, 0)

    assert caught.value.code == "out-of-bounds"


@pytest.mark.parametrize("threads", [1, 4])
def test_finding_is_counted_once_per_place_and_names_the_first_core(threads):
    @pl.jit()
    def rows_by_block(x: MATRIX):
        t = pl.make_tile_group(type=TILE, addrs=0, mutex_ids=[0]).next()
        with pl.section_vector():
            pl.load_tile(t, x, [pl.get_block_idx(), 0])

    with tilelab.options(threads=threads), pytest.warns(tilelab.FindingWarning) as caught:
        rows_by_block[500](ramp(400, 8))

    assert [(w.message.finding.core, w.message.finding.count) for w in caught] == [
        ("vector core 100", 400)
    ]


@pytest.mark.parametrize(("rows", "stored"), [(0, 0), (-3, 0), (5, 4), (2**40, 4)])
def test_valid_shape_out_of_range_is_clipped_and_reported(rows, stored):
    with pytest.warns(tilelab.FindingWarning, match="valid-shape"):
        got = run(
            "pl.set_validshape(t, [n, 8])\npl.store(out, t, [0, 0])",
            t=np.ones((4, 8), np.int32),
            out=Tensor(np.zeros((8, 8), np.int32)),
            n=np.int64(rows),
        )

    assert got.out.sum() == 8 * stored
