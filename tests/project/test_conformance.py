"""The conformance runner, on a tiny checkout."""

import re

import pytest

from helpers import ROOT
from helpers.hosts import KERNELS, python, write

TESTS = "python/tests/st/pypto_pro/frontend"
GOOD = f"""{KERNELS}
import numpy as np, pytest, tilelab

X = np.ones((8, 64), np.float32)

def test_copy():
    copy(X, out := np.zeros_like(X))
    assert out.all() and tilelab.settings().api == "2026-08"
    open("saved.txt", "w").close()

@pytest.mark.parametrize("repeat", [1, 2])
def test_overrun(repeat):
    overrun(X)

def test_refused():
    with pytest.raises(Exception):
        broken(X)

def test_skipped():
    pytest.skip("no such device")
"""
BAD = """
    import multiprocessing, os, signal
    import pytest
    from tilelab.errors import NotSupported

    def vector():
        raise NotSupported("pl.future is not supported")

    def test_crash():
        os.kill(os.getpid(), signal.SIGKILL)

    def test_hang():
        signal.pause()

    def test_wrong():
        raise ValueError("first line\\nsecond line")

    def test_lacking():
        vector()

    def test_accepts_anything():
        with pytest.raises(Exception):
            vector()

    def test_swallows_in_a_child():
        child = multiprocessing.get_context("fork").Process(target=vector)
        child.start()
        child.join()

    def test_asks_for_the_words():
        with pytest.raises(NotSupported, match="future is not supported"):
            vector()
"""
PAGE = f"""
```python
pl.load(a, fragment)
```
```python{KERNELS}```
The host code:
```python
import numpy as np

def test_copy():
    copy(np.ones((8, 64), np.float32), out := np.zeros((8, 64), np.float32))
    assert out.min() == 1
```
```python
import pypto_pro.language as pl
assert pl.DT_FP16 == pl.DT_FP32
```
"""


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    root = tmp_path_factory.mktemp("checkout")
    files = {
        f"{TESTS}/conftest.py": "raise SystemExit",
        f"{TESTS}/good/test_good.py": GOOD,
        f"{TESTS}/bad/test_bad.py": BAD,
        f"{TESTS}/bad/test_exits.py": "import os; os._exit(0)",
        f"{TESTS}/bad/test_import.py": "import absent",
        f"{TESTS}/fa/test_fa_with_mask.py": "def test_fa_perf_nbuf(): pass",
        "docs/zh/pypto_pro/guide/copy.md": PAGE,
    }
    write(root, files)
    return root


def conformance(checkout, *arguments):
    return python(ROOT, "-m", "tools.conformance", checkout, *arguments)


@pytest.fixture(scope="module")
def whole_run(checkout):
    return conformance(checkout, "--timeout", 2)


def counts(output):
    """Passed, failed, skipped and left out, by folder."""
    rows = re.findall(r"^(\S+)((?: +\d+){4})$", output, re.MULTILINE)
    return {name: list(map(int, row.split())) for name, row in rows if name != "total"}


def test_whole_run_judges_each_case_and_leaves_the_checkout_alone(checkout, whole_run):
    assert whole_run.returncode == 1
    assert counts(whole_run.stdout) == {
        "bad": [1, 8, 0, 0],
        "fa": [0, 0, 0, 1],
        "good": [4, 0, 1, 0],
        "pages/guide": [1, 1, 0, 0],
    }
    for line in [
        "test_crash: crash: SIGKILL",
        "test_hang: hang: no result within 2 s",
        "test_wrong: ValueError: first line\n",
        "test_accepts_anything: error[not-supported]: pl.future",
        "test_swallows_in_a_child: error[not-supported]: pl.future",
        "test_import.py: on import: ModuleNotFoundError",
        "out-of-bounds: 1 place(s)\n    good/test_good.py:18: 2 case(s)",
    ]:
        assert line in whole_run.stdout
    lacking = whole_run.stdout.partition("Failed (not supported):")[2].partition("\n\n")[0]
    assert re.findall(r"::test_(\w+)", lacking) == [
        "accepts_anything",
        "lacking",
        "swallows_in_a_child",
    ]
    assert {path.suffix for path in checkout.rglob("*") if path.is_file()} == {".py", ".md"}


def test_paths_select_cases_and_show_pytests_output(checkout):
    done = conformance(checkout, "bad/test_bad.py", "pages/guide", "-k", "wrong or line")

    assert counts(done.stdout) == {"bad": [0, 1, 0, 0], "pages/guide": [1, 1, 0, 0]}
    assert "second line" in done.stdout


def test_heavy_cases_run_on_request(checkout):
    done = conformance(checkout, "fa", "--heavy")

    assert (done.returncode, counts(done.stdout)) == (0, {"fa": [1, 0, 0, 0]})


def test_stopped_run_reports_what_it_has(tmp_path):
    cases = """
        import os, signal

        def test_first():
            pass

        def test_stops_the_runner():
            os.kill(os.getppid(), signal.SIGTERM)
            signal.pause()
    """
    write(tmp_path, {f"{TESTS}/stop/test_stop.py": cases})

    done = conformance(tmp_path)

    assert (done.returncode, counts(done.stdout)) == (1, {"stop": [1, 0, 0, 0]})
    assert "incomplete" in done.stdout


def test_missing_path_is_named(checkout):
    assert "absent.py does not exist" in conformance(checkout, "absent.py").stderr
