"""The version, where torch_npu's callers import it."""

from . import __version__

__all__ = ["__version__"]
