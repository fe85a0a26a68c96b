"""Layer normalisation of any number of rows, each narrower than its tile."""

import numpy as np
import pypto_pro.language as pl

FEATURES, EPSILON = 200, 1e-5
TILE_ROWS, TILE_COLS = 16, 256
ROW_BYTES = TILE_COLS * 4
TILE_BYTES = TILE_ROWS * ROW_BYTES
PARAMETERS_AT = 4 * TILE_BYTES
STATISTIC_AT = PARAMETERS_AT + 2 * ROW_BYTES


@pl.jit(auto_mutex=True)
def layer_norm(
    x: pl.Tensor[[pl.DYNAMIC, FEATURES], pl.DT_FP32],
    weight: pl.Tensor[[1, FEATURES], pl.DT_FP32],
    bias: pl.Tensor[[1, FEATURES], pl.DT_FP32],
    out: pl.Tensor[[pl.DYNAMIC, FEATURES], pl.DT_FP32],
) -> None:
    band_type = pl.TileType(shape=[TILE_ROWS, TILE_COLS], dtype=pl.DT_FP32, valid_shape=[-1, -1])
    parameter_type = pl.TileType(shape=[1, TILE_COLS], dtype=pl.DT_FP32, valid_shape=[1, FEATURES])
    column_type = pl.TileType(
        shape=[TILE_ROWS, 1], dtype=pl.DT_FP32, layout=pl.DN, valid_shape=[-1, -1]
    )
    column_as_row_type = pl.TileType(shape=[1, TILE_ROWS], dtype=pl.DT_FP32, valid_shape=[-1, -1])
    bands = pl.make_tile_group(type=band_type, addrs=[0, TILE_BYTES], mutex_ids=[0, 1])
    work = pl.make_tile_group(
        type=band_type, addrs=[2 * TILE_BYTES, 3 * TILE_BYTES], mutex_ids=[2, 3]
    )
    parameters = pl.make_tile_group(
        type=parameter_type, addrs=[PARAMETERS_AT, PARAMETERS_AT + ROW_BYTES], mutex_ids=[4, 5]
    )
    # Reductions write a column, but elementwise ops need rows: two views share bytes and a mutex.
    columns = pl.make_tile_group(type=column_type, addrs=STATISTIC_AT, mutex_ids=[6])
    columns_as_rows = pl.make_tile_group(type=column_as_row_type, addrs=STATISTIC_AT, mutex_ids=[6])
    with pl.section_vector():
        scale = parameters.next()
        shift = parameters.next()
        squares = work.next()
        spare = work.next()
        column = columns.next()
        as_row = columns_as_rows.next()
        pl.load(scale, weight, [0, 0])
        pl.load(shift, bias, [0, 0])
        first = pl.get_block_idx() * TILE_ROWS
        for top in pl.range(first, x.shape[0], pl.get_block_num() * TILE_ROWS):
            rows = pl.min(TILE_ROWS, x.shape[0] - top)
            values = bands.next()
            pl.set_validshape(values, [rows, FEATURES])
            pl.set_validshape(squares, [rows, FEATURES])
            pl.set_validshape(column, [rows, 1])
            pl.set_validshape(as_row, [1, rows])
            pl.load(values, x, [top, 0])

            pl.sum(column, values, spare, dim=0)
            pl.div(as_row, as_row, FEATURES)
            pl.expand_sub(values, values, column, dim=0)

            pl.mul(squares, values, values)
            pl.sum(column, squares, spare, dim=0)
            pl.div(as_row, as_row, FEATURES)
            pl.add(as_row, as_row, EPSILON)
            pl.sqrt(as_row, as_row)
            pl.expand_div(values, values, column, dim=0)

            pl.expand_mul(values, values, scale, dim=1)
            pl.expand_add(values, values, shift, dim=1)
            pl.store(out, values, [top, 0])


def main() -> None:
    random = np.random.default_rng(0)
    x = random.normal(3, 2, (107, FEATURES)).astype(np.float32)
    weight, bias = random.standard_normal((2, 1, FEATURES), np.float32)
    out = np.zeros_like(x)

    layer_norm[None, 2](x, weight, bias, out)

    centred = x - x.mean(axis=1, dtype=np.float64, keepdims=True)
    expected = centred / np.sqrt(centred.var(axis=1, keepdims=True) + EPSILON) * weight + bias
    np.testing.assert_allclose(out, expected, rtol=1e-5, atol=1e-5)
    print(f"{x.shape} layer norm agrees with NumPy to {abs(out - expected).max():.1e}.")


if __name__ == "__main__":
    main()
