"""A SIMT kernel's brackets: `kernel[grid, block]` or `kernel[stream, grid, block]`."""

from __future__ import annotations

import math
import numbers

from tilelab.errors import InvalidArgument, InvalidShape, InvalidType, OutOfRange
from tilelab.frontend.simt import KernelShape

MAX_BLOCKS = 65535


def refusal(name: str, fault: str) -> InvalidArgument:
    return InvalidArgument(
        f"{name} is a SIMT kernel, so it cannot be {fault}",
        hint="write kernel[grid, block](...) or kernel[stream, grid, block](...)",
    )


def _extents(name: str, given: object) -> tuple[int, ...]:
    items = given if isinstance(given, tuple | list) else (given,)
    if not 1 <= len(items) <= 3:
        raise InvalidShape(f"{name} must have 1 to 3 axes, not {len(items)}")
    extents = []
    for item in items:
        if isinstance(item, bool) or not isinstance(item, numbers.Integral):
            raise InvalidType(f"each axis of {name} must be an integer, not {item!r}")
        if int(item) < 1:
            raise OutOfRange(f"each axis of {name} must be at least 1, not {item}")
        extents.append(int(item))
    return (*extents, 1, 1)[:3]


def read_brackets(name: str, subscript: object, max_threads: int) -> tuple[int, KernelShape]:
    """The block count, and what the program depends on: all but the grid's first axis."""
    if not isinstance(subscript, tuple) or len(subscript) not in (2, 3):
        raise refusal(name, f"launched with [{subscript!r}]")
    grid, block = _extents("grid", subscript[-2]), _extents("block", subscript[-1])
    if (blocks := math.prod(grid)) > MAX_BLOCKS:
        raise OutOfRange(f"the grid has {blocks} blocks, but may have at most {MAX_BLOCKS}")
    return blocks, KernelShape(block, max_threads, (1, *grid[1:]))


def write_brackets(blocks: int, shape: KernelShape) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The grid and the block for which `read_brackets` gives this."""
    return (blocks // math.prod(shape.grid), *shape.grid[1:]), shape.block
