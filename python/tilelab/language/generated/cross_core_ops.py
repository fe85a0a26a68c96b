"""Order between cores. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from collections.abc import Sequence

from tilelab.language.generated.constants import (
    CrossCoreSyncMode,
    PipeType,
    SyncAllMode,
    SyncCoreType,
)
from tilelab.language.marks import op, outside_kernel
from tilelab.language.types import Tensor, Tile

__all__ = []


@op("system.set_cross_core")
def set_cross_core(
    *, pipe: PipeType, event_id: int, sync_mode: CrossCoreSyncMode = CrossCoreSyncMode.INTRA_BLOCK
) -> None:
    """Signal an event once the pipe has finished its earlier work. By default the cube signals
    both vector cores, and each of them the cube.

    pipe: a member of pl.PipeType
    event_id: an integer
    sync_mode: a member of pl.CrossCoreSyncMode
    """
    raise outside_kernel("system.set_cross_core")


@op("system.wait_cross_core")
def wait_cross_core(
    *, pipe: PipeType, event_id: int, sync_mode: CrossCoreSyncMode = CrossCoreSyncMode.INTRA_BLOCK
) -> None:
    """Hold the pipe until the event is signalled. By default the cube needs both vector cores.

    pipe: a member of pl.PipeType
    event_id: an integer
    sync_mode: a member of pl.CrossCoreSyncMode
    """
    raise outside_kernel("system.wait_cross_core")


@op("system.sync_all")
def sync_all(
    workspaces: Sequence[Tile | Tensor | int] | None = None,
    *,
    core_type: SyncCoreType = SyncCoreType.MIX,
    mode: SyncAllMode = SyncAllMode.HARD,
) -> None:
    """Wait for this core's pipes, and then until every core of that type has come here.
    workspaces and mode have no effect.

    workspaces: a list, each item an integer, a tile or a tensor
    core_type: a member of pl.SyncCoreType
    mode: a member of pl.SyncAllMode
    """
    raise outside_kernel("system.sync_all")
