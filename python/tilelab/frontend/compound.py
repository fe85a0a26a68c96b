"""gemm and gemm_mx as moves and products, and img2col with its configuration spread out.

Only the rules of these calls themselves are here. The engine judges what they expand to.
"""

from __future__ import annotations

import ast
import dataclasses
import inspect
from collections.abc import Callable
from typing import Any

import tilelab.language as pl
from tilelab.errors import (
    InvalidArgument,
    InvalidFormat,
    InvalidShape,
    InvalidTile,
    InvalidType,
    OutOfRange,
)
from tilelab.frontend.constants import require_short
from tilelab.frontend.context import Context
from tilelab.frontend.operators import apply
from tilelab.frontend.tiles import GroupValue, TileValue
from tilelab.frontend.values import ScalarValue, as_number, describe

_FRACTAL_LINES = 16
_SCALE_GROUP = 32
_MX_K_UNIT = 64
_TURNED = {None: pl.ZN, pl.NZ: pl.ZN, pl.ZN: pl.NZ}


def _bind(function: Callable[..., Any], args: Any, keywords: Any) -> dict[str, Any]:
    try:
        bound = inspect.signature(function).bind(*args, **keywords)
    except TypeError as error:
        raise InvalidArgument(f"pl.{function.__name__}: {error}") from None
    bound.apply_defaults()
    return bound.arguments


class _Gemm:
    """One call. `full` has the extents m, n and k of the L1 tiles, and `used` those to multiply."""

    def __init__(self, ctx: Context, function: Callable[..., Any], args: Any, keywords: Any):
        self.ctx, self.name = ctx, f"pl.{function.__name__}"
        self.given = _bind(function, args, keywords)
        self.acc = self.tile("acc", pl.MemorySpace.Acc)
        self.a, self.b = self._operand("l1a", "trans_a"), self._operand("l1b", "trans_b")
        self.l0a = self.tile("l0a", pl.MemorySpace.Left, or_group=True)
        self.l0b = self.tile("l0b", pl.MemorySpace.Right, or_group=True)
        self.init = self._flag("init")
        self.bias = None
        if self.given["bias"] is not None:
            self.bias = self.tile("bias", pl.MemorySpace.Bias)
            if not self.init:
                raise InvalidArgument(f"{self.name}: `bias` starts a sum, so it needs init=True")
        (m, k), (depth, n) = self.a.type.shape, self.b.type.shape
        if k != depth:
            raise InvalidShape(
                f"{self.name}: K is {k} in `l1a` and {depth} in `l1b`",
                hint="l1a is [M, K], or [K, M] with trans_a; l1b is [K, N], or [N, K] with trans_b",
            )
        self.full = {"m": m, "n": n, "k": k}
        self.used = {axis: self._extent(axis) for axis in self.full}

    def tile(self, name: str, space: pl.MemorySpace, *, or_group: bool = False) -> Any:
        value = self.given[name]
        if not (isinstance(value, TileValue) or (or_group and isinstance(value, GroupValue))):
            wanted = "a tile or a tile group" if or_group else "a tile"
            raise InvalidType(f"{self.name}: `{name}` must be {wanted}, not {describe(value)}")
        if value.type.target_memory != space:
            raise InvalidTile(
                f"{self.name}: `{name}` must be in {space!r}, not {value.type.target_memory!r}"
            )
        return value

    def _flag(self, name: str) -> bool:
        value = as_number(self.given[name])
        if not isinstance(value, bool):
            raise InvalidType(
                f"{self.name}: `{name}` must be the constant True or False, "
                f"not {describe(self.given[name])}",
                hint="to choose at run time, put a call on each side of an `if`",
            )
        return value

    def _operand(self, name: str, flag: str) -> TileValue:
        """An L1 tile as the product sees it. Its bytes in the other layout are its transpose."""
        tile: TileValue = self.tile(name, pl.MemorySpace.Mat)
        if tile.type.layout not in _TURNED:
            raise InvalidFormat(f"{self.name}: `{name}` must be NZ or ZN, not {tile.type.layout!r}")
        if not self._flag(flag):
            return tile
        turned: dict[str, Any] = {
            "shape": tile.type.shape[::-1],
            "layout": _TURNED[tile.type.layout],
        }
        register = self.ctx.emitter.compute("reinterpret", tile, **turned)
        register.name = tile.register.name
        return TileValue(register, dataclasses.replace(tile.type, valid_shape=None, **turned))

    def constant(self, name: str) -> int:
        value = as_number(self.given[name])
        if type(value) is not int:
            raise InvalidType(
                f"{self.name}: `{name}` must be an integer, known while the kernel compiles; "
                f"it is {describe(self.given[name])}"
            )
        return value

    def _extent(self, axis: str) -> Any:
        value, most = self.given[axis], self.full[axis]
        if value is None:
            return most
        if isinstance(value, ScalarValue):
            return value
        extent = self.constant(axis)
        if not 1 <= extent <= most:
            raise OutOfRange(f"{self.name}: `{axis}` is {extent}, but the L1 tiles allow 1..{most}")
        return extent

    def steps(self, axis: str, staged: dict[str, int]) -> list[tuple[int, Any]]:
        """Where each step along the axis starts, and its extent."""
        option, total = f"split{axis}", self.used[axis]
        if self.given[option] is None:
            return [(0, total)]
        step = self.constant(option)
        for name, extent in staged.items():
            if step != extent:
                raise InvalidShape(
                    f"{self.name}: `{option}` is {step}, but must equal the {axis.upper()} "
                    f"extent of `{name}`, which is {extent}"
                )
        if isinstance(total, ScalarValue):
            raise InvalidArgument(f"{self.name}: `{option}` needs a constant `{axis}`")
        return [(start, min(step, total - start)) for start in require_short(range(0, total, step))]

    def narrow(self, name: str, tile: TileValue, extents: list[Any]) -> None:
        declared = list(tile.type.shape)
        if any(isinstance(e, int) and e > most for e, most in zip(extents, declared, strict=True)):
            needed = ", ".join(str(e) if isinstance(e, int) else "?" for e in extents)
            raise InvalidShape(f"{self.name}: `{name}` is {declared}, but must hold [{needed}]")
        self.ctx.emitter.emit("set_validshape", [tile, extents])

    def stage(self, name: str, source: TileValue, start: list[int], extents: list[Any]) -> Any:
        """Move a block of an L1 tile to the staging tile `name`, or to the next of that group."""
        tile, emitter = self.given[name], self.ctx.emitter
        if isinstance(tile, GroupValue):
            register = emitter.compute("group.next", tile)
            register.name = tile.register.name
            tile = TileValue(register, tile.type)
        self.narrow(name, tile, extents)
        emitter.emit("move", [tile, source, start])
        return tile

    def multiply(self, op: str, acc: TileValue, staged: list[Any], *, first: bool = True) -> None:
        if self.init and first:
            self.ctx.emitter.emit(op, [acc, *staged, *([] if self.bias is None else [self.bias])])
        else:
            self.ctx.emitter.emit(f"{op}_acc", [acc, acc, *staged])


