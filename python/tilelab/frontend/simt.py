"""SIMT functions, their launches and their atomics."""

from __future__ import annotations

import ast
import inspect
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FunctionType
from typing import Any, NamedTuple

import tilelab.language as pl
from tilelab.errors import InvalidArgument, InvalidOperation, InvalidType
from tilelab.frontend.context import Context
from tilelab.frontend.inlining import inline
from tilelab.frontend.merging import read
from tilelab.frontend.ops import call_op
from tilelab.frontend.rules.functions import check_simt_call
from tilelab.frontend.source import annotations_of, closure_of
from tilelab.frontend.tiles import GroupValue, TensorValue, TileValue
from tilelab.frontend.values import (
    ScalarValue,
    describe,
    is_constant,
    is_scalar,
)
from tilelab.language.marks import op_of
from tilelab.language.simt_calls import SimtFunction, SimtLaunch


def is_atomic(function: object) -> bool:
    op = op_of(function)
    return op is not None and op.name.startswith("simt.atomic_")


class KernelShape(NamedTuple):
    """A stand-alone SIMT kernel's launch. The grid's first axis follows from the block count."""

    block: tuple[int, ...]
    max_threads: int
    grid: tuple[int, ...]


@contextmanager
def per_thread(
    ctx: Context,
    threads: Any,
    max_threads: int | None,
    tiles: Sequence[TileValue] = (),
    grid: Sequence[int] | None = None,
) -> Iterator[None]:
    """Each thread runs what is compiled inside. A stand-alone kernel has a `grid`."""
    emitter, done = ctx.emitter, ctx.emitter.label("launched")
    extents = threads if isinstance(threads, tuple | list) else [threads]
    place = emitter.place
    emitter.emit("simt.launch", [tiles, extents, max_threads, grid])
    emitter.emit("jump", [done])
    outer, ctx.simt = ctx.simt, "function" if grid is None else "kernel"
    try:
        yield
    finally:
        ctx.simt = outer
    emitter.place = place
    emitter.emit("simt.end")
    emitter.mark(done)


def _annotation(ctx: Context, function: FunctionType, name: str) -> Any:
    annotation = annotations_of(function).get(name)
    if not isinstance(annotation, str):
        return annotation
    try:
        return eval(annotation, function.__globals__, ChainMap(closure_of(function), ctx.constants))
    except NameError:  # A postponed annotation may use names that are out of scope by now.
        return None


def _as_annotated(ctx: Context, name: str, annotation: Any, value: Any) -> Any:
    if isinstance(annotation, pl.DataType):
        if not is_scalar(value):
            raise InvalidType(f"{name} is declared as {annotation!r}, but is {describe(value)}")
        return call_op(ctx, pl.const if is_constant(value) else pl.astype, value, annotation)
    if isinstance(annotation, pl.Tensor):
        if not isinstance(value, TensorValue):
            raise InvalidType(f"{name} is declared as a tensor, but is {describe(value)}")
        if value.dtype != annotation.dtype:
            raise InvalidType(
                f"{name} is declared with {annotation.dtype!r}, but has {value.dtype!r}"
            )
    if annotation is pl.Tile and not isinstance(value, TileValue):
        raise InvalidType(f"{name} is declared as a tile, but is {describe(value)}")
    return value


def _inline(ctx: Context, callee: SimtFunction, args: Sequence[Any]) -> Any:
    function, typed = callee.function, list(args)
    if callee.has_older_spelling:
        ctx.emitter.breach(
            "simt-older-spelling", f"`{function.__name__}` is under pl.simt.function"
        )
    for position, name in enumerate(list(inspect.signature(function).parameters)[: len(args)]):
        typed[position] = _as_annotated(
            ctx, f"`{name}`", _annotation(ctx, function, name), args[position]
        )
    result = read(inline(ctx, function, typed))
    if result is not None and not is_scalar(result):
        raise InvalidType(
            f"`{function.__name__}` may return one scalar, not {describe(result)}",
            rule="simt-result",
        )
    check_simt_call(ctx, function, args, result)
    return _as_annotated(ctx, "the result", _annotation(ctx, function, "return"), result)


def call(ctx: Context, callee: SimtFunction, args: Sequence[Any]) -> Any:
    name = callee.function.__name__
    if callee.max_threads is not None:
        raise InvalidOperation(
            f"`{name}` has max_threads, so it is launched, not called",
            hint=f"in the kernel, write {name}[threads](...)",
            rule="simt-call-form",
        )
    if not ctx.simt:
        raise InvalidOperation(
            f"only SIMT code can call the per-thread function `{name}`", rule="simt-call-form"
        )
    return _inline(ctx, callee, args)


def launch(ctx: Context, configured: SimtLaunch, /, *args: Any, **keywords: Any) -> None:
    callee, name = configured.callee, configured.callee.function.__name__
    if callee.max_threads is None:
        raise InvalidOperation(
            f"`{name}` is a per-thread function, so it cannot be launched",
            hint="give its decorator max_threads=",
            rule="simt-call-form",
        )
    if keywords:
        raise InvalidArgument(f"`{name}` takes no keyword arguments")
    for arg in args:
        if not isinstance(arg, ScalarValue | TileValue | TensorValue) and not is_constant(arg):
            raise InvalidType(
                f"`{name}` takes scalars, tensors and tiles, not {describe(arg)}",
                hint="pass its .current() or .next()" if isinstance(arg, GroupValue) else None,
            )
    tiles = [arg for arg in args if isinstance(arg, TileValue)]
    with per_thread(ctx, configured.threads, callee.max_threads, tiles):
        if _inline(ctx, callee, args) is not None:
            raise InvalidOperation(
                f"`{name}` is launched, so it cannot return a value",
                hint="store the result in a tile or tensor",
                rule="kernel-result",
            )


def older_launch(ctx: Context, *args: Any, **keywords: Any) -> None:
    try:
        given = inspect.signature(pl.simt.launch).bind(*args, **keywords).arguments
    except TypeError as error:
        raise InvalidArgument(f"pl.simt.launch: {error}") from None
    callee, passed = given["callee"], given.get("args", ())
    if not isinstance(callee, SimtFunction):
        raise InvalidType(f"pl.simt.launch takes a SIMT function, not {describe(callee)}")
    if not isinstance(passed, tuple | list):
        raise InvalidType(f"`args` must be a tuple, not {describe(passed)}")
    launch(ctx, callee[given["threads"]], *passed)


def atomic(ctx: Context, function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
    target = args[0] if args else keywords.get("target")
    dtype = getattr(target.type if isinstance(target, TileValue) else target, "dtype", None)
    if dtype in (pl.DT_FP16, pl.DT_BF16):
        return ctx.emitter.emit(f"simt.{function.__name__}", args, keywords)
    return call_op(ctx, function, *args, **keywords)


def split_element(function: Callable[..., Any], node: ast.Call) -> ast.Call:
    """The older `atomic_add(t[i, j], v)` names an element, and must not read it."""
    is_older = len(node.args) + len(node.keywords) < len(inspect.signature(function).parameters)
    if not (is_older and node.args and isinstance(element := node.args[0], ast.Subscript)):
        return node
    index = element.slice
    offset = index if isinstance(index, ast.Tuple) else ast.Tuple([index], ast.Load())
    split = ast.Call(node.func, [element.value, offset, *node.args[1:]], node.keywords)
    return ast.copy_location(split, node)
