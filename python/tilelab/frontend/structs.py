"""Structs, whose fields live in a core's private arrays, and named tuples, which cost nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tilelab.errors import InvalidArgument, InvalidShape, InvalidType, KeyNotFound
from tilelab.frontend.constants import require_small
from tilelab.frontend.context import Context
from tilelab.frontend.expressions import subscript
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

    def attribute(self, ctx: Context, name: str) -> Any:
        return self.fields.get(name, NotImplemented)

    def subscript(self, ctx: Context, index: Any) -> Any:
        return subscript(ctx, tuple(self.members), index)


@dataclass(eq=False)
class _Fields(Composite):
    """Row `index` of one array per field. `lengths` has the fields that are lists."""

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
                rule="field-exists",
            )
        return self.arrays[name]


class Struct(_Fields):
    what = "a struct"

    def attribute(self, ctx: Context, name: str) -> Any:
        array = self.array(name)
        if name in self.lengths:
            return ListField(self.type_name, {name: array}, {name: self.lengths[name]}, self.index)
        return ScalarValue(ctx.emitter.compute("array.get", array, self.index, 0))

    def set_attribute(self, ctx: Context, name: str, value: Any) -> None:
        array, items = self.array(name), [value]
        if name in self.lengths:
            if isinstance(value, ListField):
                value = [value.subscript(ctx, i) for i in range(*value.lengths.values())]
            if not isinstance(value, list | tuple) or len(value) != self.lengths[name]:
                raise InvalidShape(
                    f"field `{name}` is a list of {self.lengths[name]}, not {describe(value)}"
                )
            items = list(value)
        for position, item in enumerate(items):
            ctx.emitter.emit("array.set", [array, self.index, position, item])


class StructArray(_Fields):
    what = "a struct array"

    def subscript(self, ctx: Context, index: Any) -> Struct:
        if not is_scalar(index):
            raise InvalidType(f"a struct array takes one integer index, not {describe(index)}")
        return Struct(self.type_name, self.arrays, self.lengths, index)

    def set_subscript(self, ctx: Context, index: Any, value: Any) -> None:
        element = self.subscript(ctx, index)
        if not isinstance(value, Struct) or value.form != element.form:
            raise InvalidType(f"the array holds {self.type_name} structs, not {describe(value)}")
        for name in element.arrays:
            element.set_attribute(ctx, name, value.attribute(ctx, name))


class ListField(_Fields):
    """A struct narrowed to one field that is a list."""

    what = "a struct's list field"

    def subscript(self, ctx: Context, index: Any) -> ScalarValue:
        return ScalarValue(
            ctx.emitter.compute("array.get", *self.arrays.values(), self.index, index)
        )

    def set_subscript(self, ctx: Context, index: Any, value: Any) -> None:
        ctx.emitter.emit("array.set", [*self.arrays.values(), self.index, index, value])


def make_tuple(ctx: Context, /, *args: Any, **fields: Any) -> Record:
    if args or not fields:
        raise InvalidArgument(
            "pl.make_tuple takes one or more keyword arguments, and no others",
            rule="struct-arguments",
        )
    require_small(ctx.emitter.budget, list(fields.values()))
    return Record(fields)


def _new(
    ctx: Context, kind: type[_Fields], count: Any, names: Any, fields: dict[str, Any]
) -> _Fields:
    if len(names) != 1 or not isinstance(names[0], str) or not names[0].isidentifier():
        raise InvalidArgument(
            'a struct needs one name, as in pl.struct("Task", row=0)', rule="struct-arguments"
        )
    if not fields:
        raise InvalidArgument(
            f"struct {names[0]} needs at least one field", rule="struct-arguments"
        )
    arrays, lengths = {}, {}
    for name, initial in fields.items():
        items = initial if isinstance(initial, list | tuple) else [initial]
        if not all(map(is_scalar, items)):
            raise InvalidType(
                f"field `{name}` must be a scalar or a list of them, not {describe(initial)}",
                hint="pl.make_tuple can hold tiles and tensors",
                rule="struct-field-kind",
            )
        if items is initial:
            lengths[name] = len(items)
        arrays[name] = ArrayValue(ctx.emitter.compute("array.new", items, count))
        arrays[name].register.name = name
    return kind(names[0], arrays, lengths)


def new_struct(ctx: Context, /, *names: Any, **fields: Any) -> _Fields:
    return _new(ctx, Struct, 1, names, fields)


def new_struct_array(ctx: Context, count: Any, /, *names: Any, **fields: Any) -> _Fields:
    return _new(ctx, StructArray, count, names, fields)


def _scalars_of(struct: Any) -> Iterator[tuple[list[ArrayValue], int, int]]:
    """For each scalar of a struct: all the fields, which field it is in, and which item."""
    if type(struct) is not Struct:
        raise InvalidType(f"SSBUF holds one pl.struct at a time, not {describe(struct)}")
    fields = list(struct.arrays.values())
    for field, name in enumerate(struct.arrays):
        for item in range(struct.lengths.get(name, 1)):
            yield fields, field, item


def ssbuf_store(ctx: Context, struct_var: Any, offset: Any) -> None:
    for fields, field, item in _scalars_of(struct_var):
        value = ctx.emitter.compute("array.get", fields[field], struct_var.index, item)
        ctx.emitter.emit("ssbuf_store", [fields, field, item, offset], {"value": value})


def ssbuf_load(ctx: Context, struct_var: Any, offset: Any) -> None:
    for fields, field, item in _scalars_of(struct_var):
        value = ctx.emitter.compute("ssbuf_load", fields, field, item, offset)
        ctx.emitter.emit("array.set", [fields[field], struct_var.index, item, value])
