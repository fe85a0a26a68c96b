"""Runs a few lines of kernel code on tiles that hold NumPy arrays."""

import itertools
import linecache
import textwrap
from dataclasses import dataclass
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pypto_pro.language as pl
import pytest

BF16 = ml_dtypes.bfloat16
PL_DTYPES = {
    np.dtype(host): dtype
    for host, dtype in [
        (np.bool_, pl.DT_BOOL),
        (np.int8, pl.DT_INT8),
        (np.uint8, pl.DT_UINT8),
        (np.int16, pl.DT_INT16),
        (np.uint16, pl.DT_UINT16),
        (np.int32, pl.DT_INT32),
        (np.uint32, pl.DT_UINT32),
        (np.int64, pl.DT_INT64),
        (np.uint64, pl.DT_UINT64),
        (np.float16, pl.DT_FP16),
        (BF16, pl.DT_BF16),
        (np.float32, pl.DT_FP32),
        (ml_dtypes.float8_e4m3fn, pl.DT_FP8E4M3FN),
        (ml_dtypes.float8_e5m2, pl.DT_FP8E5M2),
    ]
}
INTS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
FLOATS = [np.float16, BF16, np.float32]
NUMBERS = INTS + FLOATS

BARRIER = "pl.system.bar_all()"  # Keeps the loads and stores around the code from racing with it.

_file_numbers = itertools.count()


def define(source, **names):
    """The function `kernel` that `source` defines, with its text kept as a notebook keeps it."""
    source = textwrap.dedent(source).lstrip("\n")
    file = f"<kernel {next(_file_numbers)}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    namespace = {"pl": pl, "__name__": "kernels", **names}
    exec(compile(source, file, "exec"), namespace)
    return namespace["kernel"]


def despite(*codes):
    """Marks a test of what a kernel computes although it has findings of these codes."""
    return pytest.mark.filterwarnings(*(rf"ignore:.*warning\[{code}\]" for code in codes))


@dataclass
class Tile:
    """A tile of the array's shape. All of it is loaded and stored, but the code sees `valid`."""

    array: np.ndarray
    valid: tuple[int, int] | None = None
    options: str = ""  # More arguments for TileType.


@dataclass
class Tensor:
    array: np.ndarray


def run(code, **operands):
    """Run `code` on a vector core, and return the arrays afterwards, by name.

    An array stands for a tile whose valid shape is the array's, padded to 32 bytes a row (or, if
    it has one column, a column). A NumPy scalar is a run-time scalar, and the rest are constants.
    A tile called `tmp` is not stored, because an op may leave it unwritten.
    """
    parameters, before, after, arguments, constants = [], [], [], {}, {}
    address = 0
    for name, operand in operands.items():
        array = getattr(operand, "array", operand)
        if isinstance(array, np.generic):
            parameters.append(f"{name}: pl.{PL_DTYPES[array.dtype]!r}")
            arguments[name] = array
            continue
        if not isinstance(array, np.ndarray):
            constants[name] = operand
            continue
        dtype, shape = f"pl.{PL_DTYPES[array.dtype]!r}", list(array.shape)
        arguments[name] = array.copy()
        if isinstance(operand, Tensor):
            parameters.append(f"{name}: pl.Tensor[{shape}, {dtype}]")
            continue
        parameters.append(f"{name}_gm: pl.Tensor[{shape}, {dtype}]")
        declared, tile = list(shape), operand if isinstance(operand, Tile) else Tile(array)
        if not isinstance(operand, Tile):
            declared[shape[1] > 1] += -shape[shape[1] > 1] % (32 // array.itemsize)
        before += [
            f"{name} = pl.make_tile_group(addrs={address}, mutex_ids=[{len(arguments)}],"
            f" type=pl.TileType(shape={declared}, dtype={dtype}, {tile.options})).next()",
            f"pl.set_validshape({name}, {shape})" if declared != shape else "pass",
            f"pl.load({name}, {name}_gm, [0, 0])",
            f"pl.set_validshape({name}, {list(tile.valid)})" if tile.valid else "pass",
        ]
        after += [f"pl.set_validshape({name}, {shape})"] * bool(tile.valid)
        after += [f"pl.store({name}_gm, {name}, [0, 0])"] * (name != "tmp")
        address += declared[0] * declared[1] * array.itemsize

    body = "\n".join([*before, BARRIER, textwrap.dedent(code).strip(), BARRIER, *after])
    header = f"@pl.jit()\ndef kernel({', '.join(parameters)}):\n    with pl.section_vector():\n"
    define(header + textwrap.indent(body, " " * 8), **constants)(*arguments.values())
    return SimpleNamespace(**arguments)


def edge_values(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        middle = info.max // 2
        return np.array(
            [info.min, info.min + 1, 0, 1, middle, middle + 1, info.max - 1, info.max], dtype
        )
    info = ml_dtypes.finfo(dtype)
    magnitudes = [0, info.smallest_subnormal, info.smallest_normal, 1, info.max, np.inf, np.nan]
    return np.array([sign * float(m) for m in magnitudes for sign in (1, -1)], dtype)


def random_bits(rng, dtype, shape):
    """Any bit patterns, a third of them edge values, so that equal pairs are common too."""
    size = int(np.prod(shape))
    values = rng.integers(0, 256, size * np.dtype(dtype).itemsize, np.uint8).view(dtype)
    return np.where(rng.random(size) < 1 / 3, rng.choice(edge_values(dtype), size), values).reshape(
        shape
    )


def noise(dtype, *shape, seed=0):
    """A matrix of random bytes."""
    size = np.dtype(dtype).itemsize
    rng = np.random.default_rng(seed)
    return rng.integers(0, 256, (shape[0], shape[1] * size), np.uint8).view(dtype)


def assert_same_bits(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    unsigned = f"u{actual.itemsize}"
    np.testing.assert_array_equal(actual.view(unsigned), expected.view(unsigned))
