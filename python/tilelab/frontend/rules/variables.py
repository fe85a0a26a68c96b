"""The rules for assignments, and for values that depend on the path taken."""

from __future__ import annotations

import ast
from typing import Any

from tilelab.frontend.context import Context, Loop
from tilelab.frontend.emitter import Gap
from tilelab.frontend.merging import Merge
from tilelab.frontend.tiles import PointerValue, TensorValue, TileValue
from tilelab.frontend.values import describe, is_scalar, members_of, same_form


def check_assigned(ctx: Context, name: str) -> None:
    """For a variable that is read."""
    frame = ctx.frame
    value = frame.variables.get(name) if frame.variables else None
    if (type(value) is Merge and value.is_partial) or name in frame.loop_locals:
        ctx.emitter.breach(
            "variable-on-some-paths", f"`{name}` is first assigned in a branch or a loop"
        )


def check_targets(ctx: Context, node: ast.Assign) -> None:
    target, fault = node.targets[0], None
    if len(node.targets) > 1:
        fault = "this assignment has several targets"
    elif isinstance(target, ast.List):
        fault = f"the target `{ast.unparse(target)}` is a list"
    elif isinstance(target, ast.Tuple):
        others = [part for part in target.elts if not isinstance(part, ast.Name)]
        fault = f"a value is unpacked into `{ast.unparse(others[0])}`" if others else None
    if fault:
        ctx.emitter.breach("assignment-form", fault)


def check_annotated_target(ctx: Context, node: ast.AnnAssign) -> None:
    if node.value is None or not isinstance(node.target, ast.Name):
        fault = "is given no value" if node.value is None else "is no plain name"
        ctx.emitter.breach("assignment-form", f"the annotated `{ast.unparse(node.target)}` {fault}")


def _memory_type(value: Any) -> object:
    if isinstance(value, TileValue):
        return tuple(value.type.shape), value.type.dtype, value.type.target_memory
    return (type(value), value.dtype) if isinstance(value, TensorValue | PointerValue) else None


def _compare_turns(ctx: Context, name: str, before: Any, after: Any, gap: Gap) -> None:
    if is_scalar(before) and is_scalar(after):
        ctx.emitter.expect("loop-variable-type", f"`{name}`", before, after, gap)
    elif same_form(before, after):
        for pair in zip(members_of(before) or (), members_of(after) or (), strict=True):
            _compare_turns(ctx, name, pair[0], pair[1], gap)
    elif _memory_type(before) is None and not is_scalar(before) and members_of(before) is None:
        return  # PyPTO carries no such value through a loop.
    elif _memory_type(before) is None or _memory_type(before) != _memory_type(after):
        other = " of another type" if describe(before) == describe(after) else ""
        message = f"`{name}` is {describe(before)} before the loop, and {describe(after)}"
        ctx.emitter.breach("loop-variable-type", f"{message}{other} after a turn", gap)


def check_unread_variables(ctx: Context, loop: Loop) -> None:
    """A variable that nothing reads has no register, so the engine cannot see its type change."""
    for name, merge in loop.carried.items():
        if name != "_" and not merge.is_partial:
            values = merge.unread_values()
            for gap, value in values[1:]:
                _compare_turns(ctx, name, values[0][1], value, gap)


def check_conditional(ctx: Context, if_true: Any, if_false: Any) -> None:
    """For the sides of a conditional expression that is decided at run time."""
    if ctx.api != "2026-08":  # It is a branch like any other since, so spare the instruction.
        return
    if is_scalar(if_true) and is_scalar(if_false):
        ctx.emitter.expect("conditional-types", "the value", if_true, if_false)
    elif ctx.emitter.auto_mutex and type(if_true) is type(if_false) is TileValue:
        with_ids = [side for side in (if_true, if_false) if side.mutex_count]
        if len(with_ids) == 1:
            ctx.emitter.breach("conditional-types", "only one side's tile has a mutex id")
