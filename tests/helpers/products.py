"""Runs matrix products on the cube, with operands whose sums are exact."""

import textwrap

import ml_dtypes
import numpy as np
import pypto_pro.language as pl

import tilelab
from helpers.harness import PL_DTYPES, define

E4M3, E5M2 = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2
NARROW = "pl.set_validshape({}, {})"


class Cube:
    """Builds a kernel that loads tiles, runs some code and stores the tile `acc`."""

    def __init__(self):
        self.parameters, self.arguments, self.lines = [], [], []
        self.tiles = 0

    def tensor(self, name, array, dtype):
        shape = "pl.DYNAMIC, " * array.ndim
        self.parameters.append(f"{name}: pl.Tensor[[{shape}], pl.{dtype!r}]")
        self.arguments.append(array)

    def tile(self, name, space, dtype, shape, valid=None, address=0, options="compact=1"):
        self.tiles += 1
        self.lines += [
            f"{name} = pl.make_tile_group(addrs={address}, mutex_ids=[{self.tiles}], type="
            f"pl.TileType({list(shape)}, pl.{dtype!r}, pl.MemorySpace.{space}, {options})).next()",
            NARROW.format(name, list(valid or shape)),
        ]
        return self

    def load(self, name, space, array, shape=None, *, dtype=None, valid=None, **placing):
        """`valid` is that of the tile in `space`, if it is not the array's shape."""
        dtype, shape = dtype or PL_DTYPES[array.dtype], shape or array.shape
        loaded = shape if dtype.bits() == 4 or array.ndim == 3 else array.shape
        layout = {"ScaleLeft": "ZZ", "ScaleRight": "NN", "Bias": "ND"}.get(space, "NZ")
        where = "[0, 0, 0], order=[0, 1]" if array.ndim == 3 else "[0, 0]"
        self.tensor(f"{name}_gm", array, dtype)
        address = self.tiles * 0x8000
        self.tile(f"{name}_l1", "Mat", dtype, shape, loaded, address, f"layout=pl.{layout}")
        self.tile(name, space, dtype, shape, valid or loaded, **placing)
        self.lines += [f"pl.load({name}_l1, {name}_gm, {where})", f"pl.move({name}, {name}_l1)"]
        return self

    def build(self, code, shape, dtype):
        self.out = np.zeros(shape, dtype)
        self.tensor("out", self.out, PL_DTYPES[self.out.dtype])
        body = [*self.lines, textwrap.dedent(code).strip(), "pl.store(out, acc, [0, 0])"]
        header = f"@pl.jit()\ndef kernel({', '.join(self.parameters)}):\n with pl.section_cube():\n"
        return define(header + textwrap.indent("\n".join(body), "  "))

    def run(self, code, shape, dtype=np.float32):
        self.build(code, shape, dtype)(*self.arguments)
        return self.out

    def findings(self, code, shape):
        return list(tilelab.check(self.build(code, shape, np.float32), *self.arguments))


def whole(dtype, *shape, seed=0):
    """Small integers, whose sums are exact in any order."""
    return np.random.default_rng([seed, *shape]).integers(-4, 5, shape).astype(dtype)


def padded(shape):
    return [-(-extent // 32) * 32 for extent in shape]


def operands(a, b, **acc):
    shape = (a.shape[0], b.shape[1])
    dtype = pl.DT_INT32 if a.dtype == np.int8 else pl.DT_FP32
    cube = Cube().load("a", "Left", a, padded(a.shape)).load("b", "Right", b, padded(b.shape))
    return cube.tile("acc", "Acc", dtype, padded(shape), shape, **acc)


def exact(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


PRODUCT = "pl.matmul(acc, a, b)"
