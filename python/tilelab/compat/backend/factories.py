"""Replaces the functions of torch that make a tensor or a generator on a device.

A TorchFunctionMode would slow every other call, those of a launch included, and would hold in one
thread only.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
import torch.utils._device

from tilelab.compat.npu.placement import is_npu

_Function = Callable[..., Any]

# Besides those that torch lists as constructors, and the *_like and Tensor.new_* families.
_MORE_FACTORIES = ("normal", "from_file", "from_dlpack", "empty_permuted")


def replace_factories(wrap: Callable[[str, _Function], _Function]) -> None:
    """`wrap` gives the replacement for a name and its function."""
    # torch caches this set, which must hold the originals for a default device to work.
    constructors = torch.utils._device._device_constructors()
    names = {function.__name__ for function in constructors}.union(_MORE_FACTORIES)
    for module, prefix in ((torch, ""), (torch.fft, "fft_")):
        for name, original in list(vars(module).items()):
            like = name.endswith("_like") and not name.startswith("_")
            if not callable(original) or not (like or prefix + name in names):
                continue
            wrapper = wrap(name, original)
            wrapper.__module__, wrapper.__qualname__ = module.__name__, name  # For pickle.
            if operator := torch.jit._builtins._find_builtin(original):
                torch.jit._builtins._register_builtin(wrapper, operator)
            setattr(module, name, wrapper)
    for name in dir(torch.Tensor):
        if name.startswith("new_"):
            setattr(torch.Tensor, name, wrap(name, getattr(torch.Tensor, name)))


def replace_generator() -> None:
    """A generator for the NPU is one of the CPU's that names another device."""
    plain = torch.Generator

    class NpuGenerator(plain):  # type: ignore[misc,valid-type]
        device: Any = None

    class Factory(type(plain)):  # type: ignore[misc]
        def __call__(cls, device: Any = "cpu") -> object:
            if not is_npu(device):
                return plain(device)
            generator = NpuGenerator("cpu")
            generator.device = torch.empty(0, device=device).device
            return generator

        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, plain)

    members = {"__module__": "torch", "__doc__": plain.__doc__}
    torch.Generator = Factory("Generator", (plain,), members)
