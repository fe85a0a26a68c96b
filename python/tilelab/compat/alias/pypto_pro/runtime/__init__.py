"""PyPTO Pro's host side."""

from tilelab.language import MemorySpace

from . import pipeline
from .jit import jit  # As in PyPTO, the function hides its module.

__all__ = ["MemorySpace", "jit", "pipeline"]
