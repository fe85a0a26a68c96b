"""Arithmetic, comparisons and logic: folded by Python, or left to the engine."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import Any

from tilelab.errors import InvalidOperation, InvalidType
from tilelab.frontend import constants
from tilelab.frontend.context import Context
from tilelab.frontend.merging import merge_paths
from tilelab.frontend.rules import expressions as rules
from tilelab.frontend.rules.variables import check_conditional
from tilelab.frontend.tiles import PointerValue, TensorValue, TileValue
from tilelab.frontend.values import (
    Range,
    RunTime,
    ScalarValue,
    describe,
    is_constant,
    is_scalar,
)

# By node type: the symbol, the fold, and the instruction if there is one.
_OPERATORS: dict[type[ast.AST], tuple[str, Callable[..., Any], str | None]] = {
    ast.Add: ("+", operator.add, "add"),
    ast.Sub: ("-", operator.sub, "sub"),
    ast.Mult: ("*", operator.mul, "mul"),
    ast.Div: ("/", operator.truediv, "div"),
    ast.FloorDiv: ("//", operator.floordiv, "floordiv"),
    ast.Mod: ("%", operator.mod, "mod"),
    ast.Pow: ("**", operator.pow, None),
    ast.MatMult: ("@", operator.matmul, None),
    ast.BitAnd: ("&", operator.and_, "and"),
    ast.BitOr: ("|", operator.or_, "or"),
    ast.BitXor: ("^", operator.xor, "xor"),
    ast.LShift: ("<<", operator.lshift, "shl"),
    ast.RShift: (">>", operator.rshift, "shr"),
    ast.Eq: ("==", operator.eq, "eq"),
    ast.NotEq: ("!=", operator.ne, "ne"),
    ast.Lt: ("<", operator.lt, "lt"),
    ast.LtE: ("<=", operator.le, "le"),
    ast.Gt: (">", operator.gt, "gt"),
    ast.GtE: (">=", operator.ge, "ge"),
    ast.USub: ("-", operator.neg, "neg"),
    ast.UAdd: ("+", operator.pos, None),
    ast.Invert: ("~", operator.invert, "invert"),
    ast.Not: ("not", operator.not_, "not"),
}


def apply(ctx: Context, op: ast.AST, *operands: Any) -> Any:
    symbol, fold, instruction = _OPERATORS[type(op)]
    if len(operands) > 1:
        rules.check_operator(ctx, symbol, operands)
    joins_sequences = (
        symbol in "+*"
        and any(isinstance(x, tuple | list) for x in operands)
        and not any(isinstance(x, RunTime) for x in operands)
    )
    if is_constant(operands) or joins_sequences:
        return constants.fold(ctx.emitter.budget, fold, *operands)
    if isinstance(op, ast.Add) and isinstance(operands[0], RunTime):
        moved = operands[0].plus(ctx, operands[1])
        if moved is not NotImplemented:
            return moved
    for operand in operands:
        if not is_scalar(operand):
            raise InvalidType(
                f"`{symbol}` takes scalars, not {describe(operand)}",
                hint="tiles are computed by calls that name the output, as in pl.gt(mask, a, b)"
                if isinstance(operand, TileValue)
                else None,
                rule="operator-operands",
            )
    if isinstance(op, ast.UAdd):
        return operands[0]
    if instruction is None:
        raise InvalidOperation(f"`{symbol}` works on constants only", rule="python-on-constants")
    return ScalarValue(ctx.emitter.compute(f"scalar.{instruction}", *operands))


def numel(ctx: Context, tensor: Any) -> Any:
    if not ctx.on_ai_cpu:
        raise InvalidOperation(
            'pl.numel exists only under pl.jit(mode="aicpu_kernel")',
            hint="multiply the extents in the tensor's `shape`",
        )
    if not isinstance(tensor, TensorValue):
        raise InvalidType(f"pl.numel takes a tensor, not {describe(tensor)}")
    count = 1
    for extent in tensor.attribute(ctx, "shape"):
        count = apply(ctx, ast.Mult(), count, extent)
    return count


def condition(ctx: Context, node: ast.expr) -> bool | ScalarValue:
    ctx.condition = node
    value = ctx.evaluate(node)
    return value if isinstance(value, ScalarValue) else bool(value)


def choose(
    ctx: Context, test: ScalarValue, if_true: Callable[[], Any], if_false: Callable[[], Any]
) -> Any:
    """Only the side that `test` picks is run."""
    emitter = ctx.emitter
    otherwise, end = emitter.label("else"), emitter.label("end")
    emitter.emit("jump.unless", [test, otherwise])
    value = if_true()
    paths = [(emitter.gap(), value)]
    emitter.emit("jump", [end])
    emitter.mark(otherwise)
    value = if_false()
    paths.append((emitter.gap(), value))
    emitter.mark(end)
    return merge_paths(emitter, "", paths)


def binary(ctx: Context, node: ast.BinOp) -> Any:
    if isinstance(node.op, ast.Pow):
        rules.check_no_run_time_name(ctx, node)
    return apply(ctx, node.op, ctx.evaluate(node.left), ctx.evaluate(node.right))


def unary(ctx: Context, node: ast.UnaryOp) -> Any:
    return apply(ctx, node.op, ctx.evaluate(node.operand))


def conditional(ctx: Context, node: ast.IfExp) -> Any:
    if ctx.in_vector_function:
        ctx.emitter.breach("vf-conditional", "this `if ... else` is in a vector function")
    test = condition(ctx, node.test)
    if isinstance(test, bool):
        return ctx.evaluate_unread(node.body if test else node.orelse)
    sides: list[Any] = []

    def side(part: ast.expr) -> Any:
        sides.append(ctx.evaluate(part))
        return sides[-1]

    chosen = choose(ctx, test, lambda: side(node.body), lambda: side(node.orelse))
    check_conditional(ctx, *sides)
    return chosen


def _truth(ctx: Context, value: Any) -> Any:
    if isinstance(value, ScalarValue):
        return ScalarValue(ctx.emitter.compute("scalar.bool", value))
    return bool(value) if is_scalar(value) else value


def logic(ctx: Context, node: ast.BoolOp) -> Any:
    """Unlike in Python, `and` and `or` on scalars give a bool rather than an operand."""
    decisive = isinstance(node.op, ast.Or)

    def after(position: int) -> Any:
        return ctx.descend(from_position, position + 1)

    def from_position(_: Context, position: int) -> Any:
        value = ctx.evaluate(node.values[position])
        if position == len(node.values) - 1:
            return _truth(ctx, value)
        if not isinstance(value, ScalarValue):
            return _truth(ctx, value) if bool(value) == decisive else after(position)
        sides = [lambda: after(position), lambda: decisive]
        return choose(ctx, value, *(reversed(sides) if decisive else sides)).read()

    return from_position(ctx, 0)


def _in_range(ctx: Context, items: Range, value: Any) -> Any:
    def of(op: type[ast.AST], *operands: Any) -> Any:
        return apply(ctx, op(), *operands)

    start, stop, step = items.start, items.stop, items.step
    rising = of(ast.BitAnd, of(ast.GtE, value, start), of(ast.Lt, value, stop))
    falling = of(ast.BitAnd, of(ast.LtE, value, start), of(ast.Gt, value, stop))
    direction = of(ast.Sub, of(ast.Gt, step, 0), of(ast.Lt, step, 0))
    between = of(ast.Eq, of(ast.Sub, rising, falling), direction)
    # Outside the range the distance becomes 0, so that no negative number is divided.
    distance = of(ast.Mult, of(ast.Sub, value, start), between)
    return _truth(ctx, of(ast.BitAnd, between, of(ast.Eq, of(ast.Mod, distance, step), 0)))


def _contains(ctx: Context, items: Any, value: Any) -> Any:
    if is_constant((items, value)):
        return value in (items if type(value) is int else constants.require_short(items))
    if isinstance(items, Range):
        return _in_range(ctx, items, value)
    if not isinstance(items, tuple | list | set | frozenset | range):
        raise InvalidType(f"`in` looks through a tuple or a list, not {describe(items)}")
    found: Any = False
    for item in constants.require_short(items):
        found = apply(ctx, ast.BitOr(), found, apply(ctx, ast.Eq(), value, item))
    return _truth(ctx, found)


def _compare(ctx: Context, op: ast.cmpop, left: Any, right: Any) -> Any:
    if isinstance(op, ast.Is | ast.IsNot):
        other = right if left is None else left
        # The host may pass None for these, so the test is made at run time.
        nullable = (PointerValue, TensorValue) if ctx.on_ai_cpu else PointerValue
        if (left is None or right is None) and isinstance(other, nullable):
            is_null = ScalarValue(ctx.emitter.compute("is_null", other))
            return is_null if isinstance(op, ast.Is) else apply(ctx, ast.Not(), is_null)
        if isinstance(left, RunTime) and type(left) is type(right) and left is not right:
            raise InvalidOperation("`is` cannot compare two run-time values")
        return (left is right) == isinstance(op, ast.Is)
    if isinstance(op, ast.In | ast.NotIn):
        found = _contains(ctx, right, left)
        return found if isinstance(op, ast.In) else apply(ctx, ast.Not(), found)
    return apply(ctx, op, left, right)


def comparison(ctx: Context, node: ast.Compare) -> Any:
    sides = [ctx.evaluate(side) for side in (node.left, *node.comparators)]
    rules.check_comparison(ctx, node, sides)
    if len(node.ops) == 1:
        return _compare(ctx, node.ops[0], *sides)
    if not is_constant(sides):
        raise InvalidOperation(
            "a chained comparison works on constants only",
            hint="write `a < b and b < c`",
            rule="python-on-constants",
        )
    return all(_compare(ctx, op, *sides[i : i + 2]) for i, op in enumerate(node.ops))
