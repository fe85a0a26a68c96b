"""Reports compile errors to an open `tilelab.record()`, which otherwise sees only launches."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tilelab.errors import PyptoProError

listener: Callable[[str, PyptoProError], None] | None = None


def report(kernel: str, error: PyptoProError) -> None:
    if listener is not None:
        listener(kernel, error)


@contextmanager
def reporting(kernel: str) -> Iterator[None]:
    try:
        yield
    except PyptoProError as error:
        report(kernel, error)
        raise
