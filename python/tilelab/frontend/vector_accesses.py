"""The spellings of register loads and stores that depend on the code around the call."""

from __future__ import annotations

import ast
from typing import Any

import tilelab.language as pl
from tilelab.frontend.assignments import COPIES
from tilelab.frontend.calls import INTRINSICS
from tilelab.frontend.context import Context
from tilelab.frontend.values import Value, is_constant
from tilelab.frontend.vector_functions import REWRITES, AddressValue, copy_address

_ALL_LANES = 256


class AddressRegisterValue(Value):
    what = "an address register"


COPIES[AddressValue] = copy_address


@INTRINSICS.on(pl.Vf.create_addr_reg)
def _create_addr_reg(ctx: Context, *args: Any, **keywords: Any) -> AddressRegisterValue:
    loops = [loop.vector_range for frame in ctx.frames for loop in frame.loops if loop.vector_range]
    args = tuple(arg for arg in args if arg is not None)
    names_a_loop = any(arg is loop[0] for arg in args[::2] for loop in loops)
    computes_an_index = len(args) > len(loops) and not (loops and is_constant(args[::2]))
    if len(args) % 2 == 0 and (names_a_loop or computes_an_index):
        args, loops = args[1::2], [(index, 0, 1) for index in args[::2]]
    elif loops:  # A stride without a loop of its own never counts.
        loops += [(0, 0, 1)] * len(args)
    keywords = {"loops": [item for loop in loops[: len(args)] for item in loop], **keywords}
    return AddressRegisterValue(ctx.emitter.compute("vf.create_addr_reg", *args, **keywords))


def _plain_offset(ctx: Context, args: list[Any], offset: Any, instead: Any) -> Any:
    """An address register moves the address in `args`, and gives way to `instead`."""
    at = next((i for i, arg in enumerate(args) if isinstance(arg, AddressValue)), None)
    if at is None:
        return offset
    if isinstance(offset, tuple | list):
        return ctx.emitter.compute("vf.position", args[at].type.shape[-1], offset)
    if not isinstance(offset, AddressRegisterValue):
        return offset
    moved = ctx.emitter.compute("vf.displace", args[at], offset)
    moved.name = args[at].register.name
    args[at] = args[at].like(moved)
    return instead


@REWRITES.on("vf.store_align", "vf.load_unalign", "vf.store_unalign_post")
def _offsets(
    ctx: Context, _: ast.expr | None, args: list[Any], keywords: dict[str, Any], instead: Any = None
) -> None:
    if len(args) > 1:
        args[-1] = _plain_offset(ctx, args, args[-1], instead)
    for name in keywords.keys() & {"offset", "stride"}:
        keywords[name] = _plain_offset(ctx, args, keywords[name], instead)


@REWRITES.on("vf.store_unalign")
def _store_unalign(
    ctx: Context, target: ast.expr | None, args: list[Any], keywords: dict[str, Any]
) -> None:
    _offsets(ctx, target, args, keywords, _ALL_LANES)


@REWRITES.on("vf.load_align")
def _load_align(
    ctx: Context, target: ast.expr | None, args: list[Any], keywords: dict[str, Any]
) -> None:
    _offsets(ctx, target, args, keywords)
    if isinstance(target, ast.Name) and target.id in ctx.frame.masks and "is_reg" not in keywords:
        keywords["declared"] = ctx.frame.masks[target.id]
