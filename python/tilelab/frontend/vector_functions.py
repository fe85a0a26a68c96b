"""Vector functions, in which a tile stands for its address."""

from __future__ import annotations

import ast
from typing import Any

import tilelab.language as pl
from tilelab.errors import InvalidOperation
from tilelab.frontend.context import Context
from tilelab.frontend.inlining import inline
from tilelab.frontend.rules.calls import check_vf_result
from tilelab.frontend.rules.functions import check_arguments
from tilelab.frontend.rules.registers import check_aliases, check_scalar_name
from tilelab.frontend.tiles import TileValue
from tilelab.frontend.values import ScalarValue, Value
from tilelab.frontend.vector_accesses import (
    TAKE_OFFSETS,
    AddressValue,
    as_addresses,
    rewrite_arguments,
)
from tilelab.language.marks import Op
from tilelab.language.vector_function import VectorFunction

# These give two results, even where no assignment unpacks them.
_PAIRS = {"vf.interleave", "vf.de_interleave", "vf.mull", "vf.addc", "vf.subc"}
_SPLITS = (pl.LoadDist.DINTLV_B8, pl.LoadDist.DINTLV_B16, pl.LoadDist.DINTLV_B32)


class RegisterValue(Value):
    """Of data, a mask or an alignment; only the engine tells them apart."""

    what = "a register"


def _as_written(arg: Any) -> Any:
    """To PyPTO an address is still a tile."""
    return TileValue(arg.register, arg.type) if isinstance(arg, AddressValue) else arg


def call(ctx: Context, callee: VectorFunction, args: list[Any]) -> None:
    tiles: list[TileValue] = []
    addresses = [as_addresses(ctx, arg, tiles) for arg in args]
    outermost, ctx.in_vector_function = not ctx.in_vector_function, True
    if outermost:
        ctx.emitter.emit("vf.enter", [tiles])
    copies = {at: arg.assigned(ctx) for at, arg in enumerate(args) if isinstance(arg, AddressValue)}
    passed = [copies.get(at, address) for at, address in enumerate(addresses)]
    if inline(ctx, callee.function, passed, {"vf": pl.Vf}) is not None:
        raise InvalidOperation(
            f"the vector function `{callee.function.__name__}` returns a value",
            hint="store the result in a tile",
            rule="kernel-result",
        )
    check_arguments(ctx, callee.function, [_as_written(arg) for arg in args])
    check_aliases(ctx, ctx.sources[callee.function].tree)
    for at, copy in copies.items():
        ctx.emitter.emit("vf.hand_back", [args[at], copy])
    if outermost:
        ctx.emitter.emit("vf.leave", [tiles])
        ctx.in_vector_function = False


def _previous_value(ctx: Context, target: ast.expr | None) -> RegisterValue | None:
    """Some ops accumulate into the variable that they are assigned to."""
    if not isinstance(target, ast.Name) or target.id not in ctx.variables:
        return None
    value = ctx.look_up(target.id)
    return value if isinstance(value, RegisterValue) else None


def call_op(
    ctx: Context, op: Op, target: ast.expr | None, args: list[Any], keywords: dict[str, Any]
) -> Any:
    if not ctx.in_vector_function:
        raise InvalidOperation(
            f"{op.name} can only be called by a vector function",
            hint="move it into a function under @pl.vector_function",
            rule="vf-outside-function",
        )
    if op.takes_previous:
        keywords = {"previous": _previous_value(ctx, target), **keywords}
    count = len(target.elts) if isinstance(target, ast.Tuple | ast.List) else 1
    count = 2 if op.name in _PAIRS or keywords.get("dist") in _SPLITS else count
    check_vf_result(ctx, op, target, count)
    if op.result not in (None, "scalar", "mask_register"):
        check_scalar_name(ctx, target, args)
    results = [ctx.emitter.register() for _ in range(count if op.result else 0)]
    args = as_addresses(ctx, args, [])
    if op.name in TAKE_OFFSETS:
        rewrite_arguments(ctx, op.name, target, args, keywords)
    ctx.emitter.emit(op.name, args, keywords, results)
    kind = ScalarValue if op.result == "scalar" else RegisterValue
    values = tuple(map(kind, results))
    if op.result == "mask_register" and isinstance(target, ast.Name):
        ctx.frame.masks[target.id] = values[0]
    return values if count > 1 else next(iter(values), None)
