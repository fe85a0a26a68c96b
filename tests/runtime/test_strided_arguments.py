"""The device is given a view's address alone, so a wrapper passes its strides as scalars."""

import numpy as np
import pypto_pro.language as pl
import pytest
import torch

import tilelab
from helpers.producers import Producer
from tilelab.errors import InvalidArgument, InvalidShape

FLOATS = pl.Ptr[pl.DT_FP32]
BLOCK = pl.Tensor[[4, 8], pl.DT_FP32]
TILE = pl.TileType(shape=[4, 8], dtype=pl.DT_FP32)


@pl.jit()
def copy_rows(source: FLOATS, source_pitch: pl.DT_INT64, target: FLOATS, target_pitch: pl.DT_INT64):
    t = pl.make_tile_group(type=TILE, addrs=0, mutex_ids=[0]).next()
    with pl.section_vector():
        pl.load(t, pl.make_tensor(source, [4, 8], [source_pitch, 1]), [0, 0])
        pl.store(pl.make_tensor(target, [4, 8], [target_pitch, 1]), t, [0, 0])


@pl.jit()
def poke(raw: FLOATS, index: pl.DT_INT64):
    with pl.section_vector():
        pl.make_tensor(pl.addptr(raw, index), [1])[0] = -1.0


def ramp():
    return np.arange(96, dtype=np.float32).reshape(4, 24)


@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy, Producer])
def test_column_slices_are_read_and_written_in_place(wrap):
    source, target = ramp(), np.zeros((4, 16), np.float32)

    assert not tilelab.check(copy_rows, wrap(source[:, 8:16]), 24, wrap(target[:, 8:]), 16)
    np.testing.assert_array_equal(target, np.pad(source[:, 8:16], [(0, 0), (8, 0)]))


def test_a_broadcast_read_only_row_may_be_read_but_not_written():
    rows, target = np.broadcast_to(ramp()[1, :8], (4, 8)), np.zeros((4, 8), np.float32)

    assert not tilelab.check(copy_rows, rows, 0, target, 8)
    np.testing.assert_array_equal(target, rows)
    with pytest.raises(InvalidArgument, match="read-only"):
        poke(rows, 0)


@pytest.mark.parametrize(
    "part, start, first, last",
    [
        (np.s_[1:3, 8:16], 32, 32, 63),
        (np.s_[2:0:-1, 8:16], 56, 32, 63),
        (np.s_[1, 20:2:-3], 44, 29, 44),
        (np.s_[1:3, 5], 29, 29, 53),
    ],
)
def test_a_pointer_reaches_as_far_as_its_view_spans(part, start, first, last):
    for place in (first - 1, first, start, last, last + 1):
        whole, inside = ramp(), first <= place <= last
        report = tilelab.check(poke, whole[part], place - start)

        assert [finding.code for finding in report] == ([] if inside else ["out-of-bounds"])
        assert np.flatnonzero(whole == -1).tolist() == ([place] if inside else [])


@pytest.mark.parametrize("second, expected", [(8, []), (4, ["core-race"])])
def test_interleaved_views_race_only_where_they_share_elements(second, expected):
    @pl.jit()
    def fill_both(source: BLOCK, left: FLOATS, right: FLOATS):
        t = pl.make_tile_group(type=TILE, addrs=0, mutex_ids=[0]).next()
        with pl.section_vector():
            pl.load(t, source, [0, 0])
            if pl.get_block_idx() == 0:
                pl.store(pl.make_tensor(left, [4, 8], [24, 1]), t, [0, 0])
            else:
                pl.store(pl.make_tensor(pl.addptr(right, -72), [4, 8], [24, 1]), t, [0, 0])

    whole, ones = ramp(), np.ones((4, 8), np.float32)
    report = tilelab.check(fill_both[2], ones, whole[:, :8], whole[::-1, second : second + 8])

    assert [finding.code for finding in report] == expected
    assert (whole[:, : second + 8] == 1).all()


def test_a_record_counts_bytes_from_the_lowest_element_of_a_view():
    source, target = ramp(), np.zeros((4, 8), np.float32)

    @pl.jit()
    def from_last_row(last: FLOATS, out: BLOCK):
        t = pl.make_tile_group(type=TILE, addrs=0, mutex_ids=[0]).next()
        with pl.section_vector():
            pl.load(t, pl.make_tensor(pl.addptr(last, -64), [4, 8], [24, 1]), [0, 0])
            pl.store(out, t, [0, 0])

    with tilelab.record() as run:
        from_last_row(source[::-1, :16], target)
    (window,) = (each for each in run.ops[0].operands.values() if each.memory == "last")

    assert window.first_byte == 8 * 4
    np.testing.assert_array_equal(target, source[:, 8:16])


def test_a_record_gives_the_bytes_that_a_negative_stride_reaches():
    with tilelab.record() as run:
        copy_rows(ramp()[::-1, :8], -24, np.zeros((4, 8), np.float32), 8)
    (window,) = (each for each in run.launches[0].document["ops"][0]["operands"] if each["reads"])

    assert [window[key] for key in ("first_byte", "bytes_below", "bytes")] == [288, 288, 32]


def test_strides_that_leave_the_address_space_are_refused():
    for stride in (2**62, -(2**61)):
        view = np.lib.stride_tricks.as_strided(ramp(), (4, 2), (stride, 4))
        with pytest.raises(InvalidShape, match="strides"):
            poke(view, 0)


@pytest.mark.parametrize("restrided", [True, False])
def test_a_tensor_may_be_strided_if_the_kernel_gives_it_strides(restrided):
    @pl.jit()
    def pack(x: pl.Tensor[[pl.DYNAMIC, 8], pl.DT_FP32], pitch: pl.DT_INT64, out: BLOCK):
        t = pl.make_tile_group(type=TILE, addrs=0, mutex_ids=[0]).next()
        with pl.section_vector():
            if restrided:
                pl.load(t, pl.make_tensor(x, [x.shape[0], 8], [pitch, 1]), [0, 0])
            else:
                pl.load(t, pl.make_tensor(x, [x.shape[0], 8]), [0, 0])
            pl.store(out, t, [0, 0])

    middle, out = ramp()[:, 8:16], np.zeros((4, 8), np.float32)
    if restrided:
        pack(middle, 24, out)
        np.testing.assert_array_equal(out, middle)
    else:
        with pytest.raises(InvalidArgument, match="not contiguous"):
            pack(middle, 24, out)
        assert not out.any()
