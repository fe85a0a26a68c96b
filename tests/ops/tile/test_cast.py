"""pl.cast: every pair in every mode, and its rules."""

from functools import cache

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers import formats
from helpers.harness import BF16, Tile, assert_same_bits, define, despite, run

TARGETS = {
    "FP32": "FP32 FP16 BF16 INT16 INT32 INT64 FP8E4M3FN FP8E5M2 HF8",
    "FP16": "FP32 INT8 UINT8 INT16 INT32 HF8",
    "BF16": "FP32 FP16 INT32 FP4E2M1 FP4E1M2",
    "INT8": "FP16 INT16 INT32",
    "UINT8": "FP16 UINT16",
    "INT16": "FP16 FP32 UINT8 INT32 UINT32",
    "INT32": "FP32 UINT8 INT16 UINT16 INT64",
    "UINT32": "UINT8 INT16 UINT16",
    "INT64": "FP32 INT32",
    "FP8E4M3FN": "FP32",
    "FP8E5M2": "FP32",
    "HF8": "FP32",
    "FP4E2M1": "BF16",
    "FP4E1M2": "BF16",
}
PAIRS = [(source, target) for source, targets in TARGETS.items() for target in targets.split()]
MODES = ["NONE", "RINT", "ROUND", "FLOOR", "CEIL", "TRUNC", "ODD"]
E4M3 = formats.HOST["FP8E4M3FN"]
COLS = 256

# Bytes are loaded and stored through tiles that alias the typed ones.
EVERY_MODE = """
@pl.jit()
def kernel(x: pl.Tensor[IN_SHAPE, pl.DT_UINT8], y: pl.Tensor[OUT_SHAPE, pl.DT_UINT8]):
    raw_in, src = tile(IN_SHAPE[1], pl.DT_UINT8, 0), tile(COLS, SOURCE, 0)
    raw_out, out = tile(OUT_SHAPE[1], pl.DT_UINT8, 1), tile(COLS, TARGET, 1)
    with pl.section_vector():
        for row in pl.range(0, ROWS, 16):
            pl.load(raw_in, x, [row, 0])
""" + "".join(
    f"""
            pl.cast(out, src, mode=pl.RoundMode.CAST_{mode})
            pl.store(y, raw_out, [{index} * ROWS + row, 0])"""
    for index, mode in enumerate(MODES)
)


def tile(cols, dtype, slot):
    tile_type = pl.TileType(shape=[16, cols], dtype=dtype)
    return pl.make_tile_group(type=tile_type, addrs=65536 * slot, mutex_ids=[slot]).next()


@cache
def source_codes(name):
    """Every code of up to 16 bits; otherwise ties, their neighbours and limits at every place."""
    bits, dtype = formats.bits_of(name), formats.code_dtype(name)
    if bits <= 16:
        return np.resize(np.arange(2**bits, dtype=dtype), max(2**bits, 16 * COLS))
    rng = np.random.default_rng(0)
    random = rng.integers(0, 2**bits, 8192, dtype)
    if name == "FP32":
        random[2048:] = (
            (rng.choice([-1, 1], 6144) * 2 ** rng.uniform(-26, 34, 6144)).astype("f4").view(dtype)
        )
        shifts = rng.integers(0, 24, 8192).astype(dtype)
        edges = np.array([np.inf, np.nan, 65504, 65520, 448, 464, 57344, 61440, 40960], "f4")
        edges = np.concatenate([edges.view(dtype), np.arange(256, dtype=dtype) << 23])
        edges = np.concatenate([edges, edges | 1 << 31])
    else:
        random >>= rng.integers(0, bits, 8192).astype(dtype)
        random[::2] = -random[::2]
        shifts = rng.integers(0, bits - 22, 8192).astype(dtype)
        edges = np.concatenate(
            [sign * (1 << np.arange(bits, dtype=dtype)) for sign in (1, ~dtype.type(0))]
        )
    centres = np.concatenate([edges, random >> shifts << shifts])[:8192]
    return np.concatenate([random, centres, centres - 1, centres + 1])


def effective_mode(mode, source, target):
    if target == "HF8":
        return "ROUND"
    if target.startswith("FP8"):
        return "RINT"
    if mode == "NONE" or (mode == "ODD" and (source, target) != ("FP32", "FP16")):
        return "TRUNC" if "INT" in target else "RINT"
    return mode


@cache
def expected(source, target, mode):
    return formats.convert(source_codes(source), source, target, mode)


