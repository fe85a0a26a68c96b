import inspect
import pickle
import warnings

import numpy as np
import pypto_pro._errors as upstream_names
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.hosts import python, write
from tilelab import _engine, errors
from tilelab.errors import Place, compile_error

ROW = pl.TileType(shape=[1, 8], dtype=pl.DT_FP32, target_memory=pl.MemorySpace.Vec)
PLACE = Place("helper.py", 7, "pl.gt(m, a, b)", Place("kernel.py", 120, "helper(m, a, b)"))
BUILTIN_BY_CODE = {
    "invalid-argument": ValueError,
    "invalid-operation": ValueError,
    "invalid-shape": ValueError,
    "invalid-val": ValueError,
    "out-of-range": ValueError,
    "invalid-format": ValueError,
    "invalid-tile": ValueError,
    "common-external": ValueError,
    "invalid-type": TypeError,
    "not-supported": NotImplementedError,
    "dynamic-shape-unsupported": NotImplementedError,
    "runtime-failure": RuntimeError,
    "common-inner": RuntimeError,
    "pass-inner": RuntimeError,
    "codegen-inner": RuntimeError,
    "key-not-found": KeyError,
    "name-not-found": NameError,
    "bad-fd": OSError,
}


def line_of(kernel, fragment):
    lines, first = inspect.getsourcelines(kernel)
    return first + next(i for i, line in enumerate(lines) if fragment in line)


@pytest.fixture
def overrun():
    """Copies 8 elements at `start`, of tensors that have 8."""

    @pl.jit
    def kernel(
        x: pl.Tensor[[1, 8], pl.DT_FP32],
        out: pl.Tensor[[1, 8], pl.DT_FP32],
        start: pl.DT_INT64,
        divisor: pl.DT_INT64 = 1,
    ):
        tiles = pl.make_tile_group(type=ROW, addrs=0, mutex_ids=[0])
        with pl.section_vector():
            pl.load(tiles[0], x, [0, start])
            pl.store(out, tiles[0], [0, start // divisor])

    with tilelab.options(check="warn"):
        yield kernel


def rows():
    return np.arange(8, dtype=np.float32).reshape(1, 8), np.zeros((1, 8), np.float32)


@pytest.mark.parametrize("code, builtin", BUILTIN_BY_CODE.items())
def test_compile_error_is_caught_by_new_old_and_builtin_names(code, builtin):
    error = compile_error(code, "wrong", PLACE)

    assert isinstance(error, getattr(upstream_names, code.title().replace("-", "")))
    assert isinstance(error, builtin)
    assert isinstance(error, errors.ParserSyntaxError)
    assert isinstance(error, errors.ParserTypeError) == (code == "invalid-type")
    assert str(error).startswith(f"helper.py:7: error[{code}]: wrong\n")


@pytest.mark.parametrize("code", BUILTIN_BY_CODE)
def test_errors_survive_pickling(code):
    plain = getattr(errors, code.title().replace("-", ""))("wrong", hint="mend", note="why")
    for error in (plain, compile_error(code, "wrong", PLACE, "mend")):
        copy = pickle.loads(pickle.dumps(error))

        assert type(copy) is type(error)
        assert (copy.args, vars(copy), str(copy)) == (("wrong",), vars(error), str(error))


def test_error_shows_place_source_callers_and_hint():
    error = compile_error("invalid-shape", "shapes differ", PLACE, "make them equal")
    lines = [
        "helper.py:7: error[invalid-shape]: shapes differ",
        "    7 | pl.gt(m, a, b)",
        "  called from kernel.py:120: helper(m, a, b)",
        "  hint: make them equal",
    ]

    assert str(error).splitlines() == lines
    assert error.render(with_source=False).splitlines() == [lines[0], *lines[2:]]
    assert (error.message, error.hint, error.span) == ("shapes differ", "make them equal", PLACE)


def test_engine_refusal_is_a_compile_error_laid_out_like_the_front_ends():
    def compare(tile):
        pl.load(tile, tile, [0, 0])

    @pl.jit
    def kernel(x: pl.Tensor[[1, 8], pl.DT_FP32]):
        with pl.section_vector():
            compare(pl.make_tile(ROW, addr=0))

    with pytest.raises(errors.ParserSyntaxError) as caught:
        kernel(rows()[0])

    error = caught.value
    assert (error.span.file, error.span.line) == (__file__, line_of(compare, "pl.load"))
    assert error.span.caller.line == line_of(kernel, "compare(")
    assert str(error) == str(compile_error(error.code, error.message, error.span, error.hint))


def test_text_that_is_no_ir_is_refused():
    with pytest.raises(errors.ParserSyntaxError):
        _engine.Program("not a kernel\0")


def test_launch_error_is_no_compile_error_and_names_line_and_core(overrun):
    with pytest.raises(errors.RuntimeFailure, match="zero") as caught:
        overrun(*rows(), 0, 0)

    assert not isinstance(caught.value, errors.ParserError)
    assert caught.value.span.line == line_of(overrun, "divisor])")
    assert caught.value.core == "vector core 0"
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("check", ["warn", "off"])
def test_findings_warn_at_the_kernels_lines_and_the_launch_goes_on(overrun, check):
    x, out = rows()
    with tilelab.options(check=check), pytest.warns(tilelab.FindingWarning) as caught:
        overrun(x, out, 4)

    assert [(w.filename, w.lineno, w.message.finding.code) for w in caught] == [
        (__file__, line_of(overrun, "pl.load"), "out-of-bounds"),
        (__file__, line_of(overrun, "pl.store"), "out-of-bounds"),
    ]
    assert out.tolist() == [[0, 0, 0, 0, 4, 5, 6, 7]]
    assert pickle.loads(pickle.dumps(caught[0].message)).finding == caught[0].message.finding


@pytest.mark.parametrize("action, expected", [("default", 2), ("always", 6), ("ignore", 0)])
def test_a_place_warns_once_even_if_the_message_varies(overrun, action, expected):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter(action)
        for start in (1, 2, 3):
            overrun(*rows(), start)

    assert len(caught) == expected


def test_warning_filter_can_raise_findings_but_never_hides_an_error(overrun):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for _ in range(2):
            with pytest.raises(tilelab.FindingWarning):
                overrun(*rows(), 1)
        with pytest.raises(errors.RuntimeFailure, match="zero"):
            overrun(*rows(), 1, 0)


def test_check_error_raises_all_findings_at_once(overrun):
    with tilelab.options(check="error"), pytest.raises(tilelab.FindingError) as caught:
        overrun(*rows(), 4)

    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, errors.RuntimeFailure)
    assert error.code == "out-of-bounds"
    assert [finding.place.line for finding in error.findings] == [
        line_of(overrun, "pl.load"),
        line_of(overrun, "pl.store"),
    ]
    assert "pl.load(" in str(error) and "pl.store(" in str(error)


@pytest.mark.parametrize("statement", ["x[x[0] + 5] = 1", "x[0] = typo", "x[0] = 1 // x[0]"])
def test_control_characters_of_a_source_line_are_spelt_out(tmp_path, statement):
    script = f"""
import numpy, pypto_pro.language as pl

@pl.jit()
def kernel(x: pl.Tensor[[1], pl.DT_INT32]):
    with pl.section_vector():
        {statement}  # \x1b[31m \x9b

kernel(numpy.zeros(1, "int32"))
"""
    write(tmp_path, {"script.py": script})

    shown = python(tmp_path, "-m", "tilelab", "run", "script.py").stderr

    assert r"# \x1b[31m \x9b" in shown and not {"\x1b", "\x9b"} & set(shown)
