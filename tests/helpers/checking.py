"""Builds a kernel from a few lines for each kind of core, and collects what the checker finds."""

import textwrap

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.harness import define
from tilelab import errors

ORDER_CODES = {"pipe-race", "core-race", "cache-line-race", "unpaired-lock"}
# For a test in which findings may come before a deadlock, and are then warned.
may_hang = pytest.mark.filterwarnings("ignore::tilelab.FindingWarning")


def src(set_pipe, wait_pipe, event=0):
    pl.system.sync_src(set_pipe=set_pipe, wait_pipe=wait_pipe, event_id=event)


def dst(set_pipe, wait_pipe, event=0):
    pl.system.sync_dst(set_pipe=set_pipe, wait_pipe=wait_pipe, event_id=event)


def order(set_pipe, wait_pipe):
    src(set_pipe, wait_pipe, 7)
    dst(set_pipe, wait_pipe, 7)


def lock(pipe, mutex):
    pl.system.mutex_lock(pipe=pipe, mutex_id=mutex)


def unlock(pipe, mutex):
    pl.system.mutex_unlock(pipe=pipe, mutex_id=mutex)


def post(pipe, event, mode=pl.CrossCoreSyncMode.INTRA_BLOCK):
    pl.system.set_cross_core(pipe=pipe, event_id=event, sync_mode=mode)


def wait(pipe, event, mode=pl.CrossCoreSyncMode.INTRA_BLOCK):
    pl.system.wait_cross_core(pipe=pipe, event_id=event, sync_mode=mode)


def bare(address, rows=8, cols=64, dtype=pl.DT_FP32):
    return pl.make_tile(pl.TileType([rows, cols], dtype), addr=address)


def slots(address, ids, rows=8, cols=64, dtype=pl.DT_FP32):
    return pl.make_tile_group(type=pl.TileType([rows, cols], dtype), addrs=address, mutex_ids=ids)


NAMES = {
    helper.__name__: helper for helper in (src, dst, order, lock, unlock, post, wait, bare, slots)
} | {
    member.name: member
    for choices in (pl.PipeType, pl.CrossCoreSyncMode, pl.SyncCoreType, pl.AtomicType)
    for member in choices
}
HEADER = """\
@pl.jit()
def kernel(x: pl.Tensor[[64, 64], pl.DT_FP32], y: pl.Tensor[[64, 64], pl.DT_FP32]):
    me = pl.get_block_idx()
"""


def source_of(vector, cube=None):
    source = HEADER
    for kind, code in (("vector", vector), ("cube", cube)):
        if code:
            source += f"    with pl.section_{kind}():\n"
            source += textwrap.indent(textwrap.dedent(code).strip("\n"), " " * 8).rstrip() + "\n"
    return source


def ramp():
    return np.arange(64 * 64, dtype=np.float32).reshape(64, 64)


def launch(source, *arguments, blocks=1):
    """The findings of a kernel. By default `x` counts up from 0, and `y` is all zeros."""
    arguments = arguments or (ramp(), np.zeros((64, 64), np.float32))
    return tilelab.check(define(source, **NAMES)[blocks], *arguments)


def findings(vector, cube=None, blocks=1, arguments=()):
    return launch(source_of(vector, cube), *arguments, blocks=blocks)


def codes(vector, cube=None, blocks=1, arguments=()):
    """The distinct codes of a launch, sorted; a hang counts as one."""
    try:
        return sorted({finding.code for finding in findings(vector, cube, blocks, arguments)})
    except errors.Deadlock:
        return ["deadlock"]


def race_codes(vector, cube=None, blocks=1, arguments=()):
    """For code that moves bytes that it has not filled."""
    found = codes(vector, cube, blocks, arguments)
    return [code for code in found if code in ORDER_CODES or code == "deadlock"]