@cache
def every_mode_kernel(source, target):
    rows = len(source_codes(source)) // COLS
    return define(
        EVERY_MODE,
        ROWS=rows,
        COLS=COLS,
        IN_SHAPE=[rows, COLS * formats.bits_of(source) // 8],
        OUT_SHAPE=[7 * rows, COLS * formats.bits_of(target) // 8],
        tile=tile,
        SOURCE=getattr(pl, f"DT_{source}"),
        TARGET=getattr(pl, f"DT_{target}"),
    )


@pytest.mark.parametrize("source, target", PAIRS)
@despite("ignored-argument")
def test_every_pair_in_every_mode(isa, source, target):
    codes = source_codes(source)
    rows = len(codes) // COLS
    packed = codes[::2] | codes[1::2] << 4 if formats.bits_of(source) == 4 else codes
    raw = np.zeros((7 * rows, COLS * formats.bits_of(target) // 8), np.uint8)

    with tilelab.options(api="2026-08"):  # The release whose fp8 casts accept every mode.
        every_mode_kernel(source, target)(packed.view(np.uint8).reshape(rows, -1), raw)

    if formats.bits_of(target) == 4:
        raw = np.stack([raw & 15, raw >> 4], axis=-1)
    for mode, result in zip(
        MODES, raw.reshape(7, -1).view(formats.code_dtype(target)), strict=True
    ):
        wanted = expected(source, target, effective_mode(mode, source, target))
        actual = result.view(wanted.dtype) if "INT" in target else formats.decode(result, target)
        same = (actual == wanted) & (np.signbit(actual) == np.signbit(wanted))
        wrong = ~(same | (np.isnan(actual) & np.isnan(wanted)))
        assert not wrong.any(), (mode, codes[wrong], actual[wrong], wanted[wrong])


@pytest.mark.parametrize("target", ["FP16", "BF16", "FP8E4M3FN", "FP8E5M2"])
def test_the_oracle_agrees_with_numpy_and_ml_dtypes(target):
    with np.errstate(all="ignore"):
        values = source_codes("FP32").view("f4")
        theirs = values.astype(formats.HOST[target]).astype("f8")
        ours = formats.to_small_float(values.astype("f8"), target, "RINT")

    np.testing.assert_array_equal(ours, theirs)


def cast(values, source, target, options=""):
    src = np.array([values], source)
    return (
        run(f"pl.cast(out, src{options})", out=np.zeros(src.shape, target), src=src).out[0].tolist()
    )


def test_ties_go_away_from_zero_by_default():
    assert cast([2.5, -2.5, 0.5], np.float32, np.int32) == [3, -3, 1]
    assert cast([1.01953125, 1], np.float32, BF16) == [1.0234375, 1]


@pytest.mark.parametrize(
    "source, target, values, results",
    [
        (np.float16, np.uint8, [257, -1, np.nan], [1, 255, 0]),
        (np.float16, np.int8, [200, -129], [-56, 127]),
        (np.float16, np.int16, [40000, -40000], [-25536, 25536]),
        (np.float32, np.int16, [40000, 2**32 + 512], [-25536, 512]),
        (np.int32, np.int16, [65537, -32769], [1, 32767]),
        (np.int64, np.int32, [2**32 + 5, 2**31], [5, -(2**31)]),
        (np.int32, np.uint8, [257, -1], [255, 0]),
        (np.float32, np.int32, [3e9, -np.inf, np.nan], [2**31 - 1, -(2**31), 0]),
        (np.float32, np.float16, [1e6, -1e6, -np.inf], [65504, -65504, -np.inf]),
        (BF16, np.float16, [1e6, -np.inf, np.nan], [65504, -65504, 0]),
    ],
)
def test_values_out_of_range(isa, source, target, values, results):
    assert cast(values, source, target) == results


@pytest.mark.parametrize("rows, results", [(1, [-1, 0]), (2, [32767, -32768])])
@pytest.mark.parametrize("source", [np.float16, np.float32])
def test_a_wrapping_cast_of_infinity_depends_on_the_rows(isa, source, rows, results):
    src = np.array([[np.inf, -np.inf] * 8] * rows, source)

    out = run("pl.cast(out, src)", out=np.zeros(src.shape, np.int16), src=src).out

    assert out[0, :2].tolist() == results


def test_a_fused_cast_wraps_as_cast_does():
    lhs = np.full((2, 32), 20, np.float16)
    code = "pl.mul_cast(out, lhs, rhs, target_type=pl.DT_UINT8)"

    out = run(code, out=np.zeros(lhs.shape, np.uint8), lhs=lhs, rhs=lhs).out

    assert (out == 400 - 256).all()


@pytest.mark.parametrize("api", ["2026-08", "2026-12"])
def test_fp8_takes_ties_to_even_by_default(api):
    with tilelab.options(api=api):
        assert cast([1.0625, 2], np.float32, E4M3) == [1, 2]


def test_fp8_takes_only_ties_to_even():
    with pytest.raises(ValueError, match="takes only CAST_RINT or CAST_NONE"):
        cast([1, 2], np.float32, E4M3, ", mode=pl.RoundMode.CAST_ROUND")


@pytest.mark.parametrize(
    "source, target, hint",
    [
        (np.float32, np.int8, "by way of DT_FP16"),
        (np.float16, BF16, "by way of DT_FP32"),
        (np.float16, np.float16, "pl.move copies"),
        (np.int64, np.uint64, "can be cast to DT_INT32 or DT_FP32"),
        (np.uint16, np.int32, "no such cast"),
    ],
)
def test_a_pair_that_the_device_lacks_is_refused(source, target, hint):
    with pytest.raises(TypeError, match=hint):
        cast([1, 2], source, target)


@pytest.mark.parametrize("cols", [1, 15, 17, 47])
@pytest.mark.parametrize("target", [np.float16, np.int64])
def test_only_the_valid_region_of_out_is_written(isa, target, cols):
    src = np.arange(8 * 64, dtype=np.float32).reshape(8, 64)
    wanted = np.full((4, 48), -1, target)

    out = run("pl.cast(out, src)", out=Tile(wanted, valid=(3, cols)), src=src).out

    wanted[:3, :cols] = src[:3, :cols]
    assert_same_bits(out, wanted)


@despite("valid-shape")
def test_src_is_read_beyond_its_valid_shape():
    src = np.arange(64, dtype=np.float32).reshape(4, 16)

    out = run(
        "pl.cast(out, src)", out=np.zeros((4, 16), np.float16), src=Tile(src, valid=(2, 8))
    ).out

    assert_same_bits(out, src.astype(np.float16))


def test_src_must_be_as_large_as_out():
    with pytest.raises(ValueError, match=r"\[2, 16\]"):
        run(
            "pl.cast(out, src)",
            out=np.zeros((4, 16), np.float16),
            src=np.zeros((2, 16), np.float32),
        )


def test_a_column_is_cast(isa):
    src = np.arange(21, dtype=np.float32).reshape(21, 1)

    out = run("pl.cast(out, src)", out=np.zeros((21, 1), np.float16), src=src).out

    assert_same_bits(out, src.astype(np.float16))


def test_fp32_narrows_onto_its_own_bytes(isa):
    src = np.arange(4 * 64, dtype=np.float32).reshape(4, 64)
    code = """
        half_type = pl.TileType(shape=[4, 64], dtype=pl.DT_FP16)
        half = pl.make_tile_group(type=half_type, addrs=0, mutex_ids=[1]).next()
        pl.cast(half, src)
    """

    after = run(code, src=src).src

    assert_same_bits(after[:2].view(np.float16).reshape(4, 64), src.astype(np.float16))


FUSED = {
    "add_relu_cast": lambda a, b: np.maximum(a + b, 0),
    "sub_relu_cast": lambda a, b: np.maximum(a - b, 0),
    "mul_cast": lambda a, b: a * b,
}


@pytest.mark.parametrize("op", FUSED)
@pytest.mark.parametrize("source, target", [("FP16", "FP32"), ("FP32", "FP16"), ("INT32", "INT64")])
def test_a_fused_cast_leaves_its_intermediate_result_in_lhs(isa, op, source, target):
    lhs, rhs = np.random.default_rng(0).normal(0, 30, (2, 5, 37)).astype(formats.HOST[source])
    code = f"pl.{op}(out, lhs, rhs, target_type=pl.DT_{target}, mode=pl.RoundMode.CAST_RINT)"

    after = run(code, out=np.zeros(lhs.shape, formats.HOST[target]), lhs=lhs, rhs=rhs)

    assert_same_bits(after.lhs, FUSED[op](lhs, rhs))
    assert_same_bits(after.out, FUSED[op](lhs, rhs).astype(formats.HOST[target]))


@despite("operand-overlap")
def test_a_fused_cast_may_widen_onto_lhs(isa):
    data = np.arange(4 * 64, dtype=np.float16).reshape(4, 64)
    code = """
        wide_type = pl.TileType(shape=[2, 64], dtype=pl.DT_FP32)
        wide = pl.make_tile_group(type=wide_type, addrs=0, mutex_ids=[1]).next()
        pl.set_validshape(lhs, [2, 64])
        pl.add_relu_cast(wide, lhs, lhs, target_type=pl.DT_FP32)
        pl.set_validshape(lhs, [4, 64])
    """

    after = run(code, lhs=data).lhs

    assert_same_bits(after.view(np.float32).reshape(2, 64), 2 * data[:2].astype(np.float32))


def test_target_type_must_be_that_of_out():
    out, src = np.zeros((2, 16), np.float16), np.zeros((2, 16), np.float32)

    with pytest.raises(TypeError, match="target_type is DT_BF16, but `out` is DT_FP16"):
        run("pl.mul_cast(out, src, src, target_type=pl.DT_BF16)", out=out, src=src)
