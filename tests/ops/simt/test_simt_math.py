"""The SIMT math library and conversions, against NumPy, SciPy and exact Python arithmetic."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from scipy import special

import tilelab
from helpers.harness import (
    BF16,
    FLOATS,
    INTS,
    NUMBERS,
    PL_DTYPES,
    assert_same_bits,
    edge_values,
    run,
)
from helpers.simt_math import evaluate, every_value, samples, tuples, ulp_error

HALVES = [np.float16, BF16]
HALF_ULP = 0.501  # The references have rounding errors of their own.


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def wide(array):
    return array.astype(np.float64) * 1  # The product makes a signalling NaN quiet.


def round_away(x):
    return np.copysign(np.floor(np.abs(x) + 0.5), x)


def sinpi(x):
    whole = np.rint(x)
    return np.where(x - whole == 0, 0 * x, np.sin(np.pi * (x - whole)) * (1 - 2 * (whole % 2)))


def cospi(x):
    return sinpi(np.fmod(x, 2) + 0.5) + 0.0


def bessel(function, order, x):
    """SciPy's general routines give NaN at the infinities, and lose the phase of a huge x."""
    shift = (order / 2 + (0.25 if function is special.jv else 0.75)) * np.pi
    size, mu = np.abs(x), 4.0 * order**2
    cosine = np.cos(size) * np.cos(shift) + np.sin(size) * np.sin(shift)
    sine = np.sin(size) * np.cos(shift) - np.cos(size) * np.sin(shift)
    far = np.sqrt(2 / np.pi / size) * (cosine - sine * (mu - 1) / (8 * size))
    value = np.where(np.isinf(x), 0.0, np.where(size > 1e9, far, function(order, size)))
    if function is special.yv:
        return np.where(x < 0, np.nan, np.where(np.isnan(value) & (size < 1), -np.inf, value))
    keeps_sign = (order == 1) | (np.isfinite(x) & (x != 0))
    return np.where(np.signbit(x) & (order % 2 == 1) & keeps_sign, -value, value)


def same_as_numpy(names):
    return {name: getattr(np, name) for name in names.split()}


OF_ANY_FLOAT = same_as_numpy("sqrt exp exp2 log log2 log10 sin cos tanh floor ceil trunc rint abs")
OF_ANY_FLOAT |= {"rsqrt": lambda x: 1 / np.sqrt(x), "exp10": special.exp10, "round": round_away}
OF_FP32 = same_as_numpy("log1p expm1 tan sinh cosh cbrt") | {
    **{
        f"a{name}": getattr(np, f"arc{name}")
        for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
    },
    "logb": lambda x: np.floor(np.log2(np.abs(x))),
    "saturate": lambda x: np.where(x > 0, np.minimum(x, 1), 0),
    "rcbrt": lambda x: 1 / np.cbrt(x),
    "sinpi": sinpi,
    "cospi": cospi,
    "tanpi": lambda x: np.where(x % 1 == 0, 0 * x, sinpi(x) / cospi(x)),
    "erf": special.erf,
    "erfc": special.erfc,
    "erfcx": special.erfcx,
    "erfinv": lambda x: np.copysign(special.erfinv(x), x),
    "erfcinv": lambda x: special.erfcinv(x) + 0.0,
    "normcdf": special.ndtr,
    "normcdfinv": special.ndtri,
    "lgamma": lambda x: np.where(np.isinf(x), np.inf, special.gammaln(x)),
    "tgamma": special.gamma,
    "j0": lambda x: bessel(special.jv, 0, x),
    "j1": lambda x: bessel(special.jv, 1, x),
    "y0": lambda x: bessel(special.yv, 0, x),
    "y1": lambda x: bessel(special.yv, 1, x),
    "cyl_bessel_i0": lambda x: special.i0(np.clip(x, -200, 200)),
    "cyl_bessel_i1": lambda x: np.copysign(special.i1(np.clip(x, -200, 200)), x),
}


def errors(references, **operands):
    """The error in ULP of each function that is named, called on all the operands."""
    arrays = list(operands.values())
    calls = [f"{name}({', '.join(operands)})" for name in references]
    found = {}
    for name, actual in zip(references, evaluate(calls, arrays[0].dtype, **operands), strict=True):
        try:
            found[name] = ulp_error(actual, references[name](*map(wide, arrays)))
        except AssertionError as error:
            raise AssertionError(f"{name}: {error}") from None
    return found


