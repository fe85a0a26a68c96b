"""Writes .npy files of many kinds into a folder, as seeds for the fuzzer."""

import itertools
import sys
from pathlib import Path

import numpy as np

DTYPES = ["?", "u1", "<i2", ">u4", "<f2", ">f4", "<f8", "V2", "<c8", "U3", "i2,f4"]
SHAPES = [(), (0,), (3,), (2, 3), (2, 1, 2, 2)]

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for number, (dtype, shape, order, version) in enumerate(
        itertools.product(DTYPES, SHAPES, "CF", [1, 2, 3])
    ):
        with open(folder / f"{number}.npy", "wb") as file:
            np.lib.format.write_array(file, np.zeros(shape, dtype, order), (version, 0))
