"""How many blocks of a launch the cores of its stream allow."""

from __future__ import annotations

from collections.abc import Mapping

from tilelab.errors import OutOfRange, RuntimeFailure
from tilelab.runtime.compiled import CompiledKernel

_NAMES = ("cube_core_num", "vector_core_num")  # In the order that the engine uses.


class TooFewCores(OutOfRange, RuntimeFailure):
    """A stream's limit is below the needs of one block, which fails the launch on the device."""


TooFewCores.code = OutOfRange.code


def blocks_within(limits: Mapping[str, int], kernel: CompiledKernel) -> int | None:
    """The most blocks that fit. None if no limit applies, as to a SIMT grid or the AI CPU."""
    if kernel.mode != "simd" or not limits:
        return None
    blocks = kernel.program.max_blocks(*(int(limits.get(name, 0)) for name in _NAMES))
    if blocks == 0:
        needs = dict(zip(_NAMES, kernel.program.cores(), strict=True))
        name = next(name for name in limits if limits[name] < needs[name])
        raise TooFewCores(
            f"one block needs a {name} of {needs[name]}, but the limit is {limits[name]}"
        )
    return blocks
