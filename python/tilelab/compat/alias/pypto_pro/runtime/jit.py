"""`jit` and what goes with it, where PyPTO Pro's callers import them."""

from tilelab.runtime import Kernel as _TileJitKernel
from tilelab.runtime import jit
from tilelab.runtime.arch import NpuArch, get_current_arch, normalize_arch
from tilelab.runtime.compiled import CompiledKernel

__all__ = [
    "CompiledKernel",
    "NpuArch",
    "_TileJitKernel",
    "get_current_arch",
    "jit",
    "normalize_arch",
]
