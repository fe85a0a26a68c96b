"""Tells an open record of the kernels that do not compile, and so are never launched."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tilelab.errors import PyptoProError

listener: Callable[[str, PyptoProError], None] | None = None


def tell(kernel: str, error: PyptoProError) -> None:
    if listener is not None:
        listener(kernel, error)


@contextmanager
def told(kernel: str) -> Iterator[None]:
    try:
        yield
    except PyptoProError as error:
        tell(kernel, error)
        raise
