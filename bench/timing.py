"""Verifies contenders, then times them in turn and keeps each one's minimum."""

import math
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

import tilelab

SAMPLE_SECONDS = 0.002
MIN_ROUNDS = 7


@dataclass
class Contender:
    """`work(n)` does the work n times; `result()` is then what it computed."""

    work: Callable[[int], object]
    result: Callable[[], Any]
    check: str = "off"
    threads: int = 1
    outputs: list[Any] = field(default_factory=list)

    def seconds(self, repeats: int) -> float:
        with tilelab.options(check=self.check, threads=self.threads):
            start = time.perf_counter()
            self.work(repeats)
            return time.perf_counter() - start


def expression(source: str, names: dict[str, Any]) -> Contender:
    """A Python expression that returns its result, timed with no call around it."""
    return Contender(timeit.Timer(source, globals=names).timeit, lambda: eval(source, names))


def writer(
    work: Callable[[int], object], out: NDArray[Any], *, check: str = "off", threads: int = 1
) -> Contender:
    """Work that leaves its result in `out`."""
    return Contender(work, lambda: out, check, threads, outputs=[out])


def statement(source: str, names: dict[str, Any], **settings: Any) -> Contender:
    """A Python statement that leaves its result in `names["out"]`."""
    return writer(timeit.Timer(source, globals=names).timeit, names["out"], **settings)


def builds(launch: Callable[[int], object]) -> bool:
    """Launches once. False if the device lacks the kernel's op for its dtypes."""
    try:
        return not any(finding.rule for finding in tilelab.check(launch, 1))
    except tilelab.errors.InvalidType:
        return False


def _verify(name: str, contender: Contender, expected: NDArray[Any], tolerance: float) -> None:
    for out in contender.outputs:
        out.view(np.uint8).fill(0xA5)  # Contenders share their output.
    contender.seconds(1)
    result = np.asarray(contender.result())
    if not (
        np.allclose(result, expected, tolerance, 0)
        if tolerance
        else np.array_equal(result, expected)
    ):
        raise SystemExit(f"{name} does not give NumPy's result")


def _repeats_per_sample(contender: Contender) -> int:
    repeats = 1
    while min(contender.seconds(repeats) for _ in range(2)) < SAMPLE_SECONDS:
        repeats *= 2
    return repeats


def race(
    contenders: Mapping[str, Contender],
    expected: NDArray[Any],
    *,
    seconds: float = 2.0,
    tolerance: float = 0,
) -> dict[str, float]:
    """The least time that each contender needs for the work. Taking turns shares out the noise.

    Results must be exact, or within a relative `tolerance` of `expected`.
    """
    for name, contender in contenders.items():
        _verify(name, contender, expected, tolerance)
    repeats = {name: _repeats_per_sample(contender) for name, contender in contenders.items()}
    best = dict.fromkeys(contenders, math.inf)
    rounds, deadline = 0, time.perf_counter() + seconds
    while rounds < MIN_ROUNDS or time.perf_counter() < deadline:
        for name, contender in contenders.items():
            best[name] = min(best[name], contender.seconds(repeats[name]) / repeats[name])
        rounds += 1
    return best


def in_new_process(function: Callable[..., float], *args: object) -> float:
    """`function(*args)` in a process where nothing has been compiled or launched."""
    name = function.__name__
    code = f"import sys; sys.path[:] = {sys.path!r}; from {function.__module__} import {name}"
    command = [sys.executable, "-c", f"{code}; print({name}(*{args!r}))"]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
