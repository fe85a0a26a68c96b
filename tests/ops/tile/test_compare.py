"""Compares and select against NumPy, on every instruction set."""

import operator

import numpy as np
import pypto_pro.language as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.harness import (
    BF16,
    NUMBERS,
    Tile,
    assert_same_bits,
    despite,
    edge_values,
    random_bits,
    run,
)
from tilelab.errors import InvalidShape, OutOfRange

RELATIONS = ["eq", "ne", "lt", "le", "gt", "ge"]
FILLER = 0xA5

seeds = st.integers(0, 2**32 - 1)
shapes = st.tuples(st.integers(1, 9), st.integers(2, 700))


def holds(relation, lhs, rhs):
    with np.errstate(invalid="ignore"):
        return getattr(operator, relation)(lhs, rhs)


def packed(truth):
    return np.packbits(truth, axis=1, bitorder="little")


def blank_mask(shape):
    return np.full((shape[0], max(2, -(-shape[1] // 8))), FILLER, np.uint8)


def assert_mask(mask, truth):
    expected = packed(truth)
    np.testing.assert_array_equal(mask[:, : expected.shape[1]], expected)


@pytest.mark.parametrize("dtype", NUMBERS)
@given(relation=st.sampled_from(RELATIONS), shape=shapes, seed=seeds)
def test_mask_is_what_packbits_gives(isa, dtype, relation, shape, seed):
    rng = np.random.default_rng(seed)
    a, b = random_bits(rng, dtype, shape), random_bits(rng, dtype, shape)

    got = run("op(m, a, b)", op=getattr(pl, relation), m=blank_mask(shape), a=a, b=b)

    assert_mask(got.m, holds(relation, a, b))


@pytest.mark.parametrize("dtype", NUMBERS)
@pytest.mark.parametrize("relation", RELATIONS)
def test_every_pair_of_edge_values(isa, dtype, relation):
    a, b = (np.ascontiguousarray(x) for x in np.meshgrid(edge_values(dtype), edge_values(dtype)))

    got = run("op(m, a, b)", op=getattr(pl, relation), m=blank_mask(a.shape), a=a, b=b)

    assert_mask(got.m, holds(relation, a, b))


@pytest.mark.parametrize("dtype", NUMBERS)
@given(relation=st.sampled_from(RELATIONS), shape=shapes, seed=seeds, constant=st.booleans())
def test_scalar_on_the_right(isa, dtype, relation, shape, seed, constant):
    a = random_bits(np.random.default_rng(seed), dtype, shape)
    scalar = a[0, 0]

    got = run(
        "op(m, a, s)",
        op=getattr(pl, relation),
        m=blank_mask(shape),
        a=a,
        s=scalar.item() if constant else scalar,
    )

    assert_mask(got.m, holds(relation, a, scalar))


@pytest.mark.parametrize(("dtype", "value"), [(np.int64, 2**53 + 1), (np.uint64, 2**64 - 2)])
@pytest.mark.parametrize("constant", [True, False])
def test_64_bit_scalar_does_not_pass_through_a_double(dtype, value, constant):
    a = np.array([[value - 1, value, value + 1, 0]], dtype)

    got = run("pl.eq(m, a, s)", m=blank_mask(a.shape), a=a, s=value if constant else dtype(value))

    assert got.m[0, 0] == 0b0010


@pytest.mark.parametrize("dtype", [np.float16, BF16, np.float32])
@pytest.mark.parametrize("scalar", [0.1, np.float32(0.1)])
def test_float_scalar_is_rounded_to_the_tiles_dtype_first(dtype, scalar):
    a = np.array([[0.1, 0.2, 0.05, 0.1]], dtype)

    assert run("pl.eq(m, a, s)", m=blank_mask(a.shape), a=a, s=scalar).m[0, 0] == 0b1001


def test_whole_float_suits_an_integer_tile():
    a = np.array([[2**24, 2**24 + 1, 2**24 + 2, 0]], np.int32)

    assert run("pl.ge(m, a, 16777217.0)", m=blank_mask(a.shape), a=a).m[0, 0] == 0b0110


@pytest.mark.parametrize("code", ["pl.gt(m, a, s)", "pl.select(a, m, a, s, a)"])
@pytest.mark.parametrize("constant", [True, False])
@pytest.mark.parametrize(
    ("dtype", "scalar"),
    [
        (np.int8, np.int32(300)),
        (np.int8, np.float32(0.5)),
        (np.uint8, np.int32(-1)),
        (np.uint64, np.int64(-1)),
        (np.int64, np.uint64(2**63)),
        (np.int32, np.float32("nan")),
        (np.int32, np.float32("inf")),
        (np.float16, np.float32(70000)),
    ],
)
def test_scalar_that_the_dtype_cannot_hold_is_an_error(code, constant, dtype, scalar):
    a = np.zeros((1, 32), dtype)

    with pytest.raises(OutOfRange, match="cannot hold") as caught:
        run(code, m=blank_mask(a.shape), a=a, s=scalar.item() if constant else scalar)

    assert caught.value.span.text == code


@pytest.mark.parametrize(
    ("dtype", "cols", "written"),
    [
        (np.float32, 3, 16),
        (np.float16, 128, 16),
        (np.int32, 129, 32),
        (np.int8, 5, 32),
        (np.uint8, 257, 64),
    ],
)
def test_surplus_bits_are_zero_and_later_bytes_and_rows_stay(isa, dtype, cols, written):
    a = np.ones((2, cols), dtype)
    expected = np.full((3, 96), FILLER, np.uint8)
    expected[:2, :written] = packed(np.arange(8 * written).reshape(1, -1) < cols)

    got = run("pl.gt(m, a, 0)", m=np.full((3, 96), FILLER, np.uint8), a=a)

    np.testing.assert_array_equal(got.m, expected)


@pytest.mark.parametrize("mask_dtype", NUMBERS)
def test_mask_of_any_dtype_has_the_same_bytes(mask_dtype):
    a = np.random.default_rng(0).standard_normal((4, 256)).astype(np.float32)
    mask = np.zeros((4, 32), np.uint8).view(mask_dtype)

    got = run("pl.gt(m, a, 0)\npl.select(a, m, a, 0, a)", m=mask, a=a)

    assert_mask(got.m.view(np.uint8), a > 0)
    assert_same_bits(got.a, np.where(a > 0, a, np.float32(0)))


@pytest.mark.parametrize("dtype", NUMBERS)
@given(
    judged=st.sampled_from(NUMBERS),
    shape=shapes,
    seed=seeds,
    out=st.sampled_from(["out", "a", "b"]),
    right=st.sampled_from(["b", "constant", "run_time"]),
)
def test_select_keeps_every_bit(isa, dtype, judged, shape, seed, out, right):
    rng = np.random.default_rng(seed)
    shape = (min(shape[0], 6), shape[1])
    x, y = random_bits(rng, judged, shape), random_bits(rng, judged, shape)
    a, b = random_bits(rng, dtype, shape), random_bits(rng, dtype, shape)
    scalar = rng.choice(edge_values(dtype)[:-2])

    got = run(
        f"pl.lt(m, x, y)\npl.select({out}, m, a, {right}, x)",
        m=blank_mask(shape),
        x=x,
        y=y,
        a=a,
        b=b,
        out=np.zeros_like(a),
        constant=scalar.item(),
        run_time=scalar,
    )

    expected = np.where(holds("lt", x, y), a, b if right == "b" else scalar)
    assert_same_bits(getattr(got, out), expected)
    assert_same_bits(got.x, x)


@given(valid=st.tuples(st.integers(1, 8), st.integers(1, 160)), seed=seeds)
def test_select_touches_only_the_valid_region(isa, valid, seed):
    rng = np.random.default_rng(seed)
    a, b, out = (random_bits(rng, np.int16, (8, 160)) for _ in range(3))
    expected = out.copy()
    expected[: valid[0], : valid[1]] = np.maximum(a, b)[: valid[0], : valid[1]]

    got = run(
        "pl.gt(m, a, b)\npl.select(out, m, a, b, a)",
        m=blank_mask(a.shape),
        a=Tile(a, valid),
        b=Tile(b, valid),
        out=Tile(out, valid),
    )

    assert_same_bits(got.out, expected)


@despite("operand-overlap")
def test_a_mask_over_its_own_data_is_computed_from_a_copy(isa):
    a = np.random.default_rng(1).integers(0, 256, (4, 512), np.uint8)

    assert_mask(run("pl.gt(a, a, 127)", a=a).a, a > 127)


def test_two_ramps_cross_after_nineteen_elements():
    index = np.arange(64 * 64, dtype=np.float32).reshape(64, 64)
    a, b = 1 + index / 4, 8 - index / 8

    got = run("pl.gt(m, a, b)\npl.select(a, m, a, b, b)", m=blank_mask(a.shape), a=a, b=b)

    assert got.m[0].tobytes().hex(" ") == "00 00 f8 ff ff ff ff ff"
    assert_same_bits(got.a, np.maximum(a, b))


def test_a_compare_does_not_write_past_the_rows_of_a_sliced_mask():
    mask, a = np.zeros((2, 32), np.uint8), np.ones((2, 8), np.int8)
    with pytest.raises(InvalidShape, match="29 bytes to the end of its rows"):
        run("pl.gt(mask[:, 3:], a, 0)", mask=mask, a=a)


@pytest.mark.parametrize("right", ["b", "True"])
def test_select_takes_bool_tiles(isa, right):
    x = np.arange(64, dtype=np.int8).reshape(2, 32) % 5
    a, b = x == 1, x != 3
    code = f"pl.lt(m, x, 3)\npl.select(a, m, a, {right}, x)"

    got = run(code, m=blank_mask(x.shape), x=x, a=a, b=b)

    np.testing.assert_array_equal(got.a, np.where(x < 3, a, b if right == "b" else True))
