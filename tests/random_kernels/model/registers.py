"""Vector functions. A register is an array of 256 bytes, and a mask has a bool for each lane."""

from functools import partial

import numpy as np

from random_kernels.model import lanes
from random_kernels.model.memory import element

REGISTER_BYTES = 256


def spread(values):
    first = values[0]
    return [
        x if isinstance(x, np.ndarray) else np.full(len(first), element(x, first.dtype))
        for x in values
    ]


def masked(function, *operands):
    *values, active = operands
    result = function(*spread(values))
    return np.where(active, result, np.zeros_like(result))


def update_mask(count, dtype):
    return np.arange(REGISTER_BYTES // dtype.itemsize) < int(count)


def load_align(tile, offset):
    return tile.onwards[offset:][: REGISTER_BYTES // tile.dtype.itemsize].copy()


def store_align(tile, register, active, offset):
    tile.onwards[offset:][: len(register)][active] = register[active]


UNCHANGED_NAMES = ["add", "sub", "mul", "div", "max", "min", "abs", "neg", "relu", "sqrt"]
CALLS = {
    **{
        name: partial(masked, lanes.by_short_name(name))
        for name in [*UNCHANGED_NAMES, "and_", "or_", "xor", "not_"]
    },
    **{
        f"{name}s": partial(masked, lanes.by_short_name(name))
        for name in ["add", "sub", "mul", "max", "min"]
    },
    **{name: partial(masked, f) for name, f in lanes.COMPARISONS.items()},
    **{call.__name__: call for call in (update_mask, load_align, store_align)},
    "select": lambda a, b, active: np.where(active, a, b),
    "mem_bar": lambda mode: None,
}
