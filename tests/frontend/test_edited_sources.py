"""A file that is edited after its import runs as it was imported, or is refused for that cause."""

import importlib
import sys

import numpy as np
import pytest

from helpers.harness import define
from helpers.hosts import python, write
from tilelab import errors

HELPERS = """\
def put(x):
    x[0] = x[0] + 1

def other(x):
    x[0] = 7
"""
KERNELS = """\
import pypto_pro.language as pl
import edited_helpers

def make():
    @pl.jit()
    def kernel(x: pl.Tensor[[1], pl.DT_INT32]):
        with pl.section_vector():
            edited_helpers.put(x)
            double(x)
            x[0] = x[0] + 100
    return kernel

def double(x):
    x[0] = x[0] * 2
"""
FILES = {"edited_helpers.py": HELPERS, "edited_kernels.py": KERNELS}


@pytest.fixture
def module(tmp_path, monkeypatch):
    write(tmp_path, FILES)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield importlib.import_module("edited_kernels")
    del sys.modules["edited_kernels"], sys.modules["edited_helpers"]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def result_of(kernel):
    x = np.array([10], np.int32)
    kernel(x)
    return x[0]


@pytest.mark.parametrize(
    "file, old, new, name",
    [
        ("edited_helpers.py", "+ 1", "+ 2", "put"),
        ("edited_helpers.py", "+ 1", "- 1", "put"),
        ("edited_helpers.py", "+ 1", "+ 1.0", "put"),
        ("edited_helpers.py", "+ 1", "+ (", "put"),
        ("edited_helpers.py", "def put", "def renamed", "put"),
        ("edited_helpers.py", HELPERS, "", "put"),
        ("edited_kernels.py", "+ 100", "+ 200", "kernel"),
        ("edited_kernels.py", "* 2", "* 3", "double"),
    ],
)
def test_an_edited_function_is_refused(module, tmp_path, file, old, new, name):
    edit(tmp_path / file, old, new)

    with pytest.raises(
        errors.InvalidOperation, match=f"`{name}` has changed since it was imported"
    ):
        result_of(module.make())


@pytest.mark.parametrize("file", FILES)
def test_edits_around_a_function_do_no_harm(module, tmp_path, file):
    path = tmp_path / file
    path.write_text("# New.\n\n" + path.read_text().replace("= 7", "= 8") + "unfinished = 1\n")

    assert result_of(module.make()) == 122


def test_a_kernel_keeps_the_text_of_its_file(module, tmp_path):
    kernel = module.make()
    edit(tmp_path / "edited_kernels.py", "* 2", "* 3")

    assert result_of(kernel) == 122


def test_a_reloaded_helper_runs_as_reloaded(module, tmp_path):
    kernel = module.make()
    edit(tmp_path / "edited_helpers.py", "+ 1", "+ 2")
    edit(tmp_path / "edited_kernels.py", "* 2", "* 3")
    importlib.reload(module.edited_helpers)
    importlib.reload(module)

    assert result_of(kernel) == result_of(module.make()) == 136


def test_a_deleted_file_is_named_as_the_cause(module, tmp_path):
    (tmp_path / "edited_helpers.py").unlink()

    with pytest.raises(errors.PyptoProError, match="its file is missing"):
        result_of(module.make())


def test_a_test_file_that_is_edited_while_pytest_runs_it(tmp_path):
    test = """
def test_it():
    with open(__file__) as file:
        text = file.read()
    with open(__file__, "w") as file:
        file.write(text.replace("+ 100", "+ 200"))
    import numpy
    make()(numpy.zeros(1, "int32"))
"""
    write(tmp_path, {"edited_helpers.py": HELPERS, "test_it.py": KERNELS + test})

    done = python(tmp_path, "-m", "pytest", "-ptilelab.pytest_plugin", "--tilelab")

    assert "`kernel` has changed since it was imported" in done.stdout


def test_an_error_says_when_a_notebook_has_since_redefined_a_helper():
    cell = """
        def put(x):
            x[0] = typo

        @pl.jit()
        def kernel(x: pl.Tensor[[1], pl.DT_INT32]):
            with pl.section_vector():
                put(x)

        def put(x):
            x[0] = 2
    """

    with pytest.raises(errors.NameNotFound) as caught:
        result_of(define(cell))

    assert "`put` has been defined again" in caught.value.hint
    assert str(caught.value).count("run the definition of `kernel` again") == 1
