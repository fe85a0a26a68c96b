"""A forked child has only the thread that forked, so a lock that another held is never freed."""

from __future__ import annotations

import functools
import os
import sys
import threading
from typing import TYPE_CHECKING

__all__ = ["ProcessLock", "cached_property"]


class ProcessLock:
    """Calling it gives a re-entrant lock, and in a forked child a fresh one."""

    def __init__(self) -> None:
        self._by_process: dict[int, threading.RLock] = {}

    def __call__(self) -> threading.RLock:
        return self._by_process.setdefault(os.getpid(), threading.RLock())


if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        """Without the lock that all instances share before Python 3.12."""

        def __get__(self, instance: object, owner: object = None) -> object:
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))
