"""torch_npu's names for dtypes, and conversions to and from those that torch lacks."""

from __future__ import annotations

import enum

import torch

from tilelab.compat.npu import hifloat8
from tilelab.compat.npu.placement import on_npu


class DType(enum.IntEnum):
    """Each value is 256 more than ACL's code for the type."""

    FLOAT32 = 256
    FLOAT16 = 257
    INT8 = 258
    INT32 = 259
    UINT8 = 260
    INT16 = 262
    UINT16 = 263
    UINT32 = 264
    INT64 = 265
    UINT64 = 266
    FLOAT64 = 267
    BOOL = 268
    COMPLEX64 = 272
    COMPLEX128 = 273
    BFLOAT16 = 283
    INT4 = 285
    UINT1 = 286
    COMPLEX32 = 289
    HIFLOAT8 = 290
    FLOAT8_E5M2 = 291
    FLOAT8_E4M3FN = 292
    FLOAT8_E8M0FNU = 293
    FLOAT6_E3M2 = 294
    FLOAT6_E2M3 = 295
    FLOAT4_E2M1FN_X2 = 296
    FLOAT4_E1M2FN_X2 = 297


_FLOAT4_MAGNITUDES = {
    DType.FLOAT4_E2M1FN_X2: (0, 0.5, 1, 1.5, 2, 3, 4, 6),
    DType.FLOAT4_E1M2FN_X2: (0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75),
}
_HELD_AS_UINT8 = (DType.HIFLOAT8, DType.INT4, *_FLOAT4_MAGNITUDES)
_SIGN_OF_4_BITS = 8


def _named(dtype: object) -> DType:
    if isinstance(dtype, torch.dtype):
        name = str(dtype).removeprefix("torch.").upper()
        if name not in DType.__members__:
            raise TypeError(f"the NPU has no dtype {dtype}")
        return DType[name]
    if not isinstance(dtype, int):
        raise TypeError(f"expected a dtype of torch or torch_npu, not {dtype!r}")
    return DType(dtype)


def torch_dtype(dtype: object) -> torch.dtype:
    """The dtype of the tensors that hold elements of a dtype of torch or torch_npu."""
    named = _named(dtype)
    if named in (DType.UINT1, DType.FLOAT6_E3M2, DType.FLOAT6_E2M3):
        raise NotImplementedError(f"torch_npu.{named.name.lower()} tensors are not supported")
    return torch.uint8 if named in _HELD_AS_UINT8 else getattr(torch, named.name.lower())


def _decode(tensor: torch.Tensor, dtype: DType) -> torch.Tensor:
    holder = torch_dtype(dtype)
    if tensor.element_size() != holder.itemsize:
        raise TypeError(
            f"npu_dtype_cast: {dtype.name.lower()} is held as {holder}, not as {tensor.dtype}"
        )
    tensor = tensor if tensor.dtype == holder else tensor.view(holder)
    if dtype is DType.HIFLOAT8:
        return hifloat8.decode(tensor)
    if dtype not in _HELD_AS_UINT8:
        return tensor
    pairs = torch.atleast_1d(tensor)
    codes = torch.stack([pairs & 15, pairs >> 4], -1).flatten(-2).long()
    if dtype is DType.INT4:
        return (codes ^ _SIGN_OF_4_BITS) - _SIGN_OF_4_BITS
    magnitudes = torch.tensor(_FLOAT4_MAGNITUDES[dtype], dtype=torch.float32)
    return torch.cat([magnitudes, -magnitudes])[codes]


def _float4_codes(values: torch.Tensor, dtype: DType) -> torch.Tensor:
    """The nearest codes, with ties to even. Large values saturate, and a NaN gives zero."""
    magnitudes = torch.tensor(_FLOAT4_MAGNITUDES[dtype], dtype=torch.float64)
    midpoints = (magnitudes[:-1] + magnitudes[1:]) / 2
    wide = values.double().nan_to_num(0.0).contiguous()
    down, up = (torch.bucketize(wide.abs(), midpoints, right=right) for right in (False, True))
    return torch.where(down % 2 == 0, down, up) | wide.signbit() * _SIGN_OF_4_BITS


def _encode(values: torch.Tensor, dtype: DType) -> torch.Tensor:
    if dtype is DType.HIFLOAT8:
        return hifloat8.encode(values)
    if dtype not in _HELD_AS_UINT8:
        return values.to(torch_dtype(dtype), copy=True)
    if values.dim() == 0 or values.shape[-1] % 2:
        raise RuntimeError(
            f"npu_dtype_cast: {dtype.name.lower()} packs pairs, so the last dimension must be "
            f"even, but the shape is {list(values.shape)}"
        )
    codes = values.long().clamp(-8, 7) & 15 if dtype is DType.INT4 else _float4_codes(values, dtype)
    return (codes[..., 0::2] | codes[..., 1::2] << 4).to(torch.uint8)


def npu_dtype_cast(tensor: torch.Tensor, dtype: object, input_dtype: object = None) -> torch.Tensor:
    """Convert a tensor. A source whose type is held as uint8 needs `input_dtype`."""
    values = _decode(tensor, _named(tensor.dtype if input_dtype is None else input_dtype))
    return on_npu(_encode(values, _named(dtype)))
