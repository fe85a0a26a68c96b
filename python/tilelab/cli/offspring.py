"""The processes that a script starts, however far down, even once their parents have ended."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import subprocess
import time
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36
_SECONDS_BETWEEN_LOOKS = 0.01


class Offspring:
    """Make it before the script starts. Without Linux's /proc, it knows of no process."""

    def __init__(self) -> None:
        # A shell may have left children to this process, such as the `tee` of `> >(tee log)`.
        self._strangers = set(_children_by_parent().get(os.getpid(), ()))
        with contextlib.suppress(AttributeError):  # Orphans then become this process's children.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))

    def ends_within(self, script: subprocess.Popen[bytes], seconds: float) -> bool:
        """Meanwhile it reaps the orphans that end, as init would."""
        until = time.monotonic() + seconds
        while script.poll() is None:
            ended = _ended_child()
            if ended is not None and ended != script.pid:
                os.waitpid(ended, 0)
            elif time.monotonic() >= until:
                return False
            else:
                time.sleep(_SECONDS_BETWEEN_LOOKS)
        return True

    def kill(self) -> None:
        """One may start another just before it dies, so this looks until it finds no more."""
        killed: set[int] = set()
        while found := self._processes() - killed:
            for process in found:
                with contextlib.suppress(OSError):
                    os.kill(process, signal.SIGKILL)
            killed |= found

    def _processes(self) -> set[int]:
        children = _children_by_parent()
        found = [each for each in children.pop(os.getpid(), ()) if each not in self._strangers]
        for each in found:
            found += children.pop(each, [])
        return set(found)


def _ended_child() -> int | None:
    """It is left to be waited for."""
    with contextlib.suppress(AttributeError, ChildProcessError):
        if ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            return ended.si_pid
    return None


def _children_by_parent() -> dict[int, list[int]]:
    children: dict[int, list[int]] = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):  # It has just ended.
            parent = (folder / "stat").read_bytes().rpartition(b")")[2].split()[1]
            children.setdefault(int(parent), []).append(int(folder.name))
    return children
