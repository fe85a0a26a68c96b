"""What torch_npu adds to `torch.distributed`."""

from tilelab.compat.backend.hccl import is_available

is_hccl_available = is_available

__all__ = ["is_available", "is_hccl_available"]
