"""`with` blocks that set up the launches inside them, also under `torch.compile`."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator

import torch

from tilelab.compat.npu.limits import limited
from tilelab.compat.npu.streams import STREAMS_BY_ID, Stream, given_or_current

__all__ = ["deterministic", "limit_core_num"]

_CURRENT_STREAM = -1


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.scopes: list[contextlib.ExitStack] = []


_state = _ThreadState()


def _enter(cube_num: int, vector_num: int, stream_id: int) -> None:
    scope = contextlib.ExitStack()
    stream = given_or_current(STREAMS_BY_ID.get(stream_id))
    scope.enter_context(limited(stream, cube_num, vector_num))
    _state.scopes.append(scope)


def _exit() -> None:
    _state.scopes.pop().close()


@contextlib.contextmanager
def closed_on_error() -> Iterator[None]:
    """A traced graph has no `finally`, so an error inside it would leave its scopes open."""
    depth = len(_state.scopes)
    try:
        yield
    except BaseException:
        while len(_state.scopes) > depth:
            _exit()
        raise


# As operators, the two ends of a scope keep their places in a traced graph.
_OPERATORS = torch.library.Library("tilelab", "FRAGMENT")
for _schema, _function in (
    ("enter_core_limit(int cube_num, int vector_num, int stream_id) -> ()", _enter),
    ("exit_core_limit() -> ()", _exit),
):
    _name = _OPERATORS.define(_schema)
    _OPERATORS.impl(_name, _function, "CompositeExplicitAutograd")
    torch.fx.node.has_side_effect(getattr(torch.ops.tilelab, _name).default)


class limit_core_num:
    """Limits the cube and vector cores of `stream`, or of the one that is current on entry."""

    def __init__(
        self, op_aicore_num: int, op_vectorcore_num: int, stream: Stream | None = None
    ) -> None:
        self._stream = stream
        self._counts = (op_aicore_num, op_vectorcore_num)

    def __enter__(self) -> limit_core_num:
        stream_id = _CURRENT_STREAM if self._stream is None else self._stream.stream_id
        torch.ops.tilelab.enter_core_limit.default(*self._counts, stream_id)
        return self

    def __exit__(self, *error: object) -> None:
        torch.ops.tilelab.exit_core_limit.default()


def deterministic(level: int) -> contextlib.nullcontext[None]:
    """Asks the device's own operators for repeatable results, which the CPU's give already."""
    return contextlib.nullcontext()
