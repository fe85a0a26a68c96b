"""The ops on tiles. Each computes its whole result before it writes any."""

from functools import partial

import numpy as np

from helpers.arithmetic import add, is_int, neg, relu, rem, rem_by_scalar, rounded
from helpers.reductions import device_columns, device_indices, device_row_products, device_row_sums
from random_kernels.model import lanes
from random_kernels.model.memory import Tile, element


def operand(value, shaped):
    if isinstance(value, Tile):
        return value.over(shaped)
    return np.full(shaped.valid, element(value, shaped.dtype))


def elementwise(function, out, *operands):
    out.data[...] = function(*(operand(value, out) for value in operands))


def accumulate(function, out, *operands):
    elementwise(function, out, out, *operands)


def with_relu(function, out, lhs, rhs):
    first = function(lhs.over(out), rhs.over(out))
    lhs.over(out)[...] = first
    out.data[...] = relu(first)


def remainder(out, lhs, rhs):
    elementwise(rem if isinstance(rhs, Tile) else rem_by_scalar, out, lhs, rhs)


def compare(function, mask, lhs, rhs):
    rows, cols = lhs.valid
    group = 256 if lhs.dtype.itemsize == 1 else 128
    holds = np.pad(function(lhs.data, operand(rhs, lhs)), [(0, 0), (0, -cols % group)])
    packed = np.packbits(holds, axis=1, bitorder="little")
    mask.array.view(np.uint8)[:rows, : packed.shape[1]] = packed


def select(out, mask, lhs, rhs, _tmp):
    rows, cols = out.valid
    chosen = np.unpackbits(mask.array.view(np.uint8)[:rows], axis=1, bitorder="little")[:, :cols]
    out.data[...] = np.where(chosen, lhs.data, operand(rhs, out))


def cast(out, source, *, mode="CAST_ROUND"):
    one_row = len(out.array) == len(source.array) == 1
    out.data[...] = lanes.cast(source.over(out), out.dtype, mode.removeprefix("CAST_"), one_row)


def extreme(name, x, dim):
    """Halves the lines until one is left. An odd line meets itself, which changes no extreme."""
    lines, combine = x if dim else x.T, lanes.by_short_name(name)
    while True:
        half = (len(lines) + 1) // 2
        lines = combine(lines[:half], lines[-half:])
        if half == 1:
            return lines[0]


def reduced(name, x, dim):
    if name in ("max", "min"):
        return extreme(name, x, dim)
    if name.startswith("arg"):
        return device_indices(name, x, dim)
    if is_int(x):
        return getattr(x, name)(1 - dim, x.dtype)
    if dim:
        return rounded(device_columns(np.add if name == "sum" else np.multiply, x), x.dtype)
    return rounded(device_row_sums(x) if name == "sum" else device_row_products(x), x.dtype)


def reduce(name, dim, out, source, _tmp):
    result = np.expand_dims(reduced(name, source.data, dim), 1 - dim)
    out.array[: result.shape[0], : result.shape[1]] = result


def broadcast(function, out, source, line, *, dim):
    rows, cols = out.valid
    values = line.array[:1, :cols] if dim else line.array[:rows, :1]
    out.data[...] = function(source.over(out), np.broadcast_to(values, out.valid))


def product(lhs, rhs, dtype):
    """The factors are small whole numbers, so the order of the sum does not matter."""
    return (lhs.data.astype(float) @ rhs.data.astype(float) + 0.0).astype(dtype)


def matmul(out, lhs, rhs):
    out.data[...] = product(lhs, rhs, out.dtype)


def matmul_acc(out, sums, lhs, rhs):
    out.data[...] = add(sums.data, product(lhs, rhs, out.dtype))


CALLS = {
    **{name: partial(elementwise, f) for name, f in lanes.ELEMENTWISE.items()},
    **{name: partial(accumulate, f) for name, f in lanes.ACCUMULATING.items()},
    **{name: partial(compare, f) for name, f in lanes.COMPARISONS.items()},
    **{f"{name}_relu": partial(with_relu, lanes.ELEMENTWISE[name]) for name in ["add", "sub"]},
    **{call.__name__: call for call in (select, cast, matmul, matmul_acc)},
    "xor": lambda out, lhs, rhs, _tmp: elementwise(np.bitwise_xor, out, lhs, rhs),
    "neg": partial(elementwise, neg),
    "rem": remainder,
    "expands": partial(elementwise, np.copy),
}
for name in ["add", "sub", "mul", "div", "max", "min"]:
    CALLS[f"{name}s"] = partial(elementwise, lanes.by_short_name(name))
    CALLS[f"expand_{name}"] = partial(broadcast, lanes.by_short_name(name))
for name in ["sum", "prod", "max", "min", "argmax", "argmin"]:
    CALLS[f"row_{name}"], CALLS[f"col_{name}"] = partial(reduce, name, 0), partial(reduce, name, 1)
