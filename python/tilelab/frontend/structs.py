"""Structs, whose fields live in a core's private arrays, and named tuples, which cost nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import tilelab.language as pl
from tilelab.errors import InvalidArgument, InvalidShape, InvalidType, KeyNotFound
from tilelab.frontend.assignments import ATTRIBUTE_STORES, SUBSCRIPT_STORES
from tilelab.frontend.calls import INTRINSICS
from tilelab.frontend.constants import require_small
from tilelab.frontend.context import Context
from tilelab.frontend.expressions import ATTRIBUTES, SUBSCRIPTS, subscript
from tilelab.frontend.values import Composite, ScalarValue, Value, describe, is_scalar


class ArrayValue(Value):
    what = "a struct's field"


@dataclass(eq=False)
class Record(Composite):
    what = "a named tuple"
    is_tuple = True
    fields: dict[str, Any]

    @property
    def form(self) -> object:
        return Record, tuple(self.fields)

    @property
    def members(self) -> Sequence[Any]:
        return list(self.fields.values())

    def with_members(self, members: Sequence[Any]) -> Composite:
        return Record(dict(zip(self.fields, members, strict=True)))


@dataclass(eq=False)
class Struct(Composite):
    """Row `index` of one array per field. `lengths` has the fields that are lists."""

    what = "a struct"
    type_name: str
    arrays: dict[str, ArrayValue]
    lengths: dict[str, int]
    index: Any = 0

    @property
    def form(self) -> object:
        return type(self), self.type_name, tuple(self.arrays), self.lengths

    @property
    def members(self) -> Sequence[Any]:
        return [self.index, *self.arrays.values()]

    def with_members(self, members: Sequence[Any]) -> Composite:
        arrays = dict(zip(self.arrays, members[1:], strict=True))
        return replace(self, index=members[0], arrays=arrays)

    def array(self, name: str) -> ArrayValue:
        if name not in self.arrays:
            raise KeyNotFound(
                f"struct {self.type_name} has no field `{name}`",
                hint=f"its fields are {', '.join(self.arrays)}",
            )
        return self.arrays[name]


class StructArray(Struct):
    what = "a struct array"


class ListField(Struct):
    """A struct narrowed to one field that is a list."""

    what = "a struct's list field"


@INTRINSICS.on(pl.make_tuple)
def _make_tuple(ctx: Context, /, *args: Any, **fields: Any) -> Record:
    if args or not fields:
        raise InvalidArgument("pl.make_tuple takes one or more keyword arguments, and no others")
    require_small(ctx.emitter.budget, list(fields.values()))
    return Record(fields)


@ATTRIBUTES.on(Record)
def _record_field(_: Context, record: Record, name: str) -> Any:
    return record.fields.get(name, NotImplemented)


@SUBSCRIPTS.on(Record)
def _record_item(ctx: Context, record: Record, index: Any) -> Any:
    return subscript(ctx, tuple(record.members), index)


def _new(
    ctx: Context, kind: type[Struct], count: Any, names: Any, fields: dict[str, Any]
) -> Struct:
    if len(names) != 1 or not isinstance(names[0], str) or not names[0].isidentifier():
        raise InvalidArgument('a struct needs one name, as in pl.struct("Task", row=0)')
    if not fields:
        raise InvalidArgument(f"struct {names[0]} needs at least one field")
    arrays, lengths = {}, {}
    for name, initial in fields.items():
        items = initial if isinstance(initial, list | tuple) else [initial]
        if not all(map(is_scalar, items)):
            raise InvalidType(
                f"field `{name}` must be a scalar or a list of them, not {describe(initial)}",
                hint="pl.make_tuple can hold tiles and tensors",
            )
        if items is initial:
            lengths[name] = len(items)
        arrays[name] = ArrayValue(ctx.emitter.compute("array.new", items, count))
        arrays[name].register.name = name
    return kind(names[0], arrays, lengths)


@INTRINSICS.on(pl.struct)
def _struct(ctx: Context, /, *names: Any, **fields: Any) -> Struct:
    return _new(ctx, Struct, 1, names, fields)


@INTRINSICS.on(pl.struct_array)
def _struct_array(ctx: Context, count: Any, /, *names: Any, **fields: Any) -> Struct:
    return _new(ctx, StructArray, count, names, fields)


@SUBSCRIPTS.on(StructArray)
def _element(_: Context, structs: StructArray, index: Any) -> Struct:
    if not is_scalar(index):
        raise InvalidType(f"a struct array takes one integer index, not {describe(index)}")
    return Struct(structs.type_name, structs.arrays, structs.lengths, index)


@ATTRIBUTES.on(Struct)
def _field(ctx: Context, struct: Struct, name: str) -> Any:
    array = struct.array(name)
    if name in struct.lengths:
        return ListField(
            struct.type_name, {name: array}, {name: struct.lengths[name]}, struct.index
        )
    return ScalarValue(ctx.emitter.compute("array.get", array, struct.index, 0))


@SUBSCRIPTS.on(ListField)
def _item(ctx: Context, field: ListField, index: Any) -> ScalarValue:
    return ScalarValue(ctx.emitter.compute("array.get", *field.arrays.values(), field.index, index))


@SUBSCRIPT_STORES.on(ListField)
def _store_item(ctx: Context, field: ListField, index: Any, value: Any) -> None:
    ctx.emitter.emit("array.set", [*field.arrays.values(), field.index, index, value])


@ATTRIBUTE_STORES.on(Struct)
def _store_field(ctx: Context, struct: Struct, name: str, value: Any) -> None:
    array, items = struct.array(name), [value]
    if name in struct.lengths:
        if isinstance(value, ListField):
            value = [_item(ctx, value, i) for i in range(*value.lengths.values())]
        if not isinstance(value, list | tuple) or len(value) != struct.lengths[name]:
            raise InvalidShape(
                f"field `{name}` is a list of {struct.lengths[name]}, not {describe(value)}"
            )
        items = list(value)
    for position, item in enumerate(items):
        ctx.emitter.emit("array.set", [array, struct.index, position, item])


@SUBSCRIPT_STORES.on(StructArray)
def _store_element(ctx: Context, structs: StructArray, index: Any, value: Any) -> None:
    element = _element(ctx, structs, index)
    if not isinstance(value, Struct) or value.form != element.form:
        raise InvalidType(f"the array holds {structs.type_name} structs, not {describe(value)}")
    for name in element.arrays:
        _store_field(ctx, element, name, _field(ctx, value, name))


def _scalars_of(struct: Any) -> Iterator[tuple[list[ArrayValue], int, int]]:
    """For each scalar of a struct: all the fields, which field it is in, and which item."""
    if type(struct) is not Struct:
        raise InvalidType(f"SSBUF holds one pl.struct at a time, not {describe(struct)}")
    fields = list(struct.arrays.values())
    for field, name in enumerate(struct.arrays):
        for item in range(struct.lengths.get(name, 1)):
            yield fields, field, item


@INTRINSICS.on(pl.ssbuf_store)
def _ssbuf_store(ctx: Context, struct_var: Any, offset: Any) -> None:
    for fields, field, item in _scalars_of(struct_var):
        value = ctx.emitter.compute("array.get", fields[field], struct_var.index, item)
        ctx.emitter.emit("ssbuf_store", [fields, field, item, offset], {"value": value})


@INTRINSICS.on(pl.ssbuf_load)
def _ssbuf_load(ctx: Context, struct_var: Any, offset: Any) -> None:
    for fields, field, item in _scalars_of(struct_var):
        value = ctx.emitter.compute("ssbuf_load", fields, field, item, offset)
        ctx.emitter.emit("array.set", [fields[field], struct_var.index, item, value])
