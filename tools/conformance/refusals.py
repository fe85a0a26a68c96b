"""Watches for "not supported" errors that a case swallows, which would make its pass empty."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

import pytest

from tilelab.compat.tracebacks import is_own_file
from tilelab.errors import InvalidArgument, NotSupported, PyptoProError


def is_not_supported(error: BaseException) -> bool:
    """False where PyPTO itself raises that class: for a broken rule, or beside another class."""
    is_plain = isinstance(error, NotSupported) and not isinstance(error, InvalidArgument)
    return is_plain and getattr(error, "rule", None) is None


def _reached_the_case(error: BaseException) -> bool:
    """A traceback starts at the frame that caught the error."""
    if error.__traceback__ is None:
        return False
    catcher = error.__traceback__.tb_frame
    plumbing = catcher.f_globals.get("__name__") == "contextlib"
    return not plumbing and not is_own_file(catcher.f_code.co_filename)


class _MatchingRaises:
    """A `pytest.raises(match=...)` block that notes the error that it accepts."""

    def __init__(self, block: Any, pattern: str, accepted: list[BaseException]) -> None:
        self._pattern = pattern
        self._block = block
        self._accepted = accepted

    def __enter__(self) -> Any:
        return self._block.__enter__()

    def __exit__(self, kind: object, error: Any, traceback: object) -> Any:
        __tracebackhide__ = True
        matched = self._block.__exit__(kind, error, traceback)
        # The error also quotes a source line, which a loose pattern may have matched.
        if matched and re.search(self._pattern, getattr(error, "message", "")):
            self._accepted.append(error)
        return matched


class Refusals:
    def __init__(self, mailbox: Path) -> None:
        """A process that a case forks leaves its refusal in the file `mailbox`."""
        self._mailbox = mailbox
        self._made: list[PyptoProError] = []
        self._asked_for: list[BaseException] = []

    def install(self, patch: pytest.MonkeyPatch) -> None:
        plain_init, plain_raises, owner = PyptoProError.__init__, pytest.raises, os.getpid()

        def init(error: PyptoProError, *args: Any, **kwargs: Any) -> None:
            plain_init(error, *args, **kwargs)
            if is_not_supported(error):  # An engine's error gets its rule later.
                self._made.append(error)
                if os.getpid() != owner:
                    self._mailbox.write_text(error.message, encoding="utf-8")

        def raises(*args: Any, **kwargs: Any) -> Any:
            block = plain_raises(*args, **kwargs)
            pattern: Any = kwargs.get("match") if len(args) == 1 else None
            # A single word, such as a dtype's name, fits too many messages.
            is_phrase = isinstance(pattern, str) and " " in pattern
            return _MatchingRaises(block, pattern, self._asked_for) if is_phrase else block

        raises.Exception = pytest.fail.Exception  # type: ignore[attr-defined]
        patch.setattr(PyptoProError, "__init__", init)
        patch.setattr(pytest, "raises", raises)

    def forget(self) -> None:
        self._made.clear()
        self._asked_for.clear()
        self._mailbox.unlink(missing_ok=True)

    def first(self) -> PyptoProError | None:
        """The first that reached the case, unless the case asked for its very words."""
        if self._mailbox.exists():
            return NotSupported(self._mailbox.read_text(encoding="utf-8"))
        unasked = (e for e in self._made if is_not_supported(e) and e not in self._asked_for)
        return next(filter(_reached_the_case, unasked), None)
