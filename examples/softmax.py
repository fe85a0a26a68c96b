"""Softmax over each row of a matrix with any number of rows and up to 1024 columns."""

import numpy as np
import pypto_pro.language as pl

TILE_ROWS, MAX_COLS = 16, 1024
TILE_BYTES = TILE_ROWS * MAX_COLS * 4


@pl.jit(auto_mutex=True)
def softmax(
    x: pl.Tensor[[pl.DYNAMIC, pl.DYNAMIC], pl.DT_FP32],
    out: pl.Tensor[[pl.DYNAMIC, pl.DYNAMIC], pl.DT_FP32],
) -> None:
    band = pl.TileType(shape=[TILE_ROWS, MAX_COLS], dtype=pl.DT_FP32, valid_shape=[-1, -1])
    column = pl.TileType(shape=[TILE_ROWS, 1], dtype=pl.DT_FP32, layout=pl.DN, valid_shape=[-1, -1])
    # Two buffers, so that the device can move one band while it computes on the other.
    bands = pl.make_tile_group(type=band, addrs=[0, TILE_BYTES], mutex_ids=[0, 1])
    spares = pl.make_tile_group(type=band, addrs=2 * TILE_BYTES, mutex_ids=[2])
    columns = pl.make_tile_group(type=column, addrs=3 * TILE_BYTES, mutex_ids=[3])
    with pl.section_vector():
        spare = spares.next()
        per_row = columns.next()
        first = pl.get_block_idx() * TILE_ROWS
        for top in pl.range(first, x.shape[0], pl.get_block_num() * TILE_ROWS):
            rows = pl.min(TILE_ROWS, x.shape[0] - top)
            values = bands.next()
            pl.set_validshape(values, [rows, x.shape[1]])
            pl.set_validshape(per_row, [rows, 1])
            pl.load(values, x, [top, 0])
            pl.maximum(per_row, values, spare, dim=0)  # dim=0 gives one result for each row.
            pl.expand_sub(values, values, per_row, dim=0)
            pl.exp(values, values)
            pl.sum(per_row, values, spare, dim=0)
            pl.expand_div(values, values, per_row, dim=0)
            pl.store(out, values, [top, 0])


def main() -> None:
    # Without the subtraction of the maximum, these would overflow exp.
    x = np.random.default_rng(0).normal(100, 3, (101, 777)).astype(np.float32)
    out = np.zeros_like(x)

    softmax[None, 4](x, out)

    weights = np.exp(x.astype(np.float64))
    expected = weights / weights.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(out, expected, rtol=1e-5)
    print(f"{x.shape} softmax agrees with NumPy to a relative {abs(out / expected - 1).max():.1e}.")


if __name__ == "__main__":
    main()
