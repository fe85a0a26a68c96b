"""The Python face of tiles, tile groups and tensors."""

from __future__ import annotations

from typing import Any

import tilelab.language as pl
from tilelab.errors import InvalidArgument, InvalidType
from tilelab.frontend.calls import INTRINSICS, RESULTS
from tilelab.frontend.context import Context
from tilelab.frontend.expressions import ATTRIBUTES, SUBSCRIPTS, Method
from tilelab.frontend.values import (
    GroupValue,
    PointerValue,
    Register,
    ScalarValue,
    TensorValue,
    TileValue,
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
def _tile_result(register: Register, arguments: dict[str, Any]) -> TileValue:
    return TileValue(register, _declared_type(arguments, "tile_type"))


@RESULTS.on("group")
def _group_result(register: Register, arguments: dict[str, Any]) -> GroupValue:
    return GroupValue(register, _declared_type(arguments, "type"))


@ATTRIBUTES.on(TileValue)
def _tile_attribute(ctx: Context, tile: TileValue, name: str) -> Any:
    if name == "valid_shape":
        return tuple(
            ScalarValue(ctx.emitter.compute("tile.valid_extent", tile, axis)) for axis in (0, 1)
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
