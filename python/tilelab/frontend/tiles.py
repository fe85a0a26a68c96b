"""The Python face of tiles, tile groups and tensors."""

from __future__ import annotations

import dataclasses
from typing import Any

import tilelab.language as pl
from tilelab.errors import InvalidArgument, InvalidType
from tilelab.frontend.assignments import SUBSCRIPT_STORES
from tilelab.frontend.calls import INTRINSICS, RESULTS
from tilelab.frontend.context import Context
from tilelab.frontend.expressions import ATTRIBUTES, SUBSCRIPTS, Method
from tilelab.frontend.operators import ADDITIONS
from tilelab.frontend.values import (
    GroupValue,
    PointerValue,
    Register,
    ScalarValue,
    TensorValue,
    TileValue,
    as_number,
    describe,
)


@INTRINSICS.on(pl.TileType)
def _tile_type(ctx: Context, *args: Any, **keywords: Any) -> pl.TileType:
    tile_type = pl.TileType(*args, **keywords)
    ctx.emitter.declare(tile_type)  # Now, so that its faults are blamed on this line.
    return tile_type


def _declared_type(arguments: dict[str, Any], operand: str) -> pl.TileType:
    tile_type = arguments.get(operand)
    if not isinstance(tile_type, pl.TileType):
        raise InvalidType(f"`{operand}` must be a TileType, not {describe(tile_type)}")
    return tile_type


@RESULTS.on("tile")
def _tile_result(register: Register, arguments: dict[str, Any]) -> TileValue | GroupValue:
    if "tile" not in arguments:
        return TileValue(register, _declared_type(arguments, "tile_type"))
    source = arguments["tile"]
    if not isinstance(source, TileValue | GroupValue):
        raise InvalidType(f"`tile` must be a tile or a tile group, not {describe(source)}")
    changes = {k: v for k in ("dtype", "shape", "layout") if (v := arguments.get(k)) is not None}
    return type(source)(register, dataclasses.replace(source.type, valid_shape=None, **changes))


@RESULTS.on("group")
def _group_result(register: Register, arguments: dict[str, Any]) -> GroupValue:
    return GroupValue(register, _declared_type(arguments, "type"))


@ATTRIBUTES.on(TileValue)
def _tile_attribute(ctx: Context, tile: TileValue, name: str) -> Any:
    if name == "valid_shape":
        return tuple(
            ScalarValue(ctx.emitter.compute("tile.valid_extent", tile, axis))
            for axis in range(len(tile.type.shape))
        )
    if name == "shape":
        return tuple(tile.type.shape)
    return tile.type.dtype if name == "dtype" else NotImplemented


@ATTRIBUTES.on(GroupValue)
def _group_attribute(ctx: Context, group: GroupValue, name: str) -> Any:
    def member(*args: Any, **keywords: Any) -> TileValue:
        if args or keywords:
            raise InvalidArgument(f"{name}() takes no arguments")
        return TileValue(ctx.emitter.compute(f"group.{name}", group), group.type)

    return Method(member) if name in {"current", "next", "previous"} else NotImplemented


@SUBSCRIPTS.on(GroupValue)
def _group_item(ctx: Context, group: GroupValue, index: Any) -> TileValue:
    return TileValue(ctx.emitter.compute("group.at", group, index), group.type)


@ATTRIBUTES.on(TensorValue, PointerValue)
def _tensor_attribute(ctx: Context, tensor: TensorValue | PointerValue, name: str) -> Any:
    if name == "shape" and isinstance(tensor, TensorValue):
        return tuple(
            ScalarValue(ctx.emitter.compute("tensor.extent", tensor, axis))
            if size is None
            else size
            for axis, size in enumerate(tensor.shape)
        )
    return tensor.dtype if name == "dtype" else NotImplemented


def _element_dtype(arguments: dict[str, Any]) -> Any:
    """If it is missing, the engine refuses the call."""
    source = arguments.get("ptr", arguments.get("tensor"))
    return arguments.get("dtype") or getattr(source, "dtype", None)


@RESULTS.on("pointer")
def _pointer_result(register: Register, arguments: dict[str, Any]) -> PointerValue:
    return PointerValue(register, _element_dtype(arguments))


@ADDITIONS.on(PointerValue)
def _moved(ctx: Context, pointer: PointerValue, offset: Any) -> PointerValue:
    return PointerValue(ctx.emitter.compute("addptr", pointer, offset), pointer.dtype)


@RESULTS.on("tensor")
def _tensor_result(register: Register, arguments: dict[str, Any]) -> TensorValue:
    shape = arguments.get("shape")
    extents = map(as_number, shape if isinstance(shape, list | tuple) else ())
    known = tuple(None if extent is None else int(extent) for extent in extents)
    return TensorValue(register, _element_dtype(arguments), known)


def _slice(ctx: Context, tile: TileValue, index: tuple[Any, ...]) -> TileValue:
    if [type(part) for part in index] != [slice, slice]:
        raise InvalidType("a slice of a tile has two ranges, as in tile[0:8, :]")
    if any(as_number(part.step) != 1 and part.step is not None for part in index):
        raise InvalidArgument("a slice of a tile has step 1")
    starts = [0 if part.start is None else part.start for part in index]
    stops = [n if p.stop is None else p.stop for p, n in zip(index, tile.type.shape, strict=True)]
    return TileValue(ctx.emitter.compute("tile.slice", tile, starts, stops), tile.type)


def _coordinates(container: Any, index: Any) -> Any:
    parts = index if isinstance(index, tuple) else (index,)
    if any(isinstance(part, slice) for part in parts):
        raise InvalidType(
            f"here {describe(container)} takes one integer per axis, not a slice",
            hint="pl.load and pl.store move ranges of elements",
        )
    return index if isinstance(container, PointerValue) else parts


@SUBSCRIPTS.on(TileValue, TensorValue, PointerValue)
def _element(ctx: Context, container: Any, index: Any) -> Any:
    parts = index if isinstance(index, tuple) else (index,)
    if isinstance(container, TileValue) and any(isinstance(part, slice) for part in parts):
        return _slice(ctx, container, parts)
    return ScalarValue(ctx.emitter.compute("getval", container, _coordinates(container, index)))


@SUBSCRIPT_STORES.on(TileValue, TensorValue, PointerValue)
def _store_element(ctx: Context, container: Any, index: Any, value: Any) -> None:
    ctx.emitter.emit("setval", [container, _coordinates(container, index), value])
