"""Findings as data."""

import numpy as np
import pypto_pro.language as pl

import tilelab

TILE = pl.TileType(shape=[8, 64], dtype=pl.DT_FP32, target_memory=pl.MemorySpace.Vec)


@pl.jit(auto_mutex=False)
def shift(x: pl.Tensor[[8, 64], pl.DT_FP32]):
    t = pl.make_tile(TILE, addr=0, size=2048)
    with pl.section_vector():
        pl.load(t, x, [0, 0])
        pl.sub(t, t, 1.0)


def test_check_returns_both_sides_whatever_the_setting():
    for mode in ("off", "warn", "error"):
        with tilelab.options(check=mode):
            (race,) = tilelab.check(shift[None, 1], x=np.ones((8, 64), np.float32))
        assert (race.code, race.place.text) == ("pipe-race", "pl.sub(t, t, 1.0)")
        assert race.other_place.text == "pl.load(t, x, [0, 0])"
        assert (race.memory, race.first_byte, race.end_byte) == ("Vec", 0, 2048)
