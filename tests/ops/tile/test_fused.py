"""Elementwise ops of several steps, and the partial ones."""

from fractions import Fraction
from functools import cache, partial

import ml_dtypes
import numpy as np
import pytest

import tilelab
from helpers import arithmetic as expected
from helpers.harness import FLOATS, INTS, NUMBERS, Tile, assert_same_bits, despite, random_bits, run
from tilelab.errors import PyptoProError


def rounded_once(a, b, c, dtype):
    """a * b + c by exact arithmetic. fp64 is right for zeros, infinities and NaN."""
    rough = a * b + c
    if rough == 0 or not np.isfinite(rough):
        return rough
    info = ml_dtypes.finfo(dtype)
    exponent = max(int(np.frexp(rough)[1]) - 1, info.minexp)
    spacing = Fraction(2) ** (exponent - info.nmant)
    steps = round((Fraction(a) * Fraction(b) + Fraction(c)) / spacing)
    return np.copysign(float(steps * spacing), rough)


@cache
def triples(dtype, out_dtype=None):
    """Operands and their fused result. Row 0 has products on a tie that a tiny addend breaks."""
    rng = np.random.default_rng(0)
    a, b, c = (random_bits(rng, t, (6, 75)) for t in (dtype, dtype, out_dtype or dtype))
    if expected.is_int(a):
        return a, b, c, a * b + c
    info = ml_dtypes.finfo(dtype)
    a[0], b[0] = 48, 1 + float(info.eps) * rng.integers(1, 16, 75)
    c[0] = float(info.smallest_subnormal) * rng.integers(-1, 2, 75)
    a[1:3], b[1:3], c[1:3] = rng.normal(0, 4, (3, 2, 75))
    return a, b, c, fused(a, b, c)


def fused(a, b, c):
    with np.errstate(all="ignore"):
        wide = [np.asarray(x, np.float64) for x in (a, b, c)]
        return expected.rounded(np.vectorize(partial(rounded_once, dtype=c.dtype))(*wide), c.dtype)


@pytest.mark.parametrize("dtype", [*INTS[2:6], *FLOATS])
def test_fused_multiply_adds_round_once(isa, dtype):
    a, b, c, want = triples(dtype)
    result = run("pl.fused_mul_add(x, b, c)\npl.fused_mul_add_relu(y, b, c)", x=a, y=a, b=b, c=c)
    assert_same_bits(result.x, want)
    assert_same_bits(result.y, expected.relu(want))


@pytest.mark.parametrize(
    "dtype, out_dtype",
    [(np.float16, np.float16), (np.float16, np.float32), (np.float32, np.float32)],
)
def test_axpy_rounds_alpha_to_the_source_dtype_and_the_result_once(isa, dtype, out_dtype):
    _, x, y, _ = triples(dtype, out_dtype)
    assert_same_bits(run("pl.axpy(y, x, 0.3)", x=x, y=y).y, fused(x, dtype(0.3), y))


def test_axpy_does_not_narrow():
    with pytest.raises(PyptoProError, match="must be too"):
        run("pl.axpy(y, x, 2.0)", x=np.ones((1, 16), np.float32), y=np.ones((1, 16), np.float16))


@pytest.mark.parametrize("dtype", [*INTS[2:], *FLOATS])
def test_mul_add_dst_rounds_once_and_keeps_its_factors(isa, dtype):
    a, b, c, want = triples(dtype)
    result = run("pl.mul_add_dst(c, a, b)", a=a, b=b, c=c)
    assert_same_bits(result.c, want)
    assert_same_bits(result.a, a)


@pytest.mark.parametrize("dtype", [np.int32, np.float16, np.float32])
def test_in_august_multiply_adds_round_twice_and_work_in_lhs(dtype):
    a, b, c, _ = triples(dtype)
    product = expected.mul(a, b)
    total = expected.add(product, c)
    calls = {
        "pl.mul_add_dst(out, lhs, b)": (c, a, total, product),
        "pl.fused_mul_add(out, lhs, c)": (b, a, total, product),
        "pl.fused_mul_add_relu(out, lhs, c)": (b, a, expected.relu(total), total),
    }
    for call, (out, lhs, out_after, lhs_after) in calls.items():
        with tilelab.options(api="2026-08"):
            result = run(call, out=out, lhs=lhs, b=b, c=c)
        assert_same_bits(result.out, out_after)
        assert_same_bits(result.lhs, lhs_after)


@pytest.mark.parametrize("dtype", [*INTS[2:6], *FLOATS])
def test_addc_may_overwrite_its_last_term(isa, dtype):
    a, b, c, _ = triples(dtype)
    result = run("pl.addc(c, a, b, c)", a=a, b=b, c=c)
    assert_same_bits(result.c, expected.add(expected.add(a, b), c))


@pytest.mark.parametrize("name", ["add", "sub"])
@pytest.mark.parametrize("dtype", [np.int32, np.float16, np.float32])
def test_ops_with_relu_leave_their_first_step_in_lhs(isa, name, dtype):
    a, b, c, _ = triples(dtype)
    result = run(f"pl.{name}_relu(out, a, b)", a=a, b=b, out=c)
    assert_same_bits(result.a, getattr(expected, name)(a, b))
    assert_same_bits(result.out, expected.relu(getattr(expected, name)(a, b)))


@despite("operand-overlap")
def test_add_relu_into_a_shifted_part_of_lhs(isa):
    a = np.arange(-48, 48, dtype=np.float32).reshape(3, 32)
    result = run("pl.add_relu(a[1:3, :], a[0:2, :], b)", a=a, b=np.ones((2, 32), np.float32))
    assert_same_bits(result.a[1:], np.maximum(a[:2] + 1, 0))


@pytest.mark.parametrize("dtype", NUMBERS)
def test_partial_ops_copy_where_one_input_is_valid(isa, dtype):
    rng = np.random.default_rng(0)
    whole, part = (random_bits(rng, dtype, (5, 64)) for _ in range(2))
    code = """
        pl.partadd(add, whole, part)
        pl.partmul(mul, part, whole)
        pl.partmax(maximum, part, whole)
        pl.partmin(minimum, minimum, part)
    """
    outs = {"add": part, "mul": part, "maximum": part, "minimum": whole}

    result = run(code, whole=whole, part=Tile(part, (3, 37)), **outs)

    for name in outs:
        want = whole.copy()
        want[:3, :37] = getattr(expected, name)(whole, part)[:3, :37]
        assert_same_bits(getattr(result, name), want)


def test_a_partial_op_needs_one_whole_input():
    a = np.ones((4, 16), np.float32)
    with pytest.raises(PyptoProError, match="one must be that of `out`"):
        run("pl.partadd(out, a, b)", out=a, a=Tile(a, (4, 8)), b=Tile(a, (2, 16)))
