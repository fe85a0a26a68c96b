"""The ops of one and two operands, and their broadcasts."""

import numpy as np
import pytest

from helpers import arithmetic as expected
from helpers.harness import (
    BF16,
    INTS,
    NUMBERS,
    Tile,
    assert_same_bits,
    despite,
    edge_values,
    random_bits,
    run,
)
from tilelab.errors import PyptoProError

IEEE = [np.float16, np.float32]
FACTORS = [dtype for dtype in NUMBERS if np.dtype(dtype).itemsize > 1]
DIVIDENDS = [dtype for dtype in FACTORS if dtype is not BF16]
BINARY = {
    "add": (expected.add, NUMBERS),
    "sub": (expected.sub, NUMBERS),
    "mul": (expected.mul, FACTORS),
    "div": (expected.div, DIVIDENDS),
    "rem": (expected.rem, DIVIDENDS),
    "maximum": (expected.maximum, NUMBERS),
    "minimum": (expected.minimum, NUMBERS),
    "and_": (np.bitwise_and, INTS),
    "or_": (np.bitwise_or, INTS),
    "xor": (np.bitwise_xor, INTS),
    "shl": (np.left_shift, INTS),
    "shr": (np.right_shift, INTS),
}
UNARY = {
    "neg": (expected.neg, FACTORS),
    "abs": (np.abs, [*INTS[::2], *IEEE]),
    "not_": (np.invert, INTS),
    "relu": (expected.relu, [np.int32, *IEEE]),
    "sqrt": (expected.sqrt, IEEE),
    "rsqrt": (expected.rsqrt, IEEE),
    "recip": (expected.recip, [np.int16, np.int32, *IEEE]),
}
BROADCASTS = {
    name[:3]: BINARY[name][0] for name in ["add", "sub", "mul", "div", "maximum", "minimum"]
}
SHAPE = (9, 75)  # Whole vectors and a tail, on every instruction set.


def operands(dtype):
    """Every pair of edge values, then any bits; rows 3 to 5 divide and shift by small numbers."""
    rng = np.random.default_rng(0)
    a, b = (random_bits(rng, dtype, SHAPE) for _ in range(2))
    for array, edges in zip((a, b), np.meshgrid(*[edge_values(dtype)] * 2), strict=True):
        array.flat[: edges.size] = edges.ravel()
    b[3:6] = rng.integers(-2, 8 * b.itemsize + 2, b[3:6].shape).astype(dtype)
    if not expected.is_int(a):
        a[3:5], b[3:5] = rng.normal(0, 100, a[3:5].shape), rng.normal(0, 1, b[3:5].shape)
    return a, b


def check_calls(calls, **inputs):
    """Runs all `calls` in one kernel. Each has its own `{out}`, and maps to its expected value."""
    outs = {f"out{i}": np.ones_like(value) for i, value in enumerate(calls.values())}
    code = "\n".join(call.format(out=out) for call, out in zip(calls, outs, strict=True))
    result = run(code, **inputs, **outs)
    for out, (call, value) in zip(outs, calls.items(), strict=True):
        try:
            assert_same_bits(getattr(result, out), value)
        except AssertionError as error:
            raise AssertionError(call) from error


@pytest.mark.parametrize("dtype", NUMBERS)
def test_binary_ops_with_a_tile_and_with_a_scalar(isa, dtype):
    a, b = operands(dtype)
    calls = {
        f"pl.{name}({{out}}, a, {rhs}{', tmp' * (name == 'xor')})": function(a, value)
        for name, (function, dtypes) in BINARY.items()
        for rhs, value in (("b", b), ("three", dtype(3)))
        if dtype in dtypes
    }
    if dtype in DIVIDENDS:
        calls["pl.rem({out}, a, three)"] = expected.rem_by_scalar(a, dtype(3))
    check_calls(calls, a=a, b=b, tmp=a, three=dtype(3))


@pytest.mark.parametrize("dtype", [np.int16, np.int32, *IEEE])
def test_a_remainder_has_the_sign_of_the_divisor(dtype):
    a, b = np.array([[[7, -7, 7, -7, -6]], [[3, 3, -3, -3, 3]]], dtype)
    calls = {
        "pl.rem({out}, a, b)": np.array([[1, 2, -2, -1, 0]], dtype),
        "pl.rem({out}, a, 4)": np.array([[3, 1, 3, 1, 2]], dtype),
    }
    check_calls(calls, a=a, b=b)


