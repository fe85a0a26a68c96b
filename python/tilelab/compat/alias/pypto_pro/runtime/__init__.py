"""PyPTO Pro's host side."""

from tilelab.runtime import jit

__all__ = ["jit"]
