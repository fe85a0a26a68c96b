"""The stand-ins change torch for good, so their tests run in a process of their own."""

import pytest

from helpers import ROOT
from helpers.hosts import python

SUITE = ROOT / "tests/compat/npu_host"
OPTIONS = [
    *("-p", "tilelab.pytest_plugin", "--tilelab", "-p", "no:cacheprovider"),
    *("-c", "/dev/null", "--confcutdir", SUITE),
]
TORCHRUN = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"


def test_suite_written_for_an_npu_passes(tmp_path):
    done = python(tmp_path, "-m", "pytest", *OPTIONS, *sorted(SUITE.glob("*cases.py")))

    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout


def test_torch_without_python_back_ends_runs_the_suite_on_cpu_tensors(tmp_path):
    older = "import sys, pytest, torch; del torch._C._acc; sys.exit(pytest.main(sys.argv[1:]))"

    done = python(tmp_path, "-c", older, *OPTIONS, SUITE / "cases.py")

    assert done.returncode == 0, done.stdout + done.stderr
    assert "say that they are on the CPU" in done.stdout + done.stderr


@pytest.mark.parametrize("starter", ["torchrun", "spawn"])
def test_two_ranks_meet_over_hccl(tmp_path, starter):
    script = SUITE / "ranks.py"
    command = [*TORCHRUN.split(), script] if starter == "torchrun" else [script, tmp_path / "store"]

    done = python(tmp_path, "-m", "tilelab", "run", *command, TILELAB_DEVICE_COUNT="2")

    assert done.returncode == 0, done.stdout + done.stderr
    assert "rank 0 is done" in done.stdout
    assert "rank 1 is done" in done.stdout
