"""One tile's load, compare, select and store, with the Python call."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from bench import kernels, reference
from bench.table import Table, against_numpy
from bench.timing import expression, race, statement, writer


def measure(
    title: str, kernel: Any, c_loop: str, condition: str, inputs: dict[str, Any], target: float
) -> Table:
    arrays = {**inputs, "out": np.empty_like(inputs["x"])}
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    launch = f"kernel({', '.join(arrays)})"
    where = f"where({condition}, x, y)"
    numpy = expression(where, {**arrays, "where": np.where})
    on_tensors = statement(launch, {**tensors, "kernel": kernel})
    contenders = {
        "NumPy": numpy,
        "torch": expression(where, {**tensors, "where": torch.where}),
        "C loop, without a call": writer(reference.loop(c_loop, *arrays.values()), arrays["out"]),
        "tilelab, checks off": statement(launch, {**arrays, "kernel": kernel}),
        "tilelab, checks on": statement(launch, {**arrays, "kernel": kernel}, check="warn"),
        "tilelab, checks off, torch tensors": writer(on_tensors.work, arrays["out"]),
    }
    seconds = race(contenders, numpy.result())
    return against_numpy(f"{title}: `{where}`", seconds, {"tilelab, checks off": target})


def run() -> Iterator[Table]:
    random = np.random.default_rng(0)
    inputs: dict[str, Any] = {name: random.standard_normal((64, 64), np.float32) for name in "xy"}
    yield measure("64x64 fp32", kernels.make_larger(), "larger_64x64", "x > y", inputs, 2.5)

    inputs = {name: random.standard_normal((64, 128), np.float32) for name in "xy"}
    inputs["gate"] = random.standard_normal((64, 128)).astype(np.float16)
    yield measure("64x128 fp32, fp16 gate", kernels.gated, "gated_64x128", "gate > 0", inputs, 5)
