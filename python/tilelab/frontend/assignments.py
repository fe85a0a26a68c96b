"""Assignments, and statements that only evaluate."""

from __future__ import annotations

import ast
from typing import Any

from tilelab.errors import InvalidOperation, InvalidShape, InvalidType
from tilelab.frontend.context import STATEMENTS, Context, Rules
from tilelab.frontend.expressions import spread, subscript
from tilelab.frontend.operators import apply
from tilelab.frontend.values import RunTime, describe, items_of

# By the class of a run-time value: (ctx, owner, name or index, value).
ATTRIBUTE_STORES: Rules[type[RunTime]] = Rules()
SUBSCRIPT_STORES: Rules[type[RunTime]] = Rules()
# By the class of a value that ops change in place: (ctx, value), giving a copy for `a = b`.
COPIES: Rules[type[RunTime]] = Rules()


def _store(ctx: Context, rules: Rules[type[RunTime]], owner: Any, key: Any, value: Any) -> None:
    if type(owner) not in rules:
        raise InvalidOperation(f"a kernel cannot assign to a part of {describe(owner)}")
    rules[type(owner)](ctx, owner, key, value)


def assign(ctx: Context, target: ast.expr, value: Any) -> None:
    if isinstance(target, ast.Name):
        ctx.bind(target.id, COPIES[type(value)](ctx, value) if type(value) in COPIES else value)
    elif isinstance(target, ast.Attribute):
        _store(ctx, ATTRIBUTE_STORES, ctx.evaluate(target.value), target.attr, value)
    elif isinstance(target, ast.Subscript):
        _store(ctx, SUBSCRIPT_STORES, ctx.evaluate(target.value), ctx.evaluate(target.slice), value)
    elif not isinstance(target, ast.Tuple | ast.List):
        raise InvalidOperation(f"a kernel cannot assign to `{ast.unparse(target)}`")
    elif (items := items_of(spread(ctx, value))) is None:
        raise InvalidType(f"{describe(value)} cannot be unpacked")
    elif len(items) != len(target.elts):
        raise InvalidShape(f"{len(items)} values cannot be unpacked into {len(target.elts)} names")
    else:
        for part, item in zip(target.elts, items, strict=True):
            assign(ctx, part, item)


@STATEMENTS.on(ast.Assign)
def _assignment(ctx: Context, node: ast.Assign) -> None:
    ctx.targets[node.value] = node.targets[0]
    value = ctx.evaluate(node.value)
    for target in node.targets:
        assign(ctx, target, value)


@STATEMENTS.on(ast.AnnAssign)
def _annotated_assignment(ctx: Context, node: ast.AnnAssign) -> None:
    if node.value is not None:
        ctx.targets[node.value] = node.target
        assign(ctx, node.target, ctx.evaluate(node.value))


@STATEMENTS.on(ast.AugAssign)
def _augmented_assignment(ctx: Context, node: ast.AugAssign) -> None:
    target = node.target
    if isinstance(target, ast.Subscript):  # The index is evaluated once.
        owner, index = ctx.evaluate(target.value), ctx.evaluate(target.slice)
        value = apply(ctx, node.op, subscript(ctx, owner, index), ctx.evaluate(node.value))
        _store(ctx, SUBSCRIPT_STORES, owner, index, value)
    else:
        assign(ctx, target, apply(ctx, node.op, ctx.evaluate(target), ctx.evaluate(node.value)))


@STATEMENTS.on(ast.Expr)
def _expression(ctx: Context, node: ast.Expr) -> None:
    ctx.evaluate_unread(node.value)


@STATEMENTS.on(ast.Pass)
def _pass(_ctx: Context, _node: ast.Pass) -> None:
    """Nothing to emit."""
