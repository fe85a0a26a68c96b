"""Reductions, against NumPy and against a model of the device's order."""

import numpy as np
import pytest

import tilelab
from helpers.arithmetic import rounded
from helpers.harness import (
    BF16,
    FLOATS,
    INTS,
    NUMBERS,
    Tile,
    assert_same_bits,
    despite,
    random_bits,
    run,
)
from helpers.reductions import device_columns, device_indices, device_row_products, device_row_sums
from tilelab import errors

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

ROW_SUM_INTS = [np.int16, np.int32, np.int64, np.uint64]
ROW_FLOATS = [np.float16, np.float32]
SHAPES = [(1, 2), (4, 37), (19, 256), (18, 333)]


def cases(for_rows, for_columns):
    pairs = [(0, dtype) for dtype in for_rows] + [(1, dtype) for dtype in for_columns]
    return pytest.mark.parametrize("dim, dtype", pairs)


def check(name, x, dim, expected):
    """`expected` has one element for each row (dim=0) or column of x."""
    expected = np.expand_dims(expected, 1 - dim)
    if expected.dtype in FLOATS:
        expected = rounded(expected, expected.dtype)
    code = f"pl.{['row', 'col'][dim]}_{name}(out, x, x)"
    for isa in tilelab.available_isas():
        with tilelab.options(isa=isa):
            assert_same_bits(run(code, out=np.zeros_like(expected), x=x).out, expected)


def samples(dtype):
    """Any bits, but ordinary floats in every other row and column, since a NaN hides all else."""
    rng = np.random.default_rng(0)
    for shape in SHAPES:
        x = random_bits(rng, dtype, shape)
        if dtype in FLOATS:
            x[::2] = rng.standard_normal(x[::2].shape)
            x[:, ::2] = rng.standard_normal(x[:, ::2].shape)
        yield x


@cases(ROW_SUM_INTS, INTS)
def test_integer_sums_and_products_wrap(dim, dtype):
    for x in samples(dtype):
        check("sum", x, dim, x.sum(1 - dim, dtype))
        check("prod", x | 1, dim, (x | 1).prod(1 - dim, dtype))


@cases(ROW_FLOATS, FLOATS)
def test_float_sums_and_products_follow_the_devices_order(dim, dtype):
    for x in samples(dtype):
        check("sum", x, dim, device_columns(np.add, x) if dim else device_row_sums(x))
        x = (1 + x / 16).astype(dtype)
        check("prod", x, dim, device_columns(np.multiply, x) if dim else device_row_products(x))


@pytest.mark.parametrize("dim", [0, 1])
@pytest.mark.parametrize("name", ["sum", "prod"])
def test_sums_and_products_are_close_to_numpys(name, dim):
    x = np.random.default_rng(0).uniform(0.5, 1.5, (24, 200)).astype(np.float32)
    expected = getattr(np, name)(x, 1 - dim, np.float64, keepdims=True)

    got = run(f"pl.{name}(out, x, x, dim={dim})", out=np.zeros_like(expected, x.dtype), x=x)

    np.testing.assert_allclose(got.out, expected, rtol=1e-5)


def test_a_row_is_summed_in_pairs():
    check("sum", np.array([[1e8, 1, -1e8, 1]], np.float32), 0, np.zeros(1, np.float32))


def test_fp16_column_sums_match_those_published_from_a_device():
    x = (np.arange(64 * 128).reshape(64, 128) / 4 - 8).astype(np.float16)[:, :8]
    published = [63904, 63904, 63904, 64160, 64160, 64160, 64192, 64192]

    check("sum", x, 1, np.array(published, np.float16))


@cases([dtype for dtype in NUMBERS if dtype is not BF16], NUMBERS)
def test_extremes_match_numpy(dim, dtype):
    for x in samples(dtype):
        check("max", x, dim, x.max(1 - dim))
        check("min", x, dim, x.min(1 - dim))


@pytest.mark.parametrize("dim", [0, 1])
@pytest.mark.parametrize("name", ["maximum", "minimum"])
def test_dim_turns_maximum_and_minimum_into_reductions(name, dim):
    x = np.random.default_rng(0).standard_normal((8, 24), np.float32)
    expected = getattr(np, name).reduce(x, 1 - dim, keepdims=True)

    got = run(f"pl.{name}(out, x, tmp, dim={dim})", out=np.zeros_like(expected), x=x, tmp=x * 2)

    assert_same_bits(got.out, expected)


@cases(ROW_FLOATS, [dtype for dtype in NUMBERS if np.dtype(dtype).itemsize < 8])
def test_indices_are_of_the_first_extreme(dim, dtype):
    for x in samples(dtype):
        check("argmax", x, dim, device_indices("argmax", x, dim).astype(np.int32))
        check("argmin", x, dim, device_indices("argmin", x, dim).astype(np.uint32))


