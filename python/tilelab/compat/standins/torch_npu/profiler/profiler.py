"""Profiling sessions. In place of the device's timings they leave a note that there are none."""

from __future__ import annotations

import datetime
import enum
import functools
import json
import logging
import os
import socket
import uuid
from collections.abc import Callable, Iterable
from typing import Any

from tilelab.runtime.files import replace_file

from .scheduler import ProfilerAction

NO_TIMINGS = (
    "tilelab runs kernels on the CPU, so torch_npu.profiler has no device timings, counters or "
    "memory figures to give. It writes no kernel_details.csv, op_summary or trace_view.json. "
    "Profile on an Ascend device for those."
)


class ProfilerActivity(enum.Enum):
    CPU = 0
    NPU = 1


def supported_activities() -> set[ProfilerActivity]:
    return set(ProfilerActivity)


@functools.cache
def _say_once() -> None:
    """Logged, since a filter that turns warnings into errors would stop the profiled code."""
    logging.getLogger("tilelab").warning(NO_TIMINGS)


class _KinetoProfile:
    """A session without steps. The options have no effect."""

    def __init__(
        self,
        *,
        activities: Iterable[ProfilerActivity] | None = None,
        record_shapes: bool = False,
        profile_memory: bool = False,
        with_stack: bool = False,
        with_flops: bool = False,
        with_modules: bool = False,
        experimental_config: object = None,
        custom_trace_id_callback: Callable[[], str] | None = None,
    ) -> None:
        self.metadata: dict[str, object] = {}
        self._trace_id = ""
        self._make_trace_id = custom_trace_id_callback

    def start(self) -> None:
        _say_once()
        self._begin_trace()

    def stop(self) -> None:
        """Nothing was collected."""

    def _begin_trace(self) -> None:
        self._trace_id = self._make_trace_id() if self._make_trace_id else uuid.uuid4().hex.upper()

    def add_metadata(self, key: str, value: str) -> None:
        self.metadata[key] = value

    def add_metadata_json(self, key: str, value: str) -> None:
        self.metadata[key] = json.loads(value)

    def export_chrome_trace(self, output_path: str) -> None:
        """Write a valid trace that has no events."""
        trace = {"traceEvents": [], "otherData": {**self.metadata, "note": NO_TIMINGS}}
        _write(output_path, json.dumps(trace))

    def export_stacks(self, output_path: str, metric: str = "self_cpu_time_total") -> None:
        """Write no stacks, but a comment that flame graph tools skip."""
        _write(output_path, f"# {NO_TIMINGS}")

    def export_memory_timeline(self, output_path: str, device: str | None = None) -> None:
        """Write nothing, since there is no timeline."""
        logging.getLogger("tilelab").warning("%s is not written: %s", output_path, NO_TIMINGS)


class profile(_KinetoProfile):
    """A session that calls `on_trace_ready` whenever its schedule ends a recording."""

    def __init__(
        self,
        *,
        schedule: Callable[[int], ProfilerAction] | None = None,
        on_trace_ready: Callable[[profile], object] | None = None,
        execution_trace_observer: Any = None,
        use_cuda: bool | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.schedule = schedule or (lambda step: ProfilerAction.RECORD)
        self.on_trace_ready = on_trace_ready
        self.execution_trace_observer = execution_trace_observer
        self.step_num = 0
        self.current_action = self.schedule(0)
        self.stopped = False

    def __enter__(self) -> profile:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def start(self) -> None:
        super().start()
        self.stopped = False
        if self.execution_trace_observer:
            self.execution_trace_observer.start()

    def stop(self) -> None:
        if self.stopped:
            return
        self.stopped = True
        if self.current_action in (ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE):
            self._end_trace()
        if self.execution_trace_observer:
            self.execution_trace_observer.stop()

    def step(self) -> None:
        if self.stopped:
            return
        saves = self.current_action is ProfilerAction.RECORD_AND_SAVE
        self.step_num += 1
        self.current_action = self.schedule(self.step_num)
        if saves:
            self._end_trace()
            self._begin_trace()

    def _end_trace(self) -> None:
        if self.on_trace_ready:
            self.on_trace_ready(self)

    def set_custom_trace_id_callback(self, callback: Callable[[], str]) -> None:
        self._make_trace_id = callback

    def get_trace_id(self) -> str:
        return self._trace_id

    @classmethod
    def enable_profiler_in_child_thread(cls, *options: bool, **named_options: bool) -> None:
        """Nothing is collected on any thread."""

    @classmethod
    def disable_profiler_in_child_thread(cls) -> None:
        """Nothing is collected on any thread."""


def _write(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    replace_file(path, f"{text}\n")


def tensorboard_trace_handler(
    dir_name: str | None = None,
    worker_name: str | None = None,
    analyse_flag: bool = True,
    async_mode: bool = False,
) -> Callable[[profile], None]:
    """A callback that makes each recording's folder, with the note in place of its tables."""
    work = os.environ.get("ASCEND_WORK_PATH")
    root = os.path.abspath(dir_name or (os.path.join(work, "profiling_data") if work else "."))

    def handle(session: profile) -> None:
        worker = worker_name or f"{socket.gethostname()}_{os.getpid()}"
        moment = datetime.datetime.now().strftime("%Y%m%d%H%M%S%f")
        folder = os.path.join(root, f"{worker}_{moment}_ascend_pt")
        _write(os.path.join(folder, "ASCEND_PROFILER_OUTPUT", "NO_TIMINGS.txt"), NO_TIMINGS)
        if session.metadata:
            _write(os.path.join(folder, "profiler_metadata.json"), json.dumps(session.metadata))

    return handle


def analyse(profiler_path: str, max_process_number: int = 1, export_type: object = None) -> None:
    """There is nothing to analyse."""
    logging.getLogger("tilelab").warning("%s is not analysed: %s", profiler_path, NO_TIMINGS)
