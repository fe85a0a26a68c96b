"""The rules of scalar calls that the IR no longer shows."""

from __future__ import annotations

import ast
from typing import Any

import tilelab.language as pl
from tilelab.frontend.context import Context
from tilelab.frontend.tiles import PointerValue


def _is_number(node: ast.expr) -> bool:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        node = node.operand
    return isinstance(node, ast.Constant)


def judge(ctx: Context, node: ast.Call, function: Any, args: list[Any]) -> None:
    if function is pl.const and node.args and not _is_number(node.args[0]):
        written = ast.unparse(node.args[0])
        ctx.emitter.breach("const-literal", f"pl.const is given `{written}`")
    # A tiling array is read through a pointer too, so the engine cannot tell.
    elif function in (pl.getval, pl.setval) and args and isinstance(args[0], PointerValue):
        ctx.emitter.breach("element-of-pointer", f"pl.{function.__name__} is given a pointer")
