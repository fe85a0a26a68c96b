"""How the front end recognises the language's functions, which only a kernel can call."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType
from typing import TYPE_CHECKING, Any, TypeVar

from tilelab.errors import InvalidOperation
from tilelab.language.missing import missing_name

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Op:
    """An instruction of the engine, and the kind of value that it gives."""

    name: str
    result: str | None
    takes_previous: bool
    function: Callable[..., Any]


def op_of(function: object) -> Op | None:
    """The instruction that a call of `function` stands for, if it is one of the language's."""
    mark: Op | None = vars(function).get("_op") if isinstance(function, FunctionType) else None
    # `functools.wraps` copies the mark to a user's function, which has a body of its own.
    return mark if isinstance(mark, Op) and mark.function is function else None


def op(name: str, result: str | None = None) -> Callable[[_Function], _Function]:
    """Make calls of the function in a kernel stand for the instruction `name`."""

    def mark(function: _Function) -> _Function:
        takes_previous = "previous" in (function.__kwdefaults__ or ())
        vars(function)["_op"] = Op(name, result, takes_previous, function)
        return function

    return mark


def outside_kernel(name: str) -> InvalidOperation:
    spelled = name if name.startswith("vf.") else f"pl.{name}"
    return InvalidOperation(
        f"{spelled} can only be called by a kernel's own code",
        hint="decorate the kernel with @pl.jit() and annotate its parameters",
    )


class _ChoiceType(enum.EnumMeta):
    if not TYPE_CHECKING:  # A type checker would take any name for a member.

        def __getattr__(cls, name: str) -> Any:
            if name.startswith("_"):  # Asked for by the enum module, while it builds the class.
                raise AttributeError(name)
            if name not in cls._member_map_:
                raise missing_name(cls, name)
            return cls._member_map_[name]


class Choice(enum.Enum, metaclass=_ChoiceType):
    """An enum of the language. The IR spells a member as `Class.MEMBER`."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"
