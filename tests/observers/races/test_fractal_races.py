"""Races on tiles in fractal layouts are exact to the byte, though strips are recorded together."""

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab


@pytest.mark.parametrize("layout", [pl.NZ, pl.ZN])
@pytest.mark.parametrize("address", range(0, 3584, 512))
def test_only_the_valid_lines_of_each_strip_can_race(layout, address):
    """Three strips, the last one short, are 1024 bytes apart. Half of each is valid."""
    step = 1 if layout == pl.NZ else -1
    shape, valid, order = [32, 48][::step], [16, 40][::step], [0, 1][::step]

    @pl.jit()
    def kernel(x: pl.Tensor[[16, 48], pl.DT_FP16]):
        wide_type = pl.TileType(shape, pl.DT_FP16, pl.MemorySpace.Mat, valid, layout)
        wide = pl.make_tile(wide_type, addr=0)
        small = pl.make_tile(pl.TileType([16, 16], pl.DT_FP16, pl.MemorySpace.Mat), addr=address)
        with pl.section_cube():
            pl.load(wide, x, [0, 0], order=order)
            pl.load(small, x, [0, 0])

    findings = tilelab.check(kernel, np.ones((16, 48), np.float16))

    assert [f.code for f in findings] == ["pipe-race"] * (address in (0, 1024, 2048))
