"""The stand-ins change torch for good, so their tests run in a process of their own."""

import pytest

from hosts import ROOT, python


def test_suite_written_for_an_npu_passes(tmp_path):
    suite = ROOT / "tests/npu_host"
    done = python(
        tmp_path,
        *("-m", "pytest", "-p", "tilelab.pytest_plugin", "--tilelab", "-p", "no:cacheprovider"),
        *("-c", "/dev/null", "--confcutdir", suite, *sorted(suite.glob("*cases.py"))),
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout


TORCHRUN = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"


@pytest.mark.parametrize("starter", ["torchrun", "spawn"])
def test_two_ranks_meet_over_hccl(tmp_path, starter):
    script = ROOT / "tests/npu_host/ranks.py"
    command = [*TORCHRUN.split(), script] if starter == "torchrun" else [script, tmp_path / "store"]

    done = python(tmp_path, "-m", "tilelab", "run", *command, TILELAB_DEVICE_COUNT="2")

    assert done.returncode == 0, done.stdout + done.stderr
    assert "rank 0 is done" in done.stdout
    assert "rank 1 is done" in done.stdout
