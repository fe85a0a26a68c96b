"""Packs the addresses of several tensors into one argument, on the host."""

from __future__ import annotations

import importlib
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from tilelab.errors import InvalidArgument, InvalidShape, InvalidType, OutOfRange

_RESERVED_WORD = 0xFFFFFFFF


def _is_integer(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def _shapes(shape: Any, count: int) -> list[Sequence[int]]:
    if not isinstance(shape, Sequence) or not shape:
        raise InvalidShape(f"`shape` must be a shape, a list of shapes or None, not {shape!r}")
    shapes = list(shape) if all(isinstance(s, Sequence) for s in shape) else [shape] * count
    if len(shapes) != count:
        raise InvalidShape(f"there are {len(shapes)} shapes for {count} addresses")
    for own in shapes:
        if not own or not all(_is_integer(extent) and 0 < extent < 2**63 for extent in own):
            raise InvalidShape(f"a shape consists of positive integers, unlike {own!r}")
        if len(own) != len(shapes[0]):
            raise InvalidShape(f"the shapes {shapes[0]!r} and {own!r} differ in rank")
    return shapes


def make_list_tensor_desc(
    addrs: Sequence[int], shape: Sequence[int] | Sequence[Sequence[int]] | None = None
) -> Any:
    """Return a descriptor of the tensors at `addrs`, to pass for a `pl.Ptr` parameter.

    `shape` is one shape for all, or one for each. The descriptor is an int64 torch tensor, or a
    NumPy array where torch is not installed. It does not keep the tensors alive.
    """
    if not isinstance(addrs, Sequence) or not all(map(_is_integer, addrs)):
        raise InvalidType(
            "`addrs` must be a list of integers", hint="use t.data_ptr(), or a.ctypes.data in NumPy"
        )
    if not addrs:
        raise InvalidArgument("`addrs` must hold at least one address")
    if not all(0 <= address < 2**63 for address in addrs):
        raise OutOfRange("`addrs` holds a number that is no address")
    count = len(addrs)
    if shape is None:
        rank, heads = 0, [0, _RESERVED_WORD]
    else:
        shapes = _shapes(shape, count)
        rank, heads = len(shapes[0]), [word for own in shapes for word in (0, *own)]
    heads[0] = count << 32 | rank
    words = [8 * (1 + len(heads)), *map(int, heads), *map(int, addrs)]
    try:
        torch = importlib.import_module("torch")
    except ImportError:
        return np.array(words, np.int64)
    return torch.tensor(words, dtype=torch.int64)
