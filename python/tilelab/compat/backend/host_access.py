"""Lets an NPU tensor do what only a CPU tensor may do on a real machine."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch

from tilelab.compat.backend import aliases
from tilelab.compat.backend.operators import never_compiled


def install() -> None:
    for name in ("numpy", "__dlpack__", "__dlpack_device__"):
        setattr(torch.Tensor, name, _on_host(getattr(torch.Tensor, name)))
    _compare_across_devices()


def _on_host(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    @never_compiled
    def call(tensor: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
        # Fake and other traced tensors have no memory to share.
        if tensor.device.type == "npu" and not torch._C._dispatch_isTensorSubclassLike(tensor):
            tensor = aliases.on_host(tensor).requires_grad_(tensor.requires_grad)
        return method(tensor, *args, **kwargs)

    return call


def _compare_across_devices() -> None:
    """Serves `torch.testing.assert_close`."""
    pair = torch.testing._comparison.TensorLikePair
    plain = pair._compare_attributes

    def compare_attributes(self: Any, actual: torch.Tensor, expected: torch.Tensor) -> None:
        if {actual.device.type, expected.device.type} <= {"cpu", "npu"}:
            self.check_device = False
        plain(self, actual, expected)

    pair._compare_attributes = compare_attributes
