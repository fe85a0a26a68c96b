"""Assignment statements."""

from __future__ import annotations

import ast
from typing import Any

from tilelab.errors import InvalidOperation, InvalidShape, InvalidType
from tilelab.frontend.context import Context
from tilelab.frontend.expressions import spread, subscript
from tilelab.frontend.operators import apply
from tilelab.frontend.rules import variables as rules
from tilelab.frontend.rules.expressions import check_element, check_value
from tilelab.frontend.structs import ListField, StructArray
from tilelab.frontend.values import RunTime, describe, items_of, not_assignable


def _owner(value: Any) -> RunTime:
    if not isinstance(value, RunTime):
        raise not_assignable(value)
    return value


def _set_item(ctx: Context, target: ast.Subscript, owner: Any, index: Any, value: Any) -> None:
    _owner(owner).set_subscript(ctx, index, value)
    check_element(ctx, owner, index)
    is_alias = isinstance(owner, ListField) and not isinstance(target.value, ast.Attribute)
    if is_alias or isinstance(owner, StructArray):
        ctx.emitter.breach("struct-assignment", f"`{ast.unparse(target)}` names no field")


def assign(ctx: Context, target: ast.expr, value: Any) -> None:
    if isinstance(target, ast.Name):
        check_value(ctx, target.id, value)
        ctx.bind(target.id, value.assigned(ctx) if isinstance(value, RunTime) else value)
    elif isinstance(target, ast.Attribute):
        _owner(ctx.evaluate(target.value)).set_attribute(ctx, target.attr, value)
    elif isinstance(target, ast.Subscript):
        owner, index = ctx.evaluate(target.value), ctx.evaluate(target.slice)
        _set_item(ctx, target, owner, index, value)
    elif not isinstance(target, ast.Tuple | ast.List):
        raise InvalidOperation(f"a kernel cannot assign to `{ast.unparse(target)}`")
    elif (items := items_of(spread(ctx, value))) is None:
        raise InvalidType(f"{describe(value)} cannot be unpacked", rule="unpack-tuple")
    elif len(items) != len(target.elts):
        raise InvalidShape(
            f"{len(items)} values cannot be unpacked into {len(target.elts)} names",
            rule="unpack-count",
        )
    else:
        for part, item in zip(target.elts, items, strict=True):
            assign(ctx, part, item)


def assignment(ctx: Context, node: ast.Assign) -> None:
    ctx.targets[node.value] = node.targets[0]
    value = ctx.evaluate(node.value)
    rules.check_targets(ctx, node)
    for target in node.targets:
        assign(ctx, target, value)


def annotated_assignment(ctx: Context, node: ast.AnnAssign) -> None:
    rules.check_annotated_target(ctx, node)
    if node.value is not None:
        ctx.targets[node.value] = node.target
        assign(ctx, node.target, ctx.evaluate(node.value))


def augmented_assignment(ctx: Context, node: ast.AugAssign) -> None:
    target = node.target
    if isinstance(target, ast.Subscript):  # The index is evaluated once.
        owner, index = ctx.evaluate(target.value), ctx.evaluate(target.slice)
        value = apply(ctx, node.op, subscript(ctx, owner, index), ctx.evaluate(node.value))
        _set_item(ctx, target, owner, index, value)
    else:
        assign(ctx, target, apply(ctx, node.op, ctx.evaluate(target), ctx.evaluate(node.value)))
