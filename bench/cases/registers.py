"""Vector functions on one thread: a single op, a leaky ReLU and a softmax."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from bench import reference, register_kernels
from bench.register_kernels import ADDS, LANES, SIZE, SLOPE
from bench.table import Table, cost_of_checks, duration, ratio, verdict
from bench.timing import Contender, expression, race, statement, writer

OFF, ON = "tilelab, checks off", "tilelab, checks on"


def compared(title: str, seconds: dict[str, float], rival: str, least: float) -> Table:
    """`least` is the target for the speed over the rival."""
    table = Table(title, ["Run by", "Time", f"Speed over {rival}", "Target"])
    targets = {
        OFF: verdict(f"≥ {least:.2g}x", seconds[rival] / seconds[OFF] >= least),
        ON: cost_of_checks(seconds[OFF], seconds[ON], 3),
    }
    for name, time in seconds.items():
        table.add(name, duration(time), ratio(seconds[rival] / time), targets.get(name, ""))
    return table


def one_add() -> Table:
    x = np.arange(LANES, dtype=np.float32)[None]
    out = np.empty_like(x)
    launch = functools.partial(register_kernels.add_chain, x, out)
    contenders = {
        "C interpreter": writer(reference.loop("add_chain", x, out), out),
        OFF: writer(launch, out),
        ON: writer(launch, out, check="warn"),
    }
    seconds = {name: time / ADDS for name, time in race(contenders, x * (ADDS + 1)).items()}
    return compared("One `vf.add` of fp32", seconds, "C interpreter", 1 / 1.5)


def in_bands(function: object, x: NDArray[Any]) -> dict[str, Contender]:
    names = {"x": x, "out": np.empty_like(x), "kernel": register_kernels.make_banded(function)}
    return {
        OFF: statement("kernel(x, out)", names),
        ON: statement("kernel(x, out)", names, check="warn"),
    }


def leaky_relu(x: NDArray[Any]) -> Table:
    numpy = expression(f"where(x > 0, x, x * {SLOPE})", {"x": x, "where": np.where})
    seconds = race({"NumPy": numpy, **in_bands(register_kernels.leaky_relu, x)}, numpy.result())
    return compared(f"`vf` leaky ReLU of {SIZE}x{SIZE} fp32", seconds, "NumPy", 5)


def softmax(x: NDArray[Any]) -> Table:
    rival = expression("softmax(x, 1)", {"x": torch.from_numpy(x), "softmax": torch.softmax})
    weights = np.exp(x.astype(np.float64))
    seconds = race(
        {"torch": rival, **in_bands(register_kernels.softmax, x)},
        weights / weights.sum(1, keepdims=True),
        tolerance=1e-5,
    )
    return compared(f"`vf` softmax of {SIZE}x{SIZE} fp32", seconds, "torch", 1 / 4)


def run() -> Iterator[Table]:
    x = np.random.default_rng(0).standard_normal((SIZE, SIZE), np.float32)
    yield one_add()
    yield leaky_relu(x)
    yield softmax(x)
