"""Starts Pythons as a user's shell would, on this tree's tilelab."""

import os
import subprocess
import sys
import textwrap

from helpers import ROOT

# `copy(x, out)` copies eight rows, `overrun` reads past them, and `broken` does not compile.
KERNELS = """
import pypto_pro.language as pl

Rows = pl.Tensor[[8, 64], pl.DT_FP32]
ROWS = pl.TileType(shape=[8, 64], dtype=pl.DT_FP32)

@pl.jit()
def copy(x: Rows, out: Rows):
    t = pl.make_tile_group(type=ROWS, addrs=0, mutex_ids=[0]).next()
    with pl.section_vector():
        pl.load(t, x, [0, 0])
        pl.store(out, t, [0, 0])

@pl.jit()
def overrun(x: Rows):
    t = pl.make_tile_group(type=ROWS, addrs=0, mutex_ids=[0]).next()
    with pl.section_vector():
        pl.load(t, x, [4, 0])

@pl.jit()
def broken(x: Rows):
    with pl.section_vector():
        pl.load(undefined, x, [0, 0])
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))


def python(folder, *arguments, path=(), autoload=False, **variables):
    """Without the alias on the path, so that only the command or the plugin can supply it."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("TILELAB_", "PYTEST_"))}
    entries = os.pathsep.join(map(str, (*path, ROOT / "python")))
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=folder,
        env={
            **inherited,
            **variables,
            "PYTHONPATH": entries,
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "" if autoload else "1",
        },
        capture_output=True,
        text=True,
        timeout=120,
    )
