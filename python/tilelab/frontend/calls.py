"""Calls: of the engine's ops, of helpers to inline, and of plain Python."""

from __future__ import annotations

import ast
import builtins
import functools
import inspect
from collections import ChainMap
from collections.abc import Callable, Hashable, Mapping, Sized
from types import FunctionType
from typing import Any

import numpy as np

import tilelab.language as pl
from tilelab.errors import InvalidArgument, InvalidOperation, InvalidType, OverLimit, PyptoProError
from tilelab.frontend import constants
from tilelab.frontend.context import EXPRESSIONS, Context, Frame, Rules
from tilelab.frontend.expressions import Method, evaluate_items
from tilelab.frontend.failures import located
from tilelab.frontend.limits import MAX_INLINE_DEPTH
from tilelab.frontend.merging import merge_paths, same_constant
from tilelab.frontend.source import Source, closure_of
from tilelab.frontend.values import Register, ScalarValue, as_number, describe, is_constant
from tilelab.language.marks import OPS, Op
from tilelab.language.simt_calls import SimtFunction
from tilelab.language.vector_function import VectorFunction

# By the function called: (ctx, *args, **keywords).
INTRINSICS: Rules[Callable[..., Any]] = Rules()
# The same for those that need the call's syntax too: (ctx, node, *args, **keywords).
QUOTING: Rules[Callable[..., Any]] = Rules()
# By the function called, before its arguments are evaluated: (node), giving the call to compile.
REWRITES: Rules[Callable[..., Any]] = Rules()
# By the kind of an op's result: (register, arguments by operand name), giving the value.
RESULTS: Rules[str] = Rules()
# By the class of the object called: (ctx, object, *args, **keywords).
CALLABLES: Rules[type] = Rules()
# By the first part of an op's name: (ctx, op, what it is assigned to or None, args, keywords).
NAMESPACES: Rules[str] = Rules()