@pytest.mark.parametrize("dtype", ROW_FLOATS)
def test_in_a_row_a_nan_hides_its_whole_register(isa, dtype):
    lanes = 256 // dtype().itemsize
    x = np.ones((3, 2 * lanes + 8), dtype)
    x[:, [5, lanes + 7, 2 * lanes + 3]] = [9, 8, 7]
    x[0, 20] = x[1, [20, lanes]] = x[2, [20, lanes, 2 * lanes]] = np.nan

    check("argmax", x, 0, np.int32([lanes + 7, 2 * lanes + 3, 0]))
    check("argmin", -x, 0, np.int32([lanes + 7, 2 * lanes + 3, 0]))


def test_in_a_column_a_nan_counts_only_in_the_first_row():
    x = np.float32([[np.nan, 1, -np.inf], [2, np.nan, np.nan], [3, 4, -np.inf]])

    check("argmax", x, 1, np.int32([0, 2, 0]))
    check("argmin", x, 1, np.int32([0, 0, 0]))


@cases(ROW_FLOATS, FLOATS)
def test_zeros_differ_but_for_the_index_in_a_column(dim, dtype):
    x = np.array([[0.0, -0.0], [-0.0, 0.0]], dtype)

    check("max", x, dim, np.array([0.0, 0.0], dtype))
    check("min", x, dim, np.array([-0.0, -0.0], dtype))
    check("argmax", x, dim, np.int32([0, 0] if dim else [0, 1]))
    check("argmin", x, dim, np.int32([0, 0] if dim else [1, 0]))


def test_zeros_in_different_registers_tie(isa):
    x = np.full((1, 128), -1, np.float32)
    x[0, [9, 70]] = -0.0, 0.0

    check("argmax", x, 0, np.int32([9]))


def test_an_index_may_exceed_the_sources_dtype():
    check("argmax", np.eye(400, 2, -300, np.int8), 1, np.array([300, 301], np.int32))


@pytest.mark.parametrize("arguments", ["x", "x, spare", "x, spare, dim=0", "x, tmp=spare"])
def test_argmax_takes_tmp_or_not_and_leaves_it(arguments):
    x = np.eye(8, dtype=np.float32)[::-1]

    got = run(f"pl.argmax(out, {arguments})", out=np.zeros((8, 1), np.int32), x=x, spare=x + 5)

    assert got.out[:, 0].tolist() == [7, 6, 5, 4, 3, 2, 1, 0]
    assert_same_bits(got.spare, x + 5)


@pytest.mark.filterwarnings("ignore:(?s).*valid-shape")
@pytest.mark.parametrize("valid", [(3, 5), (0, 5), (3, 0)])
@pytest.mark.parametrize("dim", [0, 1])
def test_only_the_sources_valid_region_counts(dim, valid):
    x = np.arange(64, dtype=np.int32).reshape(8, 8)
    expected = np.full((8, 8), -1, np.int32)
    code = f"pl.set_validshape(x, [rows, cols]); pl.sum(out, x, x, dim={dim})"

    got = run(
        code, out=expected, x=Tile(x, (8, 8)), rows=np.int32(valid[0]), cols=np.int32(valid[1])
    )

    if 0 not in valid:
        sums = x[: valid[0], : valid[1]].sum(1 - dim, keepdims=True)
        expected[: sums.shape[0], : sums.shape[1]] = sums
    assert_same_bits(got.out, expected)


def test_a_column_of_results_is_a_row_to_an_alias():
    x = np.arange(64, dtype=np.int32).reshape(8, 8)
    code = """
        column = pl.TileType(shape=[8, 1], dtype=pl.DT_INT32)
        pl.sum(pl.make_tile_group(type=column, addrs=0, mutex_ids=[1]).next(), x, x)
    """

    got = run(code, row=np.zeros((1, 8), np.int32), x=x)

    assert got.row[0].tolist() == x.sum(1).tolist()


@despite("operand-overlap")
def test_the_result_may_overwrite_the_source():
    x = np.arange(64, dtype=np.int32).reshape(8, 8)

    assert run("pl.sum(x, x, x, dim=1)", x=x).x[0].tolist() == x.sum(0).tolist()


@pytest.mark.parametrize(
    "call, shape, dtype, message",
    [
        ("sum(out, x, x, dim=2)", (8, 1), np.float32, r"dim is 2, but must be in 0\.\.1"),
        ("sum(out, x, x)", (1, 16), np.float32, r"each row .* gives \[8, 1\]"),
        ("sum(out, x, x, dim=1)", (1, 8), np.float32, r"each column .* gives \[1, 16\]"),
        ("sum(out, x, x, dim=1)", (8, 1), np.float32, "needs a row-major tile"),
        ("sum(out, x, x)", (8, 1), BF16, "with dim=0 it must be"),
        ("sum(out, x)", (8, 1), np.float32, "`tmp` is missing"),
        ("argmax(out, x)", (8, 1), np.float32, "out must be DT_INT32 or DT_UINT32"),
    ],
)
def test_a_bad_reduction_is_refused(call, shape, dtype, message):
    with pytest.raises(errors.PyptoProError, match=message):
        run(f"pl.{call}", out=np.zeros(shape, dtype), x=np.zeros((8, 16), dtype))
