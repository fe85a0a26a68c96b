"""Tensor lists. The arrays that descriptors name become further parameters of the program."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import tilelab.language as pl
from tilelab.errors import InvalidArgument, InvalidType
from tilelab.frontend.context import Context
from tilelab.frontend.emitter import Emitter
from tilelab.frontend.tiles import PointerValue
from tilelab.frontend.values import Register, describe

# The constant that holds the number of such parameters. The dot keeps it from a kernel's names.
LISTED_COUNT = "listed.count"


def _listed(constants: Mapping[str, Any]) -> list[PointerValue]:
    count = constants.get(LISTED_COUNT, 0)
    return [PointerValue(Register(None, f"listed.array{i}"), pl.DT_UINT8) for i in range(count)]


def declare_listed_arrays(header: Emitter, constants: Mapping[str, Any]) -> None:
    for array in _listed(constants):
        header.emit("pointer", [array.dtype], results=[array.register])


def listed_pointer(ctx: Context, /, *args: Any, **keywords: Any) -> PointerValue:
    if keywords or len(args) != len(("x", "i")):
        raise InvalidArgument("pl.dynamic_input_ptr takes a descriptor and an index, by position")
    if not isinstance(args[0], PointerValue):
        raise InvalidType(f"a tensor list's descriptor is a pl.Ptr, not {describe(args[0])}")
    register = ctx.emitter.compute("dynamic_input_ptr", *args, *_listed(ctx.constants))
    return PointerValue(register, args[0].dtype)
