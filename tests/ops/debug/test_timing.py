"""get_cycle, and the marks for the device's profiler and task scheduler."""

import numpy as np
import pytest

from helpers.harness import Tensor, run
from tilelab.errors import OutOfRange


def test_a_marked_kernel_runs_and_its_clock_advances():
    code = """
        pl.system.wait_pre_task_end()
        out[0, 0] = pl.get_cycle()
        for i in pl.range(10000):
            pl.mark_stamp(pl.PipeType.S, 4095)
            out[0, 2] += 1
        out[0, 1] = pl.get_cycle()
        pl.system.set_next_task_start(force=False)
    """
    start, end, turns = run(code, out=Tensor(np.zeros((1, 3), np.int64))).out[0]

    assert start < end
    assert turns == 10000


def test_a_stamp_has_twelve_bits():
    with pytest.raises(OutOfRange, match=r"0\.\.4095"):
        run("pl.mark_stamp(pl.PipeType.V, 4096)")
