"""Calling vector functions, and registers as values."""

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.harness import define, run
from tilelab import errors


def ramp(rows):
    return np.arange(rows * 64, dtype=np.float32).reshape(rows, 64)


@pl.vector_function
def put(to, register):
    vf.store_align(to, register, vf.create_mask())  # noqa: F821


@pl.vector_function
def delay_rows(out, src):
    before = pl.Vf.load_align(src)
    for row in pl.range(src.shape[0]):
        current = pl.Vf.load_align(src, row * 64)
        put(out + row * 64, before)
        before = current


def test_register_is_carried_round_a_loop_and_passed_on():
    got = run("f(out, src)", f=delay_rows, out=np.zeros((4, 64), np.float32), src=ramp(4))

    np.testing.assert_array_equal(got.out, ramp(4)[[0, 0, 1, 2]])


@pytest.mark.parametrize(
    "binding",
    ["a = src; b = a", "a = b = src", "a, b = src, src", "a: int = src; b = [a][0]"],
)
def test_post_update_moves_one_variable_only(binding):
    function = define(f"""
        @pl.vector_function
        def kernel(out, src):
            {binding}
            vf.load_align(a, 64, post_update=True)
            vf.store(out, vf.load_align(a))
            vf.store(out, vf.load_align(b))
            vf.store(out, vf.load_align(src))
    """)
    got = run("f(out, src)", f=function, out=np.zeros((3, 64), np.float32), src=ramp(2))

    np.testing.assert_array_equal(got.out, ramp(2)[[1, 0, 0]])


@pl.vector_function
def skip_row(src):
    pl.Vf.load_align(src, 64, post_update=True)


@pl.vector_function
def copy_after_skipping(out, src):
    skip_row(src)
    pl.Vf.store(out, pl.Vf.load_align(src))


@pytest.mark.parametrize(("api", "row"), [("2026-12", 0), ("2026-08", 1)])
def test_nested_function_moves_its_callers_address_only_in_august(api, row):
    with tilelab.options(api=api):
        got = run("f(out, src)", f=copy_after_skipping, out=ramp(1), src=ramp(2))

    np.testing.assert_array_equal(got.out[0], ramp(2)[row])


def woven(src):
    return pl.Vf.interleave(pl.Vf.load_align(src), pl.Vf.load_align(src, 64))


@pl.vector_function
def weave(out, src):
    halves = woven(src)
    put(out, halves[0])
    put(out + 64, halves[1])


def test_two_results_are_a_tuple_like_any_other():
    got = run("f(out, src)", f=weave, out=np.zeros((2, 64), np.float32), src=ramp(2))

    np.testing.assert_array_equal(got.out, ramp(2).T.reshape(2, 64))


@pl.vector_function
def load_at(src, offset):
    pl.Vf.load_align(src, offset)


@pl.vector_function
def give_back(src):
    return pl.Vf.load_align(src)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("load_at(t, 1)", "not a multiple of 32"),
        ("load_at(t, -8)", "outside the Vec buffer"),
        ("load_at(t, 2**62)", "outside the Vec buffer"),
        ("give_back(t)", "returns a value"),
        ("pl.Vf.create_mask()", "only be called by a vector function"),
    ],
)
def test_refused(code, words):
    with pytest.raises(errors.PyptoProError, match=words):
        run(code, t=ramp(1), load_at=load_at, give_back=give_back)
