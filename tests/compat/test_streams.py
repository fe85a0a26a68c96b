"""The stand-ins change torch for good, so their tests run in a process of their own."""

from helpers import ROOT
from helpers.hosts import python


def test_limits_graphs_and_the_profiler(tmp_path):
    suite = ROOT / "tests/compat/npu_streams"
    done = python(
        tmp_path,
        *("-m", "pytest", "-p", "tilelab.pytest_plugin", "--tilelab", "-p", "no:cacheprovider"),
        *("-c", "/dev/null", "--confcutdir", suite, *sorted(suite.glob("*_cases.py"))),
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout
