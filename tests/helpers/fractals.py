"""Reads back the cube's buffers, and takes their bytes apart by index formulas."""

import textwrap

import ml_dtypes
import numpy as np
import pypto_pro.language as pl

import tilelab
from helpers.checking import NAMES
from helpers.harness import PL_DTYPES, define

E8M0 = ml_dtypes.float8_e8m0fnu
DTYPES = PL_DTYPES | {np.dtype(E8M0): pl.DT_FP8E8M0}


def tile(space, shape, dtype=pl.DT_FP16, layout=None, addr=0, compact=None):
    kind = pl.TileType(shape, dtype, space, layout=layout, compact=compact)
    return pl.make_tile(kind, addr=addr)


def show(out, t):
    """Copies a row-major tile of the vector buffer out."""
    pl.system.bar_all()
    pl.store(out, t, [0, 0])


SCOPE = NAMES | {
    "tile": tile,
    "show": show,
    "NZ": pl.NZ,
    "ZN": pl.ZN,
    "ND": pl.ND,
    "F16": pl.DT_FP16,
}
SCOPE |= {space.name: space for space in pl.MemorySpace}


def launch(cube="", vector="", nz=(), **arguments):
    """Runs one statement after another, the vector's first, and returns the findings' codes."""
    arrays = {name: a for name, a in arguments.items() if isinstance(a, np.ndarray)}
    parameters = ", ".join(
        f"{name}: pl.Tensor[{list(a.shape)}, pl.{DTYPES[a.dtype]!r}{', pl.NZ' * (name in nz)}]"
        for name, a in arrays.items()
    )
    sections = {"vector": vector, "cube": cube}
    sections = {
        kind: textwrap.dedent(code).strip().replace("\n", "\npl.system.bar_all()\n")
        for kind, code in sections.items()
        if code
    }
    if cube and vector:
        first = textwrap.indent(sections["vector"], "    ")
        sections["vector"] = f"if pl.get_subblock_idx() == 0:\n{first}\npost(MTE3, 0)"
        sections["cube"] = f"wait(MTE1, 0)\npl.system.bar_all()\n{sections['cube']}"
    source = f"@pl.jit()\ndef kernel({parameters}):\n" + "".join(
        f"    with pl.section_{kind}():\n{textwrap.indent(code, ' ' * 8)}\n"
        for kind, code in sections.items()
    )
    constants = {name: a for name, a in arguments.items() if name not in arrays}
    kernel = define(source, **SCOPE | constants)
    return sorted({finding.code for finding in tilelab.check(kernel, *arrays.values())})


def cube_bytes(code, space, size, vector="", **arguments):
    """The first bytes of L1, Left or Right after the code, and -1 for unwritten ones.

    A matrix one strip wide is row-major, so a product with the identity shows any bytes.
    """
    lines = size // 32
    out = np.zeros((32, lines) if space == "Right" else (lines, 32), np.int32)
    left, right = f"tile(Left, [{lines}, 32], pl.DT_INT8)", "tile(Right, [32, 32], pl.DT_INT8)"
    if space == "Right":
        left, right = "tile(Left, [32, 32], pl.DT_INT8)", f"tile(Right, [32, {lines}], pl.DT_INT8)"
    probe = [
        f"left = {left}; right = {right}; unit = tile(Mat, [32, 32], pl.DT_INT8, NZ, 0x70000)",
        "pl.load(unit, eye, [0, 0])",
        f"pl.move({'left' if space == 'Right' else 'right'}, unit)",
        f"pl.move(left, tile(Mat, [{lines}, 32], pl.DT_INT8))" if space == "Mat" else "pass",
        f"acc = tile(Acc, {list(out.shape)}, pl.DT_INT32); pl.matmul(acc, left, right)",
        "pl.store(out, acc, [0, 0])",
    ]
    code = "\n".join([textwrap.dedent(code).strip(), *probe])
    found = launch(code, vector, eye=np.eye(32, dtype=np.int8), out=out, **arguments)
    assert set(found) <= {"unwritten"}
    return (out.T if space == "Right" else out).astype(np.uint8).ravel(), found


def nz_index(shape, strip, lines):
    r, c = np.indices(shape)
    return c // strip * lines * strip + r * strip + c % strip


def from_nz(raw, like, lines=None):
    """The matrix with the shape and dtype of `like` that the bytes hold."""
    return raw.view(like.dtype)[nz_index(like.shape, 32 // like.itemsize, lines or len(like))]
