"""Kernels that put given sums into the accumulator, for tests of what leaves it."""

import textwrap

import numpy as np

from helpers.harness import PL_DTYPES, define

M, N = 48, 64
rng = np.random.default_rng(5)
FLOATS = (rng.integers(-1200, 1200, (M, N)) / 4).astype(np.float32)
INTS = rng.integers(-128, 128, (M, N), np.int8)


def tile(name, space, shape, dtype, mutex, address=0, layout=None):
    layout = f", layout=pl.{layout}" if layout else ""
    return (
        f"{name} = pl.make_tile_group(addrs={address}, mutex_ids=[{mutex}], type=pl.TileType("
        f"shape={list(shape)}, dtype=pl.{PL_DTYPES[np.dtype(dtype)]!r}, "
        f"target_memory=pl.MemorySpace.{space}{layout})).next()"
    )


def annotation(value, layout):
    dtype = f"pl.{PL_DTYPES[value.dtype]!r}"
    if isinstance(value, np.generic):
        return dtype
    return f"pl.Tensor[{list(value.shape)}, {dtype}, pl.{layout}]"


def build(
    code, sums=FLOATS, *, tiles=(), vector="", product="pl.matmul(acc, a, b)", layout="ND", **more
):
    """A kernel in which `acc` gets `sums`, as their product with the identity, before `code`."""
    arguments = {"x": sums, "eye": np.eye(N, dtype=sums.dtype), **more}
    parameters = ", ".join(
        f"{name}: {annotation(value, layout if name == 'out' else 'ND')}"
        for name, value in arguments.items()
    )
    tiles = [
        tile("x_l1", "Mat", (M, N), sums.dtype, 0),
        tile("eye_l1", "Mat", (N, N), sums.dtype, 1, 0x8000),
        tile("a", "Left", (M, N), sums.dtype, 2),
        tile("b", "Right", (N, N), sums.dtype, 3),
        tile("acc", "Acc", (M, N), np.int32 if sums.dtype == np.int8 else np.float32, 4),
        *tiles,
    ]
    cube = ["pl.load(x_l1, x, [0, 0])", "pl.load(eye_l1, eye, [0, 0])"]
    cube += ["pl.move(a, x_l1)", "pl.move(b, eye_l1)", product]
    if "packed" in more:
        tiles.append(tile("scales_l1", "Mat", (1, N), np.int64, 5, 0x10000, "ND"))
        tiles.append(tile("scales", "Scaling", (1, N), np.int64, 6))
        cube += ["pl.load(scales_l1, packed, [0, 0])", "pl.move(scales, scales_l1)"]
    cube.append(code)
    if vector:
        cube.append("pl.system.set_cross_core(pipe=pl.PipeType.FIX, event_id=0)")
    body = [*tiles, "with pl.section_cube():", textwrap.indent("\n".join(cube), "    ")]
    if vector:
        wait = "pl.system.wait_cross_core(pipe=pl.PipeType.MTE3, event_id=0)"
        lines = f"sub = pl.get_subblock_idx()\n{wait}\n{vector}"
        body += ["with pl.section_vector():", textwrap.indent(lines, "    ")]
    source = f"@pl.jit()\ndef kernel({parameters}):\n" + textwrap.indent("\n".join(body), "    ")
    return define(source), arguments


def result(code, sums=FLOATS, *, out, **options):
    kernel, arguments = build(code, sums, out=out, **options)
    kernel(*arguments.values())
    return out
