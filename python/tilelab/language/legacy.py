"""Names that PyPTO still exports, though nothing in the language needs them."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from tilelab.language.marks import Choice

_Function = TypeVar("_Function", bound=Callable[..., Any])


def inline(function: _Function) -> _Function:
    """Deprecated, and without effect: every helper is inlined."""
    warnings.warn("@pl.inline is deprecated; remove it", DeprecationWarning, stacklevel=2)
    return function


class ReduceMode(Choice):
    """No call takes it: each reduction has a call of its own, such as vf.reduce_sum."""

    SUM, MAX, MIN = range(3)


class CompareMode(Choice):
    """No call takes it: each comparison has a call of its own, such as vf.lt."""

    EQ, NE, LT, LE, GT, GE = range(6)
