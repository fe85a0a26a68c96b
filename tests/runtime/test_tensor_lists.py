"""Descriptors of several tensors, and the kernels that follow them."""

import numpy as np
import pypto_pro.language as pl
import pytest
import torch

import tilelab
from tilelab import errors

Floats = pl.Ptr[pl.DT_FP32]


@pl.jit()
def double_each(listed: Floats):
    t = pl.make_tile_group(
        type=pl.TileType(shape=[1, 16], dtype=pl.DT_FP32), addrs=0, mutex_ids=[0]
    ).next()
    with pl.section_vector():
        i = pl.get_block_idx()
        n = pl.dynamic_input_dim(listed, i, 1)
        row = pl.make_tensor(pl.dynamic_input_ptr(listed, i), [1, n])
        pl.set_validshape(t, [1, n])
        pl.load(t, row, [0, 0])
        pl.add(t, t, t)
        pl.store(row, t, [0, 0])


@pl.jit()
def peek(listed: Floats, i: pl.DT_INT64, at: pl.DT_INT64, out: Floats):
    with pl.section_vector():
        out[0] = pl.dynamic_input_ptr(listed, i)[at]


def peeked(descriptor, i=0, at=0):
    out = np.zeros(1, np.float32)
    peek(descriptor, i, at, out)
    return out[0]


def test_descriptor_has_the_documented_words():
    pack = pl.make_list_tensor_desc

    assert pack([64, 96]).tolist() == [24, 2 << 32, 0xFFFFFFFF, 64, 96]
    assert pack([64, 96], [7]).tolist() == [40, (2 << 32) + 1, 7, 0, 7, 64, 96]
    assert pack([64, 96], [[2, 3], [4, 5]]).tolist() == [56, (2 << 32) + 2, 2, 3, 0, 4, 5, 64, 96]


@pytest.mark.parametrize("shape", [[], [0], [True], [1.5], [[1]], [[1], [1, 2]], [[], []], 3])
def test_bad_shape_is_refused(shape):
    with pytest.raises(errors.InvalidShape):
        pl.make_list_tensor_desc([64, 96], shape)


@pytest.mark.parametrize("addresses", [[], [-1], [2**64], [1.0], 64])
def test_bad_addresses_are_refused(addresses):
    with pytest.raises(errors.PyptoProError, match="addrs"):
        pl.make_list_tensor_desc(addresses)


def test_blocks_work_on_tensors_of_different_lengths():
    tensors = [torch.arange(float(n)) for n in range(3, 14)]
    descriptor = pl.make_list_tensor_desc(
        [t.data_ptr() for t in tensors], [[1, len(t)] for t in tensors]
    )

    double_each[len(tensors)](descriptor)
    double_each[len(tensors)](descriptor.clone())

    assert [t.tolist() for t in tensors] == [[4.0 * i for i in range(n)] for n in range(3, 14)]


def test_handmade_descriptor_may_point_into_a_numpy_array():
    x = np.arange(8, dtype=np.float32)
    descriptor = np.array([24, 1 << 32, 0xFFFFFFFF, x[2:].ctypes.data], np.int64)

    assert peeked(descriptor, at=3) == 5
    report = tilelab.check(peek, descriptor, 0, 6, np.zeros(1, np.float32))
    assert [finding.code for finding in report] == ["out-of-bounds"]


def test_read_only_array_is_read_but_not_written():
    x = np.ones(8, np.float32)
    x.flags.writeable = False
    descriptor = pl.make_list_tensor_desc([x.ctypes.data], [1, 8])

    assert peeked(descriptor) == 1
    with pytest.raises(errors.InvalidArgument, match="read-only"):
        double_each(descriptor)


@pytest.mark.parametrize(
    "words, message",
    [
        ([24, 1 << 32, 0, 64], "lies in no live array"),
        ([24, 1 << 32, 0, 0], "lies in no live array"),
        ([24, 1 << 32, 0], "descriptor"),
        ([24, 2 << 32, 0, 0], "descriptor"),
        ([24, 0, 0, 64], "descriptor"),
        ([1 << 40, 1 << 32, 0, 64], "descriptor"),
        ([-1, -1, -1, -1], "descriptor"),
        (None, "descriptor"),
    ],
)
def test_forged_descriptor_is_an_error(words, message):
    with pytest.raises(errors.InvalidArgument, match=message):
        peeked(words and np.array(words, np.int64))


def test_index_and_axis_must_exist():
    x = torch.ones(8)

    for i in (-1, 1):
        with pytest.raises(errors.OutOfRange, match=f"no tensor {i}"):
            peeked(pl.make_list_tensor_desc([x.data_ptr()]), i)
    with pytest.raises(errors.OutOfRange, match="no axis 1"):
        double_each(pl.make_list_tensor_desc([x.data_ptr()], [8]))
    with pytest.raises(errors.InvalidArgument, match="holds no shapes"):
        double_each(pl.make_list_tensor_desc([x.data_ptr()]))


def test_checker_sees_an_array_that_is_listed_twice():
    x = torch.ones(8)

    report = tilelab.check(double_each[2], pl.make_list_tensor_desc([x.data_ptr()] * 2, [1, 8]))

    assert {finding.code for finding in report} == {"core-race"}


def test_long_list_works_up_to_the_limit_on_parameters():
    tensors = [torch.full((1,), float(i)) for i in range(1100)]
    addresses = [t.data_ptr() for t in tensors]

    assert peeked(pl.make_list_tensor_desc(addresses[:1000]), 999) == 999
    with pytest.raises(errors.PyptoProError, match="1024"):
        peeked(pl.make_list_tensor_desc(addresses))
