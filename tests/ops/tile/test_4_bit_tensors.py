"""Tensors of 4-bit elements, from the host's bytes to the vector buffer and back."""

import ml_dtypes
import numpy as np
import pypto_pro.language as pl
import pytest
import torch

import tilelab
from helpers.harness import BF16, assert_same_bits, define

FP4 = ml_dtypes.float4_e2m1fn
BYTES = np.random.default_rng(0).integers(0, 256, (8, 64), np.uint8)
CODES = np.stack([BYTES & 15, BYTES >> 4], axis=-1).reshape(8, 128)
DYNAMIC = [pl.DYNAMIC, pl.DYNAMIC]


def tile(dtype, slot, shape, layout):
    tile_type = pl.TileType(shape=shape, dtype=dtype, layout=layout)
    return pl.make_tile_group(type=tile_type, addrs=1024 * slot, mutex_ids=[slot]).next()


def kernel(body, shape=DYNAMIC, dtype=pl.DT_FP4E2M1, other=None):
    """`t` is a [4, 64] tile of x's dtype, and `w` one of bf16."""
    source = """
        @pl.jit()
        def kernel(x: pl.Tensor[SHAPE, DTYPE], y: pl.Tensor[DYNAMIC, OTHER]):
            t, w = tile(DTYPE, 0, [4, 64], pl.ND), tile(pl.DT_BF16, 1, [4, 64], pl.ND)
            with pl.section_vector():
                """
    return define(
        source + body, SHAPE=shape, DTYPE=dtype, DYNAMIC=DYNAMIC, OTHER=other or dtype, tile=tile
    )


@pytest.mark.parametrize(
    "api, shape, column",
    [
        ("2026-12", [8, 128], "x.shape[1] - 66"),
        ("2026-12", DYNAMIC, "x.shape[1] - 66"),
        ("2026-12", [pl.STATIC, pl.STATIC], "x.shape[1] - 66"),
        ("2026-12", [pl.STATIC, 128], "62"),
        ("2026-08", [8, 64], "31"),
        ("2026-08", DYNAMIC, "x.shape[1] - 33"),
        ("2026-08", [pl.STATIC, pl.STATIC], "x.shape[1] - 33"),
    ],
)
def test_the_last_axis_counts_elements_or_bytes_by_release(api, shape, column):
    body = f"pl.load(t, x, [3, {column}]); pl.cast(w, t); pl.store(y, w, [0, 0])"
    y = np.zeros((4, 64), BF16)

    with tilelab.options(api=api, check="error"):
        kernel(body, shape, other=pl.DT_BF16)(BYTES, y)

    assert_same_bits(y, CODES[3:7, 62:126].view(FP4).astype(BF16))


@pytest.mark.parametrize("name", ["FP4E2M1", "FP4E1M2", "INT4", "UINT4"])
def test_a_narrowed_tile_moves_only_its_bytes(name):
    body = "pl.set_validshape(t, [3, 10]); pl.load_tile(t, x, [1, 1]); pl.store(y, t, [2, 6])"
    y, wanted = np.zeros((2, 8, 64), np.uint8)

    kernel(body, dtype=getattr(pl, f"DT_{name}"))(BYTES, y)

    wanted[2:5, 3:8] = BYTES[4:7, 32:37]
    assert_same_bits(y, wanted)


def test_a_column_major_tile_is_packed_down_its_columns():
    body = (
        "c = tile(DTYPE, 0, [64, 4], pl.DN); pl.load(c, x, [1, 2], order=[1, 0]);"
        " pl.store(y, t, [0, 0])"
    )
    y = np.zeros((4, 32), np.uint8)

    kernel(body)(BYTES, y)

    assert_same_bits(y, BYTES[1:5, 1:33])


def test_mul_cast_fills_a_torch_tensor_of_pairs(isa):
    body = (
        "pl.load(w, y, [0, 0]); pl.mul_cast(t, w, w, target_type=DTYPE,"
        " mode=pl.RoundMode.CAST_RINT); pl.store(x, t, [0, 0])"
    )
    y = np.random.default_rng(1).normal(0, 1.5, (4, 64)).astype(BF16)
    x = torch.zeros(4, 32, dtype=torch.uint8)

    kernel(body, [4, 64], other=pl.DT_BF16)(x.view(torch.float4_e2m1fn_x2), y)

    codes = (y * y).astype(np.float32).astype(FP4).view(np.uint8)
    assert_same_bits(x.numpy(), codes[:, ::2] | codes[:, 1::2] << 4)


