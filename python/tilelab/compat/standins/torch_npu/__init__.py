"""tilelab's stand-in for `torch_npu`."""

import importlib
from typing import Any

import torch  # Importing it installs torch.npu.

from tilelab.compat import npu
from tilelab.compat.npu.dtypes import DType, npu_dtype_cast
from tilelab.compat.npu.formats import (
    ExtraDtype,
    Format,
    empty_with_format,
    get_npu_format,
    npu_format_cast,
    npu_format_cast_,
    npu_trans_quant_param,
)

# Each release of torch_npu has the number of the torch that it serves.
__version__ = torch.__version__.partition("+")[0] + "+tilelab"

hifloat8 = ExtraDtype.HIFLOAT8

__all__ = [
    "Format",
    "empty_with_format",
    "get_npu_format",
    "hifloat8",
    "npu",
    "npu_dtype_cast",
    "npu_format_cast",
    "npu_format_cast_",
    "npu_trans_quant_param",
]

_SUBMODULES = ("distributed", "profiler", "version")
_DTYPES = {dtype.name.lower(): dtype for dtype in DType}


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return importlib.import_module(f"{__name__}.{name}")
    if name in _DTYPES:
        return _DTYPES[name]
    raise AttributeError(f"torch_npu.{name} is not supported by tilelab's stand-in")
