"""Compiling with a cache on disk. Nothing is cached here."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch


def cache_compile(func: Callable[..., Any], *, dynamic: bool = True, **tuning: object) -> Any:
    return torch.compile(func, backend="npugraph_ex", dynamic=dynamic, fullgraph=True)
