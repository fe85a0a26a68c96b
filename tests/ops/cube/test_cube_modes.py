"""HF32 and the other bits of the control register that the cube obeys."""

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.harness import BF16, define
from helpers.products import E4M3, PRODUCT, exact, operands, whole
from tilelab.errors import InvalidOperation, InvalidType, OutOfRange

ENABLE, DISABLE = "pl.system.enable_hf32()", "pl.system.disable_hf32()"
ROUND = "pl.system.set_hf32_round_mode({})"
AWAY, EVEN = (ROUND.format(f"pl.HF32RoundMode.NEAREST_{way}") for way in ("AWAY", "EVEN"))
TIE = 1 + 2**-11


def hf32(values, ties_away=False):
    fraction, exponent = np.frexp(values.astype(np.float64))
    steps = fraction * 2**11
    steps = np.copysign(np.floor(abs(steps) + 0.5), steps) if ties_away else np.rint(steps)
    return np.ldexp(steps, exponent - 11)


def with_ties(*shape):
    """Values of 13 fraction bits, an eighth of them ties, over 40 binades."""
    random = np.random.default_rng(shape)
    signs = random.choice([-1, 1], shape)
    values = np.ldexp(signs * random.integers(2**13, 2**14, shape), random.integers(-30, 10, shape))
    return values.astype(np.float32)


@pytest.mark.parametrize("mode", ["", EVEN, AWAY])
@pytest.mark.parametrize("side", ["left", "right"])
def test_hf32_rounds_each_factor_to_ten_fraction_bits(isa, mode, side):
    values, eye = with_ties(37, 37), np.eye(37, dtype=np.float32)
    cube = operands(values, eye) if side == "left" else operands(eye, values)

    out = cube.run(f"{ENABLE}\n{mode}\n{PRODUCT}", (37, 37))

    np.testing.assert_array_equal(out, hf32(values, mode == AWAY))


@pytest.mark.parametrize(
    "value, rounded",
    [(0x7FFFFFFF, np.nan), (0xFF800001, np.nan), (0xFF800000, -np.inf), (0x7F7FFFFF, np.inf)],
)
def test_hf32_keeps_nan_and_may_round_up_to_infinity(isa, value, rounded):
    a = np.array([[value]], np.uint32).view(np.float32)

    out = operands(a, np.ones_like(a)).run(f"{ENABLE}\n{PRODUCT}", (1, 1))

    np.testing.assert_array_equal(out, [[rounded]])


def test_hf32_leaves_the_bias_and_the_sums_their_bits():
    ones, bias = np.ones((1, 1), np.float32), np.float32([[2**-8 + 2**-21]])
    cube = operands(ones * np.float32(TIE), ones).load("bias", "Bias", bias, (1, 32))

    out = cube.run(f"{ENABLE}\npl.matmul(acc, a, b, bias)\npl.matmul_acc(acc, acc, a, b)", (1, 1))

    assert out[0, 0] == 2 + 2**-8 + 2**-21


def test_hf32_leaves_the_tiles_as_they_are():
    ones = np.ones((1, 1), np.float32)
    code = f"{ENABLE}\n{PRODUCT}\n{DISABLE}\npl.matmul_acc(acc, acc, a, b)"

    assert operands(ones * np.float32(TIE), ones).run(code, (1, 1)) == 1 + TIE


@pytest.mark.parametrize("dtype", [np.float16, BF16, np.int8])
def test_hf32_concerns_no_other_dtype(dtype):
    a, b = whole(dtype, 32, 32) * dtype(25), whole(dtype, 32, 32, seed=1) * dtype(31)
    sums = np.int32 if dtype == np.int8 else np.float32

    out = operands(a, b).run(f"{ENABLE}\n{PRODUCT}", (32, 32), sums)

    np.testing.assert_array_equal(out, exact(a, b))


def test_gemm_follows_hf32():
    values = with_ties(32, 32)
    cube = operands(values, np.eye(32, dtype=np.float32))

    out = cube.run(f"{ENABLE}\npl.gemm(acc, a_l1, b_l1, l0a=a, l0b=b)", (32, 32))

    np.testing.assert_array_equal(out, hf32(values))


@pytest.mark.parametrize(
    "steps, expected",
    [
        ([AWAY], TIE),
        ([ENABLE, DISABLE], TIE),
        ([AWAY, ENABLE], 1 + 2**-10),
        ([ENABLE, AWAY, DISABLE, ENABLE], 1 + 2**-10),
        ([ENABLE, AWAY, EVEN], 1),
        ([ENABLE, ROUND.format(0)], 1 + 2**-10),
        ([ENABLE, ROUND.format("pl.get_block_idx()")], 1 + 2**-10),
        ([ENABLE, AWAY, ROUND.format("pl.get_block_num()")], 1),
    ],
)
def test_the_switch_and_the_rounding_mode_are_separate(steps, expected):
    ones = np.ones((1, 1), np.float32)
    cube = operands(ones * np.float32(TIE), ones)

    cube.build("\n".join([*steps, PRODUCT]), (1, 1), np.float32)[1](*cube.arguments)

    assert cube.out[0, 0] == expected


def test_each_block_starts_with_the_modes_off_and_ctrl_shows_them():
    @pl.jit()
    def kernel(out: pl.Tensor[[3, 16], pl.DT_INT64]):
        with pl.section_cube():
            row = pl.get_block_idx()
            out[row, 0] = pl.get_ctrl_spr(46, 47) + 4 * pl.get_ctrl_spr(51, 51)
            pl.system.enable_hf32()
            out[row, 1] = pl.get_ctrl_spr(46, 47)
            pl.system.set_hf32_round_mode(pl.HF32RoundMode.NEAREST_AWAY)
            out[row, 2] = pl.get_ctrl_spr(46, 47)
            pl.system.set_mm_layout_transform(enabled=True)
            out[row, 3] = pl.get_ctrl_spr(51, 51)

    for _ in range(2):
        out = np.full((3, 16), -1)
        with tilelab.options(threads=1):
            kernel[3](out)
        assert out[:, :4].tolist() == [[0, 1, 3, 1]] * 3


@pytest.mark.parametrize(
    "section, call, error, message",
    [
        ("vector", ENABLE, InvalidOperation, "only a cube core"),
        ("vector", DISABLE, InvalidOperation, "only a cube core"),
        ("vector", EVEN, InvalidOperation, "only a cube core"),
        ("cube", ROUND.format(2), OutOfRange, "mode"),
        ("cube", ROUND.format(0.5), InvalidType, "HF32RoundMode"),
        ("cube", ROUND.format("pl.RoundMode.CAST_RINT"), InvalidType, "HF32RoundMode"),
    ],
)
def test_refusals(section, call, error, message):
    kernel = define(f"@pl.jit()\ndef kernel():\n with pl.section_{section}():\n  {call}")

    with pytest.raises(error, match=message):
        kernel()


@pytest.mark.parametrize("bit, square", [(0, 4 / 64**2), (1, 4)])
def test_bit_45_has_two_e4m3_factors_read_as_hf8(bit, square):
    """The byte 0x08 is 1 / 64 in E4M3, and 1 in HF8."""
    a, b = np.full((1, 4), 8, np.uint8).view(E4M3), np.full((4, 1), 8, np.uint8).view(E4M3)

    out = operands(a, b).run(f"pl.set_ctrl_spr(45, 45, {bit})\n{PRODUCT}", (1, 1))

    assert out[0, 0] == square
