"""Launches a damaged kernel, which must give a result or one of tilelab's own errors."""

import re
import signal
import traceback
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import tilelab
from helpers.harness import define
from tilelab import errors

PACKAGE = Path(tilelab.__file__).parent
GUARD = np.full(256, 0x5A, np.uint8)
PATIENCE = 0.25  # Seconds of CPU, after which a kernel that still runs is stopped.
INNER_FAULTS = (errors.CommonInner, errors.PassInner, errors.CodegenInner)
INNER_NAMES = re.compile(
    r"\b([A-Z]\w+Value|Register|Method|Range|Context)\b|\b_[a-z]\w*\(\)|<locals>"
)
# The functions that run the kernel's Python on its constants, as in `None + 1`.
COMPUTE_FOR_THE_KERNEL = {
    *("expressions.attribute", "expressions.subscript", "definition._evaluate"),
    *("constants.fold", "constants.call", "constants._call_checked", "constants.evaluate"),
}


class Fault(Exception):
    """What tilelab must never do, whatever the kernel."""


class Stopped(BaseException):
    """Damage can make a loop endless. Then a signal must stop it, as Ctrl-C does."""


@contextmanager
def stopped_if_endless():
    def stop(_, frame):
        files = (Path(f.f_code.co_filename) for f, _ in traceback.walk_stack(frame))
        if not any(file.parent == PACKAGE / "frontend" for file in files):  # Compiling must end.
            raise Stopped

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE, PATIENCE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def guarded(value, guards):
    """A copy of an ordinary array, between bytes that must stay as they are."""
    if not isinstance(value, np.ndarray) or not value.flags.carray or value.dtype.hasobject:
        return value
    padded = np.concatenate([GUARD, np.frombuffer(value.tobytes(), np.uint8), GUARD])
    guards += [padded[: GUARD.size], padded[-GUARD.size :]]
    return padded[GUARD.size : -GUARD.size].view(value.dtype).reshape(value.shape)


def innermost_frame_in_tilelab(error):
    frames = traceback.extract_tb(error.__traceback__)
    return next((f for f in reversed(frames) if PACKAGE in Path(f.filename).parents), None)


def is_disguised(error):
    """The front end gives any Python exception a line, which is right only for the kernel's own."""
    cause = error.__context__
    if cause is None or not error.message.startswith(f"{type(cause).__name__}: "):
        return False
    frame = innermost_frame_in_tilelab(cause)
    return f"{Path(frame.filename).stem}.{frame.name}" not in COMPUTE_FOR_THE_KERNEL


def judge(error, needs_line):
    if not isinstance(error, tilelab.PyptoProError) or isinstance(error, INNER_FAULTS):
        raise Fault(f"raw {error!r} from {innermost_frame_in_tilelab(error)}")
    if is_disguised(error):
        raise Fault(
            f"disguised {error.message} from {innermost_frame_in_tilelab(error.__context__)}"
        )
    if INNER_NAMES.search(error.message):
        raise Fault(f"a name from inside tilelab in: {error}")
    if needs_line and error.place is None:
        raise Fault(f"no line in: {error}")
    return error.code


def outcome_of(case, check):
    """Gives an error's code, or "result", "stopped" or "python". Raises Fault for anything else."""
    guards = []
    arguments = [guarded(value, guards) for value in case.arguments.values()]
    with warnings.catch_warnings(), tilelab.options(check=check, threads=2):
        warnings.simplefilter("ignore")
        try:
            kernel = define(case.source)
        except Exception as error:  # Python runs these lines, so its traceback names them.
            return judge(error, False) if innermost_frame_in_tilelab(error) else "python"
        try:
            with stopped_if_endless():
                kernel[case.blocks](*arguments)
            outcome = "result"
        except Stopped:
            outcome = "stopped"
        except Exception as error:
            if not innermost_frame_in_tilelab(error) and not hasattr(kernel, "ir"):
                return "python"  # The decorator is gone.
            outcome = judge(error, not case.has_wrong_launch)
    if any((guard != GUARD).any() for guard in guards):
        raise Fault("bytes outside an argument were written")
    return outcome
