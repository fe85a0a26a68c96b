"""Turns a kernel's Python source into IR text. It binds names, folds constants and inlines
helpers; whether the result is legal, and what it means, is the engine's to say."""

from tilelab.frontend.definition import Definition, Parameter
from tilelab.frontend.lowering import lower

__all__ = ["Definition", "Parameter", "lower"]
