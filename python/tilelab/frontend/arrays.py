"""pl.array: scalars of one dtype, private to a core."""

from __future__ import annotations

from typing import Any

from tilelab.errors import InvalidShape, NotSupported
from tilelab.frontend.assignments import SUBSCRIPT_STORES
from tilelab.frontend.calls import RESULTS
from tilelab.frontend.context import Context
from tilelab.frontend.expressions import SUBSCRIPTS
from tilelab.frontend.values import Register, ScalarValue, Value


class LocalArray(Value):
    what = "an array"


@RESULTS.on("array")
def _array(register: Register, _: dict[str, Any]) -> LocalArray:
    return LocalArray(register)


def _element(ctx: Context, array: LocalArray, index: Any) -> list[Any]:
    """The operands that name one element."""
    if ctx.in_vector_function or ctx.simt:
        raise NotSupported(
            f"{'SIMT code' if ctx.simt else 'a vector function'} cannot use an array",
            hint="read the element in the kernel, and pass it as a scalar",
        )
    if isinstance(index, tuple | slice):
        raise InvalidShape("an array takes one integer index")
    return [array, index, 0]


@SUBSCRIPTS.on(LocalArray)
def _load(ctx: Context, array: LocalArray, index: Any) -> ScalarValue:
    return ScalarValue(ctx.emitter.compute("array.get", *_element(ctx, array, index)))


@SUBSCRIPT_STORES.on(LocalArray)
def _store(ctx: Context, array: LocalArray, index: Any, value: Any) -> None:
    ctx.emitter.emit("array.set", [*_element(ctx, array, index), value])
