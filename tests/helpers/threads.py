"""Runs a few lines as the body of a stand-alone SIMT kernel."""

import textwrap

import pypto_pro.language as pl

import tilelab
from helpers.harness import define


def simt_kernel(code, **operands):
    """`t` is the linear thread index and `s` is pl.simt. Arrays become tensors."""
    arrays = {name: value for name, value in operands.items() if hasattr(value, "shape")}
    types = {
        f"{name}_type": pl.Tensor[list(array.shape), dtype_of(array)]
        for name, array in arrays.items()
    }
    source = (
        '@pl.jit(mode="simt", max_threads=2048)\n'
        f"def kernel({', '.join(f'{name}: {name}_type' for name in arrays)}):\n"
        "    t = s.linear_thread_idx()\n"
    ) + textwrap.indent(textwrap.dedent(code).strip("\n"), "    ")
    others = {name: value for name, value in operands.items() if name not in arrays}
    return define(source, s=pl.simt, **types, **others), list(arrays.values())


def dtype_of(array):
    return getattr(
        pl, "DT_" + array.dtype.name.replace("bfloat", "bf").replace("float", "fp").upper()
    )


def launch(code, block=32, grid=1, **operands):
    kernel, arrays = simt_kernel(code, **operands)
    kernel[grid, block](*arrays)


def findings(code, block=32, grid=1, **operands):
    kernel, arrays = simt_kernel(code, **operands)
    return list(tilelab.check(kernel[grid, block], *arrays))
