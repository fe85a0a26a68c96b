"""NPU tensors over host memory, and CPU tensors over the same bytes.

An NPU storage is a bare pointer into a CPU storage, which it keeps alive. torch takes it for
device memory, while its CPU operators and tilelab's kernels work on the bytes in place.
"""

from __future__ import annotations

import functools
from typing import Any

import torch

from tilelab.compat.npu.memory import Allocation

CPU = torch.device("cpu")
CPU_KEYS = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)

_storage_at = torch._C._construct_storage_from_data_pointer
_empty_on_first_npu = torch._C._acc.create_empty_tensor
_empty_on_host = torch._C._VariableFunctions.empty
# The CPU's kernel only sets fields of the tensor, so it serves any device.
_SET = torch.library.get_kernel(torch.ops.aten.set_.source_Storage_storage_offset, "CPU")
_set = functools.partial(_SET.call_boxed, CPU_KEYS)


def host_storage(storage: Any) -> Any:
    """The CPU storage behind an NPU storage."""
    try:
        return storage._allocation.host
    except AttributeError:  # torch made this one around a pointer, which someone else owns.
        return _storage_at(storage.data_ptr(), CPU, storage.nbytes())


def device_storage(host: Any, device: torch.device) -> Any:
    """An NPU storage that takes over the CPU storage `host`."""
    size = host.nbytes()
    storage = _storage_at(host.data_ptr(), device, size)
    storage._allocation = Allocation(host, device.index, size)
    return storage


def follow_host(storage: Any) -> None:
    """Point an NPU storage, and so all of its views, at host memory that may have moved."""
    host = host_storage(storage)
    if (host.data_ptr(), host.nbytes()) != (storage.data_ptr(), storage.nbytes()):
        moved = device_storage(host, storage.device)
        # torch swaps storages of different sizes only if one of them is empty.
        storage._swap_data_ptr_(_storage_at(0, storage.device, 0))
        storage._swap_data_ptr_(moved)
        storage._allocation = moved._allocation


def on_host(tensor: torch.Tensor) -> torch.Tensor:
    """A CPU tensor that shares the elements of an NPU tensor, outside autograd."""
    alias = _empty_on_host(0, dtype=tensor.dtype, device=CPU)
    return _like(alias, tensor, host_storage(tensor.untyped_storage()))


def on_device(tensor: torch.Tensor, storage: Any) -> torch.Tensor:
    """The NPU tensor that lies in `storage` as the CPU tensor does in its own."""
    alias = _empty_on_first_npu((0,), tensor.dtype)
    if (device := storage.device).index:
        alias.data = _blank(device, tensor.dtype, torch.is_inference_mode_enabled())
    return _like(alias, tensor, storage)


def lay_out_like(tensor: torch.Tensor, model: torch.Tensor, storage: Any) -> None:
    _set(tensor, storage, model.storage_offset(), model.shape, model.stride())


def _like(alias: torch.Tensor, tensor: torch.Tensor, storage: Any) -> torch.Tensor:
    lay_out_like(alias, tensor, storage)
    if tensor.is_conj():
        torch._C._set_conj(alias, True)
    if tensor.is_neg():
        torch._C._set_neg(alias, True)
    return alias


class _Wrapper(torch.Tensor):  # type: ignore[misc]
    @classmethod
    def __torch_dispatch__(cls, *call: object) -> Any:
        return NotImplemented


@functools.cache
def _blank(device: torch.device, dtype: torch.dtype, inference: bool) -> torch.Tensor:
    """Python can make a tensor on another index than 0 only as a wrapper subclass.

    `inference` keeps the two kinds of tensor apart in the cache.
    """
    with torch._C._DisableTorchDispatch():
        wrapper = torch.Tensor._make_wrapper_subclass(_Wrapper, (0,), dtype=dtype, device=device)
        return torch.Tensor._make_subclass(torch.Tensor, wrapper)
