"""The functions of `torch_npu` that prepare a kernel's arguments."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any

import torch

from tilelab.compat.npu.dtypes import DType, npu_dtype_cast, torch_dtype
from tilelab.compat.npu.placement import on_npu
from tilelab.runtime import nz_tensors

__all__ = [
    "ExtraDtype",
    "Format",
    "empty_with_format",
    "get_npu_format",
    "npu_dtype_cast",
    "npu_format_cast",
    "npu_format_cast_",
    "npu_trans_quant_param",
]

ExtraDtype = DType

_DROPPED_SCALE_BITS = 13  # A scale keeps its sign, its exponent and 10 bits of its fraction.
_SIGNED_RESULT = 1 << 46
_OFFSET_SHIFT = 37


class Format(enum.IntEnum):
    """Storage formats."""

    UNDEFINED = -1
    NCHW = 0
    NHWC = 1
    ND = 2
    NC1HWC0 = 3
    FRACTAL_Z = 4
    NC1HWC0_C04 = 12
    HWCN = 16
    NDHWC = 27
    FRACTAL_NZ = nz_tensors.FRACTAL_NZ
    NCDHW = 30
    NDC1HWC0 = 32
    FRACTAL_Z_3D = 33
    NC = 35
    NCL = 47
    FRACTAL_NZ_C0_16 = 50
    FRACTAL_NZ_C0_32 = 51
    FRACTAL_NZ_C0_2 = 52
    FRACTAL_NZ_C0_4 = 53
    FRACTAL_NZ_C0_8 = 54

    def __str__(self) -> str:
        return self.name


def _format(acl_format: int | torch.Tensor, box_dtype: object, tensor: torch.Tensor) -> Format:
    """An NZ box is 32 bytes of `box_dtype` wide, if that is given."""
    if isinstance(acl_format, torch.Tensor):
        return get_npu_format(acl_format)
    named = Format(acl_format)
    if named is Format.FRACTAL_NZ and box_dtype is not None:
        size = torch_dtype(box_dtype).itemsize
        if size != tensor.element_size():
            return Format[f"FRACTAL_NZ_C0_{32 // size}"]
    return named


def npu_format_cast(
    tensor: torch.Tensor,
    acl_format: int | torch.Tensor,
    *,
    customize_dtype: object = None,
    input_dtype: object = None,
) -> torch.Tensor:
    """A copy that carries the format, or that of another tensor. Only kernels see another order."""
    copy = on_npu(tensor.clone(memory_format=torch.contiguous_format))
    return npu_format_cast_(copy, _format(acl_format, customize_dtype, tensor))


def npu_format_cast_(
    tensor: torch.Tensor,
    acl_format: int | torch.Tensor,
    *,
    customize_dtype: object = None,
    input_dtype: object = None,
) -> torch.Tensor:
    """Tag the tensor and its views with the format. Given a tensor, copy that into this one."""
    if isinstance(acl_format, torch.Tensor):
        return tensor.copy_(acl_format)
    tensor.untyped_storage()._npu_format = _format(acl_format, customize_dtype, tensor)
    return tensor


def get_npu_format(tensor: torch.Tensor) -> Format:
    """The tag that `npu_format_cast` gave, or ND."""
    return getattr(tensor.untyped_storage(), "_npu_format", Format.ND)


def empty_with_format(
    size: Sequence[int],
    *,
    device: object = None,
    acl_format: int = Format.ND,
    base_addr_aligned_kb: int | None = None,
    **options: Any,
) -> torch.Tensor:
    """As `torch.empty`, on the NPU. No kernel here depends on the alignment of its arguments."""
    made = torch.empty(size, device="npu" if device is None else device, **options)
    return npu_format_cast_(made, acl_format)


def npu_trans_quant_param(
    scale: torch.Tensor, offset: torch.Tensor | None = None, round_mode: int | None = 0
) -> torch.Tensor:
    """Pack fp32 scales into int64: the scale's high 19 bits, a 9-bit offset at bit 37, and bit 46.

    `round_mode` 0 truncates the scale, and 1 rounds it to the nearest, with ties to even.
    """
    if scale.dtype != torch.float32:
        raise TypeError(f"npu_trans_quant_param: scale must be float32, not {scale.dtype}")
    if round_mode not in (None, 0, 1):
        raise RuntimeError(f"npu_trans_quant_param: round_mode must be 0 or 1, not {round_mode}")
    bits = scale.contiguous().view(torch.int32).long() & 0xFFFFFFFF
    if round_mode:
        below_half = (1 << _DROPPED_SCALE_BITS - 1) - 1
        rounded = bits + below_half + (bits >> _DROPPED_SCALE_BITS & 1)
        bits = torch.where(scale.isnan(), bits, rounded)
    packed = bits >> _DROPPED_SCALE_BITS << _DROPPED_SCALE_BITS | _SIGNED_RESULT
    if offset is not None:
        packed = packed | (offset.round().clamp(-256, 255).long() & 0x1FF) << _OFFSET_SHIFT
    return on_npu(packed)
