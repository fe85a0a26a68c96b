"""IR, reports and pages replace a file whole or not at all."""

import contextlib
import os
import resource
from pathlib import Path

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from tilelab.runtime.journal import Journal

X = np.zeros((1, 8), np.int32)


@pl.jit()
def overrun(x: pl.Tensor[[1, 8], pl.DT_INT32]):
    with pl.section_vector():
        pl.setval(x, 8, 1)


def save_page(path):
    with tilelab.record() as record:
        tilelab.check(overrun, X)
    record.save(path)


@pytest.fixture(params=["ir", "report", "page"])
def save(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old").write_text("earlier")
    savers = {"ir": overrun.write_ir, "report": tilelab.check(overrun, X).save, "page": save_page}
    return savers[request.param]


@contextlib.contextmanager
def full_disk():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("name", ["old", "new"])
def test_full_disk_changes_nothing(save, name):
    with pytest.raises(OSError, match=f"cannot write {name}"), full_disk():
        save(name)

    assert (os.listdir(), Path("old").read_text()) == (["old"], "earlier")


def test_ctrl_c_changes_nothing(save, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save("old")

    assert (os.listdir(), Path("old").read_text()) == (["old"], "earlier")


def test_links_and_permissions_are_kept(save):
    os.chmod("old", 0o604)
    os.symlink("old", "link")

    save(Path("link"))

    assert "pl.setval(x, 8, 1)" in Path("old").read_text("utf-8")
    assert os.stat("old").st_mode & 0o777 == 0o604
    assert os.path.islink("link") and len(os.listdir()) == 2


@pytest.mark.parametrize(
    "name, cause",
    [
        *[(name, "no regular file") for name in (".", "new/", "pipe", "loop")],
        ("missing/new", "folder does not exist"),
    ],
)
def test_what_is_no_file_is_refused(save, name, cause):
    os.mkfifo("pipe")
    os.symlink("loop", "loop")

    with pytest.raises(OSError, match=cause):
        save(name)


def test_finding_that_the_run_cannot_take_down_is_an_error_and_later_ones_count():
    with contextlib.closing(Journal()) as journal:
        with pytest.raises(OSError, match="cannot write the launch's findings"), full_disk():
            overrun(X)
        with pytest.warns(tilelab.FindingWarning):
            overrun(X)

        assert [(f.code, f.count) for f in journal.read().report] == [("out-of-bounds", 1)]
