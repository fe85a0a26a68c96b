"""Which dataclasses can be a kernel's tiling parameter, and what their fields are."""

from __future__ import annotations

import ast
import dataclasses
import inspect
import re
import textwrap
from collections import Counter
from typing import NamedTuple

from tilelab.errors import InvalidArgument, InvalidType, OutOfRange

MAX_ARRAY_LENGTH = 2048

_ANNOTATION = re.compile(r"(int|float|bool)\s*(?:\[(.*)\])?")


class Field(NamedTuple):
    """`kind` is "int", "float" or "bool". A scalar has no `length`."""

    name: str
    kind: str
    length: int | None


@dataclasses.dataclass(frozen=True)
class TilingClass:
    declared: type
    fields: tuple[Field, ...]


def is_tiling_class(annotation: object) -> bool:
    return isinstance(annotation, type) and dataclasses.is_dataclass(annotation)


def read_tiling_class(declared: type) -> TilingClass:
    fields = fields_of(declared)
    if not fields:
        raise InvalidArgument(
            f"the tiling class {declared.__name__} needs at least one field", rule="tiling-fields"
        )
    for name, count in Counter(_names_in_source(declared)).items():
        if count > 1:
            raise InvalidArgument(
                f"the tiling class {declared.__name__} has a duplicate field `{name}`",
                hint="Python keeps only the last of them; rename or remove one",
                rule="tiling-fields",
            )
    return TilingClass(declared, fields)


def fields_of(declared: type) -> tuple[Field, ...]:
    return tuple(_field(declared, field.name, field.type) for field in dataclasses.fields(declared))


def _field(declared: type, name: str, annotation: object) -> Field:
    subject = f"the tiling field `{declared.__name__}.{name}`"
    text = annotation.__name__ if type(annotation) is type else str(annotation).strip("'\" ")
    match = _ANNOTATION.fullmatch(text)
    if match is None:
        raise InvalidType(
            f"{subject} has the type {text}",
            hint="a field is an int, a float, a bool, or an array of one of them such as int[4]",
            rule="tiling-field-type",
        )
    if match[2] is None:
        return Field(name, match[1], None)
    try:
        length = int(match[2], 0)
    except ValueError:
        raise InvalidType(
            f"the length of {subject} must be an integer literal, not `{match[2]}`",
            rule="tiling-field-type",
        ) from None
    if not 1 <= length <= MAX_ARRAY_LENGTH:
        raise OutOfRange(
            f"{subject} has {length} items, but an array has 1 to {MAX_ARRAY_LENGTH}",
            rule="tiling-array-length",
        )
    return Field(name, match[1], length)


def _names_in_source(declared: type) -> list[str]:
    """The field names in the class's source, which unlike the class shows duplicates."""
    try:
        node = ast.parse(textwrap.dedent(inspect.getsource(declared))).body[0]
    except (OSError, TypeError, SyntaxError, IndexError):
        return []
    if not isinstance(node, ast.ClassDef):
        return []
    return [ast.unparse(line.target) for line in node.body if isinstance(line, ast.AnnAssign)]
