"""Which devices name the NPU, and which memory is known to lie on it."""

from __future__ import annotations

from typing import Any

import torch


def is_npu(device: object) -> bool:
    """Whether a `device` argument names the NPU. A bare index names the machine's accelerator."""
    if isinstance(device, str):
        if not device.startswith("npu"):
            return False
        device = torch.device(device)  # Refuses a malformed name.
    if isinstance(device, torch.device):
        return bool(device.type == "npu")
    return type(device) is int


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
