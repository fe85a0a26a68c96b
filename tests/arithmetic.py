"""What the elementwise ops should give, from NumPy, with its special cases spelled out."""

import numpy as np


def is_int(array):
    return array.dtype.kind in "iu"


def rounded(values, dtype):
    """As `dtype`, with every NaN the positive quiet one."""
    with np.errstate(all="ignore"):
        return np.where(np.isnan(values), np.nan, values).astype(dtype)


def widened(function):
    """`function` on integers as they are, and on floats as fp32."""

    def apply(*arrays):
        with np.errstate(all="ignore"):
            if is_int(arrays[0]):
                return function(*arrays)
            return rounded(function(*(x.astype(np.float32) for x in arrays)), arrays[0].dtype)

    return apply


@widened
def div(a, b):
    if not is_int(a):
        return a / b
    return np.where(b == 0, ~a.dtype.type(0), (a - np.fmod(a, b)) // b)


@widened
def rem(a, b):
    return np.where(b == 0, a, np.fmod(a, b)) if is_int(a) else np.fmod(a, b)


@widened
def maximum(a, b):
    return np.where((a == 0) & (b == 0), a + b, np.maximum(a, b))


@widened
def minimum(a, b):
    return np.where((a == 0) & (b == 0), -(-a - b), np.minimum(a, b))


def relu(a):
    return maximum(a, np.zeros_like(a))


add, sub, mul = map(widened, (np.add, np.subtract, np.multiply))