def _split_n(call: _Gemm) -> None:
    for other in ("splitk", "m", "bias"):
        if call.given[other] is not None:
            raise InvalidArgument(f"pl.gemm: `splitn` cannot be combined with `{other}`")
    width, m, k = call.constant("splitn"), call.used["m"], call.used["k"]
    if width % _FRACTAL_LINES != 0:
        raise InvalidArgument(f"pl.gemm: `splitn` must be a multiple of 16, not {width}")
    steps = call.steps("n", {"l0b": call.l0b.type.shape[1]})
    left = call.stage("l0a", call.a, [0, 0], [m, k])
    for start, n in steps:
        right = call.stage("l0b", call.b, [0, start], [k, n])
        register = call.ctx.emitter.compute("tile.slice", call.acc, [0, start], [m, start + n])
        register.name = call.acc.register.name
        call.multiply("matmul", TileValue(register, call.acc.type), [left, right])


def gemm(ctx: Context, *args: Any, **keywords: Any) -> None:
    call = _Gemm(ctx, pl.gemm, args, keywords)
    m, n = call.used["m"], call.used["n"]
    call.narrow("acc", call.acc, [m, n])
    if call.given["splitn"] is not None:
        _split_n(call)
        return
    for start, k in call.steps("k", {"l0a": call.l0a.type.shape[1], "l0b": call.l0b.type.shape[0]}):
        left = call.stage("l0a", call.a, [0, start], [m, k])
        right = call.stage("l0b", call.b, [start, 0], [k, n])
        call.multiply("matmul", call.acc, [left, right], first=start == 0)


def _l1_scale(call: _Gemm, name: str, shape: list[int]) -> TileValue:
    tile: TileValue = call.tile(name, pl.MemorySpace.Mat)
    if list(tile.type.shape) != shape:
        raise InvalidShape(
            f"pl.gemm_mx: `{name}` must be {shape}, not {list(tile.type.shape)}",
            hint="the scales are [M, K/32] and [K/32, N], whatever trans_a and trans_b say",
        )
    return tile


def gemm_mx(ctx: Context, *args: Any, **keywords: Any) -> None:
    call = _Gemm(ctx, pl.gemm_mx, args, keywords)
    full, (m, n, k) = call.full, call.used.values()
    for name, depth in (("K", full["k"]), ("`k`", k)):
        if isinstance(depth, int) and depth % _MX_K_UNIT != 0:
            raise InvalidShape(f"pl.gemm_mx: {name} must be a multiple of 64, not {depth}")
    a_scale = _l1_scale(call, "l1a_scale", [full["m"], full["k"] // _SCALE_GROUP])
    b_scale = _l1_scale(call, "l1b_scale", [full["k"] // _SCALE_GROUP, full["n"]])
    call.tile("scale_a", pl.MemorySpace.ScaleLeft, or_group=True)
    call.tile("scale_b", pl.MemorySpace.ScaleRight, or_group=True)
    groups = apply(ctx, ast.FloorDiv(), k, _SCALE_GROUP)
    call.narrow("acc", call.acc, [m, n])
    staged = [
        call.stage("l0a", call.a, [0, 0], [m, k]),
        call.stage("l0b", call.b, [0, 0], [k, n]),
        call.stage("scale_a", a_scale, [0, 0], [m, groups]),
        call.stage("scale_b", b_scale, [0, 0], [groups, n]),
    ]
    call.multiply("matmul_mx", call.acc, staged)


def img2col_config(_: Context, *args: Any, **keywords: Any) -> pl.Img2ColConfig:
    return pl.Img2ColConfig(**_bind(pl.Img2ColConfig, args, keywords))


def img2col(ctx: Context, *args: Any, **keywords: Any) -> None:
    given = _bind(pl.img2col, args, keywords)
    config = given.pop("config")
    if not isinstance(config, pl.Img2ColConfig):
        raise InvalidType(f"pl.img2col: `config` must be an Img2ColConfig, not {describe(config)}")
    tiles = [given.pop("dst_tile"), given.pop("src_tile")]
    ctx.emitter.emit("img2col", tiles, vars(config) | given)
