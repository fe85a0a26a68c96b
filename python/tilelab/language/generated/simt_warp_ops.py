"""SIMT: warps. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("simt.warp_all", "scalar")
def warp_all(predicate: int) -> Any:
    """Return 1 if the predicate holds in every active lane, else 0.

    predicate: an integer
    """
    raise outside_kernel("simt.warp_all")


@op("simt.warp_any", "scalar")
def warp_any(predicate: int) -> Any:
    """Return 1 if the predicate holds in any active lane, else 0.

    predicate: an integer
    """
    raise outside_kernel("simt.warp_any")


@op("simt.warp_ballot", "scalar")
def warp_ballot(predicate: int) -> Any:
    """Return a UINT32 with the bit of each active lane in which the predicate holds.

    predicate: an integer
    """
    raise outside_kernel("simt.warp_ballot")


@op("simt.warp_active_mask", "scalar")
def warp_active_mask() -> Any:
    """Return a UINT32 with the bit of each active lane."""
    raise outside_kernel("simt.warp_active_mask")


@op("simt.warp_shfl", "scalar")
def warp_shfl(value: float, src_lane: int, width: int = 32) -> Any:
    """Return the value of lane src_lane % width among this lane's `width` lanes.

    value: a scalar
    src_lane: an integer
    width: an integer
    """
    raise outside_kernel("simt.warp_shfl")


@op("simt.warp_shfl_up", "scalar")
def warp_shfl_up(value: float, delta: int, width: int = 32) -> Any:
    """Return the value of the lane delta below, or this lane's own past the edge of `width`
    lanes.

    value: a scalar
    delta: an integer
    width: an integer
    """
    raise outside_kernel("simt.warp_shfl_up")


@op("simt.warp_shfl_down", "scalar")
def warp_shfl_down(value: float, delta: int, width: int = 32) -> Any:
    """Return the value of the lane delta above, or this lane's own past the edge of `width`
    lanes.

    value: a scalar
    delta: an integer
    width: an integer
    """
    raise outside_kernel("simt.warp_shfl_down")


@op("simt.warp_shfl_xor", "scalar")
def warp_shfl_xor(value: float, lane_mask: int, width: int = 32) -> Any:
    """Return the value of the lane whose number differs in the bits of lane_mask.

    value: a scalar
    lane_mask: an integer
    width: an integer
    """
    raise outside_kernel("simt.warp_shfl_xor")


@op("simt.warp_reduce_add", "scalar")
def warp_reduce_add(value: float) -> Any:
    """Return the sum over the active lanes, added as a tree.

    value: a scalar
    """
    raise outside_kernel("simt.warp_reduce_add")


@op("simt.warp_reduce_max", "scalar")
def warp_reduce_max(value: float) -> Any:
    """Return the largest value of the active lanes.

    value: a scalar
    """
    raise outside_kernel("simt.warp_reduce_max")


@op("simt.warp_reduce_min", "scalar")
def warp_reduce_min(value: float) -> Any:
    """Return the smallest value of the active lanes.

    value: a scalar
    """
    raise outside_kernel("simt.warp_reduce_min")
