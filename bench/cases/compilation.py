"""From the decorator to the end of the first launch, for the 64x64 kernel."""

import time
from collections.abc import Iterator

import numpy as np

import tilelab
from bench import kernels
from bench.table import Table, duration, verdict
from bench.timing import in_new_process


def first_launch() -> float:
    x, y, out = np.random.default_rng(0).standard_normal((3, 64, 64), np.float32)
    with tilelab.options(check="off", threads=1):
        start = time.perf_counter()
        kernels.make_larger()(x, y, out)
        seconds = time.perf_counter() - start
    if not np.array_equal(out, np.where(x > y, x, y)):
        raise SystemExit("the kernel does not give NumPy's result")
    return seconds


def run() -> Iterator[Table]:
    table = Table("Compiling the 64x64 kernel and launching it once", ["Case", "Time", "Target"])
    cases = {
        "First kernel of a process": min(in_new_process(first_launch) for _ in range(5)),
        "A later kernel": min(first_launch() for _ in range(50)),
    }
    for case, seconds in cases.items():
        table.add(case, duration(seconds), verdict("< 5 ms", seconds < 0.005))
    yield table
