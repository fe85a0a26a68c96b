"""A histogram of bytes, by SIMT threads that count with atomics.

Each vector core counts its own row in a tile, and then adds that tile to the result.
"""

import numpy as np
import pypto_pro.language as pl

BINS = 256
THREADS = 512
CORES = 4
PER_CORE = 5000


@pl.vector_function(mode="simt", max_threads=THREADS)
def count_row(totals, counts, values):
    thread = pl.simt.linear_thread_idx()
    if thread < BINS:
        counts[0, thread] = 0
    pl.simt.syncthreads()  # Without either barrier, tilelab reports a simt-race.

    row = pl.simt.block_idx().x
    for column in pl.range(thread, PER_CORE, THREADS):
        pl.simt.atomic_add(counts, [0, values[row, column]], 1)
    pl.simt.syncthreads()

    if thread < BINS:
        pl.simt.atomic_add(totals, [thread], counts[0, thread])


@pl.jit()
def histogram(
    values: pl.Tensor[[CORES, PER_CORE], pl.DT_UINT8], totals: pl.Tensor[[BINS], pl.DT_INT32]
) -> None:
    counts = pl.make_tile(pl.TileType(shape=[1, BINS], dtype=pl.DT_INT32), addr=0)
    with pl.section_vector():
        count_row[THREADS](totals, counts, values)


def main() -> None:
    values = np.random.default_rng(0).binomial(255, 0.4, (CORES, PER_CORE)).astype(np.uint8)
    totals = np.zeros(BINS, np.int32)

    histogram[None, CORES](values, totals)

    np.testing.assert_array_equal(totals, np.bincount(values.ravel(), minlength=BINS))
    print(f"The counts of {values.size} bytes agree with NumPy.")


if __name__ == "__main__":
    main()
