"""The device queries, where PyPTO Pro's callers import them."""

from tilelab.compat.platform import PlatformInfo, get_memory_limit, get_platform_info
from tilelab.runtime.arch import NpuArch, normalize_arch

__all__ = ["NpuArch", "PlatformInfo", "get_memory_limit", "get_platform_info", "normalize_arch"]
