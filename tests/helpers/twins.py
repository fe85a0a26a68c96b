"""Tests each rule on two kernels that differ in one spot: one keeps the rule and one breaks it.

A case is the text of both, with `<<kept|broken>>` where they differ. Its first line declares
names, and the rest is the body of a section:

    x=GM.FP32[8,64] a=Vec.FP32[8,64] b=Mat.FP16[16,16](layout=pl.ZN) n=INT64
    pl.load(a, x, [0, 0])

A name without a space is a scalar parameter, whose value is 1. A tile's parentheses hold further
arguments of its TileType or its `addr`, and a tensor's those of its annotation. The section is that
of the tiles. A body may start with a line that says otherwise: `cube:`, `vector:` or `kernel:` (no
section); or `vf:` or `simt:`, which make it a function that is given all the names. Text after a
line `module:` stands before the kernel, and may set JIT to a dict of options and BRACKETS to what
the launch has between them. WRAP may be a function from the kernel to what is called in its place.
"""

import json
import re
import textwrap
from collections import Counter

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.harness import PL_DTYPES, define
from tilelab import _engine

GROUPS = {
    group["name"]: {rule["id"]: rule for rule in group["rules"]}
    for group in json.loads(_engine.describe_language())["rule_groups"]
}
RELEASES = ["2026-08", "2026-12"]

_DECLARATION = re.compile(r"(\w+)=(?:(\w+)\.)?(\w+)(\[.*?\])?(?:\((.*?)\))?(?: +|$)")
_HOST_DTYPES = {dtype: host for host, dtype in PL_DTYPES.items()}
_SLOT_BYTES = {"Vec": 0x4000, "Mat": 0x10000, "Left": 0x4000, "Right": 0x4000, "Acc": 0x10000}
_FUNCTIONS = {"vf": ("", ""), "simt": ('(mode="simt", max_threads=32)', "[32]")}


def twin(case, *, broken):
    return re.sub(r"<<(.*?)\|(.*?)>>", lambda m: m[1 + broken], case, flags=re.S)


def _zeros(shape, dtype):
    extents = [int(e) if e.strip().isdigit() else 64 for e in shape[1:-1].split(",")]
    if dtype.bits() == 4 and tilelab.settings().api != "2026-08":
        extents[-1] //= 2
    return np.zeros(extents, _HOST_DTYPES.get(dtype, np.uint8))


def _declare(line):
    """Names, the kernel's parameters and arguments, the tiles' lines, and their count by space."""
    assert not _DECLARATION.sub("", line), f"cannot read the declarations {line!r}"
    names, parameters, arguments, tiles, used = [], [], [], [], Counter()
    for name, space, dtype, shape, options in _DECLARATION.findall(line):
        names.append(name)
        if not space:
            parameters.append(f"{name}: pl.DT_{dtype}")
            arguments.append(1.0 if dtype in ("FP16", "BF16", "FP32") else 1)
        elif space == "GM":
            parameters.append(f"{name}: pl.Tensor[{shape}, pl.DT_{dtype}, {options}]")
            arguments.append(_zeros(shape, getattr(pl, f"DT_{dtype}")))
        else:
            given = re.search(r"addr=(\w+),?", options)
            address = given[1] if given else used[space] * _SLOT_BYTES.get(space, 0x400)
            rest = options.replace(given[0], "") if given else options
            rest = f"target_memory=pl.MemorySpace.{space}, {rest}"
            kind = f"pl.TileType(shape={shape}, dtype=pl.DT_{dtype}, {rest})"
            tiles.append(f"{name} = pl.make_tile({kind}, addr={address})")
            used[space] += 1
    return ", ".join(names), parameters, arguments, tiles, used


def build(text):
    """What to call for one twin, and its arguments."""
    text = text.removeprefix("\n")
    declarations, _, body = (textwrap.dedent(text) if text[0] == " " else text).partition("\n")
    names, parameters, arguments, tiles, used = _declare(declarations.strip())
    body, _, module = textwrap.dedent(body).partition("\nmodule:\n")
    kind = "cube" if used.keys() - {"Vec"} else "vector"
    if marked := re.match(r"(cube|vector|kernel|vf|simt):\n", body):
        kind, body = marked[1], body[marked.end() :]
    body, module = textwrap.dedent(body).strip() or "pass", textwrap.dedent(module)
    if kind in _FUNCTIONS:
        options, threads = _FUNCTIONS[kind]
        module += (
            f"\n@pl.vector_function{options}\ndef f({names}):\n{textwrap.indent(body, '    ')}"
        )
        kind, body = "vector", f"f{threads}({names})"
    if kind != "kernel":
        body = f"with pl.section_{kind}():\n{textwrap.indent(body, '    ')}"
    body = textwrap.indent("\n".join([*tiles, body]), "    ")
    source = f"{module}\n@pl.jit(**JIT)\ndef case({', '.join(parameters)}):\n{body}\n"
    source += "kernel = WRAP(case if BRACKETS is None else case[BRACKETS])\n"
    return define(source, JIT={}, BRACKETS=None, WRAP=lambda kernel: kernel), arguments


def launch(text):
    kernel, arguments = build(text)
    return tilelab.check(kernel, *arguments)


def broken_rules(text):
    return [finding.rule for finding in launch(text) if finding.code == "will-not-build"]


def _check_twins(rule, case):
    kept, broken = twin(case, broken=False), twin(case, broken=True)
    for release in rule["releases"]:
        with tilelab.options(api=release, timeout=60):
            assert (found := broken_rules(kept)) == [], (release, found)
            if rule["outcome"] == "finding":
                assert rule["id"] in broken_rules(broken), release
                continue
            with pytest.raises(tilelab.PyptoProError) as caught:
                launch(broken)
            assert (caught.value.rule, caught.value.code) == (rule["id"], rule["error"]), release
    for release in set(RELEASES) - set(rule["releases"]):
        with tilelab.options(api=release, timeout=60):
            try:
                assert rule["id"] not in broken_rules(broken), release
            except tilelab.PyptoProError as error:  # The case may use what that release lacks.
                assert error.rule != rule["id"], release


def rule_tests(group, cases):
    """The test of a group's rules. `cases` has a case, or a list of them, for each id."""

    @pytest.mark.usefixtures("rules_apply")
    @pytest.mark.parametrize("rule_id", sorted({*GROUPS[group], *cases}))
    def test(rule_id):
        given = cases[rule_id]
        for case in [given] if isinstance(given, str) else given:
            print(case)
            _check_twins(GROUPS[group][rule_id], case)

    return test
