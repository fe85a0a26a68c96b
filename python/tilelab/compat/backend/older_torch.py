"""The device "npu" for a torch that cannot have a back end written in Python.

Its tensors are plain CPU tensors, and say so. Only the functions that take a device are wrapped.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
import torch.utils._device

from tilelab.compat import npu
from tilelab.compat.backend.factories import replace_factories, replace_generator
from tilelab.compat.npu.placement import is_npu

_Function = Callable[..., Any]

_CPU = torch.device("cpu")


def install() -> None:
    # torch's own machinery would ask an accelerator's C++ backend for streams, and there is none.
    torch._C._accelerator_getAccelerator = lambda: None
    torch._C._accelerator_synchronizeDevice = npu.synchronize
    replace_factories(_wrap_factory)
    _wrap_transfers()
    _wrap_default_device()
    _wrap_autocast()
    _wrap_custom_operators()
    replace_generator()
    torch.serialization.register_package(1, lambda storage: None, _restore_storage)


def _has_storage(tensor: object) -> bool:
    """Not so a sparse tensor, or one that `torch.compile` or `vmap` is tracing."""
    if torch.compiler.is_compiling() or not isinstance(tensor, torch.Tensor):
        return False
    return bool(torch._C._has_storage(tensor))


def mark_on_npu(tensor: torch.Tensor) -> torch.Tensor:
    """The mark is on the storage, so that views share it."""
    if _has_storage(tensor):
        tensor.untyped_storage()._on_npu = True
    return tensor


def is_on_npu(tensor: Any) -> bool:
    """True of what was made on or moved to the NPU. What torch computes from it has no mark."""
    return _has_storage(tensor) and hasattr(tensor.untyped_storage(), "_on_npu")


def _factory(original: _Function, inherits: bool) -> _Function:
    """`inherits`: without a device, the result lies where the first argument does."""

    @functools.wraps(original)
    def make(*args: Any, **kwargs: Any) -> Any:
        device = kwargs.get("device")
        if "pin_memory" in kwargs:
            kwargs["pin_memory"] = False
        if device is None:
            made = original(*args, **kwargs)
            return mark_on_npu(made) if inherits and args and is_on_npu(args[0]) else made
        if is_npu(device):
            kwargs["device"] = _CPU
            return mark_on_npu(original(*args, **kwargs))
        return original(*args, **kwargs)

    return make


def _converter(original: _Function) -> _Function:
    """For the factories that share memory with their data, which the device cannot."""

    @functools.wraps(original)
    def convert(*args: Any, **kwargs: Any) -> Any:
        if not is_npu(kwargs.get("device")):
            return original(*args, **kwargs)
        return original(*args, **{**kwargs, "device": _CPU}).to("npu")

    return convert


def _wrap_factory(name: str, original: _Function) -> _Function:
    if name in ("as_tensor", "asarray", "from_dlpack"):
        return _converter(original)
    return _factory(original, inherits=name.endswith("_like") or name.startswith("new_"))


def _with_cpu(
    args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The arguments of a `to`, with the CPU as their device."""
    return (args, {**kwargs, "device": _CPU}) if "device" in kwargs else ((_CPU, *args[1:]), kwargs)


def _wrap_transfers() -> None:
    plain_to = torch.Tensor.to

    @functools.wraps(plain_to)
    def to(self: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
        device = kwargs.get("device", args[0] if args else None)
        if isinstance(device, torch.Tensor):
            device = "npu" if is_on_npu(device) else None
            moved = plain_to(self, *args, **kwargs)
            return to(moved, device) if device else moved
        if is_npu(device):
            args, kwargs = _with_cpu(args, kwargs)
            moved = plain_to(self, *args, **kwargs)
            return mark_on_npu(self.clone() if moved is self and not is_on_npu(self) else moved)
        moved = plain_to(self, *args, **kwargs)
        if moved is not self:
            return (
                mark_on_npu(moved) if isinstance(device, torch.dtype) and is_on_npu(self) else moved
            )
        leaves = isinstance(device, str) or (isinstance(device, torch.device) and is_on_npu(self))
        return self.clone() if leaves else self

    def cpu(self: torch.Tensor, memory_format: Any = torch.preserve_format) -> torch.Tensor:
        """A copy, as a transfer from the device would be."""
        return plain_to(self, _CPU, copy=True, memory_format=memory_format)

    torch.Tensor.to = to
    torch.Tensor.cpu = cpu
    torch.Tensor.is_npu = property(lambda self: self.is_cpu)


def _wrap_default_device() -> None:
    """Serves `torch.set_default_device("npu")` and `with torch.device("npu")`."""
    context = torch.utils._device.DeviceContext
    plain_init = context.__init__

    def __init__(self: object, device: object) -> None:
        plain_init(self, _CPU if is_npu(device) else device)

    context.__init__ = __init__


def _wrap_autocast() -> None:
    plain_init = torch.autocast.__init__

    @functools.wraps(plain_init)
    def __init__(self: object, device_type: str, dtype: Any = None, *args: Any, **kw: Any) -> None:
        if device_type == "npu":
            device_type, dtype = "cpu", dtype or torch.float16
        plain_init(self, device_type, dtype, *args, **kw)

    torch.autocast.__init__ = __init__


def _wrap_custom_operators() -> None:
    """What `torch.library` registers for the NPU serves CPU tensors, if nothing else does."""
    plain_impl = torch.library.Library.impl
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key

    @functools.wraps(plain_impl)
    def impl(self: Any, op_name: Any, fn: object, dispatch_key: str = "", **kw: Any) -> Any:
        if (dispatch_key or self.dispatch_key) in ("NPU", "PrivateUse1"):
            name = op_name if isinstance(op_name, str) else op_name.name()
            name = name if "::" in name else f"{self.ns}::{name}"
            if not (torch._C._dispatch_has_kernel(name) and has_kernel(name, "CPU")):
                dispatch_key = "CPU"
        return plain_impl(self, op_name, fn, dispatch_key, **kw)

    torch.library.Library.impl = impl


def _restore_storage(storage: object, location: str) -> object:
    """Serves `torch.load` of what was saved on, or is mapped to, an NPU."""
    return storage if location.startswith("npu") else None
