"""Hides the attention scores of later keys, in a matrix that the tiles do not divide."""

import numpy as np
import pypto_pro.language as pl

ROWS, COLS = 32, 64
TILE_BYTES = ROWS * COLS * 4
MASK_AT = 4 * TILE_BYTES
KEYS_AT = MASK_AT + ROWS * 32
QUERIES_AT = KEYS_AT + COLS * 4
HIDDEN = -1e30


@pl.jit(auto_mutex=True)
def causal_mask(
    scores: pl.Tensor[[pl.DYNAMIC, pl.DYNAMIC], pl.DT_FP32],
    out: pl.Tensor[[pl.DYNAMIC, pl.DYNAMIC], pl.DT_FP32],
) -> None:
    scores_type = pl.TileType(shape=[ROWS, COLS], dtype=pl.DT_FP32, valid_shape=[-1, -1])
    distances_type = pl.TileType(shape=[ROWS, COLS], dtype=pl.DT_INT32)
    mask_type = pl.TileType(shape=[ROWS, 32], dtype=pl.DT_UINT8)
    keys_type = pl.TileType(shape=[1, COLS], dtype=pl.DT_INT32)
    queries_type = pl.TileType(shape=[ROWS, 1], dtype=pl.DT_INT32, layout=pl.DN)
    queries_as_row_type = pl.TileType(shape=[1, ROWS], dtype=pl.DT_INT32)
    tiles = pl.make_tile_group(type=scores_type, addrs=[0, TILE_BYTES], mutex_ids=[0, 1])
    spare = pl.make_tile_group(type=scores_type, addrs=2 * TILE_BYTES, mutex_ids=[2]).next()
    ahead = pl.make_tile_group(type=distances_type, addrs=3 * TILE_BYTES, mutex_ids=[3]).next()
    visible = pl.make_tile_group(type=mask_type, addrs=MASK_AT, mutex_ids=[4]).next()
    keys = pl.make_tile_group(type=keys_type, addrs=KEYS_AT, mutex_ids=[5]).next()
    queries = pl.make_tile_group(type=queries_type, addrs=QUERIES_AT, mutex_ids=[6]).next()
    as_row = pl.make_tile_group(type=queries_as_row_type, addrs=QUERIES_AT, mutex_ids=[6]).next()
    with pl.section_vector():
        # ahead[r, c] = c - r serves every tile: only the bound depends on where the tile lies.
        pl.fill_index(keys, 0)
        pl.fill_index(as_row, 0)
        pl.expands(ahead, 0)
        pl.expand_add(ahead, ahead, keys, dim=1)
        pl.expand_sub(ahead, ahead, queries, dim=0)
        for top in pl.range(pl.get_block_idx() * ROWS, scores.shape[0], pl.get_block_num() * ROWS):
            for left in pl.range(0, scores.shape[1], COLS):
                rows = pl.min(ROWS, scores.shape[0] - top)
                cols = pl.min(COLS, scores.shape[1] - left)
                tile = tiles.next()
                pl.set_validshape(tile, [rows, cols])
                pl.load(tile, scores, [top, left])
                pl.le(visible, ahead, top - left)
                pl.select(tile, visible, tile, HIDDEN, spare)
                pl.store(out, tile, [top, left])


def main() -> None:
    scores = np.random.default_rng(0).standard_normal((150, 150), np.float32)
    out = np.zeros_like(scores)

    causal_mask[None, 2](scores, out)

    np.testing.assert_array_equal(out, np.where(np.tri(150, dtype=bool), scores, HIDDEN))
    print(f"{scores.shape} causal mask agrees with NumPy: {(out == HIDDEN).sum()} scores hidden.")


if __name__ == "__main__":
    main()
