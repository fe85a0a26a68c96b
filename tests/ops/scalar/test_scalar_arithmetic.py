"""Run-time scalars: division, the dtype of mixed operands, and the bits of special floats."""

import itertools
import math
import operator

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.harness import (
    BF16,
    FLOATS,
    INTS,
    PL_DTYPES,
    Tensor,
    assert_same_bits,
    define,
    edge_values,
    run,
)
from tilelab import errors

PLACES = {
    "kernel": """
        @pl.jit()
        def kernel(x: In, y: In, out: Out):
            with pl.section_vector():
                for i in pl.range(COUNT):
                    compute(x, y, out, i)
        """,
    "SIMT": """
        @pl.vector_function(mode="simt", max_threads=256)
        def threads(x, y, out):
            compute(x, y, out, pl.simt.linear_thread_idx())
        @pl.jit()
        def kernel(x: In, y: In, out: Out):
            with pl.section_vector():
                threads[COUNT](x, y, out)
        """,
    "AI CPU": """
        @pl.jit(mode="aicpu_kernel")
        def kernel(x: In, y: In, out: Out):
            for i in pl.range(COUNT):
                compute(x, y, out, i)
        """,
}


def each(expression, x, y=None, result=None, place="kernel"):
    """`expression` of a = x[i] and b = y[i], which keep the arrays' dtype."""
    out, dtype = np.zeros(len(x), result or x.dtype), PL_DTYPES[x.dtype]
    source = f"""
        def compute(x, y, out, i):
            a, b = pl.astype(x[i], DTYPE), pl.astype(y[i], DTYPE)
            out[i] = {expression}
        {PLACES[place]}"""
    types = {"In": pl.Tensor[[len(x)], dtype], "Out": pl.Tensor[[len(x)], PL_DTYPES[out.dtype]]}
    kernel = define(source, COUNT=len(x), DTYPE=dtype, **types)
    assert not tilelab.check(kernel, x, x.copy() if y is None else y, out)
    return out


def value_of(code, dtype=np.int64, **names):
    *lines, last = code.split("\n")
    code = "\n".join([*lines, f"out[0] = {last}"])
    return run(code, out=Tensor(np.zeros(1, dtype)), **names).out[0]


def pairs(values, dtype):
    return (np.array(side, dtype) for side in zip(*itertools.product(values, values), strict=True))


def from_bits(dtype, *bits):
    return np.array(bits, f"u{np.dtype(dtype).itemsize}").view(dtype)


