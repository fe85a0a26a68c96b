"""100,000 launches and 1,000 throw-away kernels keep no memory."""

import json
import os
import runpy

import numpy as np

from helpers import ROOT
from helpers.hosts import python


def test_memory_stays_flat(tmp_path):
    """The bounds are below one Python object for each step, and 11 bytes for each launch."""
    limits = {"resident_kib": 1024, "python_blocks": 250, "cached_files": 0, "descriptors": 0}

    path = [ROOT / "python/tilelab/compat/alias", ROOT / "tests"]
    done = python(tmp_path, "-m", "helpers.long_run", path=path)

    assert done.returncode == 0, done.stderr
    growth = json.loads(done.stdout)
    over = [(run, key) for run in growth for key in limits if growth[run][key] > limits[key]]
    assert len(growth) == 5 and not over, done.stdout


def test_rewritten_file_gives_the_new_kernel_although_size_and_time_are_the_same(tmp_path):
    path, x = tmp_path / "generated.py", np.zeros((1, 8), np.int32)
    for index in range(3):
        path.write_text(
            "import pypto_pro.language as pl\n"
            "@pl.jit()\n"
            "def kernel(x: pl.Tensor[[1, 8], pl.DT_INT32]):\n"
            "    with pl.section_vector():\n"
            f"        pl.setval(x, {index}, 7)\n"
        )
        os.utime(path, (0, 0))  # Many file systems count time in milliseconds or seconds.
        runpy.run_path(str(path))["kernel"](x)

    assert x.tolist() == [[7, 7, 7, 0, 0, 0, 0, 0]]
