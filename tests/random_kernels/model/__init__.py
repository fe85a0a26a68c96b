"""What a kernel must give: Python itself runs its source, with NumPy in place of `pl`.

Written from the docs. Nothing here imports tilelab. Blocks run one after another in program
order, which is right for a kernel without races.
"""

from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np

from helpers.formats import HOST
from random_kernels.model import memory, registers, scalars, tile_ops


class Members:
    """An enumeration, whose members are their names."""

    def __getattr__(self, name):
        return name


class Annotation:
    def __class_getitem__(cls, _):
        return cls


class SimtFunction:
    """Without barriers, each thread can run to its end in turn."""

    def __init__(self, function, simt):
        self.function, self.simt = function, simt

    def __getitem__(self, threads):
        def launch(*arguments):
            self.simt.in_thread = True
            for thread in range(threads):
                self.simt.linear_thread_idx = lambda t=thread: scalars.Scalar(t, np.int64)
                self.function(*arguments)
            self.simt.in_thread = False

        return launch


def language(core):
    def vector_function(function=None, **_):
        return function or (lambda threaded: SimtFunction(threaded, core.simt))

    return SimpleNamespace(
        **{f"DT_{name}": np.dtype(host) for name, host in HOST.items()},
        **scalars.CALLS,
        **memory.CALLS,
        **tile_ops.CALLS,
        **dict.fromkeys(["MemorySpace", "RoundMode", "MergeMode", "MemBarMode"], Members()),
        DYNAMIC=None,
        Tensor=Annotation,
        struct=scalars.Struct,
        Vf=SimpleNamespace(**registers.CALLS),
        jit=lambda **_: lambda function: function,
        vector_function=vector_function,
        simt=core.simt,
        section_vector=nullcontext,
        section_cube=nullcontext,
        system=SimpleNamespace(**dict.fromkeys(["bar_all", "bar_mte2", "bar_mte3"], lambda: None)),
        make_tile=core.make_tile,
        make_tile_group=core.make_tile_group,
        get_block_idx=lambda: scalars.Scalar(core.block, np.int64),
        get_block_num=lambda: scalars.Scalar(core.blocks, np.int64),
    )


def launch(source, blocks, arguments):
    """Changes the arrays among `arguments` as the kernel does."""
    core = memory.Core(blocks)
    names = {"pl": language(core)}
    exec(compile(source, "<model>", "exec"), names)
    values = [
        memory.Tensor(x) if isinstance(x, np.ndarray) else scalars.Scalar(x.item(), x.dtype)
        for x in arguments
    ]
    with np.errstate(all="ignore"):
        for core.block in range(blocks):
            names["kernel"](*values)
