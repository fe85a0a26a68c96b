"""Arithmetic on arrays, which tiles and registers share."""

import numpy as np

from helpers import arithmetic, formats
from helpers.arithmetic import add, is_int, relu, rounded

NAMES = {np.dtype(host): name for name, host in formats.HOST.items()}


def bits(x):
    return x.view(f"u{x.itemsize}")


def sign_bit(x):
    return bits(np.array(-0.0, x.dtype))


def neg(x):
    return -x if is_int(x) else (bits(x) ^ sign_bit(x)).view(x.dtype)


def magnitude(x):
    return np.abs(x) if is_int(x) else (bits(x) & ~sign_bit(x)).view(x.dtype)


def shl(x, count):
    return np.where(bits(count) < 8 * x.itemsize, x << count, 0).astype(x.dtype)


def shr(x, count):
    beyond = np.where(x < 0, ~x.dtype.type(0), x.dtype.type(0))
    return np.where(bits(count) < 8 * x.itemsize, x >> count, beyond)


def fused(a, b, c):
    """a * b + c, rounded once: the product is exact in fp64, and the sum is rounded to odd."""
    if is_int(a):
        return a * b + c
    product, addend = a.astype(float) * b.astype(float), c.astype(float)
    total = product + addend
    part = total - product
    lost = (product - (total - part)) + (addend - part)
    nudged = np.isfinite(total) & (lost != 0) & (bits(total) % 2 == 0)
    total = np.where(nudged, np.nextafter(total, np.copysign(np.inf, lost)), total)
    if c.itemsize == 2:
        total = formats.to_small_float(total, NAMES[c.dtype], "RINT")
    return rounded(total, c.dtype)


def cast(x, dtype, mode, one_row):
    source, target = NAMES[x.dtype], NAMES[dtype]
    if mode == "NONE" or (mode == "ODD" and (source, target) != ("FP32", "FP16")):
        mode = "TRUNC" if "INT" in target else "RINT"
    values = formats.convert(bits(x), source, target, mode, one_row)
    return values if "INT" in target else np.where(np.isnan(values), np.nan, values).astype(dtype)


def comparison(function):
    return lambda a, b: function(*(x if is_int(x) else x.astype(np.float32) for x in (a, b)))


COMPARISONS = {
    "eq": comparison(np.equal),
    "ne": comparison(np.not_equal),
    "lt": comparison(np.less),
    "le": comparison(np.less_equal),
    "gt": comparison(np.greater),
    "ge": comparison(np.greater_equal),
}
ELEMENTWISE = {
    **{
        name: getattr(arithmetic, name)
        for name in ["add", "sub", "mul", "div", "maximum", "minimum", "relu"]
    },
    "and_": np.bitwise_and,
    "or_": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not_": np.invert,
    "shl": shl,
    "shr": shr,
    "neg": neg,
    "abs": magnitude,
    **{name: getattr(arithmetic, name) for name in ["sqrt", "rsqrt", "recip"]},
    "addc": lambda a, b, c: add(add(a, b), c),
}
# The first argument is what `out` held.
ACCUMULATING = {
    "fused_mul_add": fused,
    "fused_mul_add_relu": lambda out, a, b: relu(fused(out, a, b)),
    "mul_add_dst": lambda out, a, b: fused(a, b, out),
    "axpy": lambda out, x, alpha: fused(x, alpha, out),
}
SHORT = {"max": "maximum", "min": "minimum"}


def by_short_name(name):
    return ELEMENTWISE[SHORT.get(name, name)]
