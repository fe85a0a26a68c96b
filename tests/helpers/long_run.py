"""Prints, as JSON, how much memory each kind of long run keeps once it has warmed up."""

import contextlib
import ctypes
import gc
import io
import itertools
import json
import linecache
import os
import runpy
import sys
import threading
import warnings
from pathlib import Path

import numpy as np
import pypto_pro.language as pl

import tilelab
from helpers.hosts import KERNELS
from tilelab.runtime.journal import Journal

THROW_AWAY = """
import pypto_pro.language as pl

def offset():
    return {number}

@pl.jit()
def kernel(x: pl.Tensor[[1, 8], pl.DT_INT32]):
    with pl.section_vector():
        pl.setval(x, 0, {value})
        pl.setval(x, 8 + {number}, 0)
"""

Path("kernels.py").write_text(KERNELS)
copy, overrun, broken = map(runpy.run_path("kernels.py").get, ("copy", "overrun", "broken"))
x = np.ones((8, 64), np.float32)
numbers = itertools.count()


@pl.jit()
def trap(x: pl.Tensor[[8, 64], pl.DT_FP32]):
    with pl.section_vector():
        pl.printf("%f\n", pl.getval(x, 0))
        pl.trap()


def launch():
    out = np.empty_like(x)
    copy(x, out)
    return out


def launch_on_helpers():
    with tilelab.options(threads=3):
        overrun[3](x.copy())


def fail():
    for kernel, args in [(trap, [x]), (copy, [x, x[:4]]), (copy, [x, "text"]), (copy, [x])]:
        with contextlib.suppress(tilelab.PyptoProError), contextlib.redirect_stdout(io.StringIO()):
            kernel(*args)
            sys.exit("it ran")


def launch_on_a_new_thread():
    thread = threading.Thread(target=launch)
    thread.start()
    thread.join()


def throw_a_kernel_away():
    """Each has a file of its own and a finding, but every tenth does not compile."""
    number = next(numbers)
    path, out = Path(f"generated_{number}.py"), np.zeros((1, 8), np.int32)
    path.write_text(THROW_AWAY.format(number=number, value="offset()" if number % 10 else "typo"))
    with contextlib.suppress(tilelab.PyptoProError), contextlib.redirect_stderr(io.StringIO()):
        runpy.run_path(str(path))["kernel"](out)
    path.unlink()
    assert out[0, 0] == (number if number % 10 else 0)


def usage():
    gc.collect()
    sys._clear_type_cache()
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return {
        "resident_kib": pages * os.sysconf("SC_PAGESIZE") // 1024,
        "python_blocks": sys.getallocatedblocks(),
        "cached_files": len(linecache.cache),
        "descriptors": len(os.listdir("/proc/self/fd")),
    }


def growth(step, warm_up, count):
    for _ in range(warm_up):
        step()
    before = usage()
    for _ in range(count):
        step()
    return {key: value - before[key] for key, value in usage().items()}


if __name__ == "__main__":
    warnings.simplefilter("default")
    results = {
        "launches": growth(launch, 100, 100_000),
        "findings": growth(launch_on_helpers, 200, 5_000),
        "failures": growth(fail, 100, 2_500),
        "threads": growth(launch_on_a_new_thread, 20, 300),
    }
    with contextlib.closing(Journal()):
        results["kernels"] = growth(throw_a_kernel_away, 600, 1_000)
    print(json.dumps(results))
