"""The script's side of `tilelab run --timeout`: signal handlers that report where it was."""

from __future__ import annotations

import contextlib
import faulthandler
import linecache
import signal
import sys
import sysconfig
import traceback
from types import FrameType

from tilelab.compat.tracebacks import is_own_file
from tilelab.errors import Place, Timeout, diagnostic_of
from tilelab.runtime import journal

DEADLINE = "TILELAB_DEADLINE"  # On the monotonic clock. The engine ends any launch at that time.
STATUS = 124  # The same as timeout(1) gives.
_MOST_FRAMES = 16
# Scripts often use SIGALRM themselves, but hardly ever these two signals.
REPORT_LINE_SIGNAL, DUMP_STACKS_SIGNAL = signal.SIGVTALRM, signal.SIGPROF


def listen() -> None:
    signal.signal(REPORT_LINE_SIGNAL, _report_and_exit)
    # For a script that is deep in C code, where Python runs no handler.
    with contextlib.suppress(RuntimeError, OSError):  # It has no standard error.
        faulthandler.register(DUMP_STACKS_SIGNAL)


def _report_and_exit(_number: int, frame: FrameType | None) -> None:
    frames = [each for each, _ in traceback.walk_stack(frame)]
    if place := _line_being_compiled(frames):
        error = Timeout("the time was up while this line compiled", place)
    else:
        error = Timeout("the time was up while the script was here", _line_of_script(frames))
    journal.record((), diagnostic_of(error))
    with contextlib.suppress(Exception):  # The script may well go on, and be killed.
        sys.stdout.flush()
    raise SystemExit(STATUS)


def _line_being_compiled(frames: list[FrameType]) -> Place | None:
    context = sys.modules.get("tilelab.frontend.context")
    for frame in frames:
        if context and frame.f_globals is vars(context):
            with contextlib.suppress(KeyError, AttributeError):
                place: Place = frame.f_locals["self"].emitter.place
                return place
    return None


def _line_of_script(frames: list[FrameType]) -> Place | None:
    """The innermost line of the user's own code, with those of its callers that are too."""
    libraries = ("<frozen", *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
    foreign = [frame for frame in frames if not is_own_file(frame.f_code.co_filename)]
    authored = [frame for frame in foreign if not frame.f_code.co_filename.startswith(libraries)]
    place = None
    for frame in reversed(authored[:_MOST_FRAMES] or foreign[:1]):
        # A jump back to the head of a loop may have no line of its own.
        file, line = frame.f_code.co_filename, frame.f_lineno or _last_line_before(frame)
        place = Place(file, line, linecache.getline(file, line).strip(), place)
    return place


def _last_line_before(frame: FrameType) -> int:
    lines = [line for start, _, line in frame.f_code.co_lines() if line and start <= frame.f_lasti]
    return lines[-1] if lines else frame.f_code.co_firstlineno
