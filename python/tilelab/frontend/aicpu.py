"""AI CPU kernels: one serial task of scalar code, which ends with a status."""

from __future__ import annotations

import ast
from typing import Any

from tilelab.errors import InvalidOperation, InvalidType, NotSupported
from tilelab.frontend.context import Context
from tilelab.frontend.emitter import Emitter
from tilelab.frontend.operators import apply
from tilelab.frontend.tiles import TensorValue
from tilelab.frontend.values import describe
from tilelab.language.marks import OPS

_SCALAR_CALLS = {
    *("getval", "setval", "make_ptr", "addptr", "make_tensor", "tensor_view"),
    *("min", "max", "ceildiv", "scalar_abs", "ceil", "floor", "astype", "const", "array"),
    *("printf", "pto_assert", "trap"),
}
_CORE_CALLS = {op.name for op in OPS.values()} - _SCALAR_CALLS
_CORE_SUBJECTS = {"tile": "a tile", "vf": "vf", "simt": "SIMT", "ssbuf": "the scalar buffer"}


def needs_ai_core(what: str) -> NotSupported:
    return NotSupported(
        f"{what} is not supported in an AI CPU kernel",
        hint="it can only compute with scalars, and read and write single elements of tensors",
    )


class AiCpuEmitter(Emitter):
    """Refuses the instructions that need an AI core."""

    def emit(self, op: str, *args: Any, **keywords: Any) -> None:
        if subject := _CORE_SUBJECTS.get(op.partition(".")[0]):
            raise needs_ai_core(subject)
        if op in _CORE_CALLS:
            raise needs_ai_core(f"pl.{op}")
        super().emit(op, *args, **keywords)


def numel(ctx: Context, tensor: Any) -> Any:
    if not ctx.on_ai_cpu:
        raise InvalidOperation(
            'pl.numel exists only under pl.jit(mode="aicpu_kernel")',
            hint="multiply the extents in the tensor's `shape`",
        )
    if not isinstance(tensor, TensorValue):
        raise InvalidType(f"pl.numel takes a tensor, not {describe(tensor)}")
    count = 1
    for extent in tensor.attribute(ctx, "shape"):
        count = apply(ctx, ast.Mult(), count, extent)
    return count
