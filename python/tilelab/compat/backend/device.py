"""Registers the back end, and supplies what torch's hooks for a Python back end leave out."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.utils import backend_registration

from tilelab.compat import npu
from tilelab.compat.backend import (
    autocast,
    autograd,
    compiler,
    custom_operators,
    host_access,
    operators,
    storages,
)
from tilelab.compat.backend.factories import replace_factories, replace_generator
from tilelab.compat.npu.devices import current_device
from tilelab.compat.npu.placement import is_npu

_Function = Callable[..., Any]

# torch holds only the C++ halves of these.
_HOOKS = backend_registration._DummyPrivateUse1Hook()
_GUARD = autograd.DeviceGuard()


def install() -> None:
    autograd.install()  # Before torch learns of the device.
    torch._C._acc.register_python_privateuseone_hook(_HOOKS)
    torch._C._acc.register_python_privateuseone_device_guard(_GUARD)
    operators.register()
    autocast.register()
    storages.install()
    compiler.install()
    host_access.install()
    replace_factories(_wrap_factory)
    replace_generator()
    _wrap_to()
    custom_operators.install()
    _serve_accelerator()
    torch.Tensor.is_npu = property(lambda self: self.device.type == "npu")


def _indexed(device: Any) -> Any:
    """torch would take "npu" for "npu:0", as a Python back end cannot tell it the current index."""
    if isinstance(device, str | torch.device) and str(device) == "npu":
        return torch.device("npu", current_device())
    return device


def _handles_functions(value: object) -> bool:
    """Whether the value has a `__torch_function__` of its own, which torch would call now."""
    handler = getattr(type(value), "__torch_function__", None)
    return (
        type(value) is not torch.Tensor
        and handler not in (None, torch._C._disabled_torch_function_impl)
        and torch._C._is_torch_function_enabled()
    )


def _wrap_factory(name: str, original: _Function) -> _Function:
    is_like = name.endswith("_like")

    @functools.wraps(original)
    def make(*args: Any, **kwargs: Any) -> Any:
        if "pin_memory" in kwargs:  # A Python back end has no allocator of pinned memory.
            kwargs["pin_memory"] = False
        if "device" in kwargs:
            kwargs["device"] = _indexed(kwargs["device"])
        # A subclass looks the function up by identity, and knows only the one that torch shows.
        if is_like and args and _handles_functions(args[0]):
            return torch.overrides.handle_torch_function(make, args[:1], *args, **kwargs)
        return original(*args, **kwargs)

    @functools.wraps(original)
    def make_sparse(*args: Any, **kwargs: Any) -> Any:
        """Sparse tensors stay on the host."""
        args = tuple(arg.cpu() if isinstance(arg, torch.Tensor) else arg for arg in args)
        if is_npu(kwargs.get("device")):
            kwargs["device"] = "cpu"
        return make(*args, **kwargs)

    return make_sparse if name.startswith("sparse_") else make


def _wrap_to() -> None:
    plain_to = torch.Tensor.to

    @functools.wraps(plain_to)
    def to(self: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
        if "device" in kwargs:
            kwargs["device"] = _indexed(kwargs["device"])
        elif args:
            args = (_indexed(args[0]), *args[1:])
        return plain_to(self, *args, **kwargs)

    torch.Tensor.to = to
    torch.nn.parameter.UninitializedTensorMixin._allowed_methods.append(to)


def _serve_accelerator() -> None:
    """`torch.accelerator` asks the device guard, which knows of one device and no memory."""

    def exchange_device(index: int) -> int:
        before = current_device()
        npu.set_device(index)
        return before

    answers: dict[str, _Function] = {
        "getDeviceIndex": current_device,
        "setDeviceIndex": npu.set_device,
        "exchangeDevice": exchange_device,
        "maybeExchangeDevice": exchange_device,
        "synchronizeDevice": npu.synchronize,
        "isAllocatorInitialized": npu.is_initialized,
        "emptyCache": npu.empty_cache,
        "emptyHostCache": npu.empty_cache,
        "getDeviceStats": npu.memory_stats_as_nested_dict,
        "getMemoryInfo": npu.mem_get_info,
        "resetAccumulatedStats": npu.reset_accumulated_memory_stats,
        "resetPeakStats": npu.reset_peak_memory_stats,
    }
    for name, answer in answers.items():
        # Dynamo would take the function itself for one of torch's, and put its calls in the graph.
        setattr(torch._C, f"_accelerator_{name}", functools.partial(answer))
