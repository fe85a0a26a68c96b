"""How a broken rule reaches the user, whichever rule it is."""

import json
import operator
import pickle
import re

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers import ROOT
from helpers.harness import define
from helpers.twins import GROUPS
from tilelab import _engine, errors

pytestmark = pytest.mark.usefixtures("rules_apply")

RULES = [rule for group in GROUPS.values() for rule in group.values()]
TWO_BREACHES = """
@pl.jit()
def kernel(x: pl.Tensor[[1], pl.DT_INT32]):
    t = pl.make_tile(pl.TileType([8, 8], pl.DT_FP32), addr=0, size=256){comment}
    with pl.section_vector():
        x[0] = 7
        if pl.get_block_num() == 0:
            pl.addc(t, t, t, t)
"""


@pytest.fixture
def x():
    return np.zeros(1, np.int32)


def kernel(comment=""):
    return define(TWO_BREACHES.format(comment=comment))


def test_all_are_reported_and_the_kernel_runs(x):
    report = tilelab.check(kernel(), x)

    assert [(f.code, f.rule, f.place.line, f.count) for f in report] == [
        ("will-not-build", "make-tile-size", 3, 1),
        ("will-not-build", "addc-removed", 7, 1),
    ]
    assert "rule make-tile-size: A tile's type alone" in report[0].text
    assert "TILELAB_API=2026-08" in report[0].hint
    assert x[0] == 7


@pytest.mark.parametrize("check", ["warn", "off"])
def test_they_need_no_tracking(check, x):
    with tilelab.options(check=check), pytest.warns(tilelab.FindingWarning) as caught:
        kernel()(x)

    assert [w.message.finding.rule for w in caught] == ["make-tile-size", "addc-removed"]


def test_under_error_nothing_runs_and_each_of_pyptos_classes_catches_it(x):
    with tilelab.options(check="error"), pytest.raises(tilelab.FindingError) as caught:
        kernel()(x)

    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        for kind in errors.InvalidArgument, errors.NameNotFound, errors.ParserSyntaxError:
            assert isinstance(error, kind)
        assert (error.code, error.rule, len(error.findings)) == (
            "will-not-build",
            "make-tile-size",
            2,
        )
    assert x[0] == 0


def test_the_errors_of_any_rules_make_one_class():
    findings = [
        errors.Finding("", "", None, None, None, 1, "", rule_error=r["error"]) for r in RULES
    ]

    error = errors.finding_error(findings)

    assert {rule["error"] for rule in RULES} <= {getattr(c, "code", 0) for c in type(error).__mro__}


def test_a_line_that_both_kinds_of_core_compile_is_one_breach(x):
    mixed = TWO_BREACHES.format(comment="") + "    with pl.section_cube():\n        pass\n"

    report = tilelab.check(define(mixed), x)

    assert [finding.count for finding in report if finding.rule] == [1, 1]


def test_silencing(x):
    by_comment = tilelab.check(kernel("  # tilelab: ignore[will-not-build]"), x)
    x[0] = 0
    with tilelab.options(check="error", ignore="will-not-build"):
        kernel()(x)

    assert [finding.rule for finding in by_comment] == ["addc-removed"]
    assert x[0] == 7


def test_json_keeps_the_rule(x, tmp_path):
    report = tilelab.check(kernel(), x)

    report.save(tmp_path / "found.json")

    assert tilelab.load_findings(tmp_path / "found.json").findings == report.findings
    assert json.loads(report.to_json())["findings"][1]["rule"] == "addc-removed"


def test_ir_may_cite_only_a_rule_of_the_table():
    with pytest.raises(errors.NameNotFound, match="no rule `wishful`"):
        _engine.Program('tilelab-ir 1\nkernel "k"\ncore vector\nbreach "wishful", "no"\n')


def test_each_group_has_its_tests_and_each_id_one_row():
    language = json.loads(_engine.describe_language())
    tests = "".join(path.read_text("utf-8") for path in ROOT.glob("tests/rules/*.py"))
    ids = [rule["id"] for group in language["rule_groups"] for rule in group["rules"]]

    assert set(re.findall(r'rule_tests\(\s*"(\w+)"', tests)) == set(GROUPS)
    assert len(ids) == len(set(ids))


def test_rules_name_real_calls():
    ops = [op["name"] for g in json.loads(_engine.describe_language())["groups"] for op in g["ops"]]
    named = {name for rule in RULES for name in rule["calls"].split()}

    others = {n for n in named if not any(re.fullmatch(n.replace("*", ".*"), op) for op in ops)}

    assert all(callable(operator.attrgetter(name)(pl)) for name in others)


def test_verifiers_cite_only_fatal_rules_of_the_table():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("src/**/*.[ch]"))

    cited = set(re.findall(r'tl_refuse_by\(\s*\w+,\s*"([^"]*)"', source))

    assert cited - {rule["id"] for rule in RULES if rule["outcome"] == "error"} == set()
