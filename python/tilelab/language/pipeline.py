"""Stages that the cube and the vector cores run in turn, with their hand-over generated."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from tilelab.errors import InvalidArgument, OutOfRange

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class PipelineConfig:
    """For `pl.jit(pipeline=...)`: hand buffers with `fwd_ids` or `bwd_ids` from stage to stage.

    Attributes:
        preload: How many turns the device runs a stage ahead: one number, or one for each loop.
            Here stages run in the order written, and the checker reports where that differs.
        sync_only: The older spelling of `preload=0`.
    """

    preload: int | Sequence[int] = 2
    sync_only: bool = False

    def __post_init__(self) -> None:
        counts = self.preload if isinstance(self.preload, Sequence) else [self.preload]
        if not counts or any(type(count) is not int for count in counts):
            raise InvalidArgument(
                f"preload must be an integer or a list of them, not {self.preload!r}"
            )
        if min(counts) < 0:
            raise OutOfRange(f"preload must not be negative, but is {self.preload!r}")


def stage(function: _Function) -> _Function:
    """Mark a helper as a stage. Without `pl.jit(pipeline=...)` it stays a plain helper."""
    vars(function)["is_pipeline_stage"] = True
    return function


def is_stage(function: object) -> bool:
    return hasattr(function, "is_pipeline_stage")
