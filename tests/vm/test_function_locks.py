"""Vector functions and SIMT launches beside explicit locks, under auto_mutex."""

import numpy as np
import pytest

import tilelab
from helpers.harness import define

KERNEL = """
@pl.vector_function
def registers(out, src):
    every = vf.create_mask()
    vf.store_align(out, vf.adds(vf.load_align(src), 1.0, every), every)

@pl.vector_function(mode="simt", max_threads=64)
def threads(out, src):
    t = pl.simt.linear_thread_idx()
    out[0, t] = src[0, t] + 1.0

@pl.jit(auto_mutex=True)
def kernel(x: pl.Tensor[[1, 64], pl.DT_FP32], y: pl.Tensor[[1, 64], pl.DT_FP32]):
    row = pl.TileType(shape=[1, 64], dtype=pl.DT_FP32)
    src = pl.make_tile_group(type=row, addrs=0, mutex_ids=[3]).next()
    out = pl.make_tile_group(type=row, addrs=256, mutex_ids=[4]).next()
    with pl.section_vector():
        {steps}
        pl.store(y, out, [0, 0])
"""
X = np.arange(64, dtype=np.float32).reshape(1, 64)
LOAD = "pl.load(src, x, [0, 0])"

pytestmark = [
    pytest.mark.parametrize("call", ["registers(out, src)", "threads[64](out, src)"]),
    pytest.mark.parametrize("check", ["error", "off"]),
]


def lock(mutex, pipe="MTE2"):
    return f"pl.system.mutex_lock(pipe=pl.PipeType.{pipe}, mutex_id={mutex})"


def unlock(mutex, pipe="MTE2"):
    return lock(mutex, pipe).replace("_lock", "_unlock")


def run(check, *steps):
    y = np.zeros_like(X)
    # A pipe that works on a tile under its own lock of that id would hang on the device.
    with tilelab.options(check=check, ignore=["unpaired-lock"]):
        define(KERNEL.format(steps="; ".join(steps)))(X, y)
    return y


def test_call_runs_when_no_other_pipe_holds_its_ids(call, check):
    for steps in [
        (lock(3), LOAD, unlock(3), call),
        (lock(5), LOAD, call, unlock(5)),
        (LOAD, lock(3, "V"), call, unlock(3, "V")),
    ]:
        np.testing.assert_array_equal(run(check, *steps), X + 1)


def test_call_before_the_unlock_runs_after_it(call, check):
    np.testing.assert_array_equal(run(check, lock(3), call, LOAD, unlock(3)), X + 1)


def test_call_keeps_its_place_behind_queued_work(call, check):
    steps = lock(3), "pl.neg(src, src)", call, LOAD, unlock(3)

    np.testing.assert_array_equal(run(check, *steps), 1 - X)


def test_call_that_is_never_let_in_is_a_deadlock(call, check):
    with pytest.raises(tilelab.PyptoProError, match=r"would hang: pipe V .* mutex id 3"):
        run(check, lock(3), LOAD, call)
