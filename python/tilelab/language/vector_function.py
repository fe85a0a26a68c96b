"""Functions that work on a vector core's registers."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any

from tilelab.errors import NotSupported

# Both exist so that a file which also holds such functions can be imported, and its others run.
Vf = ModuleType("tilelab.language.vf")


class VectorFunction:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def refusal(self) -> NotSupported:
        return NotSupported(f"`{self.function.__name__}`: vf functions are not supported")


def vector_function(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Mark a function as register-level code. Calling one is not supported."""
    return vector_function if function is None else VectorFunction(function)