def assert_correctly_rounded(references, **operands):
    assert {n: e for n, e in errors(references, **operands).items() if e > HALF_ULP} == {}


@pytest.mark.parametrize("dtype", HALVES)
def test_functions_of_every_narrow_float(dtype):
    with tilelab.options(check="off"):  # They would take most of the time.
        assert_correctly_rounded(OF_ANY_FLOAT | {"rcp": np.reciprocal}, x=every_value(dtype))


def test_functions_of_one_fp32():
    assert_correctly_rounded(OF_ANY_FLOAT | OF_FP32, x=samples(np.float32))


def larger(a, b):
    return np.where((a == 0) & (b == 0), a + b, np.fmax(a, b))


def smaller(a, b):
    return -larger(-a, -b)


def ieee_remainder(a, b):
    return math.remainder(a, b) if math.isfinite(a) and b != 0 else math.nan


def norm(*parts):
    return np.hypot.reduce(parts)


def reciprocal_norm(*parts):
    return 1 / norm(*parts)


def test_functions_of_several_fp32():
    a, b = tuples(np.float32, 2)
    references = same_as_numpy("fmod copysign hypot") | {
        "pow": np.power,
        "atan2": np.arctan2,
        "remainder": np.vectorize(ieee_remainder),
        "fdim": lambda a, b: np.where(a <= b, 0, a - b),
        "nextafter": lambda a, b: wide(
            np.where(a == b, a, np.nextafter(np.float32(a), np.float32(b)))
        ),
        "rhypot": reciprocal_norm,
        "max": larger,
        "min": smaller,
    }
    assert_correctly_rounded(references, a=a, b=b)
    a, b, c, d = tuples(np.float32, 4)
    assert_correctly_rounded({"norm3d": norm, "rnorm3d": reciprocal_norm}, a=a, b=b, c=c)
    assert_correctly_rounded({"norm4d": norm, "rnorm4d": reciprocal_norm}, a=a, b=b, c=c, d=d)


@pytest.mark.parametrize("dtype", HALVES)
def test_extremes_and_comparisons_of_narrow_floats(dtype):
    a, b = tuples(dtype, 2, 256)
    unordered = np.isnan(a) | np.isnan(b)
    references = {
        "max": larger,
        "min": smaller,
        "max_nan": lambda a, b: np.where(unordered, np.nan, larger(a, b)),
        "min_nan": lambda a, b: np.where(unordered, np.nan, smaller(a, b)),
    }
    assert_correctly_rounded(references, a=a, b=b)
    calls = [f"{name}(a, b)" for name in ["equ", "geu", "gtu", "leu", "ltu"]]
    x, y = wide(a), wide(b)
    expected = np.array([x == y, x >= y, x > y, x <= y, x < y]) | unordered
    np.testing.assert_array_equal(evaluate(calls, np.int32, a=a, b=b), expected)


ROUNDERS = {
    "RINT": round,
    "ROUND": lambda x: math.floor(abs(x) + Fraction(1, 2)) * (1 if x > 0 else -1),
    "FLOOR": math.floor,
    "CEIL": math.ceil,
    "TRUNC": math.trunc,
    "ODD": lambda x: x if x.denominator == 1 else math.floor(x) | 1,
}


def rounded(x, dtype, mode):
    """A Python number or a Fraction, rounded to `dtype` in exact arithmetic."""
    if np.dtype(dtype).kind in "iu":
        limits = np.iinfo(dtype)
        whole = 0 if x != x else x if math.isinf(x) else ROUNDERS[mode](Fraction(x))
        return min(max(whole, limits.min), limits.max)
    if x == 0 or not math.isfinite(x):
        return float(x)
    info = ml_dtypes.finfo(dtype)
    exponent = math.frexp(x)[1] - 1
    exponent -= Fraction(2) ** exponent > abs(x)
    place = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    size = abs(ROUNDERS[mode](Fraction(x) / place) * place)
    if size > float(info.max):
        stops = mode in ("TRUNC", "ODD", "FLOOR" if x > 0 else "CEIL")
        size = float(info.max) if stops else math.inf
    return math.copysign(size, x)


def assert_same_numbers(actual, expected):
    expected = np.array(expected, actual.dtype)
    known = expected == expected
    np.testing.assert_array_equal(actual == actual, known)
    assert_same_bits(actual[known], expected[known])


