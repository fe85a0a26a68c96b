"""Correct kernels, each with one of its syncs removed or misdirected. Every mutant is caught."""

import random

import numpy as np
import pytest

from helpers.checking import codes, may_hang, ramp
from helpers.sync_kernels import KERNELS, mutants_of


@pytest.mark.parametrize("name", KERNELS)
def test_the_original_is_right(name):
    x, y = ramp(), np.zeros((64, 64), np.float32)
    expected = 2 * ramp()
    if name == "barriers":
        expected = np.roll(expected, 32, axis=0)
    if name == "cube events":
        expected[:] = 0
        expected[:2, :32] = np.tile(x[:2, :8], 4)
        expected[:2, :32:8] += [1, 2, 3, 4]

    assert codes(*KERNELS[name], arguments=(x, y)) == []
    np.testing.assert_array_equal(y, expected)


@may_hang
@pytest.mark.parametrize("name", KERNELS)
def test_every_mutant_is_caught(name):
    vector, cube, blocks = KERNELS[name]
    rng = random.Random(0)
    mutants = [(mutant, cube) for mutant in mutants_of(vector, rng)]
    mutants += [(vector, mutant) for mutant in mutants_of(cube, rng, on_cube=True)]

    survivors = [mutant for mutant in mutants if codes(*mutant, blocks) in ([], ["unwritten"])]

    assert len(mutants) >= 12
    assert survivors == []
