"""The rules for expressions.

PyPTO compiles an expression if it can. Otherwise Python evaluates it, with few builtins and none
of the kernel's run-time names, and the result must be numbers or a member of an enum.
"""

from __future__ import annotations

import ast
import builtins
import enum
from typing import Any

import tilelab.language as pl
from tilelab.frontend.context import Context
from tilelab.frontend.merging import Merge
from tilelab.frontend.tiles import PointerValue, TensorValue, TileValue
from tilelab.frontend.values import (
    Range,
    RunTime,
    ScalarValue,
    as_number,
    describe,
    is_constant,
    is_scalar,
)

_MISSING_BUILTINS = vars(builtins).keys() - {
    *("len", "max", "min", "abs", "sum", "round", "int", "float", "bool"),
    *("list", "tuple", "range", "isinstance", "type"),
}
_KERNEL_VALUES = (RunTime, int, float, str, enum.Enum, pl.DataType, pl.TileType, pl.Img2ColConfig)


def _run_time_name(ctx: Context, node: ast.expr) -> str | None:
    parts = list(ast.walk(node))
    ctx.emitter.budget.spend(len(parts) // 8)
    names = [part for part in parts if isinstance(part, ast.Name)]
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    for name in names:
        value = ctx.variables.get(name.id)
        if name.id not in own and (isinstance(value, Merge) or not is_constant(value)):
            return name.id
    return None


def check_no_run_time_name(ctx: Context, node: ast.expr) -> None:
    """For an expression that PyPTO leaves to Python."""
    if name := _run_time_name(ctx, node):
        text = ctx.frame.source.text_of(node)
        ctx.emitter.breach("python-run-time-name", f"Python evaluates `{text}`, and lacks `{name}`")


def check_builtins(ctx: Context, node: ast.expr) -> None:
    parts = list(ast.walk(node))
    own = {part.arg for part in parts if isinstance(part, ast.arg)}
    own |= {part.id for part in parts if isinstance(part, ast.Name) and type(part.ctx) is ast.Store}
    for part in parts:
        if isinstance(part, ast.Name) and part.id in _MISSING_BUILTINS:
            scopes = (own, ctx.variables, ctx.frame.outer_names)
            if not any(part.id in scope for scope in scopes):
                ctx.emitter.breach("python-builtin", f"a kernel has no `{part.id}`")


def is_object(value: Any) -> bool:
    """Whether only Python can hold the value, or one of its items."""
    if isinstance(value, _KERNEL_VALUES):
        return isinstance(value, Range)
    return any(map(is_object, value)) if isinstance(value, tuple | list) else value is not None


def check_value(ctx: Context, name: str, value: Any) -> None:
    """For what a variable or a parameter is given."""
    if is_object(value):
        while isinstance(value, tuple | list):
            value = next(filter(is_object, value))
        kind = "class" if isinstance(value, type) else type(value).__name__
        what = value.what if isinstance(value, Range) else f"a {kind}"
        ctx.emitter.breach("python-object", f"`{name}` holds {what}")


def check_attribute(ctx: Context, node: ast.Attribute, owner: RunTime, is_indexed: bool) -> None:
    is_tile = isinstance(getattr(owner, "type", None), pl.TileType)
    if node.attr == "dtype":
        is_missing = is_tile or isinstance(owner, TensorValue | PointerValue)
    else:
        is_missing = is_tile and (node.attr == "shape" or not is_indexed)
    if is_missing:
        whole = " as a whole" if node.attr == "valid_shape" else ""
        ctx.emitter.breach("attribute", f"a kernel cannot read `{ast.unparse(node)}`{whole}")


def _is_compiled(items: Any) -> bool:
    """Whether PyPTO makes a tuple of its own of these, and so does not leave them to Python."""
    return isinstance(items, tuple | list) and all(
        isinstance(item, RunTime | int | float) or _is_compiled(item) for item in items
    )


def _kind(value: Any) -> object:
    if isinstance(value, TileValue):
        return tuple(value.type.shape), value.type.dtype, value.type.target_memory
    return ScalarValue if is_scalar(value) else type(value)


def check_tuple_index(ctx: Context, node: ast.Subscript, items: Any, index: Any) -> None:
    if type(index) is int and index >= 0 and isinstance(node.slice, ast.Constant):
        return
    owner, breach = node.value, ctx.emitter.breach
    is_shape = isinstance(owner, ast.Attribute) and owner.attr in ("shape", "valid_shape")
    if is_shape and _run_time_name(ctx, owner):
        if type(index) is not int:
            breach("shape-axis", f"the index of `{ast.unparse(owner)}` is {describe(index)}")
    elif isinstance(index, slice):
        check_no_run_time_name(ctx, node)
    elif type(index) is int and index < 0:
        is_left_to_python = is_constant(items) and len(set(map(type, items))) > 1
        if _is_compiled(items) and not is_left_to_python:
            breach("tuple-negative-index", f"the index of `{ast.unparse(owner)}` is {index}")
    elif type(index) is int and not is_constant(items) and len(set(map(_kind, items))) > 1:
        breach("tuple-item-types", f"`{ast.unparse(owner)}` has items of several kinds")


def check_element(ctx: Context, owner: RunTime, index: Any) -> None:
    """For the subscript of a run-time value."""
    if isinstance(owner, PointerValue) and not ctx.on_ai_cpu:
        ctx.emitter.breach("pointer-subscript", f"`{owner.register.name}` is a pointer")
    elif ctx.in_vector_function and isinstance(index, tuple) and slice in map(type, index):
        ctx.emitter.breach("vf-slice", "this slice is in a vector function")


def check_operator(ctx: Context, symbol: str, operands: tuple[Any, ...]) -> None:
    """For one with two operands."""
    lhs, rhs = operands
    if isinstance(lhs, tuple | list) or isinstance(rhs, tuple | list):
        if _is_compiled(operands):
            ctx.emitter.breach("tuple-operator", f"`{symbol}` is applied to a tuple or a list")
    elif symbol in ("/", "//", "%") and is_scalar(lhs):
        if symbol == "/" and as_number(rhs) == 0:  # The engine refuses the other two.
            ctx.emitter.breach("true-division-by-zero", "the right side of `/` is 0")
        # Only the engine knows whether a run-time scalar is a float.
        is_float = symbol == "/" or (float in map(type, operands) and is_constant(operands))
        if ctx.in_vector_function and is_float:
            ctx.emitter.breach("vf-scalar-division", f"this `{symbol}` divides floats")


def check_comparison(ctx: Context, node: ast.Compare, sides: list[Any]) -> None:
    op, breach = node.ops[0], ctx.emitter.breach
    if len(node.ops) > 1:
        breach("chained-comparison", f"`{ast.unparse(node)}` has {len(node.ops)} operators")
    elif isinstance(op, ast.In | ast.NotIn):
        if not isinstance(sides[1], tuple | list | Range):
            check_no_run_time_name(ctx, node)
    elif not isinstance(op, ast.Is | ast.IsNot):
        return
    elif not isinstance(right := node.comparators[0], ast.Constant) or right.value is not None:
        check_no_run_time_name(ctx, node)
    elif not isinstance(node.left, ast.Name):
        breach("is-none", f"`{ast.unparse(node.left)}` is no plain name")
    elif node.left.id in ctx.variables and (sides[0] is None or not is_constant(sides[0])):
        nullable = (PointerValue, TensorValue) if ctx.on_ai_cpu else PointerValue
        if not isinstance(sides[0], nullable):
            breach("is-none", f"`{node.left.id}` is {describe(sides[0])}")
