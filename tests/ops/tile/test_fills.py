"""expands, fill_index, fillpad and move."""

import ml_dtypes
import numpy as np
import pytest

import tilelab
from helpers.harness import FLOATS, INTS, NUMBERS, Tile, assert_same_bits, noise, random_bits, run
from tilelab.errors import (
    InvalidArgument,
    InvalidShape,
    InvalidType,
    OutOfRange,
)

WIDTHS = [np.uint8, np.float16, np.float32, np.int64]
FP8 = [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]


def ramp(*shape):
    return np.arange(np.prod(shape), dtype=np.int32).reshape(shape)


@pytest.mark.parametrize("dtype", NUMBERS)
@pytest.mark.parametrize("valid", [(3, 1), (3, 67), (4, 96)])
def test_expands_fills_the_valid_region(isa, dtype, valid):
    before = noise(dtype, 4, 96)
    expected = before.copy()
    expected[: valid[0], : valid[1]] = 101

    assert_same_bits(run("pl.expands(t, 101)", t=Tile(before, valid)).t, expected)


@pytest.mark.parametrize(
    "dtype, value, expected",
    [
        (np.int8, -2.9, -2),
        (np.uint8, 255.5, 255),
        (np.int32, np.float32(7.9), 7),
        (np.uint64, 2**64 - 1, 2**64 - 1),
        (np.float16, -np.inf, -np.inf),
        (np.float32, np.int32(3), 3.0),
    ],
)
def test_expands_converts_its_scalar(dtype, value, expected):
    out = run("pl.expands(t, value)", t=np.zeros((32, 1), dtype), value=value).t

    assert_same_bits(out, np.full((32, 1), expected, dtype))


@pytest.mark.parametrize("dtype", [np.int16, np.uint16, np.int32, np.uint32])
@pytest.mark.parametrize("cols", [3, 128, 141])
def test_fill_index_counts_and_wraps(isa, dtype, cols):
    before = noise(dtype, 1, 160)
    start = np.iinfo(dtype).max - 50
    expected = before.copy()
    expected[0, :cols] = (start + np.arange(cols)).astype(dtype)

    out = run("pl.fill_index(t, start)", t=Tile(before, (1, cols)), start=np.int64(start)).t

    assert_same_bits(out, expected)


def pad_value(dtype, pad):
    if pad == "zero":
        return 0
    if dtype in INTS:
        return getattr(np.iinfo(dtype), pad)
    largest = 448 if dtype is ml_dtypes.float8_e4m3fn else np.inf
    return largest if pad == "max" else -largest


@pytest.mark.parametrize("dtype", INTS[:6] + FLOATS + FP8)
@pytest.mark.parametrize("pad", ["zero", "max", "min"])
def test_fillpad_writes_each_pad(dtype, pad):
    src = noise(dtype, 5, 96)
    expected = np.full((5, 96), pad_value(dtype, pad), dtype)
    expected[:3, :21] = src[:3, :21]

    out = Tile(np.zeros_like(src), options=f"pad=pl.TilePad.{pad}")
    result = run("pl.fillpad(out, src)", out=out, src=Tile(src, (3, 21)))

    assert_same_bits(result.out, expected)


@pytest.mark.parametrize("layout", ["ND", "DN"])
def test_fillpad_expands_to_the_end_of_the_valid_lines(isa, layout):
    turn = np.transpose if layout == "DN" else np.asarray
    order = -1 if layout == "DN" else 1
    src, before = ramp(8, 8), -ramp(16, 40)
    expected = before.copy()
    expected[:11] = 0
    expected[:5, :7] = src[:5, :7]

    result = run(
        "pl.fillpad(out, src, mode=pl.FillPadMode.EXPAND)",
        out=Tile(turn(before).copy(), (11, 9)[::order], f"pad=pl.TilePad.zero, layout=pl.{layout}"),
        src=Tile(turn(src).copy(), (5, 7)[::order], f"layout=pl.{layout}"),
    )

    assert_same_bits(turn(result.out), expected)


def alias(name, shape, dtype, address, options=""):
    tile_type = f"pl.TileType(shape={shape}, dtype=pl.DT_{dtype}, {options})"
    return f"{name} = pl.make_tile({tile_type}, addr={address})\n"


@pytest.mark.parametrize("valid", [(0, 8), (4, 0), (0, 0)])
def test_fillpad_of_an_empty_source_fills_all(valid):
    out = Tile(np.ones((4, 8), np.float32), options="pad=pl.TilePad.min")
    tiles = {"out": out, "src": Tile(np.ones((4, 8), np.float32), valid)}

    assert np.isneginf(run("pl.fillpad(out, src)", **tiles).out).all()
    with tilelab.options(api="2026-08"), pytest.raises(OutOfRange, match="valid shape"):
        run("pl.fillpad(out, src)", **tiles)


def test_fillpad_in_place(isa):
    expected = np.full((8, 24), np.iinfo(np.int32).min, np.int32)
    expected[:5, :7] = ramp(8, 24)[:5, :7]

    code = alias("out", [8, 24], "INT32", 0, "pad=pl.TilePad.min")
    code += "pl.fillpad(out, t, mode=pl.FillPadMode.INPLACE)"

    assert_same_bits(run(code, t=Tile(ramp(8, 24), (5, 7))).t, expected)


def test_fillpad_splits_a_byte_of_4_bit_elements():
    expected = np.full((4, 32), 0x77, np.uint8)
    expected[:2, :3] = [0x21, 0x21, 0x71]

    code = alias("src", [4, 64], "FP4E2M1", 0, "valid_shape=[2, 5]")
    code += alias("out", [4, 64], "FP4E2M1", 0, "pad=pl.TilePad.max")
    code += "pl.fillpad(out, src, mode=pl.FillPadMode.INPLACE)"

    assert_same_bits(run(code, t=np.full((4, 32), 0x21, np.uint8)).t, expected)


