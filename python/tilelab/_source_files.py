"""The lines of a Python file, as it is now."""

from __future__ import annotations

import functools
import importlib.util
import io
import linecache
import time
from typing import Any

# When tilelab was imported, less a margin for file systems that keep coarse times.
IMPORTED_AT = time.time() - 2


def is_read_from_disk(file: str) -> bool:
    is_given_as_text = linecache.cache.get(file, ())[1:2] == (None,)
    return not is_given_as_text and not (file.startswith("<") and file.endswith(">"))


def source_lines(file: str, module_globals: dict[str, Any] | None = None) -> list[str]:
    """linecache serves only what is not on disk, such as a notebook's cell.

    It would keep every generated file for good, and miss a rewrite of the same size and time.
    """
    if is_read_from_disk(file):
        try:
            with open(file, "rb") as stream:
                return _decoded(stream.read())
        except (OSError, SyntaxError, ValueError):
            linecache.checkcache(file)
    return linecache.getlines(file, module_globals)


@functools.lru_cache(maxsize=8)  # So that the kernels of one file share its lines.
def _decoded(content: bytes) -> list[str]:
    return io.StringIO(importlib.util.decode_source(content).removesuffix("\n") + "\n").readlines()
