"""Messages and traps. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Ptr

__all__ = ["printf", "pto_assert", "trap"]


@op("printf")
def printf(format_str: str, *args: Ptr | float, loc: int = False) -> None:
    """Print scalars and pointers by a C format with %d, %i, %u, %x, %f and %p. `loc` puts the
    file and line first.

    format_str: a string
    args: a scalar or a pointer
    loc: a constant integer
    """
    raise outside_kernel("printf")


@op("pto_assert")
def pto_assert(
    condition: float, format_str: str | None = None, *args: Ptr | float, loc: int = False
) -> None:
    """If the condition is false, print its source text and the message, and carry on.

    condition: a scalar
    format_str: a string
    args: a scalar or a pointer
    loc: a constant integer
    """
    raise outside_kernel("pto_assert")


@op("trap")
def trap() -> None:
    """End the launch with an error that names this line."""
    raise outside_kernel("trap")
