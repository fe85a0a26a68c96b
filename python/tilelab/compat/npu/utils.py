"""`torch.npu.utils`, torch_npu's second path to some queries."""

from tilelab.compat.npu.devices import (
    current_device,
    device_count,
    get_device_name,
    get_device_properties,
    get_soc_version,
    set_device,
)
from tilelab.compat.npu.streams import current_stream, default_stream, stream, synchronize

__all__ = [
    "current_device",
    "current_stream",
    "default_stream",
    "device_count",
    "get_device_name",
    "get_device_properties",
    "get_soc_version",
    "is_support_inf_nan",
    "set_device",
    "stream",
    "synchronize",
]


def is_support_inf_nan() -> bool:
    """True of a chip on which an overflow gives infinity, and not the largest number."""
    return True
