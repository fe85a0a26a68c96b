"""`torch.npu.mstx`: marks and ranges for the profiler's timeline, of which there is none here."""

from __future__ import annotations

import collections
import contextlib
import itertools
import threading

_range_ids = itertools.count(1)


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.depth: collections.Counter[str] = collections.Counter()


_state = _ThreadState()


class annotate(contextlib.ContextDecorator):
    """A range around a `with` block or a function."""

    def __init__(self, message: str = "", stream: object = None, domain: str = "default") -> None:
        self.message = message

    def __enter__(self) -> annotate:
        return self

    def __exit__(self, *error: object) -> None:
        pass


class mstx:
    annotate = mstx_range = annotate

    @staticmethod
    def mark(message: str, stream: object = None, domain: str = "default") -> None:
        pass

    @staticmethod
    def range_start(message: str, stream: object = None, domain: str = "default") -> int:
        return next(_range_ids)

    @staticmethod
    def range_end(range_id: int, domain: str = "default") -> None:
        pass

    @staticmethod
    def range_push(message: str, stream: object = None, domain: str = "default") -> int:
        """Gives the depth of the new range, from 0."""
        _state.depth[domain] += 1
        return _state.depth[domain] - 1

    @staticmethod
    def range_pop(domain: str = "default") -> int:
        """Gives the depth of the range that ends, or -1 if none is open."""
        depth = _state.depth[domain] - 1
        _state.depth[domain] = max(depth, 0)
        return depth
