"""Caps readings at their limits: `gt` packs one bit per element, and `select` follows the bits."""

import numpy as np
import pypto_pro.language as pl

ROWS, COLS = 4, 16


@pl.jit()
def cap(
    readings: pl.Tensor[[ROWS, COLS], pl.DT_INT16],
    limits: pl.Tensor[[ROWS, COLS], pl.DT_INT16],
    bits: pl.Tensor[[ROWS, COLS // 8], pl.DT_UINT8],
    capped: pl.Tensor[[ROWS, COLS], pl.DT_INT16],
) -> None:
    data = pl.TileType(shape=[ROWS, COLS], dtype=pl.DT_INT16)
    packed = pl.TileType(shape=[ROWS, 32], dtype=pl.DT_UINT8)  # A tile's row is 32 bytes or more.
    value = pl.make_tile_group(type=data, addrs=0x000, mutex_ids=[0]).next()
    limit = pl.make_tile_group(type=data, addrs=0x100, mutex_ids=[1]).next()
    too_high = pl.make_tile_group(type=packed, addrs=0x200, mutex_ids=[2]).next()
    with pl.section_vector():
        pl.load(value, readings, [0, 0])
        pl.load(limit, limits, [0, 0])
        pl.gt(too_high, value, limit)
        pl.select(value, too_high, limit, value, value)
        pl.store(capped, value, [0, 0])
        pl.set_validshape(too_high, [ROWS, COLS // 8])
        pl.store(bits, too_high, [0, 0])


def main() -> None:
    readings = np.random.default_rng(0).integers(0, 100, (ROWS, COLS), dtype=np.int16)
    limits = np.repeat(np.array([[20], [40], [60], [80]], np.int16), COLS, axis=1)
    bits = np.zeros((ROWS, COLS // 8), np.uint8)
    capped = np.zeros_like(readings)

    cap(readings, limits, bits, capped)

    print(f"readings\n{readings}\n\nlimit of each row: {limits[:, 0]}\n")
    print("mask: its bytes, then its bits in column order (lowest bit first)")
    for row in bits:
        print(f"  {row.tobytes().hex(' ')}   {np.unpackbits(row, bitorder='little')}")
    print(f"\ncapped\n{capped}")
    np.testing.assert_array_equal(bits, np.packbits(readings > limits, axis=1, bitorder="little"))
    np.testing.assert_array_equal(capped, np.minimum(readings, limits))
    print("\nBoth agree with NumPy.")


if __name__ == "__main__":
    main()
