"""Teaches torch the device "npu"."""

from __future__ import annotations

import sys
import warnings
from typing import Any

import torch

from tilelab.compat import npu
from tilelab.compat.backend import hccl, older_torch
from tilelab.compat.npu import formats


def install() -> None:
    if sys.modules.get("torch.npu") is npu:
        return
    torch.utils.rename_privateuse1_backend("npu")
    torch.npu = npu
    # Without these entries, importing a submodule by either name would load a second copy of it.
    for name, module in list(sys.modules.items()):
        if name == npu.__name__ or name.startswith(f"{npu.__name__}."):
            for parent in ("torch", "torch_npu"):
                sys.modules[name.replace("tilelab.compat", parent, 1)] = module
    torch.Tensor.npu = torch.nn.Module.npu = torch.nn.utils.rnn.PackedSequence.npu = _to_npu
    torch.Tensor.npu_format_cast = formats.npu_format_cast
    torch.Tensor.npu_format_cast_ = formats.npu_format_cast_
    torch.Tensor.record_stream = lambda self, stream: None
    torch.Tensor.pin_memory = lambda self, device=None: self.clone()
    if hasattr(torch._C, "_acc") and hasattr(torch.UntypedStorage, "_swap_data_ptr_"):
        from tilelab.compat.backend import device

        device.install()
    else:
        warnings.warn(
            f"with torch {torch.__version__}, tilelab's NPU tensors say that they are on the CPU; "
            'for `device.type == "npu"`, install torch 2.13 or later',
            stacklevel=2,
        )
        older_torch.install()
    hccl.register()


def _to_npu(self: Any, device: Any = None, non_blocking: bool = False, **kwargs: Any) -> Any:
    """Move to the device. An index beyond the device count passes for the current one."""
    place = self.device if isinstance(self, torch.Tensor) else None
    if device is None and place and place.type == "npu" and place.index >= npu.device_count():
        device = place
    return self.to(torch.device("npu", npu.devices.index_of(device)), **kwargs)
