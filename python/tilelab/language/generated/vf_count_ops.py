"""vf: indices and counts. Written by `make generate` from the op tables in src/ops."""

from __future__ import annotations

from typing import Any

from tilelab.language.datatype import DataType
from tilelab.language.generated.constants import (
    BinType,
    HistType,
    IndexOrder,
)
from tilelab.language.marks import op, outside_kernel

__all__ = []


@op("vf.arange", "register")
def arange(
    start: float, dtype: DataType, index_order: IndexOrder = IndexOrder.INCREASE_ORDER
) -> Any:
    """Return start, start + 1 and so on; with DECREASE_ORDER the same lanes reversed.

    start: a scalar
    dtype: a dtype
    index_order: a member of pl.IndexOrder
    """
    raise outside_kernel("vf.arange")


@op("vf.unsqueeze", "register")
def unsqueeze(preg: Any, dtype: DataType | None = None) -> Any:
    """Return for each lane the number of active ones before it.

    preg: a mask register
    dtype: a dtype
    """
    raise outside_kernel("vf.unsqueeze")


@op("vf.histograms", "register")
def histograms(
    src: Any,
    preg: Any,
    bin_type: BinType = BinType.BIN0,
    hist_type: HistType = HistType.ACCUMULATE,
    *,
    previous: Any = None,
) -> Any:
    """Add counts of src's active bytes to the 128 bins of the variable that it assigns.

    src: a register
    preg: a mask register
    bin_type: a member of pl.BinType
    hist_type: a member of pl.HistType
    previous: a register or a mask register
    """
    raise outside_kernel("vf.histograms")


@op("vf.histogram_acc", "register")
def histogram_acc(
    dst: Any,
    src: Any,
    preg: Any,
    bin_type: BinType = BinType.BIN0,
    hist_type: HistType = HistType.ACCUMULATE,
) -> Any:
    """Return dst's 128 bins plus counts of src's active bytes.

    dst: a register; UINT16
    src: a register
    preg: a mask register
    bin_type: a member of pl.BinType
    hist_type: a member of pl.HistType
    """
    raise outside_kernel("vf.histogram_acc")