_BUILTIN_OPS = {builtins.min: pl.min, builtins.max: pl.max, builtins.abs: pl.scalar_abs}
_FOLDS: dict[str, Callable[..., Any]] = {
    "min": min,
    "max": max,
    "ceildiv": lambda lhs, rhs: -(-lhs // rhs),
    "scalar_abs": abs,
    "ceil": lambda x: float(np.ceil(x)) if isinstance(x, float) else x,
    "floor": lambda x: float(np.floor(x)) if isinstance(x, float) else x,
}
_INSTEAD_OF = dict.fromkeys(("int", "float", "bool"), "use pl.astype") | {
    "print": "use pl.printf or pl.dump_data",
}
_MUTATORS = {
    *("append", "extend", "insert", "pop", "remove", "clear", "sort", "reverse"),
    *("add", "discard", "update", "setdefault", "popitem", "__setitem__", "__delitem__"),
}


@RESULTS.on("scalar")
def _scalar_result(register: Register, _: dict[str, Any]) -> ScalarValue:
    return ScalarValue(register)


@functools.cache
def _operand_names(function: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(inspect.signature(function).parameters)


def _can_fold(op: Op, function: Callable[..., Any], args: list[Any]) -> bool:
    if op.name not in _FOLDS or len(args) != len(_operand_names(function)):
        return False
    return all(as_number(arg) is not None for arg in args)


def call_op(ctx: Context, function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
    op = OPS[function]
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
    return RESULTS[op.result](register, named)


def _bind(
    function: FunctionType, args: list[Any], keywords: dict[str, Any]
) -> inspect.BoundArguments:
    signature = inspect.signature(function, follow_wrapped=False)
    try:
        bound = signature.bind(*args, **keywords)
    except TypeError as error:
        raise InvalidArgument(f"`{function.__name__}`: {error}") from None
    if unplaced := bound.kwargs.keys() - {
        p.name for p in signature.parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD
    }:
        raise InvalidArgument(
            f"`{function.__name__}` takes `{min(unplaced)}` only by keyword",
            hint="a vector function's parameters must be able to go by position",
        )
    bound.apply_defaults()
    return bound


def inline(
    ctx: Context,
    function: FunctionType,
    args: list[Any],
    builtin_names: dict[str, Any] | None = None,
) -> Any:
    """Compile a helper's body in place of its call. It sees `builtin_names` without an import."""
    name = function.__name__
    if any(frame.function.__code__ is function.__code__ for frame in ctx.frames):
        raise InvalidOperation(f"`{name}` calls itself, but helpers are inlined and cannot recurse")
    if len(ctx.frames) > MAX_INLINE_DEPTH:
        raise OverLimit(f"helpers nest more than {MAX_INLINE_DEPTH} deep")
    ctx.emitter.budget.count_call()
    bound = _bind(function, args, {})

    emitter, call_site = ctx.emitter, ctx.emitter.place
    # As on the device, the kernel's globals shadow those of the helper's own module.
    kernel = ctx.frames[0]
    outer = ChainMap(
        closure_of(function),
        ctx.constants,
        builtin_names or {},
        kernel.function.__globals__,
        function.__globals__,
    )
    if function not in ctx.sources:
        ctx.sources[function] = Source(function, kernel.source)
    frame = Frame(function, ctx.sources[function], outer, {}, call_site, emitter.label("return"))
    body = frame.source.tree.body
    is_stage = ctx.marks_stages and pl.pipeline.is_stage(function)
    if is_stage:
        emitter.emit("stage.begin")
    ctx.frames.append(frame)
    try:
        for parameter, value in bound.arguments.items():
            ctx.bind(parameter, value)
        ctx.execute(body)
        frame.returns += [(edge.gap, None) for edge in ctx.leave()]
    finally:
        ctx.frames.pop()
    emitter.mark(frame.end)
    emitter.place = call_site
    if is_stage:
        emitter.emit("stage.end")
    first = frame.returns[0][1] if frame.returns else None
    if all(same_constant(first, value) for _, value in frame.returns):
        return first
    return merge_paths(emitter, "", frame.returns)


def _is_library(function: FunctionType) -> bool:
    return constants.is_library(function.__module__, function.__code__.co_filename)


def _call_helper(
    ctx: Context, function: FunctionType, args: list[Any], keywords: dict[str, Any]
) -> Any:
    """With constant arguments, what cannot be inlined may still run as plain Python."""
    checkpoint, call_site = ctx.emitter.checkpoint(), ctx.emitter.place
    try:
        if keywords:
            raise InvalidArgument(f"the helper `{function.__name__}` takes no keyword arguments")
        return inline(ctx, function, args)
    except Exception as refusal:
        if isinstance(refusal, OverLimit) or not is_constant([*args, *keywords.values()]):
            raise
        refused_at, ctx.emitter.place = ctx.emitter.place, call_site
        try:
            value = constants.call(ctx.emitter.budget, function, *args, **keywords)
        except OverLimit:
            raise
        except Exception as failure:
            is_kernel_code = isinstance(failure, PyptoProError)
            if is_kernel_code or type(failure) is type(refusal):
                raise located(refusal, refused_at) from None
            raise
    ctx.emitter.roll_back(checkpoint)
    return value


def _call_python(
    ctx: Context, name: str, function: Any, args: list[Any], keywords: dict[str, Any]
) -> Any:
    owner = getattr(function, "__self__", None)
    if isinstance(owner, list | dict | set) and function.__name__ in _MUTATORS:
        raise InvalidOperation(f"a kernel cannot change a {type(owner).__name__}")
    if function is builtins.len and len(args) == 1 and isinstance(args[0], Sized):
        return len(args[0])
    for arg in (*args, *keywords.values()):
        if not is_constant(arg):
            raise InvalidOperation(
                f"`{name}` runs while the kernel compiles, so it cannot take {describe(arg)}",
                hint=_INSTEAD_OF.get(name),
            )
    budget = ctx.emitter.budget
    return constants.require_small(budget, constants.call(budget, function, *args, **keywords))


def _call_intrinsic(
    ctx: Context, function: Callable[..., Any], args: list[Any], keywords: dict[str, Any]
) -> Any:
    try:
        return INTRINSICS[function](ctx, *args, **keywords)
    except PyptoProError:
        raise
    except TypeError:  # Python's own words would name the rule, which the author never called.
        try:
            inspect.signature(function).bind(*args, **keywords)
        except TypeError as mismatch:
            raise InvalidArgument(f"`{function.__name__}`: {mismatch}") from None
        raise


def _evaluate_arguments(ctx: Context, node: ast.Call) -> tuple[list[Any], dict[str, Any]]:
    args = evaluate_items(ctx, node.args)
    keywords: dict[str, Any] = {}
    for keyword in node.keywords:
        value = ctx.evaluate(keyword.value)
        if not keyword.arg and not isinstance(value, Mapping):
            raise InvalidType(f"`**` takes a dict, not {describe(value)}")
        keywords.update({keyword.arg: value} if keyword.arg else value)
    ctx.move_to(node)
    return args, keywords


@EXPRESSIONS.on(ast.Call)
def _call(ctx: Context, node: ast.Call) -> Any:
    function = ctx.evaluate(node.func)
    if isinstance(function, FunctionType) and function in REWRITES:
        node = REWRITES[function](node)
    args, keywords = _evaluate_arguments(ctx, node)
    if isinstance(function, Method):
        return function.call(*args, **keywords)
    if isinstance(function, pl.distribute.Unsupported):
        function()
    if keywords and isinstance(function, VectorFunction | SimtFunction):
        args, keywords = list(_bind(function.function, args, keywords).args), {}
    if type(function) in CALLABLES:
        return CALLABLES[type(function)](ctx, function, *args, **keywords)
    if not callable(function):
        raise InvalidOperation(
            f"`{ast.unparse(node.func)}` is {describe(function)}, not a function"
        )
    if isinstance(function, Hashable):
        if function in _BUILTIN_OPS and not is_constant(args):
            function = _BUILTIN_OPS[function]
        if function in INTRINSICS:
            return _call_intrinsic(ctx, function, args, keywords)
        if function in QUOTING:
            return QUOTING[function](ctx, node, *args, **keywords)
        if function in OPS and (rule := NAMESPACES.get(OPS[function].name.partition(".")[0])):
            return rule(ctx, OPS[function], ctx.targets.get(node), args, keywords)
        if function in OPS:
            return call_op(ctx, function, *args, **keywords)
    if isinstance(function, FunctionType) and not _is_library(function):
        return _call_helper(ctx, function, args, keywords)
    return _call_python(ctx, ast.unparse(node.func), function, args, keywords)
