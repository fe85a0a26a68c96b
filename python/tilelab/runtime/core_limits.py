"""How many blocks of a launch the cores of its stream allow."""

from __future__ import annotations

from collections.abc import Mapping

from tilelab.errors import OutOfRange, RuntimeFailure
from tilelab.runtime.compiled import CompiledKernel


class TooFewCores(OutOfRange, RuntimeFailure):
    """A stream's limit is below the needs of one block, which fails the launch on the device."""


TooFewCores.code = OutOfRange.code


def blocks_within(limits: Mapping[str, int], kernel: CompiledKernel) -> int | None:
    """The most blocks that fit. None if no limit applies, as to a SIMT grid or the AI CPU."""
    needs = {
        "cube_core_num": int(kernel.has_cube),
        "vector_core_num": kernel.has_vector * (2 if kernel.has_cube else 1),
    }
    fitting = []
    for name, limit in limits.items() if kernel.mode == "simd" else ():
        if need := needs[name]:
            if limit < need:
                raise TooFewCores(f"one block needs a {name} of {need}, but the limit is {limit}")
            fitting.append(limit // need)
    return min(fitting, default=None)
