"""What the elementwise ops should give, from NumPy, with its special cases spelled out."""

import ml_dtypes
import numpy as np


def is_int(array):
    return array.dtype.kind in "iu"


def rounded(values, dtype):
    """As `dtype`, with every NaN the device's, which has every bit set but the sign."""
    signed = np.dtype(f"i{np.dtype(dtype).itemsize}")
    with np.errstate(all="ignore"):
        bits = np.asarray(values).astype(dtype).view(signed)
        return np.where(np.isnan(values), np.iinfo(signed).max, bits).astype(signed).view(dtype)


def flushed(x):
    """With each subnormal a zero of its sign."""
    if is_int(x):
        return x
    with np.errstate(all="ignore"):
        return np.where(abs(x) < ml_dtypes.finfo(x.dtype).smallest_normal, x * x.dtype.type(0), x)


def widened(function):
    """`function` on integers as they are, and on floats as fp32."""

    def apply(*arrays):
        with np.errstate(all="ignore"):
            if is_int(arrays[0]):
                return function(*arrays)
            return rounded(function(*(x.astype(np.float32) for x in arrays)), arrays[0].dtype)

    return apply


def flushing(function):
    """`function` reading and writing a subnormal as 0."""
    return lambda *arrays: flushed(function(*map(flushed, arrays)))


def by_zero(dtype):
    """What an integer's division by 0 gives, and its remainder too."""
    return dtype.type(0) if dtype.itemsize == 8 else ~dtype.type(0)


@widened
def precise_div(a, b):
    if not is_int(a):
        return a / b
    return np.where(b == 0, by_zero(a.dtype), (a - np.fmod(a, b)) // b)


def rem_by_scalar(a, b):
    """Floats take each step in fp32, and come back to fp16 toward zero."""
    with np.errstate(all="ignore"):
        if is_int(a):
            return np.where(
                b == 0, by_zero(a.dtype), (np.fmod if a.itemsize == 8 else np.mod)(a, b)
            )
        x, y = a.astype(np.float32), b.astype(np.float32)
        rest = x - np.floor(div(x, y)) * y
        near = rest.astype(a.dtype)
        return rounded(np.where(abs(near) > abs(rest), np.nextafter(near, 0), near), a.dtype)


def rem(a, b):
    """Between tiles, a remainder of the wrong sign gets the divisor added."""
    rest = rem_by_scalar(a, b)
    with np.errstate(invalid="ignore"):
        return rest if is_int(a) else np.where(mul(rest, b) < 0, add(rest, b), rest)


@widened
def maximum(a, b):
    return np.where((a == 0) & (b == 0), a + b, np.maximum(a, b))


@widened
def minimum(a, b):
    return np.where((a == 0) & (b == 0), -(-a - b), np.minimum(a, b))


def relu(a):
    return maximum(a, np.zeros_like(a))


def recip(a):
    return div(np.ones_like(a), a)


def rsqrt(a):
    return recip(sqrt(a))


add, sub, mul, neg = map(widened, (np.add, np.subtract, np.multiply, np.negative))
div, sqrt = map(flushing, (precise_div, widened(np.sqrt)))
