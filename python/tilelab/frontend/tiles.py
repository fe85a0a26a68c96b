"""Tiles, tile groups, tensors and pointers: their attributes, subscripts and types."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import tilelab.language as pl
from tilelab.errors import InvalidArgument, InvalidType
from tilelab.frontend.context import Context
from tilelab.frontend.values import Method, Register, ScalarValue, Value, as_number, describe

# The `mutex_count` under mutex_ids="auto", which adapts to the tiles that it meets.
AS_MANY_AS_NEEDED = -1


class _Container(Value):
    """A value whose single elements a kernel can read and write."""

    def subscript(self, ctx: Context, index: Any) -> Any:
        return ScalarValue(ctx.emitter.compute("getval", self, self._coordinates(index)))

    def set_subscript(self, ctx: Context, index: Any, value: Any) -> None:
        ctx.emitter.emit("setval", [self, self._coordinates(index), value])

    def _coordinates(self, index: Any) -> Any:
        parts = index if isinstance(index, tuple) else (index,)
        if any(isinstance(part, slice) for part in parts):
            raise InvalidType(
                f"here {self.what} takes one integer per axis, not a slice",
                hint="pl.load and pl.store move ranges of elements",
            )
        return index if isinstance(self, PointerValue) else parts


@dataclass(eq=False)
class TileValue(_Container):
    what = "a tile"
    type: pl.TileType
    mutex_count: int = 0

    def attribute(self, ctx: Context, name: str) -> Any:
        if name == "valid_shape":
            return tuple(
                ScalarValue(ctx.emitter.compute("tile.valid_extent", self, axis))
                for axis in range(len(self.type.shape))
            )
        if name == "shape":
            return tuple(self.type.shape)
        return self.type.dtype if name == "dtype" else NotImplemented

    def subscript(self, ctx: Context, index: Any) -> Any:
        parts = index if isinstance(index, tuple) else (index,)
        if not any(isinstance(part, slice) for part in parts):
            return super().subscript(ctx, index)
        if [type(part) for part in parts] != [slice, slice]:
            raise InvalidType("a slice of a tile has two ranges, as in tile[0:8, :]")
        if any(as_number(part.step) != 1 and part.step is not None for part in parts):
            raise InvalidArgument("a slice of a tile has step 1")
        starts = [0 if part.start is None else part.start for part in parts]
        stops = [
            n if p.stop is None else p.stop for p, n in zip(parts, self.type.shape, strict=True)
        ]
        return TileValue(
            ctx.emitter.compute("tile.slice", self, starts, stops), self.type, self.mutex_count
        )


@dataclass(eq=False)
class GroupValue(Value):
    what = "a tile group"
    type: pl.TileType
    mutex_count: int = 0  # Of each tile.

    def attribute(self, ctx: Context, name: str) -> Any:
        def member(*args: Any, **keywords: Any) -> TileValue:
            if args or keywords:
                raise InvalidArgument(f"{name}() takes no arguments")
            return TileValue(
                ctx.emitter.compute(f"group.{name}", self), self.type, self.mutex_count
            )

        return Method(member) if name in {"current", "next", "previous"} else NotImplemented

    def subscript(self, ctx: Context, index: Any) -> TileValue:
        return TileValue(ctx.emitter.compute("group.at", self, index), self.type, self.mutex_count)


@dataclass(eq=False)
class PointerValue(_Container):
    what = "a pointer"
    dtype: pl.DataType

    def attribute(self, ctx: Context, name: str) -> Any:
        return self.dtype if name == "dtype" else NotImplemented

    def plus(self, ctx: Context, offset: Any) -> PointerValue:
        return PointerValue(ctx.emitter.compute("addptr", self, offset), self.dtype)


@dataclass(eq=False)
class TensorValue(_Container):
    what = "a tensor"
    dtype: pl.DataType
    shape: tuple[int | None, ...]

    def like(self, register: Register) -> Value:
        return TensorValue(register, self.dtype, (None,) * len(self.shape))

    def attribute(self, ctx: Context, name: str) -> Any:
        if name == "shape":
            return tuple(
                ScalarValue(ctx.emitter.compute("tensor.extent", self, axis))
                if size is None
                else size
                for axis, size in enumerate(self.shape)
            )
        return self.dtype if name == "dtype" else NotImplemented


def declare_type(ctx: Context, *args: Any, **keywords: Any) -> pl.TileType:
    if removed := keywords.keys() & {"blayout", "slayout"}:
        raise InvalidArgument(
            f"`TileType`: got an unexpected keyword argument '{min(removed)}'",
            hint="use `layout`, which names both orders, as in layout=pl.NZ",
        )
    tile_type = pl.TileType(*args, **keywords)
    ctx.emitter.declare(tile_type)  # Now, so that its faults are blamed on this line.
    return tile_type


def override_type(args: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
    """The older make_tile takes a TileType's fields too. This moves them from `keywords`."""
    if not args or not isinstance(args[0], pl.TileType):
        return args
    fields = {name: keywords.pop(name) for name in vars(args[0]) if name in keywords}
    return (replace(args[0], **fields), *args[1:]) if fields else args


def _declared_type(arguments: dict[str, Any], operand: str) -> pl.TileType:
    tile_type = arguments.get(operand)
    if not isinstance(tile_type, pl.TileType):
        raise InvalidType(f"`{operand}` must be a TileType, not {describe(tile_type)}")
    return tile_type


def tile_result(register: Register, arguments: dict[str, Any]) -> TileValue | GroupValue:
    if "tile" not in arguments:
        return TileValue(register, _declared_type(arguments, "tile_type"))
    source = arguments["tile"]
    if not isinstance(source, TileValue | GroupValue):
        raise InvalidType(f"`tile` must be a tile or a tile group, not {describe(source)}")
    changes = {k: v for k in ("dtype", "shape", "layout") if (v := arguments.get(k)) is not None}
    return type(source)(
        register, replace(source.type, valid_shape=None, **changes), source.mutex_count
    )


def group_result(register: Register, arguments: dict[str, Any]) -> GroupValue:
    ids = arguments.get("mutex_ids")
    first = ids[0] if isinstance(ids, list | tuple) and ids else ids
    count = len(first) if isinstance(first, list | tuple) else int(first is not None)
    count = AS_MANY_AS_NEEDED if isinstance(ids, str) else count
    return GroupValue(register, _declared_type(arguments, "type"), count)


def _element_dtype(arguments: dict[str, Any]) -> Any:
    """None if the arguments give no dtype, in which case the engine refuses the call."""
    source = arguments.get("ptr", arguments.get("tensor"))
    return arguments.get("dtype") or getattr(source, "dtype", None)


def pointer_result(register: Register, arguments: dict[str, Any]) -> PointerValue:
    return PointerValue(register, _element_dtype(arguments))


def tensor_result(register: Register, arguments: dict[str, Any]) -> TensorValue:
    shape = arguments.get("shape")
    extents = map(as_number, shape if isinstance(shape, list | tuple) else ())
    known = tuple(None if extent is None else int(extent) for extent in extents)
    return TensorValue(register, _element_dtype(arguments), known)
