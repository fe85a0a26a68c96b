"""`gt` alone, from two 64x128 tiles to mask bits, for each dtype."""

import functools
from collections.abc import Iterator
from typing import Any

import ml_dtypes
import numpy as np
import torch
from numpy.typing import NDArray

from bench import kernels, reference
from bench.table import Table, duration, ratio, verdict
from bench.timing import Contender, expression, race, writer

# In the order of `element` in compare_select.c.
DTYPES: dict[str, Any] = {
    **{f"{sign}int{n}".upper(): f"{sign}int{n}" for n in (8, 16, 32, 64) for sign in ("", "u")},
    "FP16": np.float16,
    "BF16": ml_dtypes.bfloat16,
    "FP32": np.float32,
}


def random_tile(random: np.random.Generator, dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype.kind in "iu":
        return random.integers(0, 256, (64, 128 * dtype.itemsize), np.uint8).view(dtype)
    return random.standard_normal((64, 128)).astype(dtype)


def torch_contender(x: NDArray[Any], y: NDArray[Any]) -> Contender | None:
    """torch cannot pack bits, so it is timed to booleans. It lacks `>` for wide unsigned types."""
    if x.dtype.kind == "u" and x.itemsize > 1:
        return None
    dtype = getattr(torch, x.dtype.name)
    a, b = (torch.from_numpy(array.view(np.uint8)).view(dtype) for array in (x, y))
    work = expression("a > b", {"a": a, "b": b}).work
    return Contender(work, lambda: np.packbits((a > b).numpy(), 1, "little"))


def measure(name: str, random: np.random.Generator) -> dict[str, float]:
    x, y = (random_tile(random, np.dtype(DTYPES[name])) for _ in range(2))
    out = np.empty((64, 16), np.uint8)
    launch = functools.partial(kernels.make_repeated_gt(f"DT_{name}"), x, y, out)
    numpy = expression("packbits(x > y, 1, 'little')", {"x": x, "y": y, "packbits": np.packbits})
    contenders = {
        "NumPy": numpy,
        "C loop": writer(reference.loop("gt_64x128", x, y, out, list(DTYPES).index(name)), out),
        "Checks off": writer(launch, out),
        "Checks on": writer(launch, out, check="warn"),
    }
    if with_torch := torch_contender(x, y):
        contenders["torch"] = with_torch
    return race(contenders, numpy.result(), seconds=0.7)


def run() -> Iterator[Table]:
    random = np.random.default_rng(0)
    columns = ["NumPy", "torch", "C loop", "Checks off", "Checks on"]
    table = Table("`gt` on a 64x128 tile", ["dtype", *columns, "Off / C loop", "Target"])
    for name in DTYPES:
        seconds = measure(name, random)
        cost = seconds["Checks off"] / seconds["C loop"]
        times = [duration(seconds[column]) if column in seconds else "" for column in columns]
        target = verdict("≤ 1.25x", cost <= 1.25) if reference.has_intrinsics() else ""
        table.add(name, *times, ratio(cost), target)
    yield table
