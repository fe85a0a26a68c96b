"""How the checker's time and memory grow with the work."""

import time
from collections.abc import Iterator

import numpy as np

import tilelab
from bench import kernels
from bench.cases.large_tensors import MIB, peak_memory
from bench.table import Table, duration, ratio, verdict
from bench.timing import in_new_process

BLOCKS = 4
TILES = 20_000
# Allows for noise, a search tree's logarithm, and free memory that the small run finds mapped.
ABOUT_TENFOLD = 13
TARGET = f"about 10x (≤ {ABOUT_TENFOLD}x)"


def launch(tiles: int, tall: bool) -> tuple[float, int]:
    """Seconds, and bytes by which the peak rose. Tiny tiles make the checker's share large."""
    shape = (2 * tiles // 100, 800) if tall else (2 * BLOCKS, 8 * tiles // BLOCKS)
    x, out = np.full(shape, 1, np.float32), np.full(shape, 2, np.float32)
    with tilelab.options(check="error", threads=1):
        kernels.copy_in_small_tiles[BLOCKS](x[:2, :8].copy(), out[:2, :8].copy())
        before, start = peak_memory(), time.perf_counter()
        kernels.copy_in_small_tiles[BLOCKS](x, out)
        seconds, growth = time.perf_counter() - start, peak_memory() - before
    if not np.array_equal(x, out):
        raise SystemExit("the copy is wrong")
    return seconds, growth


def memory(tiles: int, tall: bool) -> float:
    return launch(tiles, tall)[1]


def run() -> Iterator[Table]:
    header = ["Tensor", "Cost", f"{TILES:,} tiles", f"{10 * TILES:,} tiles", "Growth", "Target"]
    table = Table("The checker at ten times the work: a copy in 2x8 tiles", header)
    for name, tall in (("many rows", True), ("8 long rows", False)):
        small, large = (min(launch(n, tall)[0] for _ in range(5)) for n in (TILES, 10 * TILES))
        target = verdict(TARGET, large <= ABOUT_TENFOLD * small)
        table.add(name, "time", duration(small), duration(large), ratio(large / small), target)
        small, large = (in_new_process(memory, n, tall) / MIB for n in (TILES, 10 * TILES))
        target = verdict(TARGET, large <= ABOUT_TENFOLD * small)
        table.add(
            name, "memory", f"{small:.1f} MiB", f"{large:.1f} MiB", ratio(large / small), target
        )
    yield table