@pytest.mark.parametrize("dtype", WIDTHS)
@pytest.mark.parametrize("to, source", [("ND", "ND"), ("DN", "DN"), ("ND", "DN"), ("DN", "ND")])
def test_move_copies_what_is_valid_in_both(isa, dtype, to, source):
    src = random_bits(np.random.default_rng(0), dtype, (96, 64))
    before = noise(dtype, 96, 64)
    expected = before.copy()
    expected[:70, :37] = src[:70, :37]

    result = run(
        "pl.move(dst, src)",
        dst=Tile(before, (70, 64), f"layout=pl.{to}"),
        src=Tile(src, (90, 37), f"layout=pl.{source}"),
    )

    assert_same_bits(result.dst, expected)


@pytest.mark.parametrize("layout", ["ND", "DN"])
def test_move_extracts_and_inserts_at_an_offset(layout):
    large, small = ramp(16, 32), -ramp(8, 8)
    tiles = {
        "large": Tile(large, None, f"layout=pl.{layout}"),
        "small": Tile(small, (3, 5), f"layout=pl.{layout}"),
    }
    extracted, inserted = small.copy(), large.copy()
    extracted[:3, :5] = large[13:, 9:14]
    inserted[13:, 9:14] = small[:3, :5]

    assert_same_bits(run("pl.move(small, large, [13, 9])", **tiles).small, extracted)
    code = "pl.move(large, small, offset=[row, 9])"
    assert_same_bits(run(code, **tiles, row=np.int64(13)).large, inserted)


@pytest.mark.parametrize("row, kept", [(14, 2), (16, 0), (-1, 0), (2**62, 0)])
def test_a_move_past_the_larger_tile_is_a_finding(row, kept):
    tiles = {"large": ramp(16, 32), "small": -ramp(4, 8), "row": np.int64(row)}
    extracted, inserted = np.full((4, 8), -1, np.int32), ramp(16, 32)
    extracted[:kept, :4] = ramp(16, 32)[16 - kept :, 28:]
    inserted[16 - kept :, 28:] = -ramp(4, 8)[:kept, :4]

    with pytest.warns(Warning, match="out of bounds of `large`.*poison"):
        assert_same_bits(run("pl.move(small, large, [row, 28])", **tiles).small, extracted)
    with pytest.warns(Warning, match="out of bounds of `large`.*dropped"):
        assert_same_bits(run("pl.move(large, small, [row, 28])", **tiles).large, inserted)


def test_move_of_a_large_tile():
    assert_same_bits(run("pl.move(a, b)", a=-ramp(65, 128), b=ramp(65, 128)).a, ramp(65, 128))


def test_move_between_slices_of_unlike_tiles():
    expected = ramp(8, 16)
    expected[5:7, 8:] = -ramp(2, 32)[:, 16:24]

    result = run("pl.move(tall[5:7, 8:], wide[:, 16:24])", tall=ramp(8, 16), wide=-ramp(2, 32))

    assert_same_bits(result.tall, expected)


def test_move_takes_4_bit_elements_in_pairs():
    large, small = noise(np.uint8, 4, 64), np.zeros((2, 32), np.uint8)
    code = alias("src", [4, 128], "FP4E2M1", 0) + alias("dst", [2, 64], "FP4E2M1", 256)

    result = run(code + "pl.move(dst, src, [1, 6])", large=large, small=small)

    assert_same_bits(result.small, large[1:3, 3:35])
    with pytest.raises(InvalidArgument, match="splits a byte"):
        run(code + "pl.move(dst, src, [1, 5])", large=large, small=small)


@pytest.mark.parametrize(
    "code, error, message",
    [
        ("pl.expands(a, 2**31)", OutOfRange, "cannot hold"),
        ("pl.expands(a, 3e9)", OutOfRange, "cannot hold"),
        ("pl.expands(a, float('nan'))", OutOfRange, "cannot hold"),
        ("pl.fill_index(a, 0)", InvalidShape, "must have one"),
        ("pl.fillpad(a, padded)", InvalidArgument, "no pad value"),
        ("pl.fillpad(padded, wide)", InvalidShape, "one shape"),
        ("pl.fillpad(padded, wide, mode=pl.FillPadMode.EXPAND)", InvalidShape, "not be smaller"),
        ("pl.fillpad(padded, a, mode=pl.FillPadMode.INPLACE)", InvalidArgument, "one address"),
        ("pl.fillpad(padded, half)", InvalidType, "one width"),
        ("pl.set_validshape(padded, [2, 8]); pl.fillpad(padded, a)", InvalidShape, "do not fit"),
        ("pl.move(a, half)", InvalidType, "one dtype"),
        ("pl.move(a, wide)", InvalidShape, "fit in the other"),
        ("pl.move(a, padded, [4, 0])", OutOfRange, "row offset"),
        ("pl.move(a, padded, [0])", InvalidShape, "2 items"),
        ("pl.move(a, padded, scale=2.0)", InvalidArgument, "only for a move from"),
    ],
)
def test_what_is_forbidden_is_refused(code, error, message):
    padded = Tile(ramp(4, 8), options="pad=pl.TilePad.zero")
    with pytest.raises(error, match=message), tilelab.options(check="off"):
        run(code, a=ramp(4, 8), padded=padded, wide=ramp(2, 16), half=np.zeros((4, 16), np.int16))
