"""Order within a core. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tilelab.language.generated.constants import (
    CacheLine,
    DcciDst,
    MemDsb,
    PipeType,
)
from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tensor, Tile

__all__ = []


@op("system.sync_src")
def sync_src(*, set_pipe: PipeType, wait_pipe: PipeType, event_id: int) -> None:
    """Set a flag once set_pipe has finished its earlier work.

    set_pipe: a member of pl.PipeType
    wait_pipe: a member of pl.PipeType
    event_id: an integer
    """
    raise outside_kernel("system.sync_src")


@op("system.sync_dst")
def sync_dst(*, set_pipe: PipeType, wait_pipe: PipeType, event_id: int) -> None:
    """Hold wait_pipe until the flag is set, and clear it.

    set_pipe: a member of pl.PipeType
    wait_pipe: a member of pl.PipeType
    event_id: an integer
    """
    raise outside_kernel("system.sync_dst")


@op("system.bar_all")
def bar_all() -> None:
    """Wait for the earlier work of all of this core's pipes."""
    raise outside_kernel("system.bar_all")


@op("system.bar_m")
def bar_m() -> None:
    """Order M's later work after its earlier work."""
    raise outside_kernel("system.bar_m")


@op("system.bar_mte1")
def bar_mte1() -> None:
    """Order MTE1's later work after its earlier work."""
    raise outside_kernel("system.bar_mte1")


@op("system.bar_mte2")
def bar_mte2() -> None:
    """Order later loads after earlier loads."""
    raise outside_kernel("system.bar_mte2")


@op("system.bar_mte3")
def bar_mte3() -> None:
    """Order later stores after earlier stores."""
    raise outside_kernel("system.bar_mte3")


@op("system.bar_fix")
def bar_fix() -> None:
    """Order FIX's later work after its earlier work."""
    raise outside_kernel("system.bar_fix")


@op("system.mutex_lock")
def mutex_lock(
    *,
    pipe: PipeType,
    mutex_id: int,
    mode: int = 0,
    max_mutex_id: int = 2,
    mutex_ids: Sequence[int] | None = None,
) -> None:
    """Hold the pipe until the id's earlier holders have unlocked it.

    pipe: a member of pl.PipeType
    mutex_id: an integer
    mode: a constant integer
    max_mutex_id: a constant integer
    mutex_ids: a list, each item a constant integer
    """
    raise outside_kernel("system.mutex_lock")


@op("system.mutex_unlock")
def mutex_unlock(
    *,
    pipe: PipeType,
    mutex_id: int,
    mode: int = 0,
    max_mutex_id: int = 2,
    mutex_ids: Sequence[int] | None = None,
) -> None:
    """Release the id once the pipe has finished its earlier work.

    pipe: a member of pl.PipeType
    mutex_id: an integer
    mode: a constant integer
    max_mutex_id: a constant integer
    mutex_ids: a list, each item a constant integer
    """
    raise outside_kernel("system.mutex_unlock")


@op("system.dcci")
def dcci(
    target: Tile | Tensor,
    offset: Any = None,
    *,
    cache_line: CacheLine = CacheLine.ENTIRE_DATA_CACHE,
    dst: DcciDst = DcciDst.AUTO,
) -> None:
    """Write back and drop the 64-byte line of an element, or the whole scalar cache.

    target: a tile or a tensor; in Vec, ND, DN, NZ, ZN, ZZ or NN
    offset: an integer, or a list of them
    cache_line: a member of pl.CacheLine
    dst: a member of pl.DcciDst
    """
    raise outside_kernel("system.dcci")


@op("system.dsb")
def dsb(*, scope: MemDsb = MemDsb.ALL) -> None:
    """Finish this core's scalar accesses before its later work.

    scope: a member of pl.MemDsb
    """
    raise outside_kernel("system.dsb")


@op("system.nop")
def nop(n: int) -> None:
    """Idle for n cycles. Here it takes no time.

    n: a constant integer
    """
    raise outside_kernel("system.nop")


@op("system.icache_preload")
def icache_preload(prefetch_len: int) -> None:
    """Fetch the instructions that follow into the cache: up to 7 units on a vector core, and 15
    on the cube. Here it has no effect.

    prefetch_len: an integer
    """
    raise outside_kernel("system.icache_preload")