@pytest.mark.parametrize("dtype", FLOATS)
def test_fma_rounds_once(dtype):
    def fused(a, b, c):
        if not math.isfinite(a * b + c) or a * b + c == 0:
            return a * b + c
        return rounded(Fraction(a) * Fraction(b) + Fraction(c), dtype, "RINT")

    # The product is a tie, which an addend too small for a double's sum must break.
    info = ml_dtypes.finfo(dtype)
    tiny = float(info.smallest_subnormal)
    ties = [[1.5] * 3, [1 + float(info.eps)] * 3, [tiny, -tiny, 0]]
    a, b, c = (
        np.append(x, np.array(t, dtype)) for x, t in zip(tuples(dtype, 3, 256), ties, strict=True)
    )
    expected = np.vectorize(fused)(wide(a), wide(b), wide(c))
    assert_same_numbers(evaluate(["fma(a, b, c)"], dtype, a=a, b=b, c=c)[0], expected)
    if dtype in HALVES:
        actual = evaluate(["fma_relu(a, b, c)"], dtype, a=a, b=b, c=c)[0]
        assert_same_numbers(actual, np.where(expected <= 0, 0, expected))


@pytest.mark.parametrize("dtype", FLOATS)
def test_functions_from_floats_to_integers(dtype):
    x = samples(dtype, 256)
    values = wide(x).tolist()
    expected = {"isnan(x)": np.isnan(x), "isinf(x)": np.isinf(x)}
    for mode in ("RINT", "ROUND") if dtype is np.float32 else ():
        expected[f"{mode.lower()}(x, dtype=pl.DT_INT64)"] = [
            rounded(v, np.int64, mode) for v in values
        ]
    if dtype is not BF16:
        expected["isfinite(x)"] = np.isfinite(x)
    if dtype is np.float32:
        expected["signbit(x)"] = np.signbit(x)
        expected["ilogb(x)"] = np.select(
            [np.isinf(x), np.isnan(x) | (x == 0)], [2**31 - 1, -(2**31)], np.frexp(x)[1] - 1
        )
    assert evaluate(expected, np.int64, x=x).tolist() == [list(e) for e in expected.values()]


def test_scaling_by_a_power_of_two():
    x = samples(np.float32, 512)
    n = np.resize([*range(-300, 300, 7), 2**31 - 1, -(2**31)], len(x))
    calls = ["ldexp(x, n)", "scalbn(x, n)", "scalbn(x, far)"]
    actual = evaluate(calls, np.float32, x=x, n=np.int32(n), far=n << 32)
    assert_same_numbers(actual, [np.ldexp(x, np.int32(e)) for e in (n, n, np.sign(n) * 1000)])


