"""Dataclasses as a kernel's last parameter."""

from __future__ import annotations

import dataclasses
import textwrap

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.harness import define
from tilelab import _engine, errors


@dataclasses.dataclass
class Tiling:
    n: int = 0
    scale: float = 0.0
    on: bool = False
    ints: int[4] = (0, 0, 0, 0)
    more: int[4] = (0, 0, 0, 0)
    floats: float[2] = (0.0, 0.0)
    flags: bool[3] = (False, False, False)


@dataclasses.dataclass
class Twice:
    n: int
    n: float  # noqa: PIE794


def kernel_of(body, declared=Tiling, dtype="pl.DT_INT64"):
    header = f"""
        def total(values, count):
            result = 0
            for i in pl.range(count):
                result += values[i]
            return result

        @pl.jit
        def kernel(out: pl.Tensor[[1], {dtype}], tiling: Declared):
            with pl.section_vector():
    """
    source = textwrap.dedent(header) + textwrap.indent(textwrap.dedent(body), " " * 8)
    return define(source, Declared=declared)


def value_of(expression, tiling, dtype=np.int64):
    name = "pl.DT_INT64" if dtype is np.int64 else "pl.DT_FP32"
    out = np.zeros(1, dtype)
    kernel_of(f"pl.setval(out, 0, {expression})", type(tiling), name)(out, tiling)
    return out[0]


def class_with(annotation):
    return dataclasses.make_dataclass("Declared", [("field", annotation)])


@pytest.mark.parametrize(
    "expression, fields, expected",
    [
        ("tiling.n", {"n": -(2**63)}, -(2**63)),
        ("tiling.n + 1", {"n": np.uint8(255)}, 256),
        ("5 if tiling.on else 7", {"on": np.True_}, 5),
        ("5 if tiling.on else 7", {}, 7),
        ("tiling.ints[3]", {"ints": [0, 1, 2, 2**63 - 1]}, 2**63 - 1),
        ("tiling.ints[tiling.n]", {"ints": np.arange(8)[::-2], "n": 2}, 3),
        ("total(tiling.ints, tiling.n)", {"ints": range(5, 9), "n": 3}, 18),
        ("tiling.flags[0] + tiling.flags[1] + tiling.flags[2]", {"flags": [True, 0, 256]}, 2),
        ("(tiling.ints if tiling.on else tiling.more)[1]", {"more": [1, 2, 3, 4]}, 2),
    ],
)
def test_integer_and_bool_fields(expression, fields, expected):
    assert value_of(expression, Tiling(**fields)) == expected


def test_float_fields_are_fp32():
    tiling = Tiling(scale=0.1, floats=[3, 1 / 3])
    expected = np.float32(0.1) * np.float32(3) + np.float32(1 / 3)

    actual = value_of("tiling.scale * tiling.floats[0] + tiling.floats[1]", tiling, np.float32)

    assert actual == expected


def test_array_may_have_2048_items():
    tiling = class_with("int[2048]")(list(range(2048)))

    assert value_of("total(tiling.field, 2048)", tiling) == 2047 * 1024


def test_one_program_serves_all_values_and_sees_changes():
    kernel = kernel_of("pl.setval(out, 0, tiling.n * tiling.ints[1])")
    out, tiling = np.zeros(1, np.int64), Tiling(ints=[0] * 4)
    for n in range(1, 4):
        tiling.n, tiling.ints[1] = n, n + 10
        kernel[None, 1](out, tiling) if n % 2 else kernel(tiling=tiling, out=out)
        assert out[0] == n * (n + 10)

    assert len(kernel._compiled_by_signature) == 1


def test_class_with_the_same_fields_is_accepted_but_a_bare_number_is_not():
    kernel, out = kernel_of("pl.setval(out, 0, tiling.field)", class_with(int)), np.zeros(1, "i8")

    kernel(out, class_with("int")(9))

    assert out[0] == 9
    for other in (9, None, class_with(float)(9.0), class_with(int)):
        with pytest.raises(errors.InvalidType, match="`tiling` must be an instance of Declared"):
            kernel(out, other)


def test_ir_has_a_parameter_for_each_field():
    declared = dataclasses.make_dataclass("Declared", [("n", int), ("items", "int[2]")])
    kernel = kernel_of("pl.setval(out, 0, tiling.items[tiling.n])", declared)
    out = np.zeros(1, np.int64)

    _engine.Program(kernel.ir()).launch(1, (out, 1, np.array([4, 6], np.int64)))

    assert out[0] == 6
    assert kernel.ir(out, declared(0, [1, 2])) == kernel.ir()


