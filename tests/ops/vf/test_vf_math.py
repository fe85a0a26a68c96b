"""Arithmetic, logic, compares and fills on registers."""

import operator
import textwrap

import numpy as np
import pytest

import tilelab
from helpers.harness import (
    BF16,
    FLOATS,
    NUMBERS,
    PL_DTYPES,
    assert_same_bits,
    define,
    random_bits,
    run,
)
from tilelab import errors

REALS = [np.float16, np.float32]


def compute(code, like=None, **operands):
    """The register `r` after `code`. Arrays arrive as registers, and `m` as the mask `p`."""
    arrays = {k: v for k, v in operands.items() if isinstance(v, np.ndarray)}
    scalars = {k: v for k, v in operands.items() if isinstance(v, np.generic)}
    like = np.dtype(like or operands["a"].dtype)
    lines = ["every = vf.create_mask(dtype=pl.DT_UINT8)"]
    lines += [f"{name} = vf.load_align({name}_tile)" for name in arrays]
    lines += ["p = vf.ne(m, 0, every)" if "m" in arrays else "p = every"]
    lines += [*code.split("; "), "vf.store_align(out, r, every)"]
    names = ", ".join(["out", *(f"{name}_tile" for name in arrays), *scalars])
    body = textwrap.indent("\n".join(lines), "    ")
    function = define(f"@pl.vector_function\ndef kernel({names}):\n{body}", T=PL_DTYPES[like])
    tiles = {f"{name}_tile": array[None] for name, array in arrays.items()}
    out = np.ones((1, 256 // like.itemsize), like)
    return run(f"f({names})", f=function, out=out, **tiles, **scalars).out[0]


def registers(dtype, count=2):
    """Random registers, and last the 0s and 1s of a mask."""
    rng, size = np.random.default_rng(0), np.dtype(dtype).itemsize
    values = [random_bits(rng, dtype, 256 // size) for _ in range(count)]
    return *values, rng.integers(0, 2, 256 // size).astype(f"u{size}")


def moderate(dtype, count):
    """Whole numbers whose sums and products are exact in every dtype."""
    lanes = 256 // np.dtype(dtype).itemsize
    return np.random.default_rng(1).integers(-9, 10, (count, lanes)).astype(dtype)


def check(got, expected, m, rest=0):
    expected = np.where(m, expected, rest).astype(got.dtype)
    if got.dtype in FLOATS:
        got, expected = got.astype(np.float32), expected.astype(np.float32)
    np.testing.assert_array_equal(got, expected)


def flushed(x):
    return np.where(abs(x) < np.finfo(x.dtype).tiny, np.copysign(0, x), x).astype(x.dtype)


def cases(table):
    return pytest.mark.parametrize(
        ("code", "reference", "dtype"),
        [
            pytest.param(code, reference, dtype, id=f"{code}-{np.dtype(dtype).name}")
            for code, reference, dtypes in table
            for dtype in dtypes
        ],
    )


@pytest.fixture(autouse=True)
def _quiet_numpy():
    with np.errstate(all="ignore"):
        yield


@cases(
    [
        ("add(a, b, p)", operator.add, NUMBERS),
        ("sub(a, b, p)", operator.sub, [np.uint8, BF16, np.float32]),
        ("mul(a, b, p)", operator.mul, [np.int16, np.float16, np.float32]),
        ("div(a, b, p, precision=True)", operator.truediv, REALS),
        ("max(a, b, p)", np.maximum, [np.int8, np.uint32, np.float32]),
        ("min(a, b, p)", np.minimum, [np.int64, np.float16, np.float32]),
        ("abs_sub(a, b, p)", lambda a, b: abs(a - b), REALS),
        ("prelu(a, b, p)", lambda a, b: np.where(a > 0, a, a * b), REALS),
        ("leaky_relu(a, 0.25, p)", lambda a, b: np.where(a >= 0, a, a * 0.25), REALS),
        ("adds(a, 3, p)", lambda a, b: a + 3, [np.uint8, np.float32]),
        ("subs(a, 1.5, p)", lambda a, b: a - 1.5, [np.float16]),
        ("muls(a, -3, p)", lambda a, b: a * -3, [np.int64, np.float32]),
        ("maxs(a, 1, p)", lambda a, b: np.maximum(a, 1), [np.int16]),
        ("mins(a, 1, p)", lambda a, b: np.minimum(a, 1), [np.float32]),
        ("abs(a, p)", lambda a, b: abs(a), [np.int8, np.float32]),
        ("neg(a, p)", lambda a, b: -a, [np.int32, np.float16]),
        ("relu(a, p)", lambda a, b: np.maximum(a, 0), [np.int32, np.float32]),
        ("sqrt(a, p, precision=True)", lambda a, b: np.sqrt(a), REALS),
        ("and_(a, b, p)", operator.and_, [np.uint16]),
        ("or_(a, b, p)", operator.or_, [np.int8]),
        ("xor(a, b, p, dtype=T)", operator.xor, [np.int32]),
        ("not_(a, p)", lambda a, b: ~a, [np.uint64]),
        ("shift_left(a, 3, p)", lambda a, b: a << 3, [np.uint8]),
        ("shift_right(a, 5, p)", lambda a, b: a >> 5, [np.int16, np.uint32]),
        ("shift_right(a, vf.and_(b, vf.full(63), p), p)", lambda a, b: a >> (b & 63), [np.int32]),
        ("full(7, p, dtype=T)", lambda a, b: 7, [np.int8, BF16, np.uint64]),
        ("full(a, p)", lambda a, b: a[0], [np.int16]),
        ("full(a, p, pos=pl.DuplicatePos.HIGHEST)", lambda a, b: a[-1], [np.uint32]),
    ]
)
@pytest.mark.usefixtures("isa")
def test_inactive_lanes_are_zero(code, reference, dtype):
    a, b, m = registers(dtype)

    check(compute(f"r = vf.{code}", a=a, b=b, m=m), reference(a, b), m)


@cases(
    [
        ("r = vf.add(a, b, p, mode=pl.MergeMode.MERGING)", operator.add, [np.int8, np.float32]),
        ("r = vf.max(a, b, p, mode=pl.MergeMode.MERGING)", np.maximum, [np.float16]),
        ("r = vf.full(2, p, dtype=T, mode=pl.MergeMode.MERGING)", lambda a, b: 2, [np.int64]),
        ("r = vf.move(a, p)", lambda a, b: a, [BF16]),
        ("r = vf.move_merg(r, a, p)", lambda a, b: a, [np.int32]),
        ("r = vf.select(a, r, p)", lambda a, b: a, [np.uint8, BF16, np.float32, np.int64]),
    ]
)
@pytest.mark.usefixtures("isa")
def test_inactive_lanes_are_kept(code, reference, dtype):
    a, b, old, m = registers(dtype, 3)

    check(compute(code, a=a, b=b, r=old, m=m), reference(a, b), m, old)


@pytest.mark.parametrize(("pattern", "active"), [("ALL", 64), ("H", 32), ("ALLF", 0)])
@pytest.mark.parametrize(
    ("name", "reference"),
    [("add", np.add), ("sub", np.subtract), ("mul", np.multiply), ("div", np.divide)],
)
@pytest.mark.usefixtures("isa")
def test_constant_masks_and_computed_nans(pattern, active, name, reference):
    a, b, _ = registers(np.float32)
    code = f"r = vf.{name}(a, b, vf.create_mask(pattern=pl.MaskPattern.{pattern}))"

    expected = reference(a, b)
    if name == "div":
        expected = flushed(flushed(a) / flushed(b))
    expected.view(np.uint32)[np.isnan(expected)] = 0x7FFFFFFF
    expected[active:] = 0
    assert_same_bits(compute(code, a=a, b=b), expected)


# The call, what it computes, and its result if the input is taken for 0.
SUBNORMAL_INPUTS = [
    ("sqrt(a, p, {})", np.sqrt, 0),
    ("ln(a, p, {})", np.log, -np.inf),
    ("log(a, p, {})", np.log, -np.inf),
    ("log2(a, p, {})", np.log2, -np.inf),
    ("log10(a, p, {})", np.log10, -np.inf),
    ("div(a, vf.full(0.125, dtype=T), p, {})", lambda a: a * 8, 0),
]


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize(("call", "exact", "plain"), SUBNORMAL_INPUTS)
def test_subnormal_is_read_as_zero_without_precision(call, exact, plain, dtype):
    a = np.full(256 // np.dtype(dtype).itemsize, np.finfo(dtype).tiny / 4, dtype)

    for option in ("", "precision=False", "precision='high'"):
        assert set(compute("r = vf." + call.format(option), a=a)) == {plain}
    precise = compute("r = vf." + call.format("precision=True"), a=a)
    np.testing.assert_allclose(precise, exact(a.astype(float)), rtol=2 * np.finfo(dtype).eps)


@pytest.mark.parametrize(
    ("api", "call", "keeps"),
    [
        ("2026-12", "exp(a, p)", False),
        ("2026-12", "exp_sub(a, vf.full(0.0), p)", False),
        ("2026-12", "exp(a, p, precision=True)", True),
        ("2026-08", "exp(a, p, precision=True)", False),
        ("2026-08", "sqrt(vf.mul(b, b, p), p, precision=True)", True),
    ],
)
def test_subnormal_result_needs_precision(api, call, keeps):
    a, b = np.float32([[-90], [2**-70]]).repeat(64, axis=1)

    with tilelab.options(api=api):
        got = compute(f"r = vf.{call}", a=a, b=b)

    exact = 2**-70 if "sqrt" in call else np.exp(-90.0)
    np.testing.assert_allclose(got, exact * keeps, rtol=1e-5)


@pytest.mark.parametrize("dtype", REALS)
def test_sloped_relu_goes_by_the_sign_of_a_zero(dtype):
    lanes = 256 // np.dtype(dtype).itemsize
    a, slopes = np.resize(dtype([0.0, -0.0]), lanes), np.resize(dtype([np.inf, 3]), lanes)

    assert_same_bits(compute("r = vf.leaky_relu(a, -2.0, p)", a=a), np.zeros_like(a))
    assert_same_bits(compute("r = vf.prelu(a, b, p)", a=a, b=slopes), a)


def test_mask_that_changes_in_a_loop_is_not_taken_for_constant():
    a, b = moderate(np.float32, 2)
    m = registers(np.float32)[-1]
    loop = "q = vf.create_mask(); for i in pl.range(n):;     r = vf.add(r, a, q);     q = p"

    check(compute(loop, a=a, r=b, m=m, n=np.int32(2)), b + 2 * a, m)


def test_merging_accumulates_round_a_loop():
    a, b, m = registers(np.int32)
    loop = "for i in pl.range(n):;     r = vf.add(r, a, p, mode=pl.MergeMode.MERGING)"

    check(compute(loop, a=a, r=b, m=m, n=np.int32(3)), b + 3 * a, m, b)


@pytest.mark.parametrize("name", ["eq", "ne", "lt", "le", "gt", "ge"])
@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.uint32, np.float32, np.int64])
@pytest.mark.usefixtures("isa")
def test_compare(name, dtype):
    a, b, m = registers(dtype)
    b[::5] = a[::5]
    code = f"r = vf.full(1, vf.{name}(a, b, p), dtype=T)"

    check(compute(code, a=a, b=b, m=m), getattr(operator, name)(a, b), m)


def test_cmp_dtype_compares_the_bits_as_other_lanes():
    a, b, _ = registers(np.uint16)
    code = "r = vf.full(1, vf.gt(a, b, p, cmp_dtype=T), dtype=T)"

    check(compute(code, np.int8, a=a, b=b), a.view(np.int8) > b.view(np.int8), True)


@pytest.mark.parametrize("dtype", [np.int16, np.float16, np.float32])
def test_run_time_scalar_takes_the_lanes_dtype(dtype):
    (a,) = moderate(dtype, 1)
    code = "r = vf.select(vf.muls(a, s, p), vf.full(s, dtype=T), vf.lt(a, s, p))"

    check(compute(code, a=a, s=np.int32(-3)), a * -3, a < -3, -3)


@cases(
    [
        ("exp(a, p)", lambda a, b: np.exp(a), REALS),
        ("ln(a, p)", lambda a, b: np.log(a), REALS),
        ("log(a, p, precision=False)", lambda a, b: np.log(a), [np.float32]),
        ("log2(a, p)", lambda a, b: np.log2(a), REALS),
        ("log10(a, p)", lambda a, b: np.log10(a), REALS),
        ("exp_sub(a, b, p)", lambda a, b: np.exp(a - b), [np.float32]),
    ]
)
@pytest.mark.usefixtures("isa")
def test_functions(code, reference, dtype):
    m = registers(dtype)[-1]
    a, b = np.random.default_rng(0).uniform(2, 4, (2, m.size)).astype(dtype)

    got = compute(f"r = vf.{code}", a=a, b=b, m=m)

    expected = reference(a.astype(float), b.astype(float)) * m
    np.testing.assert_allclose(got, expected, rtol=2 * float(np.finfo(dtype).eps))


@pytest.mark.parametrize(("layout", "first"), [("ZERO", 0), ("ONE", 1)])
def test_exp_sub_widens_every_other_half(layout, first):
    (a, b), m = moderate(np.float16, 2), registers(np.float16)[-1]
    code = f"r = vf.exp_sub(a, b, p, layout=pl.CastLayout.{layout}, dtype=T)"

    got = compute(code, np.float32, a=a, b=b, m=m)

    np.testing.assert_allclose(got, (np.exp(a.astype(float) - b) * m)[first::2], rtol=3e-7)


@cases(
    [
        ("mul_add_dst(a, b, p)", lambda r, a, b: a * b + r, [np.int16, BF16]),
        ("mul_add_dst_acc(r, a, b, p)", lambda r, a, b: a * b + r, [np.float32]),
        ("mul_dst_add(a, b, p)", lambda r, a, b: r * a + b, [np.float16]),
        ("mul_dst_add_acc(r, a, b, p)", lambda r, a, b: r * a + b, [np.float32]),
        ("axpy(a, 2.5, p)", lambda r, a, b: a * 2.5 + r, [np.float32]),
        ("axpy_acc(r, a, 3, p)", lambda r, a, b: a * 3 + r, [np.int64]),
    ]
)
def test_multiply_add(code, reference, dtype):
    (old, a, b), m = moderate(dtype, 3), registers(dtype)[-1]

    check(compute(f"r = vf.{code}", r=old, a=a, b=b, m=m), reference(old, a, b), m)


@pytest.mark.usefixtures("isa")
def test_multiply_add_rounds_once():
    a = np.full(64, 1 + 2**-12, np.float32)

    got = compute("r = vf.full(-1.0); r = vf.mul_add_dst(a, a, p)", a=a)

    check(got, 2**-11 + 2**-24, True)


@pytest.mark.parametrize("dtype", [np.int32, np.uint32])
@pytest.mark.parametrize(("results", "shift"), [("r, high", 0), ("low, r", 32)])
def test_long_product(dtype, results, shift):
    a, b, m = registers(dtype)
    product = a.astype(a.dtype.kind + "8") * b

    check(compute(f"{results} = vf.mull(a, b, p)", a=a, b=b, m=m), product >> shift, m)


@pytest.mark.parametrize(
    ("name", "start", "reference"), [("addc", "ALLF", operator.add), ("subc", "ALL", operator.sub)]
)
@pytest.mark.parametrize(("kept", "shift"), [("low", 0), ("high", 32)])
def test_carries_chain_into_64_bits(name, start, reference, kept, shift):
    a, b, c, d, m = registers(np.uint32, 4)
    code = (
        f"carry, low = vf.{name}(a, b, vf.create_mask(pattern=pl.MaskPattern.{start}), p); "
        f"carry, high = vf.{name}(c, d, carry, p); r = {kept}"
    )

    whole = reference(c.astype(np.uint64) << 32 | a, d.astype(np.uint64) << 32 | b)
    check(compute(code, a=a, b=b, c=c, d=d, m=m), whole >> shift, m)


@pytest.mark.parametrize(
    ("code", "reference"),
    [
        ("and_(x, y, p)", lambda x, y, p: x & y & p),
        ("or_(x, y, p)", lambda x, y, p: (x | y) & p),
        ("xor(x, y, p)", lambda x, y, p: (x ^ y) & p),
        ("not_(x, p)", lambda x, y, p: ~x & p),
        ("select(x, y, p)", lambda x, y, p: np.where(p, x, y)),
        ("move(x)", lambda x, y, p: x),
        ("move(x, p)", lambda x, y, p: x & p),
        ("move_merg(y, x, p)", lambda x, y, p: np.where(p, x, y)),
    ],
)
def test_masks_as_operands(code, reference):
    a, b, m = registers(np.int16)
    code = f"x = vf.gt(a, 0, every); y = vf.lt(b, 0, every); r = vf.full(1, vf.{code}, dtype=T)"

    check(compute(code, a=a, b=b, m=m), reference(a > 0, b < 0, m != 0), True)


def test_bitwise_ops_take_the_bits_of_any_register():
    a = registers(np.float32)[0]

    got = compute("r = vf.xor(a, vf.full(0x80000000, dtype=pl.DT_INT32), p)", a=a)

    assert_same_bits(got, -a)


@pytest.mark.usefixtures("isa")
def test_minus_zero_is_below_zero():
    a = np.tile(np.float32([0.0, -0.0]), 32)

    assert_same_bits(compute("r = vf.max(a, b, p)", a=a, b=-a), np.zeros_like(a))
    assert_same_bits(compute("r = vf.min(a, b, p)", a=a, b=-a), -np.zeros_like(a))


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("vf.add(a, n, p)", "`n` is DT_INT16, but the other lanes are DT_FP32"),
        ("vf.exp(n, p)", "has dtype DT_INT16"),
        ("vf.shift_left(a, 1, p)", "the lanes are DT_FP32"),
        ("vf.shift_left(n, -1, p)", "shift is -1"),
        ("vf.adds(n, 70000, p)", "cannot hold"),
        ("vf.and_(a, p, p)", "both be registers, or both masks"),
        ("vf.full(1, dtype=pl.DT_HF8)", "no scalars of DT_HF8"),
        ("vf.exp_sub(a, a, p, layout=pl.CastLayout.TWO)", "ZERO or ONE"),
    ],
)
def test_refused(code, words):
    with pytest.raises(errors.PyptoProError, match=words):
        compute(f"r = {code}", a=np.ones(64, np.float32), n=np.ones(128, np.int16))
