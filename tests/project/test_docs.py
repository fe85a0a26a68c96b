"""The READMEs show what happens, agree with each other, and no link is dead."""

import os
import re
import runpy
from pathlib import Path

import pytest

import tilelab
from helpers import ROOT

pytestmark = pytest.mark.usefixtures("rules_apply")

READMES = ["README.md", "README.zh.md"]


@pytest.mark.parametrize("name", READMES)
def test_readme_shows_the_warning_that_its_kernel_gives(name, tmp_path, monkeypatch):
    readme = (ROOT / name).read_text("utf-8")
    source, shown = (
        re.search(f"```{kind}\n(.*?)\n```", readme, re.S)[1] for kind in ("python", "text")
    )
    monkeypatch.chdir(tmp_path)
    lines, fix = source.splitlines(), shown.splitlines()[-2:]
    Path("shift.py").write_text(source, "utf-8")
    lines[9:9] = [f"    {line}" for line in fix]
    Path("mended.py").write_text("\n".join(lines), "utf-8")

    runpy.run_path("mended.py")
    with pytest.warns(tilelab.FindingWarning) as caught:
        runpy.run_path("shift.py")

    assert [str(warning.message) for warning in caught] == [shown]


def facts_of(name):
    text = (ROOT / name).read_text("utf-8")
    commands = "".join(re.findall("```sh\n(.*?)```", text, re.S))
    pages_and_figures = re.findall(r"\(docs/\S+?\)|\d\.\d+(?:x| µs)", text)
    return re.sub(" *#.*", "", commands).splitlines() + sorted(pages_and_figures)


def test_both_readmes_give_the_same_commands_pages_and_figures():
    english, chinese = map(facts_of, READMES)

    assert len(english) > 40
    assert chinese == english


@pytest.mark.parametrize(
    "page", [*READMES, *sorted(ROOT.glob("docs/**/*.md"))], ids=os.path.basename
)
def test_links_lead_to_a_page_and_heading(page):
    page = ROOT / page
    prose = re.sub("```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.S)
    for path, heading in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
