"""Gives whatever goes wrong in a kernel's compile-time Python the kernel's line."""

from __future__ import annotations

from tilelab.errors import Place, PyptoProError, as_compile_error, compile_error

_CODES = (
    (NameError, "name-not-found"),
    (KeyError, "key-not-found"),
    (IndexError, "out-of-range"),
    (TypeError, "invalid-type"),
    (ArithmeticError, "invalid-val"),
    (MemoryError, "out-of-memory"),
)


def located(error: Exception, place: Place) -> PyptoProError:
    if isinstance(error, PyptoProError):
        return as_compile_error(error, place)
    if isinstance(error, RecursionError):
        message = "calls or values nest deeper than Python's recursion limit"
        return compile_error("over-limit", message, place)
    code = next((code for kind, code in _CODES if isinstance(error, kind)), "invalid-operation")
    return compile_error(code, f"{type(error).__name__}: {error}", place)