DIVISIONS = {
    "a // b": operator.floordiv,
    "a % b": operator.mod,
    "pl.ceildiv(a, b)": lambda a, b: -(-a // b),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("dtype", INTS)
@pytest.mark.parametrize("expression", DIVISIONS)
def test_integer_division_is_pythons(expression, dtype, place):
    info = np.iinfo(dtype)
    x, y = pairs({info.min, info.max, *(n for n in (-7, -3, -1, 1, 3, 6) if n > info.min)}, dtype)
    x, y = x[y != 0], y[y != 0]
    wrapped = [DIVISIONS[expression](int(a), int(b)) % 2**64 for a, b in zip(x, y, strict=True)]

    assert_same_bits(each(expression, x, y, place=place), np.array(wrapped, "u8").astype(dtype))


def test_vector_function_floors_too():
    @pl.vector_function
    def fill(t, n):
        every = vf.create_mask()  # noqa: F821
        vf.store_align(t, vf.full(n // 3 * 10 + n % 3, every, dtype=pl.DT_INT32), every)  # noqa: F821

    got = run("fill(t, n)", fill=fill, t=np.zeros((1, 64), np.int32), n=np.int32(-7))

    assert (got.t == -3 * 10 + 2).all()


@pytest.mark.parametrize(("code", "device", "python"), [("a // 2", -3, -4), ("a % 2", -1, 1)])
def test_august_truncates_and_says_so(code, device, python):
    warns = pytest.warns(tilelab.FindingWarning, match=f"where Python gives {python}")
    with tilelab.options(api="2026-08"), warns:
        assert value_of(code, a=np.int64(-7)) == device


@pytest.mark.parametrize("expression", DIVISIONS)
def test_integer_division_by_zero_is_an_error(expression):
    with pytest.raises(errors.RuntimeFailure, match="division by zero"):
        value_of(expression, a=np.int32(-1), b=np.int32(0))


@pytest.mark.parametrize(
    ("code", "a", "b", "expected"),
    [
        ("a // b", np.int32(-7), np.uint32(2), -4),
        ("b // a", np.int32(-7), np.uint32(2), 0),
        ("a % b", np.int64(-7), np.uint64(3), 2),
        ("a % b", np.int32(-7), np.uint64(10), (2**64 - 7) % 10),
        ("a < b", np.int32(-1), np.uint32(1), 1),
        ("b > a", np.int32(-1), np.uint32(1), 0),
        ("a + b", np.int8(1), np.uint8(255), 0),
        ("b + a", np.int8(-1), np.uint8(1), 256),
        ("a + a - b", np.uint8(200), np.uint32(401), 2**32 - 1),
        ("(a + a) // 2", np.int8(100), None, 100),
        ("(a + a) // b", np.int8(100), np.int8(2), -28),
        ("pl.max(a + a, b)", np.int8(100), np.int8(2), 2),
        ("abs(a) + abs(b)", np.int32(-5), np.True_, 6),
    ],
)
def test_of_equally_wide_sides_the_left_one_gives_the_dtype(code, a, b, expected):
    assert value_of(code, a=a, b=b) == expected


def test_fp16_with_bf16_takes_the_left_dtype():
    names = {"a": np.float16(1 + 2**-10), "b": BF16(1)}

    assert value_of("a * b", np.float32, **names) == 1 + 2**-10
    assert value_of("b * a", np.float32, **names) == 1


@pytest.mark.parametrize("signed", [np.int8, np.int16, np.int32])
@pytest.mark.parametrize("flag", [0, 1])
def test_a_merged_integer_keeps_its_value(signed, flag):
    a, b = signed(-5), np.array(-1, signed).view(f"u{signed().itemsize}")[()]

    assert value_of("a if flag else b", a=a, b=b, flag=np.int32(flag)) == (a if flag else b)


def test_a_narrow_loop_variable_wraps():
    code = "total = a\nfor i in pl.range(2):\n    total = total + a\ntotal"

    assert value_of(code, a=np.int8(100)) == 300 - 256


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("expression", DIVISIONS)
def test_float_division_is_pythons(expression, dtype):
    x, y = pairs([-9.5, -4, -0.1, -0.0, 0.0, 0.1, 1, 2, 127, math.inf, -math.inf], dtype)
    x, y = (side[np.isfinite(x) & (y != 0)] for side in (x, y))
    expected = [DIVISIONS[expression](float(a), float(b)) for a, b in zip(x, y, strict=True)]

    assert_same_bits(each(expression, x, y), np.array(expected, np.float32).astype(dtype))


@pytest.mark.parametrize("expression", DIVISIONS)
def test_float_division_by_zero_is_nan(expression):
    assert np.isnan(value_of(expression, np.float32, a=np.float32(1), b=np.float32(0)))


def test_float_quotient_may_overflow():
    assert value_of("a // 0.5", np.float32, a=np.float32(-3e38)) == -np.inf


@pytest.mark.parametrize("dtype", FLOATS)
def test_negation_and_abs_change_only_the_sign_bit(dtype):
    unsigned = np.dtype(f"u{np.dtype(dtype).itemsize}").type
    sign = np.array(-0.0, dtype).view(unsigned)
    signalling = np.array(np.inf, dtype).view(unsigned) + unsigned(5)
    bits = np.append(edge_values(dtype).view(unsigned), [signalling, signalling | sign])

    assert_same_bits(each("-a", bits.view(dtype)), (bits ^ sign).view(dtype))
    assert_same_bits(each("abs(a)", bits.view(dtype)), (bits & ~sign).view(dtype))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("name", "zero"), [("min", -0.0), ("max", 0.0)])
def test_extrema_order_the_zeros_and_give_one_nan(name, zero, dtype):
    x, y = np.array([[0.0, -0.0, -np.nan, 1], [-0.0, 0.0, 1, np.nan]], dtype)
    nan = from_bits(dtype, 2 ** (8 * x.itemsize - 1) - 1)

    expected = np.concatenate([np.full(2, zero, dtype), nan, nan])
    assert_same_bits(each(f"{name}(a, b)", x, y), expected)
    assert each(f"{name}(a, b)", x, y, place="SIMT")[2:].tolist() == [1, 1]


@pytest.mark.parametrize("name", ["floor", "ceil"])
def test_rounding_keeps_zero_signs_and_nans_folded_or_not(name):
    x = np.array([-0.3, -0.0, 0.0, 0.3, -2.5, 2**30, -np.inf], np.float32)
    folded = [value_of(f"pl.{name}(c)", np.float32, c=float(c)) for c in x]
    nan = from_bits(np.float32, 0xFF812345)

    assert_same_bits(each(f"pl.{name}(a)", x), getattr(np, name)(x))
    assert_same_bits(np.array(folded), getattr(np, name)(x))
    assert_same_bits(each(f"pl.{name}(a)", nan), nan)


def test_bf16_is_converted_by_its_bits():
    nans = from_bits(BF16, 0x7F81, 0xFFC5)
    wide = from_bits(np.float32, 0x7F800001, 0xFFA51234)
    large = np.array([-2.75, 2.0**31, 3 * 2.0**32, np.inf], BF16)

    widened = each("pl.astype(a, pl.DT_FP32)", nans, result=np.float32)
    assert_same_bits(widened, from_bits(np.float32, 0x7F810000, 0xFFC50000))
    narrowed = each("pl.astype(a, pl.DT_BF16)", wide, result=BF16)
    assert_same_bits(narrowed, from_bits(BF16, 0x7FC0, 0xFFE5))
    whole = each("pl.astype(a, pl.DT_INT32)", large, result=np.int32)
    assert whole.tolist() == [-2, -(2**31), 0, 0]


@pytest.mark.parametrize("dtype", ["DT_FP8E5M2", "DT_FP4E2M1", "DT_INT4", "DT_HF8"])
def test_no_scalar_has_a_storage_only_dtype(dtype):
    with pytest.raises(errors.NotSupported, match=f"{dtype}, which is storage-only"):
        value_of(f"pl.astype(a, pl.{dtype})", a=np.float32(1))
