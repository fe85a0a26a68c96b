"""Failing allocations in tilelab-exec and the Python module; fuzz/starve.c has the engine's."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from helpers.executable import EXEC, X, spread

ON_PURPOSE = "(failed on purpose)\n"


def test_exec_saves_every_output_or_names_the_cause_and_saves_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("spread.tlir").write_text(spread.ir(X, X.copy(), X.copy()))
    np.save("x.npy", np.asfortranarray(X))
    command = [f"{EXEC}-starved", "--json=found.json", "spread.tlir", "x.npy", "first.npy"]
    refusals = 0

    for number in itertools.count():
        np.save("first.npy", np.zeros_like(X))
        Path("each.npy").unlink(missing_ok=True)
        environment = os.environ | {"FAILING_ALLOCATION": str(number), "TILELAB_THREADS": "1"}
        done = subprocess.run(
            [*command, "each.npy:4x32"], env=environment, capture_output=True, text=True
        )

        assert not list(tmp_path.glob(".*"))
        if done.returncode == 0:
            np.testing.assert_array_equal([np.load("first.npy"), np.load("each.npy")], [X, X])
        else:
            refusals += 1
            assert done.returncode > 0 and "Sanitizer" not in done.stderr, done.stderr
            assert "memory" in done.stderr, done.stderr
            assert not np.load("first.npy").any() and not Path("each.npy").exists()
        if ON_PURPOSE not in done.stderr:
            break

    assert done.returncode == 0
    assert refusals > 20


STARVED_LAUNCHES = """
import _testcapi, itertools, warnings
import numpy as np, tilelab
from helpers.executable import X, spread

warnings.simplefilter("ignore")
launches = {
    "clean": lambda first: spread(X, first, X.copy()),
    "with a finding": lambda first: spread[2](X, first=first, each=X.copy()),
    "reported": lambda first: tilelab.check(spread[2], X, first, X.copy()),
    "refused": lambda first: spread(X, first, X.T),
}
for name, launch in launches.items():
    refusals = calm = 0
    for number in itertools.count(-1):
        first = np.zeros_like(X)
        try:
            try:
                if number >= 0:
                    _testcapi.set_nomemory(number, number + 1)
                launch(first)
            finally:
                _testcapi.remove_mem_hooks()
            assert name != "refused" and (first == X).all()
        except MemoryError:
            refusals, calm = refusals + 1, 0
        except SystemError as error:  # CPython loses some of its own errors, in Python frames.
            assert str(error).startswith("<function") or error.__traceback__.tb_next.tb_next
        except tilelab.PyptoProError:
            assert name == "refused" and not first.any()
        if (calm := calm + 1) > 30:
            break
    assert refusals > 0, name
"""


def test_a_launch_gives_its_result_or_a_memory_error():
    pytest.importorskip("_testcapi")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}

    done = subprocess.run(
        [sys.executable, "-c", STARVED_LAUNCHES], env=environment, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
