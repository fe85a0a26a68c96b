"""Structs, struct arrays and named tuples."""

import dataclasses

import numpy as np
import pypto_pro.language as pl
import pytest

from helpers.harness import Tensor, run
from tilelab import errors


def outputs(code, n=2, **names):
    return run(code, out=Tensor(np.zeros(3, np.float32)), n=np.int64(n), **names).out.tolist()


def test_assignment_makes_an_alias_and_a_field_keeps_its_dtype():
    code = """
        s = pl.struct("S", count=n, scale=0.5)
        alias = s
        before = s.count
        alias.count += 1.9
        alias.scale = 3
        out[0], out[1], out[2] = before, s.count, s.scale / 2
    """

    assert outputs(code) == [2, 3, 1.5]


def test_elements_and_list_fields_take_run_time_indices():
    code = """
        rows = pl.struct_array(3, "Row", total=0, items=[1, 2, 3])
        for i in pl.range(3):
            row = rows[i]
            row.items[i] *= 10
            for j in pl.range(3):
                row.total += row.items[j]
        rows[0] = rows[n]
        rows[1].items = [7, 8, 9]
        out[0], out[1], out[2] = rows[0].total, rows[0].items[n], rows[1].items[1]
    """

    assert outputs(code) == [33, 30, 8]


def test_struct_made_in_a_loop_starts_afresh():
    code = """
        for i in pl.range(3):
            s = pl.struct("S", v=10)
            s.v += i
            out[i] = s.v
    """

    assert outputs(code) == [10, 11, 12]


def span_of(n):
    if n > 1:
        return pl.struct("Span", low=0, high=n), pl.make_tuple(wide=True, step=2)
    return pl.struct("Span", low=-1, high=1), pl.make_tuple(wide=False, step=1)


@pytest.mark.parametrize(("n", "expected"), [(5, [5, 1, 2]), (0, [2, 0, 1])])
def test_helper_returns_either_of_two(n, expected):
    code = """
        span, kind = span_of(n)
        wide, step = kind
        out[0], out[1], out[2] = span.high - span.low, wide, kind.step
    """

    assert outputs(code, n, span_of=span_of) == expected


def test_struct_chosen_at_run_time_is_still_an_alias():
    code = """
        a, b = pl.struct("S", v=1), pl.struct("S", v=2)
        (a, b)[n - 1].v = 20
        chosen = a if n else b
        chosen.v += 4
        out[0], out[1] = a.v, b.v
    """

    assert outputs(code) == [5, 20, 0]


def test_named_tuple_holds_anything():
    code = "box = pl.make_tuple(inner=pl.make_tuple(to=out, at=1))\nbox.inner.to[box[0].at] = n"

    assert outputs(code) == [0, 2, 0]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("s = pl.struct(v=0)", "needs one name"),
        ("s = pl.struct('S')", "at least one field"),
        ("s = pl.struct('S', v=out)", "pl.make_tuple"),
        ("s = pl.struct('S', v=[])", "at least one item"),
        ("s = pl.struct_array(0, 'S', v=0)", "number of structs is 0"),
        ("s = pl.struct_array(n, 'S', v=0)", "constant integer"),
        ("x = rows[0].w", "no field `w`"),
        ("x = rows[2].v", "must be in 0..1"),
        ("x = rows[-1].v", "must be in 0..1"),
        ("x = rows[n].v", "is 2, but must be in 0..1"),
        ("x = rows[0].items[n]", "list field is 2"),
        ("x = rows[0:1]", "one integer index"),
        ("x = len(rows)", "cannot take a struct array"),
        ("for row in rows: pass", "pl.range"),
        ("rows[0].items = [1]", "a list of 2"),
        ("pl.make_tuple(v=1).v = 2", "cannot assign"),
        ("t = pl.make_tuple(1)", "keyword arguments"),
    ],
)
def test_refused(code, words):
    with pytest.raises(errors.PyptoProError, match=words):
        outputs(f"rows = pl.struct_array(2, 'Row', v=0, items=[0, 0])\n{code}")


def test_a_tiling_parameter_goes_through_ssbuf():
    tiling_class = dataclasses.make_dataclass("Tiling", [("rows", int), ("starts", "int[2]")])

    @pl.jit()
    def kernel(out: pl.Tensor[[2], pl.DT_INT64], tiling: tiling_class):
        with pl.section_vector():
            copy = pl.struct("Copy", rows=0, starts=[0, 0])
            pl.ssbuf_store(tiling, 0)
            pl.ssbuf_load(copy, 0)
            out[0] = copy.starts[1]
            copy.rows = copy.rows + 1
            pl.ssbuf_store(copy, 0)
            pl.ssbuf_load(tiling, 0)
            out[1] = tiling.rows

    out = np.zeros(2, np.int64)
    kernel(out, tiling_class(5, [6, 7]))

    assert out.tolist() == [7, 6]