def test_64_bit_division_truncates_and_gives_zero_for_a_divisor_of_zero(isa):
    a, b = np.int64([[[7, -7, 7, -7, 5, -(2**63)]], [[3, 3, -3, -3, 0, -1]]])
    calls = {
        "pl.rem({out}, a, b)": np.int64([[1, -1, 1, -1, 0, 0]]),
        "pl.rem({out}, a, 4)": np.int64([[3, -3, 3, -3, 1, 0]]),
        "pl.div({out}, a, b)": np.int64([[2, -2, -2, 2, 0, -(2**63)]]),
    }
    check_calls(calls, a=a, b=b)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_unary_ops(isa, dtype):
    a, _ = operands(dtype)
    ops = {name: function for name, (function, dtypes) in UNARY.items() if dtype in dtypes}
    check_calls({f"pl.{name}({{out}}, a)": function(a) for name, function in ops.items()}, a=a)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_broadcasts_along_rows_and_columns(isa, dtype):
    a, b = operands(dtype)
    column, row = b[:, 7:8].copy(), b[3:4]
    calls = {}
    for name, function in BROADCASTS.items():
        calls[f"pl.expand_{name}({{out}}, a, column)"] = function(a, column)
        calls[f"pl.expand_{name}({{out}}, a, row, dim=1)"] = function(a, row)
    check_calls(calls, a=a, column=column, row=row)


def test_other_spellings():
    a, b = operands(np.float32)
    column, row = b[:, 7:8].copy(), b[3:4]
    calls = {"pl.maximum({out}, a, b, dim=None)": expected.maximum(a, b)}
    for name, function in BROADCASTS.items():
        calls[f"pl.{name}s({{out}}, a, 0.1)"] = function(a, np.float32(0.1))
        calls[f"pl.row_expand_{name}({{out}}, a, column)"] = function(a, column)
        calls[f"pl.col_expand_{name}({{out}}, a, row)"] = function(a, row)
    check_calls(calls, a=a, b=b, column=column, row=row)


@pytest.mark.parametrize("dtype", INTS)
def test_integer_division_is_exact_next_to_multiples(isa, dtype):
    rng = np.random.default_rng(1)
    shape = (32, 128)
    b = random_bits(rng, dtype, shape) >> rng.integers(0, 8 * dtype().itemsize, shape).astype(dtype)
    a = random_bits(rng, dtype, shape)
    a = a - expected.rem(a, b) + rng.integers(-1, 2, shape).astype(dtype)
    a, b = a.reshape(1, -1), b.reshape(1, -1)
    check_calls({"pl.expand_div({out}, a, b, dim=1)": expected.div(a, b)}, a=a, b=b)


@pytest.mark.parametrize("dtype", INTS[2:])
def test_integer_division_by_any_scalar(isa, dtype):
    a, b = operands(dtype)
    divisors = [
        d
        for d in (*edge_values(dtype), *np.array([-7, -2, -1, 2, 7, 64]).astype(dtype), *b[8, :8])
        if d
    ]
    calls = {f"pl.div({{out}}, a, {d})": expected.div(a, d) for d in divisors}
    check_calls(calls, a=a)


def ulps(actual, exact):
    """The error in units of the spacing at `exact`, where that rounds to a finite value."""
    info = np.finfo(actual.dtype)
    exponent = np.frexp(np.maximum(abs(exact), info.smallest_normal))[1]
    return abs(actual - exact) / np.ldexp(1.0, exponent - info.nmant - 1)


@pytest.mark.parametrize("name", ["exp", "log"])
@pytest.mark.parametrize("dtype, bound", [(np.float16, 0.515), (np.float32, 1)])
def test_exp_and_log_of_every_fp16_and_of_a_sample_of_fp32(isa, name, dtype, bound):
    x = np.arange(2**16, dtype=np.uint16).view(np.float16).reshape(256, 256)
    if dtype is np.float32:
        x = random_bits(np.random.default_rng(0), dtype, (128, 256))
        x[:64].flat = np.linspace(-110, 90, 64 * 256)

    actual = run(f"pl.{name}(x, x)", x=x).x

    with np.errstate(all="ignore"):
        exact = getattr(np, name)(expected.flushed(x).astype(np.float64))
        exact[abs(exact.astype(dtype)) < np.finfo(dtype).smallest_normal] = 0
    nearest = expected.rounded(exact, dtype)
    special = ~np.isfinite(nearest) | (exact == 0)
    assert_same_bits(actual[special], nearest[special])
    assert ulps(actual[~special], exact[~special]).max() < bound


@pytest.mark.parametrize("dtype", IEEE)
def test_divisions_and_functions_read_and_write_a_subnormal_as_zero(isa, dtype):
    least = float(np.finfo(dtype).smallest_normal)
    cases = [
        ("pl.div(out, a, b)", least, -4, -0.0),
        ("pl.div(out, a, b)", least / 16, least * 2, 0),
        ("pl.div(out, a, b)", least * 2, -least / 2, -np.inf),
        ("pl.div(out, a, b)", least * 4, 4, least),
        ("pl.div(out, a, 4.0)", least, 0, 0),
        ("pl.expand_div(out, a, b, dim=1)", least, 4, 0),
        ("pl.expand_expdif(out, a, b, dim=1)", np.log(least), 1, 0),
        ("pl.exp(out, a)", np.log(least) - 1, 0, 0),
        ("pl.log(out, a)", -least / 2, 0, -np.inf),
        ("pl.sqrt(out, a)", -least / 2, 0, -0.0),
        ("pl.rsqrt(out, a)", least / 2, 0, np.inf),
        ("pl.recip(out, a)", 2 / least, 0, 0),
        ("pl.recip(out, a)", least / 2, 0, np.inf),
        ("pl.mul(out, a, b)", least, 0.25, least / 4),
    ]
    for call, *values in cases:
        a, b, want = (np.full((1, 21), value, dtype) for value in values)
        check_calls({call.replace("out", "{out}"): want}, a=a, b=b)


