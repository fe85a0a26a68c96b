"""The host's floating-point mode and locale. tests/api/test_float_mode.c has the engine's side."""

import contextlib
import ctypes
import dataclasses
import io
import locale
import platform
import subprocess

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.harness import define

LIBM = ctypes.CDLL("libm.so.6")

# Where fenv_t has the bits that flush subnormals, and fesetround's codes.
if platform.machine() == "x86_64":
    FLUSH_WORD, FLUSH_BITS, ROUNDING = 7, 0x8040, {"up": 0x800, "down": 0x400}
else:
    FLUSH_WORD, FLUSH_BITS, ROUNDING = 0, 1 << 24, {"up": 0x400000, "down": 0x800000}


def environment():
    words = (ctypes.c_uint32 * 8)()
    LIBM.fegetenv(words)
    return words


def current_mode():
    return LIBM.fegetround(), environment()[FLUSH_WORD] & FLUSH_BITS


@contextlib.contextmanager
def float_mode(name):
    before, flushing = environment(), environment()
    flushing[FLUSH_WORD] |= FLUSH_BITS
    if name == "flush":
        LIBM.fesetenv(flushing)
    else:
        LIBM.fesetround(ROUNDING[name])
    try:
        yield current_mode()
    finally:
        LIBM.fesetenv(before)


MODES = pytest.mark.parametrize("mode", ["up", "down", "flush"])


@MODES
def test_constants_are_read_and_folded_as_ever(mode):
    source = """
        @pl.jit()
        def kernel(out: pl.Tensor[[1, 8], pl.DT_FP32]):
            with pl.section_vector():
                pl.setval(out, 0, 0.1 + 0.2 - 0.3)
                pl.setval(out, 1, ONE / 3 - 0.333333333333333)
                pl.setval(out, 2, 0.7 - 0.699999999999999)
                pl.setval(out, 3, SMALL * 1e300)
                pl.setval(out, 4, TINY)
    """
    small, tiny = 1e-310, np.float32(1e-40)
    folded = [0.1 + 0.2 - 0.3, 1 / 3 - 0.333333333333333, 0.7 - 0.699999999999999, small * 1e300]
    kernel, out = define(source, ONE=1.0, SMALL=small, TINY=tiny), np.zeros((1, 8), np.float32)

    with float_mode(mode) as chosen:
        kernel(out)
        assert current_mode() == chosen

    assert out[0, :5].tobytes() == np.float32([*folded, tiny]).tobytes()


@dataclasses.dataclass
class Factors:
    items: "float[3]"


@MODES
def test_arguments_arrive_as_ever(mode):
    @pl.jit()
    def put(out: pl.Tensor[[1, 8], pl.DT_FP32], a: pl.DT_FP32, b: pl.DT_FP32, factors: Factors):
        with pl.section_vector():
            pl.setval(out, 0, a)
            pl.setval(out, 1, b)
            for i in pl.range(3):
                pl.setval(out, 2 + i, factors.items[i])

    values = [0.1, np.float32(1e-40), 0.1, 0.7, 1e-40]
    out = np.zeros((1, 8), np.float32)

    with float_mode(mode):
        put(out, *values[:2], Factors(values[2:]))

    assert out[0, :5].tobytes() == np.float32(values).tobytes()


@pl.jit()
def talk(x: pl.Tensor[[1, 8], pl.DT_FP32], value: pl.DT_FP32, index: pl.DT_INT64 = 0):
    with pl.section_vector():
        pl.setval(x, index, value + 0.5)
        pl.printf("%.1f %.1f\n", value, pl.getval(x, index))


@MODES
def test_standard_output_is_written_in_the_callers_mode(mode):
    seen = []

    class Stream(io.StringIO):
        def write(self, text):
            seen.append((text, current_mode()))

    with float_mode(mode) as chosen, contextlib.redirect_stdout(Stream()):
        talk(np.zeros((1, 8), np.float32), 0.25)

    assert seen == [("0.2 0.8\n", chosen)]


@pytest.fixture
def decimal_comma(tmp_path, monkeypatch):
    definition = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    with contextlib.suppress(FileNotFoundError):
        command = ["localedef", "--force", "--quiet", tmp_path / "comma"]
        subprocess.run(command, input=definition, text=True, capture_output=True)
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    before = locale.setlocale(locale.LC_NUMERIC)
    try:
        locale.setlocale(locale.LC_NUMERIC, "comma")
    except locale.Error:
        pytest.skip("localedef cannot make a locale here")
    assert locale.localeconv()["decimal_point"] == ","
    yield
    locale.setlocale(locale.LC_NUMERIC, before)


def test_decimal_comma_reaches_no_literal_output_record_or_message(decimal_comma, capsys):
    kernel, x = pl.jit(talk.__wrapped__), np.zeros((1, 8), np.float32)

    with tilelab.record() as record:
        kernel(x, 1234.5)

    assert (x[0, 0], capsys.readouterr().out) == (1235, "1234.5 1235.0\n")
    assert any("1235.0" in op.scalars.values() for op in record.ops)
    with pytest.raises(tilelab.PyptoProError, match=r"2\.5"):
        kernel(x, 0.0, 2.5)
