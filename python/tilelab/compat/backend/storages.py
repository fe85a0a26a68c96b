"""Makes, resizes, loads and shares NPU storages, for which torch has no allocator."""

from __future__ import annotations

from multiprocessing.reduction import ForkingPickler
from typing import Any

import torch
from torch.multiprocessing import reductions

from tilelab.compat.backend import aliases
from tilelab.compat.npu.devices import index_of
from tilelab.compat.npu.placement import is_npu

_Plain = torch._C.StorageBase


def install() -> None:
    torch.UntypedStorage.__new__ = staticmethod(_new)
    torch.UntypedStorage.resize_ = _resize
    torch.UntypedStorage.resizable = lambda self: _Plain.resizable(_on_host(self))
    torch.UntypedStorage.is_npu = property(lambda self: self.device.type == "npu")
    torch.UntypedStorage.npu = lambda self, device=None, non_blocking=False: self.to(
        device=torch.device("npu", index_of(device))
    )
    # Before torch's own entry, which refuses an index beyond the device count.
    torch.serialization.register_package(1, lambda storage: None, _restore)
    ForkingPickler.register(torch.UntypedStorage, _share)


def _on_host(storage: Any) -> Any:
    return aliases.host_storage(storage) if storage.device.type == "npu" else storage


def _on_device(host: Any, device: object) -> Any:
    return aliases.device_storage(host, torch.device("npu", index_of(device)))


def _new(cls: type, *args: Any, **kwargs: Any) -> Any:
    if is_npu(device := kwargs.get("device")):
        return _on_device(_Plain.__new__(cls, *args), device)
    return _Plain.__new__(cls, *args, **kwargs)


def _resize(storage: Any, size: int) -> Any:
    _Plain.resize_(host := _on_host(storage), size)
    if host is not storage:
        aliases.follow_host(storage)
    return storage


def _restore(storage: Any, location: str) -> Any:
    """Serves `torch.load` of what was saved on, or is mapped to, an NPU."""
    return storage.npu(location) if is_npu(location) else None


def _share(storage: Any) -> Any:
    """Another process sees the same memory, as it would on the device."""
    host = _on_host(storage)
    rebuild, arguments = reductions.reduce_storage(host)
    if host is storage:
        return rebuild, arguments
    aliases.follow_host(storage)
    return _rebuild_shared, (rebuild, arguments, storage.device.index)


def _rebuild_shared(rebuild: Any, arguments: tuple[Any, ...], index: int) -> Any:
    return _on_device(rebuild(*arguments), index)
