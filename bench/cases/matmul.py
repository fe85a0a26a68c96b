"""The kernel of examples/matmul.py on 1024x1024 fp16 matrices, beside NumPy's fp32 BLAS."""

import ctypes
import json
import os
import runpy
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench import reference
from bench.table import Table, duration, ratio, verdict
from bench.timing import race, statement

SIZE = 1024
ROOT = Path(__file__).parents[2]
ONE_THREAD = dict.fromkeys(
    ["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


def blas_kernel() -> str:
    """The name of the kernel that OpenBLAS has picked, where Linux shows the library."""
    maps = Path("/proc/self/maps")
    lines = maps.read_text().splitlines() if maps.exists() else []
    for path in sorted({line.split()[-1] for line in lines if "openblas" in line}):
        for symbol in ("openblas_get_corename", "scipy_openblas_get_corename64_"):
            if function := getattr(ctypes.CDLL(path), symbol, None):
                function.restype = ctypes.c_char_p
                return f"OpenBLAS, {function().decode()} kernel"
    return "kernel unknown"


def measure() -> dict[str, float]:
    # Small integers, so that every order of summation gives the same result.
    a, b = np.random.default_rng(0).integers(-8, 9, (2, SIZE, SIZE)).astype(np.float16)
    names = {
        "kernel": runpy.run_path(str(ROOT / "examples" / "matmul.py"))["matmul"][None, 8],
        "matmul": np.matmul,
        "a": a,
        "b": b,
        "wide_a": a.astype(np.float32),
        "wide_b": b.astype(np.float32),
        "out": np.empty((SIZE, SIZE), np.float32),
    }
    contenders = {
        "NumPy": statement("matmul(wide_a, wide_b, out)", names),
        "off": statement("kernel(a, b, out)", names),
        "two": statement("kernel(a, b, out)", names, threads=2),
        "on": statement("kernel(a, b, out)", names, check="warn"),
    }
    return race(contenders, a.astype(np.float64) @ b.astype(np.float64), seconds=3)


def run() -> Iterator[Table]:
    # BLAS reads its settings when it is loaded, and OPENBLAS_CORETYPE can force a slow kernel.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    environment |= {**ONE_THREAD, "PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])}
    child = subprocess.run(
        [sys.executable, "-m", __name__], env=environment, check=True, stdout=subprocess.PIPE
    )
    seconds, kernel = json.loads(child.stdout)
    table = Table(
        f"{SIZE}-cubed fp16 matrix product in 128-cubed tiles",
        ["Run by", "Time", "GFLOP/s", "Ratio", "Target"],
    )

    def add(name: str, key: str, *more: str) -> None:
        table.add(name, duration(seconds[key]), f"{2e-9 * SIZE**3 / seconds[key]:.0f}", *more)

    speed, gain = seconds["NumPy"] / seconds["off"], seconds["off"] / seconds["two"]
    cost = seconds["on"] / seconds["off"]
    add(f"NumPy in fp32 ({kernel})", "NumPy")
    add("Checks off", "off", f"{ratio(speed)} NumPy's speed", verdict("≥ 0.6x", speed >= 0.6))
    if reference.usable_cpus() > 1:
        add("Two threads", "two", f"{ratio(gain)} one's speed", verdict("≥ 1.7x", gain >= 1.7))
    add("Checks on", "on", f"{ratio(cost)} the time", verdict("≤ 2x", cost <= 2))
    yield table


if __name__ == "__main__":
    print(json.dumps([measure(), blas_kernel()]))
