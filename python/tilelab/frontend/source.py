"""A function's source text, and the names that it can see."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import re
import tokenize
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from tilelab import _engine
from tilelab._forks import ProcessLock, cached_property
from tilelab._source_files import is_read_from_disk, source_lines
from tilelab.errors import Place, as_compile_error, compile_error
from tilelab.frontend import edits
from tilelab.frontend.limits import nests_too_deep

# Threads that build syntax trees at once can get a SystemError from Python 3.11.
_parsing = ProcessLock()


class Source:
    """Holds on to the lines as they are now, since a kernel compiles only when launched."""

    def __init__(self, function: FunctionType, kernel: Source | None = None) -> None:
        self._code = function.__code__
        self.file: str = self._code.co_filename
        self._globals: dict[str, Any] = function.__globals__
        self._comments: dict[int, str] = {}
        self._starts: dict[int, int] = {}
        self._is_in_kernels_file = kernel is None or kernel.file == self.file
        if kernel and kernel.file == self.file and kernel._globals is self._globals:
            self._lines: list[str] = kernel._lines
        else:
            self._lines = source_lines(self.file, self._globals)

    def place(self, line: int, caller: Place | None = None) -> Place:
        text = self._lines[line - 1].strip() if 0 < line <= len(self._lines) else ""
        comments, start = self._comments.get(line, ""), self._starts.get(line, 0)
        return Place(self.file, line, text, caller, comments, start)

    def text_of(self, node: ast.expr) -> str:
        """The expression as it is written, or restated on one line if it spans several."""
        if node.end_lineno != node.lineno:
            return ast.unparse(node)
        return self._lines[node.lineno - 1].encode()[node.col_offset : node.end_col_offset].decode()

    def _possible_ends(self, indent: int) -> Iterator[int]:
        """Candidates for the definition's end. inspect.getblock would double the compile time."""
        last_code = max((line or 0 for _, _, line in self._code.co_lines()), default=0)
        for index in range(last_code, len(self._lines)):
            text = self._lines[index].lstrip()
            if text and text[0] != "#" and len(self._lines[index]) - len(text) <= indent:
                yield index
        yield len(self._lines)

    def _follow_edits(self) -> None:
        """Find the text that defines the function as it was imported, or refuse."""
        loader = self._globals.get("__loader__")
        if not self._lines or not edits.may_be_edited(self._code, loader, self._is_in_kernels_file):
            return
        # After importlib.reload, a helper may be newer than the lines that its kernel keeps.
        for lines in (self._lines, source_lines(self.file, self._globals)):
            if code := edits.find_code(self._code, lines):
                self._code, self._lines = code, lines
                return
        raise compile_error(
            "invalid-operation",
            f"the source of `{self._code.co_name}` has changed since it was imported",
            Place(self.file, self._code.co_firstlineno, ""),
            hint="start Python again, or importlib.reload its module and then the kernel's",
        )

    def _parse(self) -> ast.stmt | None:
        self._follow_edits()
        first = self._code.co_firstlineno
        if first > len(self._lines):
            return None
        opening = self._lines[first - 1]
        indent = len(opening) - len(opening.lstrip(" \t"))
        # Dedenting would break strings and comments that start further left.
        lead = "\n" * (first - 2) + "if 1:\n" if indent else "\n" * (first - 1)
        for end in self._possible_ends(indent):
            with contextlib.suppress(SyntaxError, IndexError):
                node = ast.parse(lead + "".join(self._lines[first - 1 : end]), self.file).body[0]
                return node.body[0] if isinstance(node, ast.If) else node
        return None

    @cached_property
    def tree(self) -> ast.FunctionDef:
        """The definition, with the line numbers of its file."""
        try:
            with _parsing():
                node, name = _engine.in_ieee_mode(self._parse), self._code.co_name
        except RecursionError:
            raise as_compile_error(
                nests_too_deep(), self.place(self._code.co_firstlineno)
            ) from None
        if isinstance(node, ast.FunctionDef) and node.name == name:
            first = self._code.co_firstlineno
            self._comments = _statement_comments(self._lines[first - 1 : node.end_lineno], first)
            self._starts = _statement_starts(node, self._lines)
            return node
        raise compile_error(
            "not-supported",
            f"cannot read the source of `{name}`: it must be a plain `def` in a file or a notebook",
            self.place(self._code.co_firstlineno),
            hint=None if self._lines else self._why_there_is_no_text(),
        )

    def _why_there_is_no_text(self) -> str:
        if is_read_from_disk(self.file):
            return "its file is missing or empty, so it has changed since it was imported"
        return "Python does not keep text given to exec or `-c`"


def _statement_comments(lines: list[str], first: int) -> dict[int, str]:
    """By line, the comments for tilelab that stand on any line of its statement."""
    found: dict[int, str] = {}
    if "tilelab:" not in "".join(lines):
        return found
    start: int | None = None
    comments: list[str] = []
    for token in tokenize.generate_tokens(functools.partial(next, iter(lines), "")):
        line = first + token.start[0] - 1
        if token.type == tokenize.NEWLINE and start is not None:
            found |= dict.fromkeys(range(start, line + 1), "\n".join(comments))
            start, comments = None, []
        elif token.type == tokenize.COMMENT:
            if start is not None and "tilelab:" in token.string:
                comments.append(token.string)
        elif start is None and token.string.strip():
            start = line
    return found


def _statement_starts(function: ast.FunctionDef, lines: list[str]) -> dict[int, int]:
    """For each line before which no statement can be inserted, the nearest one where it can."""
    starts: dict[int, int] = {}
    unseen = [(node, function.lineno) for node in reversed(function.body)]
    while unseen:
        node, outer = unseen.pop()
        start = starts.get(node.lineno, node.lineno)
        lead = lines[node.lineno - 1].encode()[: node.col_offset + len("elif")].split()
        if (lead == [b"elif"] and isinstance(node, ast.If)) or b"".join(lead).startswith(b"else:"):
            start = outer
        inner = [*getattr(node, "body", ()), *getattr(node, "orelse", ())]
        end = max(node.lineno, inner[0].lineno - 1) if inner else node.end_lineno or node.lineno
        starts |= {line: start for line in range(node.lineno, end + 1) if line != start}
        unseen += [(each, start) for each in reversed(inner)]
    return starts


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
    return found | closure_of(function)


def _defines(outer: CodeType, inner: CodeType) -> bool:
    return any(constant is inner for constant in outer.co_consts)
