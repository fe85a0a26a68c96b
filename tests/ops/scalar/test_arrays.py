"""pl.array: a core's own scalars."""

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.harness import NUMBERS, PL_DTYPES, Tensor, assert_same_bits, edge_values, run
from tilelab import errors

TABLE = "table = pl.array(4, dtype=pl.DT_INT8)\n"


def output(code, size=4, **names):
    return run(code, out=Tensor(np.zeros(size, np.int64)), **names).out.tolist()


@pytest.mark.parametrize("dtype", [*NUMBERS, np.bool_])
def test_holds_every_scalar_dtype(dtype):
    x = np.array([True, False, False]) if dtype is np.bool_ else edge_values(dtype)
    code = """
        table = pl.array(N, dtype=DTYPE)
        for i in pl.range(N):
            table[i] = x[i]
        for i in pl.range(N):
            x[i] = table[N - 1 - i]
        """

    assert_same_bits(run(code, x=Tensor(x), N=len(x), DTYPE=PL_DTYPES[x.dtype]).x, x[::-1].copy())


def increment(table, i):
    table[i] += 1


def test_names_and_helpers_share_it_but_a_read_is_a_copy():
    code = """table[0] = 7
before, same, other = table[0], table, pl.array(4, dtype=pl.DT_INT8)
other[0] = 1
increment(same, 0)
out[0], out[1], out[2] = before, table[0], other[0]"""

    assert output(TABLE + code, increment=increment) == [7, 8, 1, 0]


@pytest.mark.parametrize("n", [0, 1])
def test_is_chosen_at_run_time(n):
    code = """other = pl.array(4, dtype=pl.DT_INT8)
table[0] = other[0] = 0
(table if n else other)[0] = 5
(table, other)[n][0] += 1
out[0], out[1] = table[0], other[0]"""

    assert output(TABLE + code, 2, n=np.int32(n)) == ([5, 1] if n else [1, 5])


def test_a_stored_value_is_cast():
    code = "table[0], table[1] = n, -2.9\nout[0], out[1] = table[0], table[1]"

    assert output(TABLE + code, 2, n=np.int32(300)) == [300 - 256, -2]


@pytest.mark.parametrize(
    "code",
    [
        TABLE + "table[0] = 1\nout[0] = table[2]",
        f"for i in pl.range(2):\n    {TABLE}    if i == 0: table[2] = 1\n    out[0] = table[2]",
    ],
)
def test_an_element_that_was_not_written_is_reported(code):
    with pytest.warns(tilelab.FindingWarning, match="element 2 of `table` is read before"):
        assert output(code, 1) == [-1]


def test_each_core_has_its_own():
    @pl.jit()
    def kernel(out: pl.Tensor[[1], pl.DT_INT32]):
        table = pl.array(1, dtype=pl.DT_INT32)
        with pl.section_vector():
            table[0] = 1
        with pl.section_cube():
            out[0] = table[0]

    report = tilelab.check(kernel[1], np.zeros(1, np.int32))

    assert [finding.code for finding in report] == ["unassigned-scalar"]


def test_unwritten_bytes_are_followed_through_it():
    code = """t = pl.make_tile(pl.TileType([1, 32], pl.DT_INT8), addr=0)
table[1] = t[0, 0]
out[0] = table[1]"""

    with pytest.warns(tilelab.FindingWarning, match="unwritten"):
        output(TABLE + code)


@pl.vector_function
def reads(table):
    _ = table[0]


@pl.vector_function
def declares():
    pl.array(1, dtype=pl.DT_INT8)


@pytest.mark.parametrize(
    ("code", "error", "words"),
    [
        ("pl.array(n, dtype=pl.DT_INT8)", errors.InvalidType, "a constant integer"),
        ("pl.array(0, dtype=pl.DT_INT8)", errors.InvalidVal, "must be positive"),
        ("pl.array(2**63, dtype=pl.DT_INT8)", errors.OverLimit, "65536 elements"),
        ("pl.array(1, dtype=pl.DT_INT4)", errors.NotSupported, "storage-only"),
        ("pl.array(1)", errors.InvalidArgument, "`dtype` is missing"),
        ("table[1.5]", errors.InvalidType, "an integer"),
        ("table[0, 1]", errors.InvalidShape, "one integer index"),
        ("table[4] = 1", errors.OutOfRange, "0..3"),
        ("table[-1] = 1", errors.OutOfRange, "0..3"),
        ("table[n] = 1", errors.OutOfRange, "is 4, but must be in 0..3"),
        ("table[0] = 128", errors.OutOfRange, "DT_INT8 cannot hold"),
        ("table[0] = (1, 2)", errors.InvalidType, "a scalar"),
        ("reads(table)", errors.NotSupported, "cannot use an array"),
        ("declares()", errors.NotSupported, "cannot declare an array"),
    ],
)
def test_refused(code, error, words):
    with pytest.raises(error, match=words):
        output(TABLE + code, n=np.int32(4), reads=reads, declares=declares)
