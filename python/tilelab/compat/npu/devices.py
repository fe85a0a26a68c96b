"""Choosing a device, and asking about it. Every index names a device of the chosen chip."""

from __future__ import annotations

import os
import threading
from dataclasses import dataclass

import torch

from tilelab.compat.npu.placement import is_npu
from tilelab.compat.platform import chip

_SOC_VERSION_950 = 260
MOST_DEVICES = 127  # torch keeps an index in a signed byte.


class _Choice(threading.local):
    def __init__(self) -> None:
        self.index = 0


_chosen = _Choice()


@dataclass(frozen=True)
class DeviceProperties:
    name: str
    total_memory: int
    cube_core_num: int
    vector_core_num: int
    L2_cache_size: int = 0

    @property
    def multi_processor_count(self) -> int:
        return self.vector_core_num


def device_count() -> int:
    """What `TILELAB_DEVICE_COUNT` says, or 1."""
    text = os.environ.get("TILELAB_DEVICE_COUNT") or "1"
    if not (text.isdecimal() and 1 <= int(text) <= MOST_DEVICES):
        raise ValueError(f"TILELAB_DEVICE_COUNT must be in 1..{MOST_DEVICES}, not {text!r}")
    return int(text)


def index_of(device: object) -> int:
    if device is None:
        return current_device()
    if not is_npu(device):
        raise ValueError(f"expected an npu device, not {device!r}")
    index = device if isinstance(device, int) else torch.device(device).index
    return current_device() if index is None else int(index)


def current_device() -> int:
    return _chosen.index


def set_device(device: object) -> None:
    """Choose this thread's device. As in torch, a negative index changes nothing."""
    if (index := index_of(device)) >= 0:
        _chosen.index = index


class device:
    """Chooses a device for a `with` block."""

    def __init__(self, device: object) -> None:
        self.idx = index_of(device)
        self._outer: list[int] = []

    def __enter__(self) -> None:
        self._outer.append(current_device())
        set_device(self.idx)

    def __exit__(self, *error: object) -> None:
        set_device(self._outer.pop())


def device_of(tensor: torch.Tensor) -> device:
    """Chooses the device of a tensor or a storage, if that is an NPU, for a `with` block."""
    return device(tensor.device if is_npu(tensor.device) else -1)


def can_device_access_peer(device: object, peer_device: object) -> bool:
    return index_of(device) != index_of(peer_device)


def get_soc_version() -> int:
    """torch_npu's number for the chip, which all models of the 950 share."""
    return _SOC_VERSION_950


def get_device_name(device: object = None, *, device_name: object = None) -> str:
    return get_device_properties(device, device_name=device_name).name


def get_device_properties(device: object = None, *, device_name: object = None) -> DeviceProperties:
    """The device's memory is the host's. `device_name` is torch_npu's word for `device`."""
    index_of(device_name if device is None else device)
    return DeviceProperties(*_properties())


def _properties() -> tuple[str, int, int, int, int]:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    name, cube_cores, vector_cores, l2_bytes = chip()[:4]
    return f"Ascend{name}", memory, cube_cores, vector_cores, l2_bytes


# As `torch.compiler.assume_constant_result`, which would take seconds to import.
vars(_properties)["_dynamo_marked_constant"] = True


def get_device_capability(device: object = None) -> tuple[int, int] | None:
    """An NPU has none, so torch_npu repeats what `TORCH_NPU_DEVICE_CAPABILITY` says."""
    major, _, minor = os.environ.get("TORCH_NPU_DEVICE_CAPABILITY", "").partition(".")
    return (int(major), int(minor)) if major.isdecimal() and minor.isdecimal() else None
