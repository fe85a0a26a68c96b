"""Binds the arguments of gemm, gemm_mx and img2col to the operands of their instructions."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import tilelab.language as pl
from tilelab.errors import (
    InvalidArgument,
    InvalidType,
)
from tilelab.frontend.context import Context
from tilelab.frontend.tiles import GroupValue, TileValue
from tilelab.frontend.values import describe, is_scalar

# In the order of the instruction. Only gemm_mx has the last four.
_GEMM_TILES = ("acc", "l1a", "l1b", "l0a", "l0b", "l1a_scale", "l1b_scale", "scale_a", "scale_b")


def _bind(function: Callable[..., Any], args: Any, keywords: Any) -> dict[str, Any]:
    try:
        bound = inspect.signature(function).bind(*args, **keywords)
    except TypeError as error:
        raise InvalidArgument(f"pl.{function.__name__}: {error}") from None
    bound.apply_defaults()
    return bound.arguments


def _operand(value: Any) -> Any:
    """A value of a kind that gemm never takes goes as its description, for the engine's error."""
    return (
        value if isinstance(value, TileValue | GroupValue) or is_scalar(value) else describe(value)
    )


def _emit_gemm(ctx: Context, function: Callable[..., Any], args: Any, keywords: Any) -> None:
    given, defaults = _bind(function, args, keywords), function.__kwdefaults__ or {}
    tiles = [_operand(given[name]) for name in _GEMM_TILES if name in given]
    options = {
        name: _operand(given[name]) for name in defaults if given[name] is not defaults[name]
    }
    ctx.emitter.emit(function.__name__, tiles, options)


def gemm(ctx: Context, *args: Any, **keywords: Any) -> None:
    _emit_gemm(ctx, pl.gemm, args, keywords)


def gemm_mx(ctx: Context, *args: Any, **keywords: Any) -> None:
    _emit_gemm(ctx, pl.gemm_mx, args, keywords)


def img2col_config(_: Context, *args: Any, **keywords: Any) -> pl.Img2ColConfig:
    return pl.Img2ColConfig(**_bind(pl.Img2ColConfig, args, keywords))


def img2col(ctx: Context, *args: Any, **keywords: Any) -> None:
    given = _bind(pl.img2col, args, keywords)
    config = given.pop("config")
    if not isinstance(config, pl.Img2ColConfig):
        raise InvalidType(f"pl.img2col: `config` must be an Img2ColConfig, not {describe(config)}")
    tiles = [given.pop("dst_tile"), given.pop("src_tile")]
    ctx.emitter.emit("img2col", tiles, vars(config) | given)
