"""Finds and kills a script's descendant processes, orphans included."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import subprocess
import time
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36
_POLL_SECONDS = 0.01


class Descendants:
    """Create it before the script starts. It needs Linux's /proc to find any process."""

    def __init__(self) -> None:
        # A shell may have left children to this process, such as the `tee` of `> >(tee log)`.
        self._unrelated = set(_children_by_parent().get(os.getpid(), ()))
        with contextlib.suppress(AttributeError):  # Orphans then become this process's children.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))

    def ends_within(self, script: subprocess.Popen[bytes], seconds: float) -> bool:
        """Wait that long for the script to end, and reap orphans meanwhile, as init would."""
        until = time.monotonic() + seconds
        while script.poll() is None:
            ended = _ended_child()
            if ended is not None and ended != script.pid:
                os.waitpid(ended, 0)
            elif time.monotonic() >= until:
                return False
            else:
                time.sleep(_POLL_SECONDS)
        return True

    def kill(self) -> None:
        """A process may fork just before it is killed, so repeat until none is left."""
        killed: set[int] = set()
        while found := self._processes() - killed:
            for process in found:
                with contextlib.suppress(OSError):
                    os.kill(process, signal.SIGKILL)
            killed |= found

    def _processes(self) -> set[int]:
        children = _children_by_parent()
        found = [each for each in children.pop(os.getpid(), ()) if each not in self._unrelated]
        for each in found:
            found += children.pop(each, [])
        return set(found)


def _ended_child() -> int | None:
    """The pid of a child that has ended, without reaping it."""
    with contextlib.suppress(AttributeError, ChildProcessError):
        if ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            return ended.si_pid
    return None


def _children_by_parent() -> dict[int, list[int]]:
    children: dict[int, list[int]] = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):  # The process has just ended.
            parent = (folder / "stat").read_bytes().rpartition(b")")[2].split()[1]
            children.setdefault(int(parent), []).append(int(folder.name))
    return children
