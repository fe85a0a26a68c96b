"""Functions that work on a vector core's registers."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

from tilelab.errors import InvalidType
from tilelab.language.marks import outside_kernel


class VectorFunction:
    def __init__(self, function: Callable[..., Any]) -> None:
        if not isinstance(function, FunctionType):
            raise InvalidType(f"pl.vector_function decorates a function, not {function!r}")
        functools.update_wrapper(self, function)
        self.function = function

    def __call__(self, *args: Any) -> None:
        raise outside_kernel("vector_function")


def vector_function(function: Callable[..., Any] | None = None, /) -> Any:
    """Mark a function as register-level code, in which `vf` needs no import.

    It takes tiles, scalars and, from another such function, registers. It returns nothing.
    """
    return vector_function if function is None else VectorFunction(function)
