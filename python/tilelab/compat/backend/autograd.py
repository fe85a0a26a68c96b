"""Runs backward passes on the thread that asks for them, as the CPU's are run.

torch would start a thread for device 0 alone, which would leave the other indices without one and
forbid a backward pass after a fork.
"""

from __future__ import annotations

from typing import Any

import torch


class _Engine:
    def __init__(self, engine: Any) -> None:
        self._engine = engine

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine, name)

    def run_backward(self, *args: Any, **kwargs: Any) -> Any:
        with torch.autograd.set_multithreading_enabled(False):
            return self._engine.run_backward(*args, **kwargs)


def install() -> None:
    """The engine counts devices once, in its first pass, so this one leaves it without threads."""
    variable = torch.autograd.Variable
    with torch.inference_mode(False):
        torch.zeros((), device="cpu", requires_grad=True).backward()
    variable._execution_engine = _Engine(variable._execution_engine)
