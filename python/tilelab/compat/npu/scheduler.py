"""Takes over launches while a stream has core limits or captures a graph.

At all other times the binding launches by itself, without a Python frame.
"""

from __future__ import annotations

import functools
import threading
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from tilelab import _engine
from tilelab.compat.npu.capture import underway
from tilelab.compat.npu.streams import given_or_current
from tilelab.compat.platform import chip
from tilelab.runtime.core_limits import limits_for

if TYPE_CHECKING:
    from tilelab.runtime.kernel import Kernel
    from tilelab.runtime.variant import Variant

device_limits: dict[int, dict[str, int]] = {}

_reasons: set[object] = set()
_lock = threading.RLock()


def engage(reason: object) -> None:
    with _lock:
        _reasons.add(reason)
        _engine.set_scheduler(_schedule)


def disengage(reason: object) -> None:
    with _lock:
        _reasons.discard(reason)
        if not _reasons:
            _engine.set_scheduler(None)


def all_cores() -> dict[str, int]:
    chosen = chip()
    return {"cube_core_num": chosen.cube_cores, "vector_core_num": chosen.vector_cores}


def _frozen(argument: Any) -> Any:
    """The same memory and shape, whatever becomes of the object that the caller holds."""
    if isinstance(argument, torch.Tensor):
        return argument.detach()
    return argument.view() if isinstance(argument, np.ndarray) else argument


def _launch(
    kernel: Kernel,
    variant: Variant | None,
    given: object,
    blocks: int,
    args: tuple[Any, ...],
    traits: int,
) -> None:
    stream, compiled = given_or_current(given), kernel._compiled(variant, args)
    limits = limits_for(device_limits.get(stream.device_index, {}) | stream.core_limits, compiled)
    if stream.capture is None:
        compiled.program.launch(blocks, args, traits, limits)
        return
    args = tuple(map(_frozen, args))
    compiled.program.check(blocks, args, traits, limits)
    replay = functools.partial(compiled.program.launch, blocks, args, traits, limits)
    stream.capture.add(stream, replay)


def _schedule(*launch: Any) -> None:
    if not underway:
        _launch(*launch)
        return
    # Converting an argument may call torch's operators, which are no part of the graph.
    with torch._C._DisableTorchDispatch(), torch._C.DisableTorchFunction():
        _launch(*launch)
