"""Vector functions. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from tilelab.language.generated.constants import (
    MemBarMode,
)
from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("vf.mem_bar")
def mem_bar(mode: MemBarMode | None = None) -> None:
    """Order the function's earlier accesses to memory before its later ones. The default mode is
    VST_VLD.

    mode: a member of pl.MemBarMode
    """
    raise outside_kernel("vf.mem_bar")
