"""`torch.library` for host code, which calls the dispatch keys "NPU" and "AutogradNPU"."""

from __future__ import annotations

import functools
from typing import Any

import torch

_SERVING_THE_CPU = (
    "",
    "CPU",
    "CompositeExplicitAutograd",
    "CompositeExplicitAutogradNonFunctional",
    "CompositeImplicitAutograd",
)


class _HostKernel:
    """An NPU kernel's second registration, for host tensors, until they get one of their own."""

    def __init__(self, name: str, kernel: object, options: dict[str, Any]) -> None:
        self._name = name
        self._library = torch.library.Library(name.partition("::")[0], "IMPL")
        _plain_impl(self._library, name, kernel, "CPU", **options)
        _host_kernels[name] = self

    def destroy(self) -> None:
        if _host_kernels.get(self._name) is self:
            del _host_kernels[self._name]
            self._library._destroy()


_plain_impl = torch.library.Library.impl
_host_kernels: dict[str, _HostKernel] = {}


def install() -> None:
    torch.library.Library.impl = _impl


def _serves_the_cpu(name: str) -> bool:
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    defined = torch._C._dispatch_has_kernel(name)
    return defined and any(has_kernel(name, key) for key in _SERVING_THE_CPU if key)


@functools.wraps(_plain_impl)
def _impl(self: Any, op_name: Any, fn: object, dispatch_key: str = "", **options: Any) -> None:
    key = (dispatch_key or self.dispatch_key).replace("NPU", "PrivateUse1")
    name = op_name.name() if isinstance(op_name, torch._ops.OpOverload) else str(op_name)
    name = name if "::" in name else f"{self.ns}::{name}"
    if key in _SERVING_THE_CPU and name in _host_kernels:
        _host_kernels[name].destroy()
    _plain_impl(self, op_name, fn, key, **options)
    if key == "PrivateUse1" and self.ns != "aten" and not _serves_the_cpu(name):
        self._registration_handles.append(_HostKernel(name, fn, options))  # Ends with the library.