@pytest.mark.parametrize(
    "fields, error, cause",
    [
        ({"n": 1.5}, TypeError, "`tiling.n` is declared as int"),
        ({"n": 2**63}, ValueError, "`tiling.n` is too large"),
        ({"scale": "1"}, TypeError, "`tiling.scale` is declared as float"),
        ({"on": None}, TypeError, "`tiling.on` is declared as bool"),
        ({"ints": [1, 2, 3]}, ValueError, r"int\[4\], but has 3"),
        ({"ints": 4}, TypeError, "must be a sequence"),
        ({"ints": {1, 2, 3, 4}}, TypeError, "must be a sequence"),
        ({"ints": [1, 2, 0.5, 4]}, TypeError, r"`tiling.ints\[2\]` is declared as int"),
        ({"floats": [0, 1e39]}, ValueError, r"`tiling.floats\[1\]` is too large for FP32"),
    ],
)
def test_bad_value_is_refused_before_the_launch(fields, error, cause):
    out = np.zeros(1, np.int64)

    with pytest.raises(error, match=cause):
        kernel_of("pl.setval(out, 0, 1)")(out, Tiling(**fields))
    assert out[0] == 0


@pytest.mark.parametrize(
    "declared, cause",
    [
        (dataclasses.make_dataclass("Empty", []), "at least one field"),
        (Twice, "duplicate field `n`"),
        (class_with(str), "has the type str"),
        (class_with(list[int]), r"has the type list\[int\]"),
        *((class_with(f"int[{n}]"), "1 to 2048") for n in (0, -1, 2049)),
        *((class_with(f"int[{n}]"), "integer literal") for n in ("N", "2 * 2", True, 2.0, "2][2")),
    ],
)
def test_bad_class_is_refused_at_the_launch(declared, cause):
    kernel = kernel_of("pass", declared)

    with pytest.raises(errors.ParserSyntaxError, match=cause):
        kernel(np.zeros(1, np.int64), None)


@pytest.mark.parametrize(
    "statement, cause",
    [
        ("tiling.m", "no field `m`"),
        ("tiling.ints[4]", "out of bounds of `tiling.ints`"),
        ("tiling.ints[-1]", "out of bounds"),
        ("tiling.ints[0:2]", "one integer"),
        ("tiling.ints[0, 1]", "one integer"),
        ("tiling.ints[1.0]", "one integer"),
        ("tiling.ints[tiling.scale]", "integer"),
        ("tiling.n[0]", "cannot be indexed"),
        ("tiling.n = 1", "cannot assign"),
        ("tiling.ints[0] = 1", "cannot assign"),
        ("pl.TileType([tiling.n, 8], pl.DT_FP32)", "shape"),
    ],
)
def test_bad_use_is_refused_with_its_line(statement, cause):
    with pytest.raises(errors.ParserSyntaxError, match=cause) as caught:
        kernel_of(statement)(np.zeros(1, np.int64), Tiling())

    assert caught.value.span.text == statement


def test_tiling_must_come_last():
    kernel = define("@pl.jit\ndef kernel(t: Tiling, n: pl.DT_INT64):\n    pass", Tiling=Tiling)

    with pytest.raises(ValueError, match="`t` must be the last"):
        kernel(Tiling(), 1)


def test_run_time_index_past_the_array_is_a_finding():
    with pytest.warns(tilelab.FindingWarning, match=r"out-of-bounds.*tiling\.ints"):
        value_of("tiling.ints[tiling.n]", Tiling(n=4))


def test_array_has_a_length_and_can_be_unpacked():
    def difference(a, b, c, d):
        return a + b - c - d

    @pl.jit()
    def unpack(out: pl.Tensor[[3], pl.DT_INT64], tiling: Tiling):
        with pl.section_vector():
            a, b, c, d = tiling.ints
            out[0] = len(tiling.ints)
            out[1] = a * 1000 + b * 100 + c * 10 + d
            out[2] = difference(*tiling.more)

    out = np.zeros(3, np.int64)
    unpack(out, Tiling(ints=(1, 2, 3, 4), more=(50, 7, 2, 1)))

    assert out.tolist() == [4, 1234, 54]
