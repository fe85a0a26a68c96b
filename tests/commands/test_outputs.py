"""A command's report or page never replaces a source file or an input of the run."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import tilelab
from helpers import ROOT
from helpers.hosts import python, write

FILES = {
    "test_mine.py": "def test_it(): pass\n",
    "package/__init__.py": "",
    "launch": "#!/usr/bin/env python3\n",
    "notes.txt": "keep me",
    "cases.json": '{"rows": 64}',
    "template.html": "<p>keep me</p>",
    "idle.py": "",
    "reads.py": "open('cases.json').read(), open('template.html').read()",
    "spawns.py": "import subprocess, sys; subprocess.run([sys.executable, 'reads.py'])",
    "test_reads.py": "def test_it(): open('cases.json').read()\n",
    "early/conftest.py": "open('cases.json').read()",
    "early/test_early.py": "def test_it(): pass\n",
}
COMMANDS = {
    "tilelab": ("-m", "tilelab"),
    "pytest": ("-m", "pytest", "-ptilelab.pytest_plugin", "-pxdist", "--tilelab"),
}


@pytest.fixture
def folder(tmp_path):
    write(tmp_path, FILES)
    os.symlink("test_mine.py", tmp_path / "link.json")
    return tmp_path


def run(folder, line):
    name, *words = line.split()
    return python(folder, *COMMANDS[name], *words)


@pytest.mark.parametrize(
    "line, cause",
    [
        ("tilelab run --json test_mine.py 64", "a source file"),
        ("tilelab run --json test_mine.py", "a source file"),
        ("tilelab run --json package/__init__.py idle.py", "a source file"),
        ("tilelab run --json link.json idle.py", "a source file"),
        ("tilelab run --json launch idle.py", "a source file"),
        ("tilelab run --json notes.txt idle.py", "tilelab did not write"),
        ("tilelab run --json cases.json idle.py ./cases.json", "an input of the run"),
        ("tilelab run --json cases.json idle.py --cases=cases.json", "an input of the run"),
        ("tilelab run --json cases.json spawns.py", "the run used"),
        ("tilelab inspect -o test_mine.py idle.py", "a source file"),
        ("tilelab inspect idle.py -o cases.json", "tilelab did not write"),
        ("tilelab inspect -o template.html reads.py", "the run used"),
        ("tilelab inspect --json test_mine.py idle.py", "a source file"),
        ("tilelab inspect --json both -o ./both idle.py", "both name"),
        ("pytest --tilelab-json test_mine.py", "a source file"),
        ("pytest --tilelab-json cases.json test_reads.py", "the run used"),
        ("pytest --tilelab-json cases.json test_reads.py -n1", "the run used"),
        ("pytest --tilelab-json cases.json early", "the run used"),
    ],
)
def test_the_users_files_stay(folder, line, cause):
    done = run(folder, line)

    assert done.returncode == (4 if line.startswith("pytest") else 2)
    assert cause in done.stderr
    assert {name: (folder / name).read_text() for name in FILES} == FILES


def test_what_the_script_wrote_stays(folder):
    (folder / "writes.py").write_text("open('new.json', 'w').write('[1]')")

    assert run(folder, "tilelab run --json new.json writes.py").returncode == 2
    assert json.loads((folder / "new.json").read_text()) == [1]


def test_standard_input_stays(folder):
    command = [sys.executable, "-m", "tilelab", "run", "--json", "cases.json", "idle.py"]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    with open(folder / "cases.json") as piped:
        assert subprocess.run(command, cwd=folder, stdin=piped, env=environment).returncode == 2

    assert (folder / "cases.json").read_text() == FILES["cases.json"]


@pytest.mark.parametrize(
    "line",
    [
        "tilelab run --json cases.json idle.py",
        "pytest --tilelab-json cases.json test_mine.py -n1",
    ],
)
def test_json_that_the_run_does_not_use_is_replaced(folder, line):
    assert run(folder, line).returncode == 0
    assert tilelab.load_findings(folder / "cases.json") == tilelab.Report()


def test_an_empty_file_and_an_earlier_output_are_replaced_whatever_their_names(folder):
    (folder / "found").touch()

    for _ in range(2):
        assert run(folder, "tilelab inspect --json found -o page idle.py").returncode == 0

    assert tilelab.load_findings(folder / "found") == tilelab.Report()
    assert (folder / "page").read_text("utf-8").startswith("<!doctype html>")


@pytest.mark.parametrize("name", ["test_mine.py", "launch", "link.json"])
def test_saving_from_python_spares_source_files(folder, name):
    before = Path(folder, name).read_text()

    with pytest.raises(OSError, match="would replace a source file"):
        tilelab.Report().save(folder / name)

    assert Path(folder, name).read_text() == before
