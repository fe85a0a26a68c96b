"""Compare and select, tiled over tensors that no cache holds."""

import resource
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import tilelab
from bench import kernels, reference
from bench.table import Table, against_numpy, cost_of_checks, ratio, verdict
from bench.timing import expression, in_new_process, race, statement, writer

SIDE = 4096
BLOCKS = 32
MIB = 2**20


def peak_memory() -> int:
    """In bytes. On Linux getrusage would start from the peak of the parent process."""
    if sys.platform == "linux":
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    else:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def memory_growth(check: str) -> float:
    """How far the peak rises when a launch on large tensors follows one on 1/64 of the data."""
    large = [np.full((SIDE, SIDE), value, np.float32) for value in (1, 2, 3)]
    small = [np.full((BLOCKS * 64, 128), value, np.float32) for value in (1, 2, 3)]
    with tilelab.options(check=check, threads=1):
        kernels.larger_tiled[None, BLOCKS](*small)
        before = peak_memory()
        kernels.larger_tiled[None, BLOCKS](*large)
        return peak_memory() - before


def speeds() -> dict[str, float]:
    import torch  # Not in the processes that measure memory.

    random = np.random.default_rng(0)
    x, y = (random.standard_normal((SIDE, SIDE), np.float32) for _ in range(2))
    out = np.empty_like(x)
    names = {"x": x, "y": y, "out": out, "kernel": kernels.larger_tiled, "where": np.where}
    tensors = {"x": torch.from_numpy(x), "y": torch.from_numpy(y), "where": torch.where}
    launch = f"kernel[None, {BLOCKS}](x, y, out)"
    contenders = {
        "NumPy": expression("where(x > y, x, y)", names),
        "torch": expression("where(x > y, x, y)", tensors),
        "C loop": writer(reference.loop("larger_tiled", x, y, out, SIDE), out),
        "tilelab, checks off": statement(launch, names),
        "tilelab, checks on": statement(launch, names, check="warn"),
        "tilelab, checks off, 2 threads": statement(launch, names, threads=2),
        "tilelab, checks on, 2 threads": statement(launch, names, check="warn", threads=2),
    }
    return race(contenders, np.where(x > y, x, y), seconds=5)


def run() -> Iterator[Table]:
    seconds = speeds()
    title = f"{SIDE}x{SIDE} fp32 in 64x128 tiles"
    table = against_numpy(f"{title}: `where(x > y, x, y)`", seconds, {"tilelab, checks off": 5})
    cost = cost_of_checks(seconds["tilelab, checks off"], seconds["tilelab, checks on"])
    table.rows = [
        [*row[:-1], cost] if row[0] == "tilelab, checks on" else row for row in table.rows
    ]
    yield table

    table = Table(f"{title}: threads and memory", ["", "Checks off", "Checks on", "Target (off)"])
    off, on = (
        seconds[f"tilelab, checks {state}"] / seconds[f"tilelab, checks {state}, 2 threads"]
        for state in ("off", "on")
    )
    table.add("Gain from a second thread", ratio(off), ratio(on), verdict("≥ 1.5x", off >= 1.5))
    off, on = (in_new_process(memory_growth, check) / MIB for check in ("off", "warn"))
    table.add(
        f"Growth of peak memory, for {3 * 4 * SIDE**2 // MIB} MiB of tensors",
        f"{off:.2f} MiB",
        f"{on:.2f} MiB",
        verdict("none (< 1 MiB)", off < 1),
    )
    yield table
