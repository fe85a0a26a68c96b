"""A SIMT thread's indices, and the groups that it belongs to."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import tilelab.language as pl
from tilelab.errors import InvalidArgument, InvalidOperation, InvalidType
from tilelab.frontend.context import Context
from tilelab.frontend.expressions import subscript
from tilelab.frontend.values import Composite, Method, ScalarValue

_Methods = dict[str, Callable[..., Any]]


@dataclass(eq=False)
class Axes(Composite):
    what = "a SIMT index"
    is_tuple = True
    xyz: Sequence[Any]

    @property
    def form(self) -> object:
        return Axes

    @property
    def members(self) -> Sequence[Any]:
        return self.xyz

    def with_members(self, members: Sequence[Any]) -> Axes:
        return Axes(members)

    def attribute(self, ctx: Context, name: str) -> Any:
        return dict(zip("xyz", self.xyz, strict=True)).get(name, NotImplemented)

    def subscript(self, ctx: Context, index: Any) -> Any:
        return subscript(ctx, tuple(self.xyz), index)


@dataclass(eq=False)
class ThreadGroup(Composite):
    """For a group within a warp, `state` is its lane mask, meta_group_rank and meta_group_size."""

    what = "a group of threads"
    kind: str  # "grid", "block", "tile" or "lanes"
    state: Sequence[Any] = ()
    tile_size: Any = None  # As it was given, so that the engine can judge a constant early.

    @property
    def form(self) -> object:
        return self.kind

    @property
    def members(self) -> Sequence[Any]:
        return self.state

    def with_members(self, members: Sequence[Any]) -> ThreadGroup:
        return ThreadGroup(self.kind, members)

    def attribute(self, ctx: Context, name: str) -> Any:
        method = _methods(ctx, self).get(name)
        return Method(functools.partial(_call_checked, name, method)) if method else NotImplemented


def _scalar(ctx: Context, op: str, *args: Any) -> ScalarValue:
    return ScalarValue(ctx.emitter.compute(op, *args))


def _uint32(ctx: Context, value: Any) -> ScalarValue:
    return _scalar(ctx, "astype", value, pl.DT_UINT32)


def _axes(ctx: Context, query: str) -> Axes:
    return Axes([_scalar(ctx, f"simt.{query}", axis) for axis in range(3)])


def _volume(ctx: Context, query: str) -> ScalarValue:
    x, y, z = _axes(ctx, query).xyz
    return _scalar(ctx, "scalar.mul", _scalar(ctx, "scalar.mul", x, y), z)


def _call_checked(name: str, function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
    try:
        inspect.signature(function).bind(*args, **keywords)
    except TypeError as error:
        raise InvalidArgument(f"{name}: {error}") from None
    return function(*args, **keywords)


def _block_methods(ctx: Context) -> _Methods:
    return {
        "sync": lambda: ctx.emitter.emit("simt.syncthreads"),
        "thread_rank": lambda: _scalar(ctx, "simt.linear_thread_idx"),
        "size": lambda: _volume(ctx, "block_dim"),
        "group_index": lambda: _axes(ctx, "block_idx"),
        "thread_index": lambda: _axes(ctx, "thread_idx"),
        "group_dim": lambda: _axes(ctx, "block_dim"),
    }


def _grid_methods(ctx: Context) -> _Methods:
    def wide(op: str) -> ScalarValue:
        return _scalar(ctx, "astype", _scalar(ctx, op), pl.DT_UINT64)

    def threads_in(blocks: str) -> ScalarValue:
        return _scalar(ctx, "scalar.mul", wide(blocks), _volume(ctx, "block_dim"))

    def sync() -> None:
        ctx.emitter.emit("simt.grid_sync")
        ctx.emitter.emit("system.sync_all", keywords={"core_type": pl.SyncCoreType.AIV_ONLY})

    return {
        "is_valid": lambda: True,
        "sync": sync,
        "group_dim": lambda: _axes(ctx, "grid_dim"),
        "block_index": lambda: _axes(ctx, "block_idx"),
        "block_rank": lambda: wide("get_block_idx"),
        "num_blocks": lambda: wide("get_block_num"),
        "size": lambda: threads_in("get_block_num"),
        "thread_rank": lambda: _scalar(
            ctx, "scalar.add", threads_in("get_block_idx"), _scalar(ctx, "simt.linear_thread_idx")
        ),
    }


def _warp_methods(ctx: Context, group: ThreadGroup) -> _Methods:
    lanes, meta_rank, meta_size = group.state

    def ask(name: str, *args: Any) -> ScalarValue:
        return _scalar(ctx, f"simt.group.{name}", *args, lanes)

    methods: _Methods = {
        "sync": lambda: ctx.emitter.emit("simt.group.sync", [lanes]),
        "thread_rank": lambda: ask("thread_rank"),
        "size": lambda: ask("size"),
        "meta_group_rank": lambda: meta_rank,
        "meta_group_size": lambda: meta_size,
        "shfl": lambda value, src_rank: ask("shfl", value, src_rank),
        "shfl_up": lambda value, delta: ask("shfl_up", value, delta),
        "shfl_down": lambda value, delta: ask("shfl_down", value, delta),
        "any": lambda predicate: ask("any", predicate),
        "all": lambda predicate: ask("all", predicate),
        "ballot": lambda predicate: ask("ballot", predicate),
    }
    if group.kind == "tile":
        methods["shfl_xor"] = lambda value, lane_mask: ask("shfl_xor", value, lane_mask)
    return methods


def _methods(ctx: Context, group: ThreadGroup) -> _Methods:
    if group.state:
        return _warp_methods(ctx, group)
    return _grid_methods(ctx) if group.kind == "grid" else _block_methods(ctx)


def _this_grid(ctx: Context) -> ThreadGroup:
    if ctx.simt != "kernel":
        raise InvalidOperation('only a kernel under @pl.jit(mode="simt") can call this_grid()')
    return ThreadGroup("grid")


def _tiled_partition(ctx: Context, parent: Any, size: Any, /) -> ThreadGroup:
    if not isinstance(parent, ThreadGroup) or parent.kind not in ("block", "tile"):
        raise InvalidType("the parent of a tiled partition must be a block or a tiled partition")
    whole, parent_size = _methods(ctx, parent), parent.tile_size
    if parent.kind == "tile" and parent_size is None:
        parent_size = whole["size"]()
    lanes = _scalar(ctx, "simt.group.partition", size, parent_size)
    meta = [
        _scalar(ctx, "scalar.floordiv", whole[name](), size) for name in ("thread_rank", "size")
    ]
    return ThreadGroup("tile", [lanes, *(_uint32(ctx, value) for value in meta)], size)


def _coalesced_threads(ctx: Context) -> ThreadGroup:
    lanes = _scalar(ctx, "simt.warp_active_mask")
    return ThreadGroup("lanes", [lanes, _uint32(ctx, 0), _uint32(ctx, 1)])


def _binary_partition(ctx: Context, group: Any, predicate: Any, /) -> ThreadGroup:
    if not isinstance(group, ThreadGroup) or not group.state:
        raise InvalidType("binary_partition splits a group that lies within one warp")
    side = _scalar(ctx, "scalar.bool", predicate)
    lanes = _scalar(ctx, "simt.group.split", side, group.state[0])
    # If all threads have the same predicate, the group stays whole: rank 0 of 1 group.
    is_split = _uint32(ctx, _scalar(ctx, "scalar.ne", lanes, group.state[0]))
    rank = _scalar(ctx, "scalar.mul", is_split, _uint32(ctx, side))
    return ThreadGroup(
        "lanes", [lanes, rank, _uint32(ctx, _scalar(ctx, "scalar.add", is_split, 1))]
    )


FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {
    pl.simt.thread_idx: lambda ctx: _axes(ctx, "thread_idx"),
    pl.simt.block_dim: lambda ctx: _axes(ctx, "block_dim"),
    pl.simt.block_idx: lambda ctx: _axes(ctx, "block_idx"),
    pl.simt.grid_dim: lambda ctx: _axes(ctx, "grid_dim"),
    pl.simt.this_thread_block: lambda _: ThreadGroup("block"),
    pl.simt.this_grid: _this_grid,
    pl.simt.tiled_partition: _tiled_partition,
    pl.simt.coalesced_threads: _coalesced_threads,
    pl.simt.binary_partition: _binary_partition,
}


def call(ctx: Context, function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
    name = f"pl.simt.{function.__name__}"
    if not ctx.simt:
        raise InvalidOperation(f"{name}: only SIMT code can call this")
    return _call_checked(name, functools.partial(FUNCTIONS[function], ctx), *args, **keywords)
