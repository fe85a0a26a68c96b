import asyncio
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from tilelab import PyptoProError

ROW = pl.TileType(shape=[1, 8], dtype=pl.DT_FP32, target_memory=pl.MemorySpace.Vec)
BAD_VALUES = [("check", "loud"), ("isa", "mmx"), ("api", "1999"), ("threads", -1), ("threads", 1.5)]


@pl.jit
def load_at(x: pl.Tensor[[1, 8], pl.DT_FP32], start: pl.DT_INT64):
    with pl.section_vector():
        pl.load(pl.make_tile(ROW, addr=0), x, [0, start])


def launch(start):
    load_at(np.zeros((1, 8), np.float32), start)


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in ("CHECK", "THREADS", "ISA", "API"):
        monkeypatch.delenv(f"TILELAB_{name}", raising=False)


def test_defaults():
    assert tilelab.settings() == ("warn", 0, tilelab.available_isas()[-1], "2026-12")
    assert tilelab.available_isas()[0] == "baseline"


def test_environment_is_read_at_each_launch(monkeypatch):
    with pytest.warns(tilelab.FindingWarning):
        launch(1)
    monkeypatch.setenv("TILELAB_CHECK", "error")
    with pytest.raises(tilelab.FindingError):
        launch(1)


def test_options_nest_and_override_the_environment(monkeypatch):
    monkeypatch.setenv("TILELAB_CHECK", "error")
    monkeypatch.setenv("TILELAB_API", "2026-08")
    with tilelab.options(check="off", isa="baseline", threads=3):
        with tilelab.options(check="warn", api="2026-12"):
            assert tilelab.settings() == ("warn", 3, "baseline", "2026-12")
            with pytest.warns(tilelab.FindingWarning):
                launch(1)
        assert tilelab.settings() == ("off", 3, "baseline", "2026-08")
    assert tilelab.settings().check == "error"


def test_options_end_with_an_exception():
    with pytest.raises(tilelab.FindingError), tilelab.options(check="error"):
        launch(1)

    assert tilelab.settings().check == "warn"


def test_options_decorate_a_function():
    threads = tilelab.options(threads=5)(lambda: tilelab.settings().threads)

    assert [threads(), threads(), tilelab.settings().threads] == [5, 5, 0]


def test_options_hold_for_one_thread():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        with tilelab.options(check="error"):
            assert pool.submit(tilelab.settings).result().check == "warn"


def test_options_hold_for_one_task():
    async def threads_seen(threads):
        with tilelab.options(threads=threads):
            await asyncio.sleep(0)
            return tilelab.settings().threads

    async def both():
        return await asyncio.gather(threads_seen(2), threads_seen(3))

    assert asyncio.run(both()) == [2, 3]


@pytest.mark.parametrize("name, value", BAD_VALUES)
def test_bad_option_is_refused_at_once(name, value):
    with pytest.raises(ValueError, match=str(value)) as caught:
        tilelab.options(**{name: value})

    assert isinstance(caught.value, PyptoProError)


@pytest.mark.parametrize("name, value", BAD_VALUES)
def test_bad_variable_is_named_by_the_launch(monkeypatch, name, value):
    monkeypatch.setenv(f"TILELAB_{name.upper()}", str(value))

    with pytest.raises(PyptoProError, match=f"TILELAB_{name.upper()}"):
        launch(0)


def test_each_api_has_a_program_of_its_own():
    load_at._compiled_by_signature.clear()
    for api in ("2026-08", "2026-12", "2026-08"):
        with tilelab.options(api=api):
            launch(0)

    assert [api for api, *_ in load_at._compiled_by_signature] == ["2026-08", "2026-12"]
