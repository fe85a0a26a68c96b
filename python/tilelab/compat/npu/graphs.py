"""Graphs: work is captured without taking effect, and each replay repeats it on the same memory."""

from __future__ import annotations

import contextlib
import itertools
import warnings
from collections.abc import Callable

import torch

from tilelab.compat.npu import scheduler, streams
from tilelab.compat.npu.capture import Capture
from tilelab.compat.npu.captured_operators import OperatorRecorder
from tilelab.compat.npu.streams import Stream, current_stream, default_stream

_ERROR_MODES = ("global", "thread_local", "relaxed")
_pool_ids = itertools.count(1)


def is_current_stream_capturing() -> bool:
    return current_stream().capture is not None


def graph_pool_handle() -> tuple[int, int]:
    """A token for graphs that may share memory. Here each keeps its own."""
    return 0, next(_pool_ids)


def super_kernel_scope_begin(scope_name: str | None = None) -> None:
    """Marks launches for fusion on the device, which changes no result."""
    if scope_name is not None and not scope_name.strip():
        raise RuntimeError("scope_name must be None or a string that is not empty")


super_kernel_scope_end = super_kernel_scope_begin


class NPUGraph:
    """Launches and torch operators, with the scalars, tilings and block counts of their capture."""

    def __init__(self) -> None:
        self.auto_dispatch_capture = False
        self._capture: Capture | None = None
        self._modes = contextlib.ExitStack()
        self._steps: list[Callable[[], object]] | None = None
        self._pool = (0, 0)
        self._memory: object = None

    def capture_begin(
        self, pool: tuple[int, int] | None = None, capture_error_mode: str = "global"
    ) -> None:
        """Capture what the current stream is given, until `capture_end`."""
        stream = current_stream()
        if capture_error_mode not in _ERROR_MODES:
            raise RuntimeError(
                f"capture_error_mode is {capture_error_mode!r}, but must be one of {_ERROR_MODES}"
            )
        if self._steps is not None or self._capture is not None:
            raise RuntimeError(
                "this NPUGraph already owns a captured graph; make a new one, or call reset()"
            )
        if stream is default_stream():
            raise RuntimeError(
                "a graph must be captured on a non-default stream, as torch.npu.graph(...) does"
            )
        if stream.capture is not None:
            raise RuntimeError("the current stream is capturing a graph already")
        self._pool = pool or (next(_pool_ids), 0)
        self._capture = Capture(stream, capture_error_mode)
        recorder = OperatorRecorder(self._capture)
        self._memory = recorder.pool  # A launch may reach some of it only through a tensor list.
        scheduler.engage(self)
        self._modes.callback(scheduler.disengage, self)
        self._modes.enter_context(recorder)
        self._modes.enter_context(recorder.guard)

    def capture_end(self) -> None:
        if self._capture is None:
            raise RuntimeError("capture_end() was called before capture_begin()")
        if current_stream() is not self._capture.origin:
            raise RuntimeError("a capture must end on the same stream that it began on")
        capture, joined = self._stop(self._capture)
        if capture.fault:
            raise RuntimeError(
                f"the capture has failed, because {capture.fault} waits for the device"
            )
        if not joined:
            raise RuntimeError(
                "the capture has unjoined work on another stream; "
                "call wait_stream on the capturing stream before the capture ends"
            )
        if not capture.steps:
            warnings.warn(
                "the NPUGraph is empty: only work on the capturing stream is captured, "
                "and of torch's operators only those on NPU tensors",
                stacklevel=2,
            )
        self._steps = capture.steps

    def _stop(self, capture: Capture) -> tuple[Capture, bool]:
        self._capture = None
        self._modes.close()
        return capture, capture.end()

    def _captured(self, action: str) -> list[Callable[[], object]]:
        if self._steps is None:
            raise RuntimeError(
                f"NPUGraph.{action} was called without a preceding successful capture"
            )
        return self._steps

    def replay(self) -> None:
        """Run the work, and return when it is done. Findings are reported now."""
        steps = self._captured("replay")
        if is_current_stream_capturing():
            raise RuntimeError("a graph cannot be replayed on a stream that is capturing")
        # Autograd and autocast had their turn during the capture.
        with torch._C._AutoDispatchBelowADInplaceOrView(), torch._C._DisableAutocast():
            for step in steps:
                step()

    def reset(self) -> None:
        """Release the captured work and its memory."""
        if self._capture is not None:
            self._stop(self._capture)
        self._steps = self._memory = None

    def pool(self) -> tuple[int, int]:
        self._captured("pool")
        return self._pool

    def super_kernel_optimize(
        self, optimize_options: object = None, debug_options: object = None
    ) -> None:
        """Fuses launches on the device, which changes no result."""
        self._captured("super_kernel_optimize")

    def update(self, cpu_update_input: object) -> None:
        raise NotImplementedError(
            "NPUGraph.update is not supported: it serves torch_npu's attention operators"
        )

    def debug_dump(self, debug_path: object) -> None:
        raise NotImplementedError("NPUGraph.debug_dump is not supported: there are no device tasks")


class graph:
    """Captures a `with` block into `npu_graph`, on `stream` or on a stream kept for this."""

    default_capture_stream: Stream | None = None

    def __init__(
        self,
        npu_graph: NPUGraph,
        pool: tuple[int, int] | None = None,
        stream: Stream | None = None,
        auto_dispatch_capture: bool = False,
        capture_error_mode: str = "global",
    ) -> None:
        kept = graph.default_capture_stream
        if kept is None or kept.device != current_stream().device:
            graph.default_capture_stream = kept = Stream()
        self.npu_graph = npu_graph
        self.capture_stream = stream or kept
        self._options = (pool, capture_error_mode)
        self._on_stream = contextlib.ExitStack()
        npu_graph.auto_dispatch_capture = auto_dispatch_capture

    def __enter__(self) -> None:
        streams.synchronize()
        with contextlib.ExitStack() as entered:
            entered.enter_context(self.capture_stream)
            self.npu_graph.capture_begin(*self._options)
            self._on_stream = entered.pop_all()

    def __exit__(self, error_type: object, *error: object) -> None:
        with self._on_stream:
            if error_type is not None:
                self.npu_graph.reset()
                return
            streams.set_stream(self.capture_stream)
            self.npu_graph.capture_end()