def test_an_odd_number_of_elements_can_be_loaded_and_widened(isa):
    body = (
        "pl.set_validshape(t, [4, 7]); pl.set_validshape(w, [4, 7]);"
        " pl.load(t, x, [0, 0]); pl.cast(w, t); pl.store(y, w, [0, 0])"
    )
    y = np.zeros((4, 7), BF16)

    kernel(body, other=pl.DT_BF16)(BYTES, y)

    assert_same_bits(y, CODES[:4, :7].view(FP4).astype(BF16))


def test_a_store_past_the_end_is_dropped_and_reported():
    memory, wanted = np.zeros((2, 6, 32), np.uint8)
    copy = kernel("pl.load(t, x, [0, 0]); pl.store(y, t, [2, 0])")

    with pytest.warns(UserWarning, match=r"\[4, 64\] window at \[2, 0\]"):
        copy(BYTES, memory[:4])

    wanted[2:4] = BYTES[:2, :32]
    assert_same_bits(memory, wanted)


@pytest.mark.parametrize(
    "body, shape, message",
    [
        ("pl.load(t, x, [0, 1])", DYNAMIC, "offsets and strides must be even"),
        ("pl.load(t, x, [0, 0], order=[1, 0])", DYNAMIC, "must have a stride of 1"),
        ("pl.set_validshape(t, [4, 7]); pl.store(y, t, [0, 0])", DYNAMIC, "extent must be even"),
        ("pl.set_validshape(t, [4, 7]); pl.cast(t, w)", DYNAMIC, "written in pairs"),
        ("pl.load(t, x, [0, 0])", [8, 64], "its last extent is half"),
        ("pl.load(t, x, [0, 0])", [8, 127], "must be even, not 127"),
    ],
)
def test_half_bytes_are_refused(body, shape, message):
    with pytest.raises(ValueError, match=message):
        kernel(body, shape)(BYTES, BYTES.copy())


@pytest.mark.parametrize("api, rows", [("2026-12", 4), ("2026-08", 8)])
def test_slots_of_a_group_are_packed_by_release(api, rows):
    body = (
        "pair = pl.make_tile_group(type=pl.TileType([4, 64], DTYPE), addrs=0, mutex_ids=[0, 0]);"
        " raw = tile(pl.DT_UINT8, 0, [12, 32], pl.ND); pl.expands(raw, 0);"
        " pl.load(pair[1], x, [0, 0]); pl.store(y, raw, [0, 0])"
    )
    y, wanted = np.zeros((2, 12, 32), np.uint8)

    with tilelab.options(api=api, check="error", ignore="clobbered-tile"):
        kernel(body, other=pl.DT_UINT8)(BYTES, y)

    wanted[rows : rows + 4] = BYTES[:4, :32]
    assert_same_bits(y, wanted)


@pytest.mark.parametrize(
    "codes",
    [
        "pl.make_tile(pl.TileType([1984, 256], DTYPE), addr=0)",  # All of the buffer.
        "pl.reinterpret(tile(pl.DT_UINT8, 0, [4, 32], pl.ND), dtype=DTYPE, shape=[4, 64])",
        "pl.reinterpret(pl.reinterpret(t, dtype=pl.DT_UINT8, shape=[4, 64]), dtype=DTYPE,"
        " shape=[8, 64])",
    ],
)
def test_a_tile_takes_half_a_byte_for_each_element(codes):
    body = (
        f"c = {codes}; pl.set_validshape(c, [4, 64]); pl.load(c, x, [0, 0]);"
        " pl.system.bar_all(); pl.store(y, c, [0, 0])"
    )
    y = np.zeros((4, 32), np.uint8)

    kernel(body)(BYTES, y)

    assert_same_bits(y, BYTES[:4, :32])