@pytest.mark.parametrize(
    "dtype, bits", [(np.float16, 0x7FFF), (BF16, 0x7FFF), (np.float32, 0x7FFFFFFF)]
)
@pytest.mark.parametrize("call", ["sub(a, a, a)", "mul(a, a, 0.0)", "expand_div(a, a, a, dim=1)"])
def test_a_computed_nan_has_every_bit_but_the_sign(isa, call, dtype, bits):
    result = run(f"pl.{call}", a=np.array([[np.inf, -np.inf, np.nan, -np.nan]], dtype)).a
    assert result.view(f"u{result.itemsize}").tolist() == [[bits] * 4]


@pytest.mark.parametrize("dtype", IEEE)
@pytest.mark.parametrize("dim", [0, 1])
def test_expdif_is_exp_of_the_rounded_difference(dtype, dim):
    a = np.random.default_rng(0).normal(0, 1, SHAPE).astype(dtype)
    peak = a.max(1 - dim, keepdims=True)
    out = run("pl.expand_expdif(a, a, peak, dim=dim)", a=a, peak=peak, dim=dim).a
    assert ulps(out, np.exp((a - peak).astype(np.float64))).max() < 1


@despite("valid-shape")
def test_only_the_valid_region_of_out_is_computed(isa):
    a = np.arange(8 * 32, dtype=np.float32).reshape(8, 32)
    want = np.zeros_like(a)
    want[:3, :21] = 2 * a[:3, :21]
    result = run("pl.add(out, a, b)", out=Tile(0 * a, (3, 21)), a=a, b=Tile(a, (2, 5)))
    assert_same_bits(result.out, want)


def test_in_place_and_on_slices(isa):
    a = np.arange(4 * 64, dtype=np.int32).reshape(4, 64)
    code = "pl.sub(b, a, b)\npl.add(out, a[1:3, 8:16], b[2:4, 0:8])"
    result = run(code, a=a, b=3 * a, out=np.zeros((2, 8), np.int32))
    assert_same_bits(result.b, -2 * a)
    assert_same_bits(result.out, a[1:3, 8:16] - 2 * a[2:4, :8])


@despite("operand-overlap")
def test_a_broadcast_row_may_be_part_of_out(isa):
    a = np.arange(4 * 64, dtype=np.float32).reshape(4, 64)
    assert_same_bits(run("pl.expand_sub(a, a, a[0:1, :], dim=1)", a=a).a, a - a[0])


@pytest.mark.parametrize("setup", ["pass", "pl.set_mask_count()", "pl.set_mask_norm()"])
def test_the_vector_mask_does_not_limit_tile_ops(setup):
    a = np.ones((2, 128), np.float32)
    code = f"{setup}\npl.set_vec_mask(0, 3)\npl.add(a, a, a)\npl.reset_mask()"
    assert_same_bits(run(code, a=a).a, 2 * a)


def test_dividing_integers_by_a_scalar_zero_is_a_finding():
    with pytest.warns(Warning, match="zero-divisor"):
        result = run("pl.div(a, a, n)", a=np.ones((1, 8), np.int32), n=np.int32(0))
    assert (result.a == -1).all()


@pytest.mark.parametrize(
    "code, message",
    [
        ("pl.add(a, a, half)", "must have one dtype"),
        ("pl.add(a, a, wide)", "must have one shape"),
        ("pl.add(a, a, a[1:4, :])", "valid shape"),
        ("pl.add(column, column, column)", "row-major"),
        ("pl.and_(a, a, a)", "has dtype DT_FP32"),
        ("pl.adds(a, a, a)", "must be a scalar"),
        ("pl.add(half, half, 1e6)", "cannot hold"),
        ("pl.expand_sub(a, a, a)", r"needs \[4, 1\]"),
        ("pl.expand_sub(a, a, column, dim=1)", r"needs \[1, 16\]"),
        ("pl.expand_sub(wide, wide, a[0:1, :], dim=1)", r"needs \[1, 32\]"),
        ("pl.expand_sub(a, a, column, dim=2)", r"must be in 0\.\.1"),
        ("pl.expand_sub(a, a, wide[:, 0:1])", "needs layout=pl.DN"),
    ],
)
def test_bad_operands_are_refused(code, message):
    shapes = {"a": (4, 16), "wide": (4, 32), "column": (4, 1)}
    tiles = {name: np.ones(shape, np.float32) for name, shape in shapes.items()}
    with pytest.raises(PyptoProError, match=message):
        run(code, half=np.ones((4, 16), np.float16), **tiles)
