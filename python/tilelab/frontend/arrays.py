"""pl.array: scalars of one dtype, private to a core."""

from __future__ import annotations

from typing import Any

from tilelab.errors import InvalidShape, NotSupported
from tilelab.frontend.context import Context
from tilelab.frontend.values import ScalarValue, Value


class LocalArray(Value):
    what = "an array"

    def subscript(self, ctx: Context, index: Any) -> ScalarValue:
        return ScalarValue(ctx.emitter.compute("array.get", *self._element(ctx, index)))

    def set_subscript(self, ctx: Context, index: Any, value: Any) -> None:
        ctx.emitter.emit("array.set", [*self._element(ctx, index), value])

    def _element(self, ctx: Context, index: Any) -> list[Any]:
        """The operands that name one element."""
        if ctx.in_vector_function or ctx.simt:
            raise NotSupported(
                f"{'SIMT code' if ctx.simt else 'a vector function'} cannot use an array",
                hint="read the element in the kernel, and pass it as a scalar",
            )
        if isinstance(index, tuple | slice):
            raise InvalidShape("an array takes one integer index")
        return [self, index, 0]
