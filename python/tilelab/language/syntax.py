"""Calls that shape a kernel's code and are no instruction of the engine."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager

from tilelab.language.marks import outside_kernel


def range(*bounds: int) -> Iterable[int]:
    """Loop at run time over (stop), (start, stop) or (start, stop, step), as Python's range."""
    raise outside_kernel("range")


def section_vector() -> AbstractContextManager[None]:
    """Run the `with` block on the vector cores only. It is not a scope."""
    raise outside_kernel("section_vector")


def section_cube() -> AbstractContextManager[None]:
    """Run the `with` block on the cube cores only. It is not a scope."""
    raise outside_kernel("section_cube")
