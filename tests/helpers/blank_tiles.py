"""Runs a few lines of kernel code on tiles that nothing has written yet."""

import textwrap
from types import SimpleNamespace

import numpy as np

import tilelab
from helpers.harness import BARRIER, PL_DTYPES, define


def blank(dtype, rows, cols, at=None):
    """A tile. With `at`, it lies at the address of the tile of that name."""
    return SimpleNamespace(dtype=np.dtype(dtype), shape=[rows, cols], at=at)


def check(code, **operands):
    """The findings of `code`. Arrays are tensors, and a barrier follows each call of an op."""
    tensors = {name: x for name, x in operands.items() if isinstance(x, np.ndarray)}
    parameters = [
        f"{name}: pl.Tensor[{list(x.shape)}, pl.{PL_DTYPES[x.dtype]!r}]"
        for name, x in tensors.items()
    ]
    lines, addresses, free = [], {}, 0
    for name, tile in operands.items():
        if name in tensors:
            continue
        addresses[name] = addresses[tile.at] if tile.at else free
        free += tile.shape[0] * tile.shape[1] * tile.dtype.itemsize
        tile_type = f"pl.TileType(shape={tile.shape}, dtype=pl.{PL_DTYPES[tile.dtype]!r})"
        lines.append(f"{name} = pl.make_tile({tile_type}, addr={addresses[name]})")
    for line in textwrap.dedent(code).strip().splitlines():
        lines.append(line)
        if "pl." in line and not line.endswith(":"):
            lines.append(line.removesuffix(line.lstrip()) + BARRIER)
    header = f"@pl.jit()\ndef kernel({', '.join(parameters)}):\n    with pl.section_vector():\n"
    kernel = define(header + textwrap.indent("\n".join(lines), " " * 8))
    return list(tilelab.check(kernel, *tensors.values()))


def codes(code, **operands):
    return [finding.code for finding in check(code, **operands)]
