"""The `pypto_pro` alias never hides a real PyPTO, unless it is put first on purpose."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import ROOT

ALIAS = Path("tilelab/compat/alias")
INIT = ROOT / "python" / ALIAS / "pypto_pro/__init__.py"


def add_language(folder, owner):
    package = folder / "pypto_pro"
    package.mkdir(parents=True)
    (package / "language.py").write_text(f"OWNER = {owner!r}\n")
    return package


def install_alias(site):
    shutil.copy(INIT, add_language(site / ALIAS, "tilelab"))
    (site / "tilelab-alias.pth").write_text(f"{ALIAS}\n")
    return f"site.addsitedir({str(site)!r})"


def install_real(site, init="from . import language\n"):
    (add_language(site, "real") / "__init__.py").write_text(init)
    return f"site.addsitedir({str(site)!r})"


def owner_after(*steps):
    """Who provides the language in a new interpreter, or the last line of its error."""
    program = ["import site, sys", *steps, "import pypto_pro.language as pl", "print(pl.OWNER)"]
    command = [sys.executable, "-I", "-S", "-c", "\n".join(program)]
    done = subprocess.run(command, capture_output=True, text=True)
    return (done.stdout + done.stderr).splitlines()[-1]


@pytest.fixture
def alias(tmp_path):
    return install_alias(tmp_path / "site")


def test_alias_serves_when_there_is_no_real_pypto(alias):
    assert owner_after(alias) == "tilelab"


@pytest.mark.parametrize("folder", ["site", "later"])
def test_real_pypto_wins_from_the_same_or_a_later_folder(alias, tmp_path, folder):
    assert owner_after(alias, install_real(tmp_path / folder)) == "real"


def test_real_pypto_wins_when_an_editable_install_provides_it(alias, tmp_path):
    install_real(tmp_path / "source")
    finder = f"""
from importlib.machinery import PathFinder
class Editable:
    def find_spec(name, path, target=None):
        return PathFinder.find_spec(name, [{str(tmp_path / "source")!r}])
sys.meta_path.append(Editable)
"""
    assert owner_after(alias, finder) == "real"


def test_broken_real_pypto_is_not_papered_over(alias, tmp_path):
    real = install_real(tmp_path / "later", "raise ImportError('no driver')\n")
    assert owner_after(alias, real) == "ImportError: no driver"


def test_alias_wins_when_it_is_put_first(alias, tmp_path):
    put_first = f"sys.path.insert(0, {str(tmp_path / 'site' / ALIAS)!r})"
    assert owner_after(alias, install_real(tmp_path / "later"), put_first) == "tilelab"


def test_folder_without_code_is_no_real_pypto(alias, tmp_path):
    (tmp_path / "later/pypto_pro").mkdir(parents=True)
    assert owner_after(alias, f"sys.path.append({str(tmp_path / 'later')!r})") == "tilelab"


def test_second_tilelab_is_no_real_pypto(alias, tmp_path):
    second = install_alias(tmp_path / "second")
    assert owner_after(alias, second) == "tilelab"
    assert owner_after(alias, second, install_real(tmp_path / "later")) == "real"
