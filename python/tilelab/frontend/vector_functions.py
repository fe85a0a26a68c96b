"""Vector functions, in which a tile stands for its address."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import Any

import tilelab.language as pl
from tilelab.errors import InvalidArgument, InvalidOperation
from tilelab.frontend.calls import CALLABLES, NAMESPACES, inline
from tilelab.frontend.context import Context, Rules
from tilelab.frontend.expressions import ATTRIBUTES, SUBSCRIPTS
from tilelab.frontend.operators import ADDITIONS
from tilelab.frontend.values import ScalarValue, TileValue, Value, members_of, with_members
from tilelab.language.marks import Op
from tilelab.language.vector_function import VectorFunction

# By an op's name: (ctx, assignment target, args, keywords), changing the last two.
REWRITES: Rules[str] = Rules()
# These give two results, even where no assignment unpacks them.
_PAIRS = {"vf.interleave", "vf.de_interleave", "vf.mull", "vf.addc", "vf.subc"}
_SPLITS = (pl.LoadDist.DINTLV_B8, pl.LoadDist.DINTLV_B16, pl.LoadDist.DINTLV_B32)


class RegisterValue(Value):
    """Of data, a mask or an alignment; only the engine tells them apart."""

    what = "a register"


@dataclass(eq=False)
class AddressValue(Value):
    """`tile` is None once the address has moved off it."""

    what = "an address in a tile"
    tile: TileValue | None
    type: pl.TileType

    def like(self, register: Any) -> AddressValue:
        return AddressValue(register, None, self.type)


def _as_addresses(ctx: Context, value: Any, tiles: list[TileValue]) -> Any:
    if isinstance(value, TileValue):
        tiles.append(value)
        return AddressValue(ctx.emitter.compute("vf.address", value), value, value.type)
    members = members_of(value)
    if members is None:
        return value
    return with_members(value, [_as_addresses(ctx, member, tiles) for member in members])


def copy_address(ctx: Context, address: AddressValue) -> AddressValue:
    """A post-update moves one variable, not the others that held the same address."""
    return AddressValue(ctx.emitter.compute("vf.offset", address, 0), address.tile, address.type)


@CALLABLES.on(VectorFunction)
def _call(ctx: Context, callee: VectorFunction, /, *args: Any, **keywords: Any) -> None:
    if keywords:
        raise InvalidArgument(f"`{callee.function.__name__}` takes no keyword arguments")
    tiles: list[TileValue] = []
    addresses = [_as_addresses(ctx, arg, tiles) for arg in args]
    outermost, ctx.in_vector_function = not ctx.in_vector_function, True
    if outermost:
        ctx.emitter.emit("vf.enter", [tiles])
    copies = {
        at: copy_address(ctx, arg) for at, arg in enumerate(args) if isinstance(arg, AddressValue)
    }
    passed = [copies.get(at, address) for at, address in enumerate(addresses)]
    if inline(ctx, callee.function, passed, {"vf": pl.Vf}) is not None:
        raise InvalidOperation(
            f"the vector function `{callee.function.__name__}` returns a value",
            hint="store the result in a tile",
        )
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


@NAMESPACES.on("vf")
def _call_op(
    ctx: Context, op: Op, target: ast.expr | None, args: list[Any], keywords: dict[str, Any]
) -> Any:
    if not ctx.in_vector_function:
        raise InvalidOperation(
            f"{op.name} can only be called by a vector function",
            hint="move it into a function under @pl.vector_function",
        )
    if op.takes_previous:
        keywords = {"previous": _previous_value(ctx, target), **keywords}
    count = len(target.elts) if isinstance(target, ast.Tuple | ast.List) else 1
    count = 2 if op.name in _PAIRS or keywords.get("dist") in _SPLITS else count
    results = [ctx.emitter.register() for _ in range(count if op.result else 0)]
    args = _as_addresses(ctx, args, [])
    if op.name in REWRITES:
        REWRITES[op.name](ctx, target, args, keywords)
    ctx.emitter.emit(op.name, args, keywords, results)
    kind = ScalarValue if op.result == "scalar" else RegisterValue
    values = tuple(map(kind, results))
    if op.result == "mask_register" and isinstance(target, ast.Name):
        ctx.frame.masks[target.id] = values[0]
    return values if count > 1 else next(iter(values), None)


@ADDITIONS.on(AddressValue)
def _moved(ctx: Context, address: AddressValue, offset: Any) -> AddressValue:
    return address.like(ctx.emitter.compute("vf.offset", address, offset))


def _tile_of(address: AddressValue) -> TileValue:
    if address.tile is None:
        raise InvalidOperation(
            "an address with an offset has no valid shape or elements of its own"
        )
    return address.tile


@ATTRIBUTES.on(AddressValue)
def _attribute(ctx: Context, address: AddressValue, name: str) -> Any:
    if name in ("shape", "dtype"):
        return ATTRIBUTES[TileValue](ctx, TileValue(address.register, address.type), name)
    return ATTRIBUTES[TileValue](ctx, _tile_of(address), name)


@SUBSCRIPTS.on(AddressValue)
def _subscript(ctx: Context, address: AddressValue, index: Any) -> Any:
    return _as_addresses(ctx, SUBSCRIPTS[TileValue](ctx, _tile_of(address), index), [])
