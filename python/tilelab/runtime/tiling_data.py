"""A tiling instance as the program's arguments: a number or an array for each field."""

from __future__ import annotations

import array
import contextlib
import dataclasses
import math
import operator
from collections.abc import Callable, Mapping, Set
from typing import Any

import numpy as np

from tilelab.errors import InvalidShape, InvalidType, OutOfRange
from tilelab.frontend.tiling_class import Field, TilingClass, fields_of

_FP32_OVERFLOW = 2.0**128 - 2.0**103  # The least magnitude that rounds to infinity.


def _as_int(value: Any) -> int:
    number = operator.index(value)
    if not -(2**63) <= number < 2**63:
        raise OverflowError
    return number


def _as_float(value: Any) -> float:
    if isinstance(value, str | bytes | bytearray | np.complexfloating):
        raise TypeError
    number = float(value)
    if _FP32_OVERFLOW <= abs(number) < math.inf:
        raise OverflowError
    return number


def _as_bool(value: Any) -> bool:
    return bool(value if isinstance(value, np.bool_) else operator.index(value))


_CONVERTERS: dict[str, Callable[[Any], int | float]] = {
    "int": _as_int,
    "float": _as_float,
    "bool": _as_bool,
}
_ITEM_DTYPES = {"int": np.int64, "float": np.float32, "bool": np.uint8}


def field_arguments(name: str, tiling: TilingClass, instance: object) -> list[object]:
    """The values of the argument `name` as they are now; a launch never sees a later change."""
    if not isinstance(instance, tiling.declared) and not _has_same_fields(instance, tiling):
        found = "the class itself" if instance is tiling.declared else type(instance).__name__
        raise InvalidType(
            f"argument `{name}` must be an instance of {tiling.declared.__name__}, not {found}"
        )
    return [_field_argument(name, field, instance) for field in tiling.fields]


def _has_same_fields(instance: object, tiling: TilingClass) -> bool:
    """Compare fields rather than classes, since rerunning a notebook cell makes a new class."""
    return dataclasses.is_dataclass(type(instance)) and fields_of(type(instance)) == tiling.fields


def _field_argument(owner: str, field: Field, instance: object) -> object:
    value: Any = getattr(instance, field.name, None)
    if field.length is None:
        return _number(owner, field, value)
    declared = f"`{owner}.{field.name}` is declared as {field.kind}[{field.length}]"
    try:
        if isinstance(value, str | Mapping | Set):
            raise TypeError
        length = len(value)
    except TypeError:
        raise InvalidType(f"{declared}, so it must be a sequence, not {value!r}") from None
    if length != field.length:
        raise InvalidShape(f"{declared}, but has {length} items")
    if field.kind == "int":  # The fast path. The loop below finds the bad item.
        with contextlib.suppress(TypeError, OverflowError):
            return np.frombuffer(array.array("q", list(value)), np.int64)
    items = [_number(owner, field, item, index) for index, item in enumerate(value)]
    return np.array(items, _ITEM_DTYPES[field.kind])


def _number(owner: str, field: Field, value: object, index: int | None = None) -> int | float:
    try:
        return _CONVERTERS[field.kind](value)
    except (TypeError, ValueError, OverflowError) as error:
        subject = f"`{owner}.{field.name}{'' if index is None else [index]}`"
        if isinstance(error, OverflowError):
            dtype = "INT64" if field.kind == "int" else "FP32"
            raise OutOfRange(f"{subject} is too large for {dtype}") from None
        raise InvalidType(f"{subject} is declared as {field.kind}, but is {value!r}") from None
