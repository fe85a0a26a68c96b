"""Choosing a device, and asking about it. Every index names the same modelled device."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from tilelab.compat.npu.placement import is_npu
from tilelab.compat.platform import DEVICE_NAME, get_platform_info

_chosen = threading.local()


@dataclass(frozen=True)
class DeviceProperties:
    name: str
    total_memory: int
    cube_core_num: int
    vector_core_num: int


def index_of(device: object) -> int:
    if device is None:
        return current_device()
    if not is_npu(device):
        raise ValueError(f"expected an npu device, not {device!r}")
    index = device if isinstance(device, int) else torch.device(device).index
    return current_device() if index is None else int(index)


def current_device() -> int:
    return int(getattr(_chosen, "index", 0))


def set_device(device: object) -> None:
    """Choose this thread's device. As in torch, a negative index changes nothing."""
    if (index := index_of(device)) >= 0:
        _chosen.index = index


@contextmanager
def device(device: object) -> Iterator[None]:
    """Choose a device for a `with` block."""
    before = current_device()
    set_device(device)
    try:
        yield
    finally:
        set_device(before)


def get_device_name(device: object = None) -> str:
    return get_device_properties(device).name


def get_device_properties(device: object = None) -> DeviceProperties:
    """The device's memory is the host's."""
    index_of(device)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    platform = get_platform_info()
    return DeviceProperties(DEVICE_NAME, memory, platform.cube_core_num, platform.vector_core_num)
