"""How the front end recognises the language's functions, which only a kernel can call."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from tilelab.errors import InvalidOperation

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Op:
    """An instruction of the engine, and the kind of value that it gives."""

    name: str
    result: str | None
    takes_previous: bool


OPS: dict[Callable[..., Any], Op] = {}


def op(name: str, result: str | None = None) -> Callable[[_Function], _Function]:
    """Make calls of the function in a kernel stand for the instruction `name`."""

    def mark(function: _Function) -> _Function:
        OPS[function] = Op(name, result, "previous" in (function.__kwdefaults__ or ()))
        return function

    return mark


def outside_kernel(name: str) -> InvalidOperation:
    spelled = name if name.startswith("vf.") else f"pl.{name}"
    return InvalidOperation(
        f"{spelled} can only be called by a kernel's own code",
        hint="decorate the kernel with @pl.jit() and annotate its parameters",
    )


class Choice(enum.Enum):
    """An enum of the language. The IR spells a member as `Class.MEMBER`."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"
