"""How much a kernel may ask of the front end (docs/limits.md)."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tilelab._forks import ProcessLock
from tilelab.errors import OverLimit

MAX_NESTING = 500
MAX_INLINE_DEPTH = 48
MAX_INLINED_CALLS = 1 << 14
MAX_INSTRUCTIONS = 1 << 17  # As in the engine.
_MAX_IR_BYTES = 64 << 20  # As in the engine.
MAX_STEPS = 1 << 21

SHALLOW_NESTING = 32  # This much fits in Python's default recursion limit.
_MORE_FRAMES = 10 * MAX_NESTING
_LOOP_INSTEAD = "repeat work with pl.range, which is never unrolled"
_recursion_limit_lock = ProcessLock()


class Budget:
    """What the code of one kind of core has used."""

    def __init__(self) -> None:
        self.instructions = 0
        self._calls = 0
        self._steps = 0
        self._text = 0

    def count_instruction(self) -> None:
        self.instructions += 1
        if self.instructions > MAX_INSTRUCTIONS:
            raise OverLimit(
                f"a core's code has more than {MAX_INSTRUCTIONS} instructions", hint=_LOOP_INSTEAD
            )

    def count_call(self) -> None:
        self._calls += 1
        if self._calls > MAX_INLINED_CALLS:
            raise OverLimit(
                f"a core's code inlines more than {MAX_INLINED_CALLS} calls", hint=_LOOP_INSTEAD
            )

    def count_text(self, length: int) -> None:
        """Count a literal's text, which is repeated each time that its helper is inlined."""
        self._text += length
        if self._text > _MAX_IR_BYTES:
            raise OverLimit(f"the IR has more than {_MAX_IR_BYTES} bytes", hint=_LOOP_INSTEAD)

    def spend(self, steps: int = 1) -> None:
        """A step is about a microsecond: a syntax node, an operand, or a line of plain Python."""
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise OverLimit(
                f"compiling a core's code takes more than {MAX_STEPS} steps",
                hint="compute large constants outside the kernel, and pass tables as tensors",
            )


def nests_too_deep() -> OverLimit:
    return OverLimit(
        f"statements and expressions nest more than {MAX_NESTING} deep",
        hint="each `elif`, and each operator of a chain, is a level; split it into statements",
    )


@contextmanager
def deeper_stack() -> Iterator[None]:
    """Gives Python room for MAX_NESTING levels. All threads share the limit, so use it rarely."""
    _move_recursion_limit(_MORE_FRAMES)
    try:
        yield
    finally:
        _move_recursion_limit(-_MORE_FRAMES)


def _move_recursion_limit(frames: int) -> None:
    with _recursion_limit_lock():
        sys.setrecursionlimit(sys.getrecursionlimit() + frames)
