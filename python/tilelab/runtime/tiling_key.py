"""Tiling keys: integers that a launch chooses and that its kernel sees as constants."""

from __future__ import annotations

import inspect
import itertools
import operator
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from tilelab.errors import InvalidArgument, InvalidType, InvalidVal, OutOfRange

MAX_KEY_BITS = 64


def _is_int(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


class TilingKeyField:
    """A field of a tiling key, as an attribute of the class in `pl.jit(tiling_key=...)`.

    Args:
        bits: The width of the field on the device, where it holds an index into `values`.
        values: The distinct integers that a launch may choose, at most `2**bits` of them.
    """

    def __init__(self, bits: int, values: Iterable[int]) -> None:
        if not _is_int(bits):
            raise InvalidType(f"a TilingKeyField's bits must be an integer, not {bits!r}")
        if bits < 1:
            raise OutOfRange(f"a TilingKeyField's bits must be positive, not {bits}")
        if not isinstance(values, Iterable):
            raise InvalidType(f"a TilingKeyField's values must be a list, not {values!r}")
        self.bits = bits
        self.values = tuple(values)
        if not self.values:
            raise InvalidVal("a TilingKeyField's values must be non-empty")
        for value in self.values:
            if not _is_int(value):
                raise InvalidType(f"a TilingKeyField's values must be integers, not {value!r}")
        if len(set(self.values)) < len(self.values):
            raise InvalidVal(f"a TilingKeyField has duplicate values: {list(self.values)}")

    def __repr__(self) -> str:
        return f"TilingKeyField(bits={self.bits}, values={list(self.values)})"


def require_names(given: Mapping[Any, Any], expected: Collection[str], subject: str) -> None:
    """Refuse a launch's dict unless it has exactly the expected names."""
    faults = [f"`{name}` is missing" for name in expected if name not in given]
    faults += [f"`{name}` is unknown" for name in given if name not in expected]
    if faults:
        raise InvalidArgument(
            f"in the {subject} dict, {' and '.join(faults)}",
            hint=f"give exactly {', '.join(expected)}",
        )


class TilingKeySchema:
    """The fields of a tiling key's class, in the order of their definition."""

    def __init__(self, declared: object) -> None:
        if not isinstance(declared, type):
            raise InvalidType(f"pl.jit(tiling_key=...) must be a class, not {declared!r}")
        self._declared = declared
        members = {k: v for base in reversed(declared.__mro__) for k, v in vars(base).items()}
        self.fields = {k: v for k, v in members.items() if isinstance(v, TilingKeyField)}
        subject = f"the tiling key {declared.__name__}"
        if not self.fields:
            raise InvalidArgument(f"{subject} needs at least one TilingKeyField")
        for name, field in self.fields.items():
            if (needed := (len(field.values) - 1).bit_length()) > field.bits:
                raise OutOfRange(
                    f"`{name}` of {subject} has {len(field.values)} values, "
                    f"but bits={field.bits} can number only {2**field.bits}",
                    hint=f"use bits={needed}",
                )
        if (total := sum(field.bits for field in self.fields.values())) > MAX_KEY_BITS:
            raise OutOfRange(f"{subject} has {total} bits in all; the limit is {MAX_KEY_BITS}")
        if "is_valid" in members and not callable(getattr(declared, "is_valid", None)):
            raise InvalidType(f"`is_valid` of {subject} must be callable")

    @property
    def cls_name(self) -> str:
        return self._declared.__name__

    def field_names(self) -> list[str]:
        return list(self.fields)

    def enumerate_valid(self) -> list[tuple[int, ...]]:
        """The values of each key that `is_valid` allows."""
        keys = itertools.product(*(field.values for field in self.fields.values()))
        return list(filter(self._is_valid(), keys) if hasattr(self._declared, "is_valid") else keys)

    def validate_concrete(self, key: object) -> None:
        """Refuse a key as a launch would."""
        if not isinstance(key, Mapping):
            raise InvalidArgument(f"a tiling key is a dict, not {key!r}")
        self.check_combination(self.constants(key))

    def pack(self, key: Mapping[Any, Any]) -> int:
        """The device's number for a key: each value's index, the first field's in the low bits."""
        packed = 0
        for name, value in reversed(self.constants(key).items()):
            field = self.fields[name]
            packed = packed << field.bits | field.values.index(value)
        return packed

    def constants(self, key: Mapping[Any, Any]) -> dict[str, int]:
        """The launch's value for each field."""
        if key.keys() != self.fields.keys():
            require_names(key, self.fields, "tiling key")
        return {name: self._value(name, key[name]) for name in self.fields}

    def _value(self, name: str, given: Any) -> int:
        allowed = self.fields[name].values
        try:
            return allowed[allowed.index(operator.index(given))]
        except (TypeError, ValueError):
            raise InvalidVal(
                f"the tiling key's `{name}` is {given!r}, which is not among {list(allowed)}"
            ) from None

    def check_combination(self, constants: Mapping[str, object]) -> None:
        """Ask `is_valid`, if there is one."""
        if not hasattr(self._declared, "is_valid"):
            return
        key = {name: constants[name] for name in self.fields}
        if not self._is_valid()(tuple(key.values())):
            raise InvalidVal(f"{self._declared.__name__}.is_valid rejects the tiling key {key}")

    def _is_valid(self) -> Callable[[tuple[object, ...]], object]:
        declared: Any = self._declared
        needs_instance = inspect.isfunction(inspect.getattr_static(declared, "is_valid"))
        return (declared() if needs_instance else declared).is_valid  # type: ignore[no-any-return]
