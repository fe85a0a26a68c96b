"""The device query, where PyPTO Pro's callers import it."""

from tilelab.compat.platform import PlatformInfo, get_platform_info

__all__ = ["PlatformInfo", "get_platform_info"]
