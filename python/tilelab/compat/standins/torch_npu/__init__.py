"""tilelab's stand-in for `torch_npu`."""

from typing import Any

import torch  # noqa: F401  (importing it installs torch.npu)

from tilelab.compat import npu
from tilelab.compat.npu.formats import (
    ExtraDtype,
    Format,
    get_npu_format,
    npu_dtype_cast,
    npu_format_cast,
    npu_format_cast_,
    npu_trans_quant_param,
)

hifloat8 = ExtraDtype.HIFLOAT8

__all__ = [
    "Format",
    "get_npu_format",
    "hifloat8",
    "npu",
    "npu_dtype_cast",
    "npu_format_cast",
    "npu_format_cast_",
    "npu_trans_quant_param",
]


def __getattr__(name: str) -> Any:
    raise AttributeError(f"torch_npu.{name} is not supported by tilelab's stand-in")
