"""The functions of `torch_npu` that prepare a kernel's arguments."""

from __future__ import annotations

import enum

import torch

from tilelab.compat.npu import hifloat8
from tilelab.compat.npu.placement import mark_on_npu
from tilelab.runtime import nz_tensors


class Format(enum.IntEnum):
    """Storage formats."""

    NCHW = 0
    NHWC = 1
    ND = 2
    NC1HWC0 = 3
    FRACTAL_Z = 4
    FRACTAL_NZ = nz_tensors.FRACTAL_NZ


class ExtraDtype(enum.Enum):
    """The dtypes that torch lacks."""

    HIFLOAT8 = "hifloat8"


def npu_dtype_cast(tensor: torch.Tensor, dtype: object, input_dtype: object = None) -> torch.Tensor:
    """Convert a tensor. HiFloat8 is held as uint8, so as a source it needs `input_dtype`."""
    if input_dtype is ExtraDtype.HIFLOAT8:
        if tensor.dtype != torch.uint8:
            raise TypeError(f"npu_dtype_cast: hifloat8 is held as uint8, not as {tensor.dtype}")
        tensor = hifloat8.decode(tensor)
    if dtype is ExtraDtype.HIFLOAT8:
        return mark_on_npu(hifloat8.encode(tensor))
    return mark_on_npu(tensor.to(dtype=dtype, copy=True))


def npu_format_cast(tensor: torch.Tensor, acl_format: int) -> torch.Tensor:
    """A copy that carries the format as a tag. Only kernels see another order."""
    return npu_format_cast_(mark_on_npu(tensor.clone()), acl_format)


def npu_format_cast_(tensor: torch.Tensor, acl_format: int) -> torch.Tensor:
    """Tag the tensor, and every view of it, with the format."""
    tensor.untyped_storage()._npu_format = int(acl_format)
    return tensor


def get_npu_format(tensor: torch.Tensor) -> int:
    """The tag that `npu_format_cast` gave, or ND."""
    return int(getattr(tensor.untyped_storage(), "_npu_format", Format.ND))


def npu_trans_quant_param(
    scale: torch.Tensor, offset: torch.Tensor | None = None, round_mode: int = 0
) -> torch.Tensor:
    """Pack fp32 scales into int64: the scale's bits, a 9-bit offset at bit 37, and bit 46."""
    if scale.dtype != torch.float32:
        raise TypeError(f"npu_trans_quant_param: scale must be float32, not {scale.dtype}")
    if round_mode != 0:
        raise NotImplementedError(f"npu_trans_quant_param: {round_mode=} is not supported")
    signed_result = 1 << 46
    packed = scale.contiguous().view(torch.int32).long() & 0xFFFFFFFF | signed_result
    if offset is not None:
        packed = packed | (offset.round().clamp(-256, 255).long() & 0x1FF) << 37
    return mark_on_npu(packed)
