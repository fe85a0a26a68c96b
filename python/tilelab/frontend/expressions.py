"""Names, displays, attributes and subscripts."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Iterable, Sized
from types import ModuleType
from typing import Any

from tilelab.errors import InvalidOperation, InvalidType, NameNotFound, NotSupported, OutOfRange
from tilelab.frontend import constants
from tilelab.frontend.context import Context
from tilelab.frontend.merging import pick
from tilelab.frontend.rules import expressions as rules
from tilelab.frontend.rules.variables import check_assigned
from tilelab.frontend.values import RunTime, ScalarValue, describe, is_constant
from tilelab.language.marks import Choice
from tilelab.language.missing import missing_name

_STEPS_TO_COMPILE_A_NODE = 8


def constant(ctx: Context, node: ast.Constant) -> Any:
    if type(node.value) is float:
        ctx.emitter.check_number(node.value)
    return node.value


def name(ctx: Context, node: ast.Name) -> Any:
    check_assigned(ctx, node.id)
    try:
        return ctx.look_up(node.id)
    except NameNotFound:
        ctx.move_to(node)
        raise


def spread(ctx: Context, value: Any) -> Any:
    """A run-time sequence of known length as a tuple of its items; anything else as it is."""
    if isinstance(value, RunTime) and isinstance(value, Sized):
        return tuple(subscript(ctx, value, index) for index in range(len(value)))
    return value


def evaluate_items(ctx: Context, nodes: Iterable[ast.expr]) -> list[Any]:
    items: list[Any] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            value = spread(ctx, ctx.evaluate(node.value))
            if not isinstance(value, Iterable):
                raise InvalidType(f"{describe(value)} cannot be unpacked")
            items += constants.require_short(value)
        else:
            items.append(ctx.evaluate(node))
    return items


def display(ctx: Context, node: ast.Tuple | ast.List) -> Any:
    items = constants.require_small(ctx.emitter.budget, evaluate_items(ctx, node.elts))
    if ast.Starred in map(type, node.elts):
        rules.check_no_run_time_name(ctx, node)
    return items if isinstance(node, ast.List) else tuple(items)


def slice_(ctx: Context, node: ast.Slice) -> Any:
    return slice(*(part and ctx.evaluate(part) for part in (node.lower, node.upper, node.step)))


def _is_language(value: Any) -> bool:
    if isinstance(value, type):
        return issubclass(value, Choice)
    return isinstance(value, ModuleType) and value.__name__.startswith(("pypto_pro", "tilelab"))


def attribute(ctx: Context, node: ast.Attribute) -> Any:
    is_indexed = ctx.indexed is node
    value = ctx.evaluate(node.value)
    if isinstance(value, RunTime):
        if node.attr in ("shape", "valid_shape", "dtype"):
            rules.check_attribute(ctx, node, value, is_indexed)
        found = value.attribute(ctx, node.attr)
        if found is NotImplemented:
            raise InvalidOperation(f"{value.what} has no attribute `{node.attr}`")
        return found
    if _is_language(value) and not hasattr(value, node.attr):
        error = missing_name(value, node.attr)
        kind = NotSupported if isinstance(error, NotSupported) else NameNotFound
        raise kind(error.message, hint=error.hint)
    return getattr(value, node.attr)


def subscript(ctx: Context, value: Any, index: Any) -> Any:
    if isinstance(value, RunTime):
        return value.subscript(ctx, index)
    if (
        isinstance(value, tuple | list)
        and type(index) is int
        and not -len(value) <= index < len(value)
    ):
        raise OutOfRange(f"index {index} is outside {describe(value)}", rule="tuple-index-range")
    if is_constant(index):
        return value[index]
    if isinstance(value, tuple | list) and isinstance(index, ScalarValue):
        return pick(ctx.emitter, value, index)
    raise InvalidType(f"{describe(value)} takes only a constant index")


def indexing(ctx: Context, node: ast.Subscript) -> Any:
    ctx.indexed, first_breach = node.value, len(ctx.emitter.breaches)
    value, index = ctx.evaluate(node.value), ctx.evaluate(node.slice)
    item = subscript(ctx, value, index)
    if isinstance(value, RunTime):
        rules.check_element(ctx, value, index)
    elif isinstance(value, tuple | list):
        rules.check_tuple_index(ctx, node, value, index)
    elif not callable(value):  # A table such as a dict, and no SIMT function.
        ctx.emitter.withdraw_breaches(first_breach)
        rules.check_no_run_time_name(ctx, node)
    return item


def plain_python(ctx: Context, node: ast.expr) -> Any:
    """What has no instruction, such as a dict or a comprehension, is left to Python."""
    names = {}
    parts = list(ast.walk(node))
    ctx.emitter.budget.spend(_STEPS_TO_COMPILE_A_NODE * len(parts))
    own = {part.id for part in parts if isinstance(part, ast.Name) and type(part.ctx) is ast.Store}
    for part in parts:
        if isinstance(part, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Await):
            raise InvalidOperation(f"a kernel cannot contain `{ast.unparse(part)}`")
        if isinstance(part, ast.Name):
            with contextlib.suppress(NameNotFound):  # Perhaps a lambda's parameter.
                value = names[part.id] = ctx.look_up(part.id)
                if not is_constant(value) and part.id not in own:
                    raise InvalidOperation(
                        f"`{ast.unparse(node)}` works on constants only, "
                        f"but `{part.id}` is {describe(value)}",
                        rule="python-on-constants",
                    )
    rules.check_builtins(ctx, node)
    try:
        return constants.evaluate(ctx.emitter.budget, node, ctx.frame.source.file, names)
    except InvalidOperation as error:
        error.hint = "Python itself runs comprehensions and lambdas; write the calls out"
        raise
