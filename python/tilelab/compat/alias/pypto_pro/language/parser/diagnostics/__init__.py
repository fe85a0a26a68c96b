"""The exception classes of the 2026-08 release."""

from ._exceptions import ParserError, ParserSyntaxError, ParserTypeError

__all__ = ["ParserError", "ParserSyntaxError", "ParserTypeError"]
