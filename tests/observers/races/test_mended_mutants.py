"""With a broken sync, pasting the hints ends in a clean kernel with the right numbers."""

import random
import re

import numpy as np
import pytest

from helpers.checking import launch, may_hang, source_of
from helpers.pasting import mend
from helpers.sync_kernels import (
    CONSUMER,
    CUBE,
    DOUBLE_BUFFERED,
    FINISHER,
    FUNCTION,
    HELPERS,
    KERNELS,
    LOCKED_FUNCTION,
    PREPARER,
    PRODUCER,
    mutants_of,
    spelt_out,
    without,
)


def numbers():
    return (np.arange(64 * 64, dtype=np.float32) % 7).reshape(64, 64)


def expected_of(name):
    x, y = numbers(), np.zeros((64, 64), np.float32)
    squares = x[:, :16].reshape(4, 16, 16)
    if name in ("cube", "cube to vector"):
        y[:, :16] = (squares @ squares).reshape(64, 16)
    elif name == "vector to cube":
        y[:, :16], y[:, 16:32] = 4 * (squares @ squares).reshape(64, 16), 2 * x[:, :16]
    elif name == "cube events":
        y[:2, :32] = np.tile(x[:2, :8], 4)
        y[:2, :32:8] += [1, 2, 3, 4]
    else:
        y = np.roll(2 * x, 32 * (name == "barriers"), axis=0)
    return y


ALL_KERNELS = KERNELS | {
    "vector function": (FUNCTION.replace("CALL", "twice(b, a, staged)"), None, 1),
    "locked vector function": (LOCKED_FUNCTION, None, 1),
    "simt": (FUNCTION.replace("CALL", "twice_by_threads[64](b, a)"), None, 1),
    "double buffered": (DOUBLE_BUFFERED, None, 1),
    "cube": (None, CUBE, 1),
    "cube to vector": (CONSUMER, PRODUCER, 1),
    "vector to cube": (PREPARER, FINISHER, 1),
}


def mutated_sources(name):
    vector, cube, _ = ALL_KERNELS[name]
    rng = random.Random(0)
    for mutant in mutants_of(vector, rng):
        yield HELPERS + source_of(mutant, cube)
    for mutant in mutants_of(cube, rng, on_cube=True):
        yield HELPERS + source_of(vector, mutant)
    source = HELPERS + source_of(vector, cube)
    whole_signals = {
        *(rf"(?:src|dst)\({pair}" for pair in re.findall(r" src\((\w+, \w+)", source)),
        *(rf"(?:post|wait)\(\w+, {event}\b" for event in re.findall(r" post\(\w+, (\d)", source)),
        *(
            r"vf\.mem_bar.*" + mode
            for mode in ("VST_VLD", "VST_VST", "")
            if "twice(" in (vector or "")
        ),
        r"(?:src|dst|post|wait|lock|unlock|pl\.system\.\w+)\(",
    }
    for pattern in sorted(whole_signals):
        if without(source, pattern) != source:
            yield without(source, pattern)
    for ids in re.finditer(r"(?<=square\()\w+, 0, (\[[\d, ]+\])", source):
        yield source[: ids.start(1)] + "None" + source[ids.end(1) :]
    for ids in re.finditer(r"slots\((\d+), \[\d, \d\]\)", source):
        group = (
            f"pl.make_tile_group(type=pl.TileType([8, 64], pl.DT_FP32), addrs={ids[1]}, depth=2)"
        )
        yield source[: ids.start()] + group + source[ids.end() :]


class Runs:
    def __init__(self, name):
        self.blocks = ALL_KERNELS[name][2]

    def check(self, source):
        self.y = np.zeros((64, 64), np.float32)
        return launch(source, numbers(), self.y, blocks=self.blocks)


@pytest.mark.parametrize("name", ALL_KERNELS)
def test_the_original_is_clean_and_right(name):
    runs = Runs(name)

    found = runs.check(spelt_out(HELPERS + source_of(*ALL_KERNELS[name][:2])))

    assert not found, str(found)
    np.testing.assert_array_equal(runs.y, expected_of(name))


@may_hang
@pytest.mark.parametrize("name", ALL_KERNELS)
def test_pasting_the_hints_mends_every_mutant(name):
    runs, mended, failures = Runs(name), 0, []
    for source in map(spelt_out, mutated_sources(name)):
        pasted, left = mend(source, runs.check)
        mended += pasted != source
        if left or not np.array_equal(runs.y, expected_of(name)):
            failures.append(f"{pasted[pasted.index('@pl.jit') :]}{left}")

    assert not failures, "\n\n".join(failures)
    assert mended >= 4
