"""vf: carries and long products. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.generated.constants import (
    MergeMode,
)
from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("vf.addc", "register")
def addc(
    src0: Any, src1: Any, carry_src: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING
) -> Any:
    """Return the carry, as a mask, and src0 + src1 + carry_src.

    src0: a register; INT32, UINT32
    src1: a register
    carry_src: a mask register
    preg: a mask register
    mode: a member of pl.MergeMode
    """
    raise outside_kernel("vf.addc")


@op("vf.subc", "register")
def subc(
    src0: Any, src1: Any, borrow_src: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING
) -> Any:
    """Return the carry, as a mask, and src0 + ~src1 + borrow_src. In both masks a set lane means
    that nothing is borrowed.

    src0: a register; INT32, UINT32
    src1: a register
    borrow_src: a mask register
    preg: a mask register
    mode: a member of pl.MergeMode
    """
    raise outside_kernel("vf.subc")


@op("vf.mull", "register")
def mull(src0: Any, src1: Any, preg: Any, mode: MergeMode = MergeMode.ZEROING) -> Any:
    """Return the low and the high half of src0 * src1.

    src0: a register; INT32, UINT32
    src1: a register
    preg: a mask register
    mode: a member of pl.MergeMode
    """
    raise outside_kernel("vf.mull")
