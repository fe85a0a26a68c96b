"""The `tilelab` command."""

import pytest

import tilelab
from helpers.hosts import KERNELS, python, write


def command(folder, *arguments, **options):
    return python(folder, "-m", "tilelab", *arguments, **options)


@pytest.mark.parametrize("program", [["app/show.py"], ["-m", "app.show"]])
def test_script_sees_and_returns_what_it_would_under_python(tmp_path, program):
    script = """
        import sys
        print(sys.argv, sys.path[0], __name__, __file__, __package__, "torch" in sys.modules)
        sys.exit(7)
    """
    write(tmp_path, {"app/show.py": script})
    arguments = [*program, "--check", "a b", "--", "-m", "-h"]

    ours, plain = command(tmp_path, "run", *arguments), python(tmp_path, *arguments)

    assert (ours.returncode, ours.stdout, ours.stderr) == (7, plain.stdout, "")


def test_ordinary_traceback_is_pythons_own(tmp_path):
    write(tmp_path, {"fail.py": "def f():\n    1 / 0\nf()"})

    ours, plain = command(tmp_path, "run", "fail.py"), python(tmp_path, "fail.py")

    assert (ours.returncode, ours.stderr) == (1, plain.stderr)


def test_kernel_error_shows_only_the_users_frames(tmp_path):
    script = """
        import threading, numpy as np
        from kernels import broken
        x = np.zeros((8, 64), np.float32)
        thread = threading.Thread(target=lambda: broken(x))
        thread.start()
        thread.join()
        broken(x)
    """
    write(tmp_path, {"kernels.py": KERNELS, "main.py": script})

    done = command(tmp_path, "run", "main.py")

    assert done.returncode == 1
    assert done.stderr.count("| pl.load(undefined, x, [0, 0])") == 2
    assert 'main.py", line 8' in done.stderr
    assert "python/tilelab/" not in done.stderr


def test_flags_and_stand_ins_reach_threads_and_children(tmp_path):
    script = """
        import multiprocessing, subprocess, sys, threading
        import pypto, tilelab

        def show():
            print(*tilelab.settings(), pypto.options(pass_options={})(show) is show, flush=True)

        if __name__ == "__main__":
            contexts = map(multiprocessing.get_context, ("fork", "spawn"))
            for kind in (threading.Thread, *(context.Process for context in contexts)):
                worker = kind(target=show)
                worker.start()
                worker.join()
            subprocess.run([sys.executable, "-c", "import main; main.show()"])
    """
    write(tmp_path, {"main.py": script})
    flags = ["--check", "off", "--threads=3", "--isa", "baseline", "--api", "2026-08"]

    done = command(tmp_path, "run", *flags, "main.py")

    assert done.stdout.splitlines() == ["off 3 baseline 2026-08 True"] * 4


def test_stand_ins_win_under_the_command_only_and_sitecustomize_still_runs(tmp_path):
    real = {f"site/{name}.py": "print('real')" for name in ("pypto", "pypto_pro", "torch_npu")}
    write(tmp_path, {**real, "site/sitecustomize.py": "import os; os.customized = True"})
    code = """if True:
        import os, pypto
        from pypto_pro.language.parser.diagnostics._exceptions import ParserSyntaxError
        from pypto_pro.runtime import jit
        from pypto_pro.runtime.platform import get_platform_info
        print(os.customized, get_platform_info().soc_version, get_platform_info().vector_core_num)
    """
    site = [tmp_path / "site"]

    assert command(tmp_path, "run", "-c", code, path=site).stdout == "True DAV_3510 64\n"
    assert python(tmp_path, "-c", "import tilelab, torch_npu", path=site).stdout == "real\n"


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["run"], "name the script"),
        (["run", "missing.py"], "can't open file"),
        (["run", "--check", "loud", "main.py"], "loud"),
    ],
)
def test_bad_usage_names_its_cause(tmp_path, arguments, cause):
    done = command(tmp_path, *arguments)

    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_info_shows_the_version_and_the_settings(tmp_path):
    lines = command(tmp_path, "info", "--check", "error").stdout.splitlines()
    rows = dict(line.split()[:2] for line in lines)

    assert (rows["tilelab"], rows["check"]) == (tilelab.__version__, "error")
