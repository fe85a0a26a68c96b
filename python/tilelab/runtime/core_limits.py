"""The core limits of a launch's stream, as the engine takes them."""

from __future__ import annotations

from collections.abc import Mapping

from tilelab.errors import OutOfRange, RuntimeFailure
from tilelab.runtime.compiled import CompiledKernel

_NAMES = ("cube_core_num", "vector_core_num")  # In the order that the engine uses.


class TooFewCores(OutOfRange, RuntimeFailure):
    """A stream's limit is below the needs of one block, which fails the launch on the device."""


TooFewCores.code = OutOfRange.code


def limits_for(limits: Mapping[str, int], kernel: CompiledKernel) -> tuple[int, int]:
    """Cube and vector cores, with 0 for no limit. None applies to a SIMT grid or the AI CPU."""
    if kernel.mode != "simd":
        return 0, 0
    cube, vector = (int(limits.get(name, 0)) for name in _NAMES)
    if kernel.program.max_blocks(cube, vector) == 0:
        needs = dict(zip(_NAMES, kernel.program.cores(), strict=True))
        name = next(name for name in limits if limits[name] < needs[name])
        raise TooFewCores(
            f"one block needs a {name} of {needs[name]}, but the limit is {limits[name]}"
        )
    return cube, vector
