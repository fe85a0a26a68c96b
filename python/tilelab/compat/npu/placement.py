"""Which devices name the NPU."""

from __future__ import annotations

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


def on_npu(tensor: torch.Tensor) -> torch.Tensor:
    """The tensor if it lies on an NPU, or else a copy on the current one."""
    return tensor if is_npu(tensor.device) else tensor.to("npu")
