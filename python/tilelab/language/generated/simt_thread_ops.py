"""SIMT: threads and barriers. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("simt.linear_thread_idx", "scalar")
def linear_thread_idx() -> Any:
    """Return this thread's number in its block, x fastest, as UINT32."""
    raise outside_kernel("simt.linear_thread_idx")


@op("simt.warp_size", "scalar")
def warp_size() -> Any:
    """Return 32."""
    raise outside_kernel("simt.warp_size")


@op("simt.lane_id", "scalar")
def lane_id() -> Any:
    """Return this thread's number in its warp, as INT32."""
    raise outside_kernel("simt.lane_id")


@op("simt.lanemask_eq", "scalar")
def lanemask_eq() -> Any:
    """Return an INT32 with this lane's bit set."""
    raise outside_kernel("simt.lanemask_eq")


@op("simt.lanemask_lt", "scalar")
def lanemask_lt() -> Any:
    """Return the bits of the lanes below this one."""
    raise outside_kernel("simt.lanemask_lt")


@op("simt.lanemask_le", "scalar")
def lanemask_le() -> Any:
    """Return the bits of this lane and those below."""
    raise outside_kernel("simt.lanemask_le")


@op("simt.lanemask_gt", "scalar")
def lanemask_gt() -> Any:
    """Return the bits of the lanes above this one."""
    raise outside_kernel("simt.lanemask_gt")


@op("simt.lanemask_ge", "scalar")
def lanemask_ge() -> Any:
    """Return the bits of this lane and those above."""
    raise outside_kernel("simt.lanemask_ge")


@op("simt.syncthreads")
def syncthreads() -> None:
    """Wait until every thread of the block is at this call."""
    raise outside_kernel("simt.syncthreads")


@op("simt.threadfence_block")
def threadfence_block() -> None:
    """Let the block see this thread's earlier accesses before its later ones."""
    raise outside_kernel("simt.threadfence_block")


@op("simt.threadfence")
def threadfence() -> None:
    """Let all blocks see this thread's earlier accesses before its later ones."""
    raise outside_kernel("simt.threadfence")


@op("simt.nop")
def nop(n: int) -> None:
    """Idle for n cycles on the device; no effect here.

    n: a constant integer
    """
    raise outside_kernel("simt.nop")
