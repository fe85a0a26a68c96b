"""`tilelab probe`, `--assume`, and the summaries that list assumptions."""

import ast
import functools
import json
import sys

import pytest

from helpers import hosts
from tilelab import _engine

TABLE = {
    row["name"]: list(row["choices"])
    for row in json.loads(_engine.describe_language())["assumptions"]
}

SCRIPT = """
import numpy as np
import pypto_pro.language as pl

@pl.jit()
def count(out: pl.Tensor[[64, 32], pl.DT_INT32]):
    with pl.section_vector():
        out[pl.get_block_idx(), 0] = 1

def test_count():
    for _ in range(3):
        count(out := np.zeros((64, 32), np.int32))
    print("blocks:", out.sum())

if __name__ == "__main__":
    test_count()
"""


@pytest.fixture
def python(tmp_path):
    (tmp_path / "test_count.py").write_text(SCRIPT)
    return functools.partial(hosts.python, tmp_path, "-m")


@pytest.mark.parametrize("position", range(max(map(len, TABLE.values()))))
def test_the_probe_finds_every_choice_and_breaks_no_rule(python, tmp_path, position):
    pytest.importorskip("torch")
    # Neighbours differ in the last round, so an experiment that measures another one shows.
    chosen = [
        f"{name}={choices[position if position < len(choices) else index % 2]}"
        for index, (name, choices) in enumerate(TABLE.items())
    ]
    assert python("tilelab", "probe", "-o", "probe.py").returncode == 0

    done = python("tilelab", "run", "--check", "error", "--assume", ",".join(chosen), "probe.py")

    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "assumptions.txt").read_text().splitlines()[1:] == chosen
    assert all(f"assumed {pair}: " in done.stderr for pair in chosen)
    result = tmp_path / "assumptions.txt"
    result.write_text(result.read_text(), "utf-16", newline="\r\n")  # As Windows may save it.
    again = python("tilelab", "run", "--assume", "assumptions.txt", "test_count.py")
    assert again.stdout == ("blocks: 64\n" if position == 1 else "blocks: 1\n")


def test_the_probe_stands_alone_and_replaces_no_file_of_the_users(python, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for _ in range(2):
        assert python("tilelab", "probe").returncode == 0
    nodes = list(ast.walk(ast.parse((tmp_path / "probe.py").read_text())))
    imported = {a.name for n in nodes if isinstance(n, ast.Import) for a in n.names}
    imported |= {n.module for n in nodes if isinstance(n, ast.ImportFrom)}
    assert imported - sys.stdlib_module_names == {"pypto_pro.language", "torch", "torch_npu"}

    for name, content in (("test_count.py", SCRIPT), ("notes.txt", "mine")):
        refused = python("tilelab", "probe", "-o", name)
        assert (refused.returncode, (tmp_path / name).read_text()) == (2, content)
        assert "would replace" in refused.stderr


def test_the_probe_avoids_the_refused_forms_that_no_finding_reports(python, tmp_path):
    assert python("tilelab", "probe").returncode == 0
    tree = ast.parse((tmp_path / "probe.py").read_text())
    kernels = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
        and any(ast.unparse(each).startswith("pl.jit") for each in node.decorator_list)
    ]

    def tile_types(root):
        calls = (node for node in ast.walk(root) if isinstance(node, ast.Call))
        return {call for call in calls if ast.unparse(call.func) == "pl.TileType"}

    assert tile_types(tree) == set().union(*map(tile_types, kernels)) != set()
    assert not any(call.args for call in tile_types(tree))
    for parameter in (each for kernel in kernels for each in kernel.args.args):
        assert ast.unparse(parameter.annotation).startswith(("pl.Tensor[", "pl.DT_"))


@pytest.mark.parametrize("options", [[], ["--json", "out.json"]])
def test_run_lists_an_assumption_in_one_line(python, tmp_path, options):
    done = python("tilelab", "run", *options, "test_count.py")

    (line,) = done.stderr.splitlines()
    assert done.returncode == 0
    assert "test_count.py:" in line
    assert "assumed plain-call=one-block" in line
    if options:
        (entry,) = json.loads((tmp_path / "out.json").read_text())["assumptions"]
        assert (entry["name"], entry["kernel"]) == ("plain-call", "count")


def test_json_does_not_replace_the_file_of_choices(python, tmp_path):
    (tmp_path / "a.json").write_text("ne-nan=false")
    done = python("tilelab", "run", "--assume", "a.json", "--json", "a.json", "test_count.py")
    assert (done.returncode, (tmp_path / "a.json").read_text()) == (2, "ne-nan=false")


def test_pytest_lists_an_assumption_in_one_line(python):
    plugin = ["-p", "tilelab.pytest_plugin", "--tilelab"]
    done = python("pytest", *plugin, "--tilelab-assume", "plain-call=all-cores")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("assumed plain-call=all-cores") == 1


def test_a_bad_choice_in_the_environment_is_blamed_on_the_variable(python):
    done = python("tilelab", "run", "test_count.py", TILELAB_ASSUME="plain=all-cores")
    assert (done.returncode, done.stdout) == (2, "")
    assert 'TILELAB_ASSUME names "plain"' in done.stderr