@pytest.mark.parametrize("name, reference", [("jn", special.jv), ("yn", special.yv)])
def test_bessel_functions_of_any_order(name, reference):
    x = np.tile(samples(np.float32, 128), 7)
    order = np.repeat(np.int32([-1, 0, 1, 2, 3, 5, 20]), len(x) // 7)
    actual = evaluate([f"{name}(order, x)"], np.float32, order=order, x=x)[0]
    expected = np.where(order < 0, np.nan, bessel(reference, order, wide(x)))
    assert ulp_error(actual, expected) <= HALF_ULP


def wrapped(values, dtype):
    return np.array([value % 2**64 for value in values], np.uint64).astype(dtype)


def low_24(a, signed):
    return (a + signed * 2**23) % 2**24 - signed * 2**23


@pytest.mark.parametrize("dtype", INTS)
def test_integer_functions(dtype):
    bits, signed = np.iinfo(dtype).bits, np.iinfo(dtype).min < 0
    a, b = tuples(dtype, 2, 256)
    c = np.resize(samples(np.uint32, 256, seed=9), len(a))
    cases = {"max(a, b)": (dtype, lambda a, b, c: max(a, b))}
    cases["min(a, b)"] = dtype, lambda a, b, c: min(a, b)
    if bits >= 32:
        cases["mul_hi(a, b)"] = dtype, lambda a, b, c: a * b >> bits
    if bits >= 32 and signed:
        cases["abs(a)"] = dtype, lambda a, b, c: abs(a)
        cases["clz(a)"] = np.int32, lambda a, b, c: bits - (a % 2**bits).bit_length()
        cases["ffs(a)"] = np.int32, lambda a, b, c: (a & -a).bit_length()
    if bits >= 32 and not signed:
        cases["popcount(a)"] = np.int32, lambda a, b, c: a.bit_count()
        cases["brev(a)"] = dtype, lambda a, b, c: int(f"{a:0{bits}b}"[::-1], 2)
    if bits == 32:
        cases["hadd(a, b)"] = dtype, lambda a, b, c: (a + b) // 2
        cases["rhadd(a, b)"] = dtype, lambda a, b, c: -(-(a + b) // 2)
        cases["mul24(a, b)"] = dtype, lambda a, b, c: low_24(a, signed) * low_24(b, signed)
        cases["mul_i32_to_i64(a, b)"] = np.int64, lambda a, b, c: a * b
        cases["sad(a, b, c)"] = np.uint32, lambda a, b, c: abs(a - b) + c
    if dtype is np.uint32:
        cases["byte_perm(a, b, c)"] = (
            dtype,
            lambda a, b, c: sum(
                (a | b << 32).to_bytes(8, "little")[c >> 4 * i & 7] << 8 * i for i in range(4)
            ),
        )
    # A wide output shows a result that has the wrong sign or is not wrapped.
    for call, actual in zip(cases, evaluate(cases, np.int64, a=a, b=b, c=c), strict=True):
        result, reference = cases[call]
        expected = wrapped(map(reference, a.tolist(), b.tolist(), c.tolist()), result)
        np.testing.assert_array_equal(actual, expected.astype(np.int64), call)


def cast_modes(source, target):
    five = ["RINT", "ROUND", "FLOOR", "CEIL", "TRUNC"]
    floats = [dtype for dtype in (source, target) if dtype in FLOATS]
    bits = next((np.iinfo(dtype).bits for dtype in (source, target) if dtype in INTS), 32)
    if not floats or source is target or (source in HALVES and target is np.float32):
        return ["NONE"]
    if np.float32 in floats:
        return ["NONE", *five, *["ODD"] * (target is np.float16)] if bits >= 32 else []
    if bits == 8:
        return ["TRUNC"] if source in HALVES else []
    return five if bits >= 32 else ["RINT", "FLOOR", "CEIL", "TRUNC"]


def cast_call(target, mode):
    return f"cast(x, pl.{PL_DTYPES[np.dtype(target)]!r}, mode=pl.RoundMode.CAST_{mode})"


@pytest.mark.parametrize("source", NUMBERS)
def test_every_cast_in_every_mode(source):
    ties = [(1 << bits) + odd for bits in (8, 11, 24) for odd in (1, 3)]
    x = np.append(samples(source, 64), np.array(ties + [-t for t in ties]).astype(source))
    values = (wide(x) if source in FLOATS else x).tolist()
    for target in NUMBERS:
        if not (modes := cast_modes(source, target)):
            continue
        results = evaluate([cast_call(target, mode) for mode in modes], target, x=x)
        for mode, actual in zip(modes, results, strict=True):
            rule = mode.replace("NONE", "RINT" if target in FLOATS else "TRUNC")
            if source in INTS and target in INTS:
                assert_same_bits(actual, x.astype(target))
                continue
            carried = values
            if source in INTS and x.itemsize == 8 and actual.itemsize == 2:
                first = "RINT" if (source, target) == (np.uint64, BF16) else rule
                carried = [rounded(v, np.float32, first) for v in values]
            assert_same_numbers(actual, [rounded(v, target, rule) for v in carried])


def test_64_bit_integer_is_rounded_twice_on_its_way_to_a_half():
    x = np.int64([2**40 + 2**32 + 1])  # Just above a tie of BF16, which FP32 makes a tie.

    assert evaluate([cast_call(BF16, "RINT")], BF16, x=x)[0, 0] == 2**40


@pytest.mark.parametrize("real", FLOATS)
@pytest.mark.parametrize("kind", "iu")
def test_bitcast_keeps_every_bit(real, kind):
    whole = np.dtype(f"{kind}{np.dtype(real).itemsize}")
    edges = edge_values(real).view(whole)
    x = np.concatenate([samples(whole, 256), edges, edges + 1])  # With signalling NaNs.
    for source, target in [(whole, np.dtype(real)), (np.dtype(real), whole)]:
        call = f"bitcast(x, pl.{PL_DTYPES[target]!r})"
        assert_same_bits(evaluate([call], target, x=x.view(source))[0], x.view(target))


def test_a_literal_takes_the_dtype_of_its_place():
    calls = ["max(h, 0.1)", "fma(2, h, 1)", "sqrt(4)", "max(1, 2.5)", "popcount(255)", "min(7, u)"]
    calls += ["ldexp(3, 2)", "bitcast(0x3FC00000, pl.DT_FP32)", "round(2.5, dtype=pl.DT_FP32)"]
    actual = evaluate(calls, np.float32, h=np.float16([-3]), u=np.uint8([200]))
    assert actual[:, 0].tolist() == [float(np.float16(0.1)), -5, 2, 2.5, 8, 7, 12, 1.5, 3]


def test_arithmetic_gives_the_devices_nan():
    x = np.uint32([0xBF800000, 0xFFC12345, 0x7F800001]).view(np.float32)
    actual = evaluate(["sqrt(x)", "log(x)", "erfcinv(x)"], np.float32, x=x)
    assert (actual.view(np.uint32) == 0x7FFFFFFF).all()


@pytest.mark.parametrize(
    "call, message",
    [
        ("erf(h)", "`value` must be DT_FP32, not DT_FP16"),
        ("rcp(x)", "must be DT_FP16 or DT_BF16, not DT_FP32"),
        ("max(x, h)", "`lhs` is DT_FP32 and `rhs` is DT_FP16, but they must have one dtype"),
        ("max(n, 1.5)", "`rhs` must be an integer here, not 1.5"),
        ("max(h, 1e6)", "DT_FP16 cannot hold"),
        ("popcount(n)", "must be DT_UINT32 or DT_UINT64, not DT_INT32"),
        ("popcount(-1)", "cannot hold the scalar -1"),
        ("sad(n, n, n)", "`addend` must be DT_UINT32, not DT_INT32"),
        ("sqrt(x_gm)", "`value` must be a scalar, not a tensor"),
        ("rint(x, dtype=pl.DT_INT32)", "`dtype` must be DT_INT64 or DT_FP32, not DT_INT32"),
        ("round(h, dtype=pl.DT_INT64)", "`dtype` must be DT_FP16, not DT_INT64"),
        ("cast(x, pl.DT_INT8)", "no cast from DT_FP32 to DT_INT8"),
        ("cast(h, pl.DT_INT8)", "takes mode=pl.RoundMode.CAST_TRUNC, not CAST_NONE"),
        ("bitcast(x, pl.DT_INT16)", "can be read as DT_INT32 or DT_UINT32, not as DT_INT16"),
        ("jn(n, x)", "orders above 65536 are not supported"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(Exception, match=message):
        evaluate([call], np.float32, x=np.float32([1]), h=np.float16([1]), n=np.int32([2**31 - 1]))


def test_only_simt_code_has_the_library():
    with pytest.raises(Exception, match="only SIMT code can call this"):
        run("y = pl.simt.sqrt(x)", x=np.float32(4))


NANS = np.uint32([0x7FD00A0B, 0xFFC00001, 0x7F800777])  # The last is signalling.


@pytest.mark.parametrize(
    "calls, expected",
    [
        ("cbrt(x) rcbrt(x) exp2(x) exp10(x) expm1(x) log2(x) logb(x) cospi(x)", NANS),
        ("ldexp(x,3) scalbn(x,-3) fdim(x,1) fdim(1,x) fdim(x,y) max(y,x) min(y,x)", NANS),
        ("cosh(x) abs(x)", NANS & 0x7FFFFFFF),
        ("asin(x) atan(x) sinh(x) tanh(x)", NANS | 0x7FFFFFFF),
        ("exp(x) log(x) sqrt(x) sin(x) sinpi(x) nextafter(x,1) atan2(x,1)", [0x7FFFFFFF] * 3),
        ("warp_reduce_add(x) warp_reduce_max(x)", [0x7FFFFFFF] * 3),
        ("saturate(x)", [0] * 3),
    ],
)
def test_the_bits_that_a_nan_operand_gives(calls, expected):
    x = NANS.view(np.float32)
    for row in evaluate(calls.split(), np.float32, x=x, y=np.roll(x, 1)):
        np.testing.assert_array_equal(row.view(np.uint32), expected)
