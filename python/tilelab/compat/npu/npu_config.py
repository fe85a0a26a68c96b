"""Options of torch_npu's own operators. They are kept, and have no effect on the CPU's."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from tilelab.compat.npu.limits import (
    get_device_limit,
    get_stream_limit,
    reset_stream_limit,
    set_device_limit,
    set_stream_limit,
)

__all__ = [
    "get_device_limit",
    "get_mm_bmm_format_nd",
    "get_stream_limit",
    "is_jit_compile_false",
    "reset_stream_limit",
    "set_compile_mode",
    "set_device_limit",
    "set_mm_bmm_format_nd",
    "set_option",
    "set_stream_limit",
]


class CubeMathType(enum.IntEnum):
    KEEP_DTYPE = 0
    ALLOW_FP32_DOWN_PRECISION = 1
    USE_FP16 = 2
    USE_HF32 = 3
    USE_FP32_ADD = 4
    FORCE_GRP_ACC_FOR_FP32 = 4


@dataclass
class _Config:
    allow_internal_format: bool = False


@dataclass
class _Precision:
    allow_hf32: bool
    cube_math_type: CubeMathType | None = None


config = _Config()
matmul = _Precision(allow_hf32=False)
conv = _Precision(allow_hf32=True)
aclnn = _Precision(allow_hf32=True)

_options = {"jitCompile": "disable", "MM_BMM_ND_ENABLE": "enable"}


def set_option(option: dict[str, object]) -> None:
    if not isinstance(option, dict):
        raise TypeError(f"set_option takes a dict, not a {type(option).__name__}")
    _options.update({name: str(value) for name, value in option.items()})


def set_compile_mode(jit_compile: bool = False) -> None:
    set_option({"jitCompile": "enable" if jit_compile else "disable"})


def is_jit_compile_false() -> bool:
    return _options["jitCompile"] == "disable"


def set_mm_bmm_format_nd(is_nd: bool = True) -> None:
    set_option({"MM_BMM_ND_ENABLE": "enable" if is_nd else "disable"})


def get_mm_bmm_format_nd() -> bool:
    return _options["MM_BMM_ND_ENABLE"] == "enable"


def set_op_timeout_ms(timeout: int) -> None:
    """`TILELAB_TIMEOUT` limits a launch instead, since the host's speed is not the device's."""


def use_compatible_impl(is_enable: bool) -> None:
    set_option({"compatible_impl": bool(is_enable)})


def are_compatible_impl_enabled() -> bool:
    return _options.get("compatible_impl") == "True"
