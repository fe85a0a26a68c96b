"""The exception classes of the 2026-08 release, where its callers import them."""

from tilelab.errors import ParserError, ParserSyntaxError, ParserTypeError

__all__ = ["ParserError", "ParserSyntaxError", "ParserTypeError"]
