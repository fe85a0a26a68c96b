"""The kernel of examples/flash_attention.py, on one thread."""

import runpy
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from bench.table import Table, duration, ratio, verdict
from bench.timing import expression, race, statement

EXAMPLE = Path(__file__).parents[2] / "examples/flash_attention.py"
HEADS, LENGTH, DIM = 4, 1024, 64
MOST_CHECK_COST = 2


def run() -> Iterator[Table]:
    rng = np.random.default_rng(0)
    q, k = rng.standard_normal((2, HEADS, LENGTH, DIM)).astype(np.float16)
    # Away from zero, so that a relative tolerance suits every result.
    v = rng.uniform(1, 2, q.shape).astype(np.float16)
    names = {"q": q, "k": k, "v": v, "out": np.empty_like(q)}
    names["kernel"] = runpy.run_path(str(EXAMPLE))["flash_attention"]
    # torch takes its fused path only with a batch axis.
    halves = [torch.from_numpy(x)[None] for x in (q, k, v)]
    tensors = {"halves": halves, "floats": [x.float() for x in halves]}
    attend = {"attend": torch.nn.functional.scaled_dot_product_attention, **tensors}
    contenders = {
        "torch, fp32": expression("attend(*floats)[0]", attend),
        "torch, fp16": expression("attend(*halves)[0]", attend),
        "tilelab, checks off": statement("kernel(q, k, v, out)", names),
        "tilelab, checks on": statement("kernel(q, k, v, out)", names, check="warn"),
    }
    weights = np.exp(q.astype(np.float64) @ k.astype(np.float64).swapaxes(1, 2) * DIM**-0.5)
    seconds = race(contenders, weights / weights.sum(2, keepdims=True) @ v, tolerance=2e-3)

    table = Table(
        f"Attention of {HEADS} heads, {LENGTH}x{DIM} fp16, beside scaled_dot_product_attention",
        ["Run by", "Time", "Speed over torch in fp32", "Target"],
    )
    cost = seconds["tilelab, checks on"] / seconds["tilelab, checks off"]
    target = verdict(f"{ratio(cost)} checks off, ≤ {MOST_CHECK_COST}x", cost <= MOST_CHECK_COST)
    for name, time in seconds.items():
        gain = ratio(seconds["torch, fp32"] / time)
        table.add(name, duration(time), gain, target if name.endswith("on") else "")
    yield table
