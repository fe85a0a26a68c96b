"""RMS normalisation in a vector function, which keeps each row's sum in a register."""

import numpy as np
import pypto_pro.language as pl
from pypto_pro.language import Vf as vf

FEATURES, EPSILON = 200, 1e-6
TILE_ROWS, TILE_COLS = 16, 256
TILE_BYTES = TILE_ROWS * TILE_COLS * 4
SHARE = 1 / FEATURES  # A vector function cannot divide scalars.
LANES = 64  # Of fp32 in a register.


@pl.vector_function
def normalise(values, weights, rows):
    every = vf.create_mask(dtype=pl.DT_FP32)
    for row in pl.range(rows):
        squares = vf.full(0.0, dtype=pl.DT_FP32)
        for col in pl.range(0, FEATURES, LANES):
            valid = vf.update_mask(FEATURES - col, dtype=pl.DT_FP32)
            x = vf.load_align(values, row * TILE_COLS + col)
            # Only the product is masked: a masked sum would clear the lanes beyond the row's end.
            square = vf.mul(x, x, valid)
            squares = vf.add(squares, square, every)
        total = vf.reduce_sum(squares, every)
        total = vf.full(total, every)  # From lane 0 to all lanes.
        mean = vf.muls(total, SHARE, every)
        mean = vf.adds(mean, EPSILON, every)
        rms = vf.sqrt(mean, every)
        for col in pl.range(0, FEATURES, LANES):
            valid = vf.update_mask(FEATURES - col, dtype=pl.DT_FP32)
            x = vf.load_align(values, row * TILE_COLS + col)
            weight = vf.load_align(weights, col)
            y = vf.div(x, rms, valid)
            y = vf.mul(y, weight, valid)
            vf.store_align(values + (row * TILE_COLS + col), y, valid)


@pl.jit(auto_mutex=True)
def rms_norm(
    x: pl.Tensor[[pl.DYNAMIC, FEATURES], pl.DT_FP32],
    weight: pl.Tensor[[1, FEATURES], pl.DT_FP32],
    out: pl.Tensor[[pl.DYNAMIC, FEATURES], pl.DT_FP32],
) -> None:
    band = pl.TileType(shape=[TILE_ROWS, TILE_COLS], dtype=pl.DT_FP32, valid_shape=[-1, -1])
    line = pl.TileType(shape=[1, TILE_COLS], dtype=pl.DT_FP32, valid_shape=[1, FEATURES])
    bands = pl.make_tile_group(type=band, addrs=[0, TILE_BYTES], mutex_ids=[0, 1])
    lines = pl.make_tile_group(type=line, addrs=2 * TILE_BYTES, mutex_ids=[2])
    with pl.section_vector():
        weights = lines.next()
        pl.load(weights, weight, [0, 0])
        first = pl.get_block_idx() * TILE_ROWS
        for top in pl.range(first, x.shape[0], pl.get_block_num() * TILE_ROWS):
            rows = pl.min(TILE_ROWS, x.shape[0] - top)
            values = bands.next()
            pl.set_validshape(values, [rows, FEATURES])
            pl.load(values, x, [top, 0])
            normalise(values, weights, rows)
            pl.store(out, values, [top, 0])


def main() -> None:
    random = np.random.default_rng(0)
    x = random.standard_normal((101, FEATURES), np.float32)
    weight = random.standard_normal((1, FEATURES), np.float32)
    out = np.zeros_like(x)

    rms_norm[None, 4](x, weight, out)

    mean_square = np.square(x, dtype=np.float64).mean(axis=1, keepdims=True)
    expected = x / np.sqrt(mean_square + EPSILON) * weight
    np.testing.assert_allclose(out, expected, rtol=1e-5)
    print(
        f"{x.shape} RMS norm agrees with NumPy to a relative {abs(out / expected - 1).max():.1e}."
    )


if __name__ == "__main__":
    main()
