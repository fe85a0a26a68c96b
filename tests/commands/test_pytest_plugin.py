"""`pytest --tilelab`."""

import re

from helpers import ROOT
from helpers.hosts import KERNELS, python, write


def run_pytest(folder, *arguments):
    """The plugin loads as it does once installed: by the entry point in pyproject.toml."""
    entry = re.search(r'^"(.*)" = "(.*pytest_plugin)"', (ROOT / "pyproject.toml").read_text(), re.M)
    installed = {
        "METADATA": "Name: tilelab\nVersion: 0",
        "RECORD": "tilelab/__init__.py,,",
        "entry_points.txt": f"[pytest11]\n{entry[1]} = {entry[2]}",
    }
    write(folder / "tilelab-0.dist-info", installed)
    return python(
        folder, "-m", "pytest", "-Werror", "-pno:hypothesispytest", *arguments, autoload=True
    )


def test_without_the_flag_nothing_is_supplied_or_imported(tmp_path):
    test = """
        import importlib.util, sys

        def test_untouched():
            assert not {"numpy", "torch", "tilelab.frontend"} & set(sys.modules)
            assert importlib.util.find_spec("pypto") is None
    """
    write(tmp_path, {"test_plain.py": test})

    assert "1 passed" in run_pytest(tmp_path).stdout


def test_setting_without_the_flag_is_refused(tmp_path):
    assert "--tilelab-check needs --tilelab" in run_pytest(tmp_path, "--tilelab-check=off").stderr


def test_flag_serves_conftest_files_and_xdist_workers(tmp_path):
    test = """
        import numpy as np, pypto, pytest, tilelab
        from kernels import broken

        @pytest.mark.soc("950")
        @pypto.options(pass_options={})
        def test_settings(worker_id):
            assert (worker_id, tilelab.settings().api) == ("gw0", "2026-08")

        def test_broken():
            broken(np.zeros((8, 64), np.float32))
    """
    write(tmp_path, {"conftest.py": "import pypto", "kernels.py": KERNELS, "test_npu.py": test})
    flags = ["--tilelab", "--tilelab-api", "2026-08", "--strict-markers"]

    output = run_pytest(tmp_path, "-n1", *flags).stdout

    assert "1 failed, 1 passed" in output
    assert "| pl.load(undefined, x, [0, 0])" in output
    assert "python/tilelab/" not in output
