"""`pto_assert`, which prints its condition as the author wrote it."""

from __future__ import annotations

import ast
from typing import Any

import tilelab.language as pl
from tilelab.frontend.calls import QUOTING
from tilelab.frontend.context import Context


@QUOTING.on(pl.pto_assert)
def _assert(ctx: Context, call: ast.Call, /, *args: Any, **keywords: Any) -> None:
    named = (keyword.value for keyword in call.keywords if keyword.arg == "condition")
    condition = next(iter(call.args or named), call)
    text = ctx.frame.source.text_of(condition)
    ctx.emitter.emit("pto_assert.quoted", args, {**keywords, "text": text})
