"""tilelab-exec, and a kernel to run with it. TILELAB_EXEC names another build of it."""

import os
import signal

import numpy as np
import pypto_pro.language as pl

from helpers import ROOT

EXEC = ROOT / os.environ.get("TILELAB_EXEC", "build/dev/tilelab-exec")
VEC = pl.MemorySpace.Vec
X = np.random.default_rng(0).standard_normal((4, 32), np.float32)


@pl.jit(auto_mutex=True)
def spread(
    x: pl.Tensor[[4, 32], pl.DT_FP32],
    first: pl.Tensor[[4, 32], pl.DT_FP32],
    each: pl.Tensor[[pl.DYNAMIC, 32], pl.DT_FP32],
):
    """Block 0 copies x to `first`, and every block copies it to its own rows of `each`."""
    tile_type = pl.TileType(shape=[4, 32], dtype=pl.DT_FP32, target_memory=VEC)
    tiles = pl.make_tile_group(type=tile_type, addrs=0, mutex_ids=[0])
    with pl.section_vector():
        pl.load(tiles.current(), x, [0, 0])
        if pl.get_block_idx() == 0:
            pl.store(first, tiles.current(), [0, 0])
        pl.store(each, tiles.current(), [pl.get_block_idx() * 4, 0])


def hear_ctrl_c():
    """A shell starts its background jobs deaf to it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
