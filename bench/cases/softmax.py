"""The kernel of examples/softmax.py, on one thread."""

import runpy
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from bench.table import Table, cost_of_checks, duration, ratio, verdict
from bench.timing import expression, race, statement

EXAMPLE = Path(__file__).parents[2] / "examples/softmax.py"
ROWS, COLS = 4096, 1024
TARGET = 0.7
IN_NUMPY = """
subtract(x, x.max(1, keepdims=True), out)
exp(out, out)
divide(out, out.sum(1, keepdims=True), out)
"""


def run() -> Iterator[Table]:
    x = np.random.default_rng(0).standard_normal((ROWS, COLS), np.float32)
    names = {"x": x, "out": np.empty_like(x), "kernel": runpy.run_path(str(EXAMPLE))["softmax"]}
    tensors = {"x": torch.from_numpy(x), "softmax": torch.softmax}
    contenders = {
        "NumPy": statement(IN_NUMPY, {**vars(np), **names}),
        "torch": expression("softmax(x, 1)", tensors),
        "tilelab, checks off": statement("kernel(x, out)", names),
        "tilelab, checks on": statement("kernel(x, out)", names, check="warn"),
    }
    weights = np.exp(x.astype(np.float64))
    seconds = race(contenders, weights / weights.sum(1, keepdims=True), tolerance=1e-5)

    table = Table(
        f"Softmax of {ROWS}x{COLS} fp32", ["Run by", "Time", "Speed over torch", "Target"]
    )
    for name, time in seconds.items():
        gain = seconds["torch"] / time
        target = verdict(f"≥ {TARGET}x", gain >= TARGET) if name.endswith("off") else ""
        if name.endswith("checks on"):
            target = cost_of_checks(seconds["tilelab, checks off"], time)
        table.add(name, duration(time), ratio(gain), target)
    yield table
