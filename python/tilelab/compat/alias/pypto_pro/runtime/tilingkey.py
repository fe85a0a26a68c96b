"""The field of a tiling key, where PyPTO Pro's callers import it."""

from tilelab.runtime.tiling_key import TilingKeyField

__all__ = ["TilingKeyField"]
