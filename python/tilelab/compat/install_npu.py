"""Teaches torch the device "npu", whose tensors are plain CPU tensors.

Only the functions that take a device are wrapped. A TorchFunctionMode would slow every other
call, those of a launch included, and would hold in one thread only.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

import torch
import torch.utils._device

from tilelab.compat import npu
from tilelab.compat.npu.placement import is_npu, is_on_npu, mark_on_npu

_Function = Callable[..., Any]

# Besides those that torch lists as constructors, and the *_like and Tensor.new_* families.
_MORE_FACTORIES = ("normal", "from_file", "from_dlpack", "empty_permuted")
_CPU = torch.device("cpu")


def install() -> None:
    if sys.modules.get("torch.npu") is npu:
        return
    torch.utils.rename_privateuse1_backend("npu")
    torch.npu = sys.modules["torch.npu"] = sys.modules["torch_npu.npu"] = npu
    # torch's own machinery would ask an accelerator's C++ backend for streams, and there is none.
    torch._C._accelerator_getAccelerator = lambda: None
    torch._C._accelerator_synchronizeDevice = npu.synchronize
    _wrap_factories()
    _wrap_transfers()
    _wrap_default_device()
    _wrap_autocast()
    _wrap_custom_operators()
    torch.Generator = _generator_class(torch.Generator)
    torch.serialization.register_package(1, lambda storage: None, _restore_storage)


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


def _wrap_factories() -> None:
    # torch caches this set, which must hold the originals for a default device to work.
    constructors = torch.utils._device._device_constructors()
    names = {function.__name__ for function in constructors}.union(_MORE_FACTORIES)
    for module, prefix in ((torch, ""), (torch.fft, "fft_")):
        for name, original in list(vars(module).items()):
            inherits = name.endswith("_like") and not name.startswith("_")
            if not callable(original) or not (inherits or prefix + name in names):
                continue
            shares = name in ("as_tensor", "asarray", "from_dlpack")
            wrapper = _converter(original) if shares else _factory(original, inherits)
            wrapper.__module__, wrapper.__qualname__ = module.__name__, name  # For pickle.
            if operator := torch.jit._builtins._find_builtin(original):
                torch.jit._builtins._register_builtin(wrapper, operator)
            setattr(module, name, wrapper)
    for name in dir(torch.Tensor):
        if name.startswith("new_"):
            setattr(torch.Tensor, name, _factory(getattr(torch.Tensor, name), inherits=True))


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

    def to_npu(self: Any, device: object = None, non_blocking: bool = False, **kwargs: Any) -> Any:
        """Move to the device."""
        return self.to(torch.device("npu", npu.devices.index_of(device)), **kwargs)

    torch.Tensor.to = to
    torch.Tensor.cpu = cpu
    torch.Tensor.npu = torch.nn.Module.npu = to_npu
    torch.Tensor.is_npu = property(lambda self: self.is_cpu)
    torch.Tensor.pin_memory = lambda self, device=None: self.clone()
    torch.Tensor.record_stream = lambda self, stream: None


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
    """What `torch.library` registers for the NPU must serve CPU tensors."""
    plain_impl = torch.library.Library.impl

    @functools.wraps(plain_impl)
    def impl(self: object, op_name: object, fn: object, dispatch_key: str = "", **kw: Any) -> Any:
        key = "CPU" if dispatch_key in ("NPU", "PrivateUse1") else dispatch_key
        return plain_impl(self, op_name, fn, key, **kw)

    torch.library.Library.impl = impl


def _generator_class(plain: type) -> type:
    class Factory(type(plain)):  # type: ignore[misc]
        def __call__(cls, device: object = "cpu") -> object:
            return plain(_CPU if is_npu(device) else device)

        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, plain)

    return Factory("Generator", (plain,), {"__module__": "torch", "__doc__": plain.__doc__})


def _restore_storage(storage: object, location: str) -> object:
    """Serves `torch.load` of what was saved on, or is mapped to, an NPU."""
    return storage if location.startswith("npu") else None
