"""A function's source text, and the names that it can see."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import linecache
import re
import tokenize
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from tilelab.errors import Place, compile_error


class Source:
    """Holds on to the lines as they are now, since a kernel compiles only when launched."""

    def __init__(self, function: FunctionType) -> None:
        self._code = function.__code__
        self.file = self._code.co_filename
        linecache.checkcache(self.file)
        self._lines = linecache.getlines(self.file, function.__globals__)

    def place(self, line: int, caller: Place | None = None) -> Place:
        text = self._lines[line - 1].strip() if 0 < line <= len(self._lines) else ""
        return Place(self.file, line, text, caller)

    @functools.cached_property
    def tree(self) -> ast.FunctionDef:
        """The definition, with the line numbers of its file."""
        first, name = self._code.co_firstlineno, self._code.co_name
        node: ast.stmt | None = None
        with contextlib.suppress(SyntaxError, IndexError, tokenize.TokenError):
            block = inspect.getblock(self._lines[first - 1 :])
            # Dedenting would break strings and comments that start further left.
            nested = block[0][0] in " \t"
            lead = "\n" * (first - 2) + "if 1:\n" if nested else "\n" * (first - 1)
            node = ast.parse(lead + "".join(block), self.file).body[0]
            node = node.body[0] if isinstance(node, ast.If) else node
        if isinstance(node, ast.FunctionDef) and node.name == name:
            return node
        raise compile_error(
            "not-supported",
            f"cannot read the source of `{name}`: it must be a plain `def` in a file or a notebook",
            self.place(first),
            hint="text given to exec, `python -c` or standard input is not kept; save it to a file",
        )


def closure_of(function: FunctionType) -> dict[str, Any]:
    cells = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # Not assigned yet.
            cells[name] = cell.cell_contents
    return cells


def annotations_of(function: FunctionType) -> dict[str, Any]:
    return {name: a for name, a in function.__annotations__.items() if name != "return"}


def _mentioned_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    yield from code.co_freevars
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _mentioned_names(constant)


def snapshot_names(function: FunctionType) -> dict[str, Any]:
    """What the function's names are bound to, right now, in the frames that define it.

    Its closure would not do: that misses names used only in postponed annotations, and
    changes when a loop goes on to define the next kernel.
    """
    names = set(_mentioned_names(function.__code__))
    for annotation in annotations_of(function).values():
        if isinstance(annotation, str):
            names.update(re.findall(r"\w+", annotation))

    found: dict[str, Any] = {}
    inner, frame = function.__code__, inspect.currentframe()
    while frame is not None:
        is_module = frame.f_locals is frame.f_globals if _defines(frame.f_code, inner) else None
        if is_module is False or (is_module and inner is function.__code__):
            bound = frame.f_locals
            found = {name: bound[name] for name in names if name in bound} | found
            inner = frame.f_code
        frame = frame.f_back
    return found


def _defines(outer: CodeType, inner: CodeType) -> bool:
    return any(constant is inner for constant in outer.co_consts)
