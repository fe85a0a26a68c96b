"""Finds the text that a function was imported from, in a file that may have been edited since.

A kernel is compiled from its source, but Python keeps only bytecode. Text stands for a function
only if it compiles to the same bytecode.
"""

from __future__ import annotations
import __future__

import functools
import os
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from tilelab._source_files import IMPORTED_AT, is_read_from_disk

# Code may inherit this flag from the caller of `compile`, with no `__future__` import in its text.
_POSTPONED = __future__.annotations.compiler_flag


def may_be_edited(code: CodeType, loader: object, is_in_kernels_file: bool) -> bool:
    """False if the file cannot have changed, or if an import hook has rewritten its bytecode.

    A kernel's file imports tilelab, so one that is older than that import is as it was imported.
    A helper's file may have been imported and edited before, so its age proves nothing.
    """
    file, is_plain_import = code.co_filename, type(loader) is SourceFileLoader
    if not is_read_from_disk(file) or not (is_plain_import or file.endswith(".py")):
        return False
    # Import hooks that change code derive from the plain loader, and pytest's leaves this name.
    if not is_plain_import and (
        isinstance(loader, SourceFileLoader) or "@pytest_ar" in code.co_names
    ):
        return False
    try:
        return (is_plain_import and not is_in_kernels_file) or os.stat(file).st_ctime >= IMPORTED_AT
    except OSError:
        return False


def find_code(code: CodeType, lines: list[str]) -> CodeType | None:
    """The function as `lines` define it, perhaps on another line, if they define it unchanged."""
    module = _compiled("".join(lines), code.co_filename, code.co_flags & _POSTPONED)
    wanted = _fingerprint(code)
    same = [c for c in _nested(module) if c.co_name == code.co_name and _fingerprint(c) == wanted]
    return min(same, key=lambda c: abs(c.co_firstlineno - code.co_firstlineno), default=None)


@functools.lru_cache(maxsize=8)  # So that the functions of one file share the work.
def _compiled(text: str, file: str, flags: int) -> CodeType | None:
    try:
        module: CodeType = compile(text, file, "exec", flags, dont_inherit=True)
    except (SyntaxError, ValueError):
        return None
    return module


def _nested(code: CodeType | None) -> Iterator[CodeType]:
    for constant in code.co_consts if code else ():
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _fingerprint(value: Any) -> object:
    """A comparable form of code, without line numbers. repr keeps -0.0 apart and NaNs equal."""
    if isinstance(value, CodeType):
        names = value.co_names, value.co_varnames, value.co_freevars
        return value.co_code, value.co_argcount, names, _fingerprint(value.co_consts)
    if isinstance(value, tuple | frozenset):
        return type(value)(map(_fingerprint, value))
    return hex(value) if type(value) is int else repr(value)
