"""vf: reductions. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.generated.constants import (
    MergeMode,
)
from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("vf.reduce_sum", "register")
def reduce_sum(
    src: Any, preg: Any, datablock: int = False, merge_mode: MergeMode = MergeMode.ZEROING
) -> Any:
    """Return the active lanes' sum in lane 0, or with datablock that of each 32 bytes in lanes
    0-7. 16-bit integers give 32-bit sums.

    src: a register; INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, FP32
    preg: a mask register
    datablock: a constant integer
    merge_mode: a member of pl.MergeMode
    """
    raise outside_kernel("vf.reduce_sum")


@op("vf.reduce_max", "register")
def reduce_max(
    src: Any, preg: Any, datablock: int = False, merge_mode: MergeMode = MergeMode.ZEROING
) -> Any:
    """Return the greatest active lane in lane 0 and its index in lane 1, or with datablock the
    greatest of each 32 bytes in lanes 0-7.

    src: a register; INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, FP32
    preg: a mask register
    datablock: a constant integer
    merge_mode: a member of pl.MergeMode
    """
    raise outside_kernel("vf.reduce_max")


@op("vf.reduce_min", "register")
def reduce_min(
    src: Any, preg: Any, datablock: int = False, merge_mode: MergeMode = MergeMode.ZEROING
) -> Any:
    """As vf.reduce_max, for the least.

    src: a register; INT16, UINT16, INT32, UINT32, INT64, UINT64, FP16, FP32
    preg: a mask register
    datablock: a constant integer
    merge_mode: a member of pl.MergeMode
    """
    raise outside_kernel("vf.reduce_min")


@op("vf.pair_reduce_sum", "register")
def pair_reduce_sum(src: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING) -> Any:
    """Return the sums of neighbouring lanes in the lower half.

    src: a register; FP16, FP32
    preg: a mask register
    mode: a member of pl.MergeMode
    """
    raise outside_kernel("vf.pair_reduce_sum")
