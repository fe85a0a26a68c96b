"""Blocks and cores. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.marks import op, outside_kernel

__all__ = ["get_block_idx", "get_block_num", "get_subblock_idx", "get_subblock_num"]


@op("get_block_idx", "scalar")
def get_block_idx() -> Any:
    """Return this core's number; on a mixed kernel's vector cores, 2 * block + subblock."""
    raise outside_kernel("get_block_idx")


@op("get_block_num", "scalar")
def get_block_num() -> Any:
    """Return the launch's block_dim."""
    raise outside_kernel("get_block_num")


@op("get_subblock_idx", "scalar")
def get_subblock_idx() -> Any:
    """Return which of its block's vector cores this is: 0 or 1."""
    raise outside_kernel("get_subblock_idx")


@op("get_subblock_num", "scalar")
def get_subblock_num() -> Any:
    """Return 2 on a mixed kernel's vector cores, and 1 elsewhere."""
    raise outside_kernel("get_subblock_num")
