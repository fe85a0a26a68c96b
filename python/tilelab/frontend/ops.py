"""Calls that stand for one instruction of the engine."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from tilelab.frontend import tiles
from tilelab.frontend.arrays import LocalArray
from tilelab.frontend.context import Context
from tilelab.frontend.values import Register, ScalarValue, as_number
from tilelab.language.marks import Op, op_of

_FOLDS: dict[str, Callable[..., Any]] = {
    "min": min,
    "max": max,
    "ceildiv": lambda lhs, rhs: -(-lhs // rhs),
    "scalar_abs": abs,
    "ceil": lambda x: float(np.ceil(x)) if isinstance(x, float) else x,
    "floor": lambda x: float(np.floor(x)) if isinstance(x, float) else x,
}
# By the kind of an op's result: makes the value from its register and the arguments by name.
_RESULTS: dict[str, Callable[[Register, dict[str, Any]], Any]] = {
    "scalar": lambda register, _: ScalarValue(register),
    "array": lambda register, _: LocalArray(register),
    "tile": tiles.tile_result,
    "group": tiles.group_result,
    "pointer": tiles.pointer_result,
    "tensor": tiles.tensor_result,
}


@functools.cache
def _operand_names(function: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(inspect.signature(function).parameters)


def _can_fold(op: Op, function: Callable[..., Any], args: list[Any]) -> bool:
    if op.name not in _FOLDS or len(args) != len(_operand_names(function)):
        return False
    return all(as_number(arg) is not None for arg in args)


def call_op(ctx: Context, function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
    op = op_of(function)
    assert op is not None
    if op.name == "make_tile" and ctx.api == "2026-08":
        args = tiles.override_type(args, keywords)
    if not keywords and _can_fold(op, function, list(args)):
        numbers = [as_number(arg) for arg in args]
        folded = _FOLDS[op.name](*numbers)
        return float(folded) if any(isinstance(x, float) for x in numbers) else folded
    if op.result is None:
        ctx.emitter.emit(op.name, args, keywords)
        return None
    register = ctx.emitter.register()
    ctx.emitter.emit(op.name, args, keywords, [register])
    named = dict(zip(_operand_names(function), args, strict=False)) | keywords
    return _RESULTS[op.result](register, named)
