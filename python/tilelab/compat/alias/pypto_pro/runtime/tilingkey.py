"""The parts of a tiling key, where PyPTO Pro's callers import them."""

from tilelab.runtime.tiling_key import TilingKeyField, TilingKeySchema

__all__ = ["TilingKeyField", "TilingKeySchema"]
