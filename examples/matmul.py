"""A blocked fp16 matrix product of any size, with fp32 sums."""

import importlib.util

import numpy as np
import pypto_pro.language as pl
from numpy.typing import NDArray

TILE = 128
TILE_BYTES = TILE * TILE * 2


def square(dtype, space):
    # With compact=1, moves and stores lay out a tail as the product expects it.
    return pl.TileType(
        shape=[TILE, TILE], dtype=dtype, target_memory=space, valid_shape=[-1, -1], compact=1
    )


@pl.jit(auto_mutex=True)
def matmul(
    a: pl.Tensor[[pl.DYNAMIC, pl.DYNAMIC], pl.DT_FP16],
    b: pl.Tensor[[pl.DYNAMIC, pl.DYNAMIC], pl.DT_FP16],
    out: pl.Tensor[[pl.DYNAMIC, pl.DYNAMIC], pl.DT_FP32],
) -> None:
    staged_type = square(pl.DT_FP16, pl.MemorySpace.Mat)
    left_type = square(pl.DT_FP16, pl.MemorySpace.Left)
    right_type = square(pl.DT_FP16, pl.MemorySpace.Right)
    sums_type = square(pl.DT_FP32, pl.MemorySpace.Acc)
    # Two of each buffer, so that the device can fill one while it uses the other.
    staged_a = pl.make_tile_group(type=staged_type, addrs=0, mutex_ids=[0, 1])
    staged_b = pl.make_tile_group(type=staged_type, addrs=2 * TILE_BYTES, mutex_ids=[2, 3])
    lefts = pl.make_tile_group(type=left_type, addrs=0, mutex_ids=[4, 5])
    rights = pl.make_tile_group(type=right_type, addrs=0, mutex_ids=[6, 7])
    accumulators = pl.make_tile_group(type=sums_type, addrs=0, mutex_ids=[8, 9])
    with pl.section_cube():
        first = pl.get_block_idx() * TILE
        for row in pl.range(first, a.shape[0], pl.get_block_num() * TILE):
            rows = pl.min(TILE, a.shape[0] - row)
            for col in pl.range(0, b.shape[1], TILE):
                cols = pl.min(TILE, b.shape[1] - col)
                sums = accumulators.next()
                pl.set_validshape(sums, [rows, cols])
                for k in pl.range(0, a.shape[1], TILE):
                    depth = pl.min(TILE, a.shape[1] - k)
                    a_tile = staged_a.next()
                    left = lefts.next()
                    pl.set_validshape(a_tile, [rows, depth])
                    pl.set_validshape(left, [rows, depth])
                    pl.load(a_tile, a, [row, k])
                    pl.move(left, a_tile)

                    b_tile = staged_b.next()
                    right = rights.next()
                    pl.set_validshape(b_tile, [depth, cols])
                    pl.set_validshape(right, [depth, cols])
                    pl.load(b_tile, b, [k, col])
                    pl.move(right, b_tile)

                    if k == 0:
                        pl.matmul(sums, left, right)
                    else:
                        pl.matmul_acc(sums, sums, left, right)
                pl.store(out, sums, [row, col])


def reference(a: NDArray[np.float16], b: NDArray[np.float16]) -> tuple[str, NDArray[np.float64]]:
    if importlib.util.find_spec("torch") is None:
        return "NumPy", a.astype(np.float64) @ b.astype(np.float64)
    import torch

    return "torch", (torch.from_numpy(a).double() @ torch.from_numpy(b).double()).numpy()


def main() -> None:
    random = np.random.default_rng(0)
    a = random.standard_normal((300, 333)).astype(np.float16)
    b = random.standard_normal((333, 170)).astype(np.float16)
    out = np.zeros((300, 170), np.float32)

    matmul[None, 3](a, b, out)

    library, expected = reference(a, b)
    np.testing.assert_allclose(out, expected, rtol=0, atol=2e-4)
    print(f"{a.shape} @ {b.shape} agrees with {library} to {abs(out - expected).max():.1e}.")


if __name__ == "__main__":
    main()
