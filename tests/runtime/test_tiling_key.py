"""`tiling_key=`, `datatype=` and the launch forms that choose them."""

from __future__ import annotations

import sys
import warnings

import numpy as np
import pypto_pro.language as pl
import pytest
from pypto_pro.runtime.tilingkey import TilingKeyField

import tilelab
from helpers.harness import BF16, PL_DTYPES, define
from tilelab import _engine, errors


class Window:
    Row = TilingKeyField(bits=2, values=[3, 0, 1])
    Width = TilingKeyField(bits=1, values=[16, 32])

    def is_valid(self, key):
        return key != (1, 32)


SOURCE = """
def first_row():
    return Row + pl.get_block_idx()

def kernel(x: pl.Tensor[[8, 32], DTYPE], out: pl.Tensor[[8, 32], DTYPE]):
    t = pl.make_tile_group(type=pl.TileType([1, Width], T), addrs=0, mutex_ids=[0]).next()
    with pl.section_vector():
        if pl.constexpr(Row == 2):
            this_branch_is_never_compiled()
        pl.load(t, x, [first_row(), 0])
        pl.store(out, t, [pl.get_block_idx(), 0])
"""
KEY = {"Row": 3, "Width": 16}
DTYPES = {"x": pl.DT_FP32, "out": pl.DT_FP32}
SHARED = {"x": "T", "out": "T"}


def keyed(schema=Window, **names):
    function = define(SOURCE.replace("DTYPE", "T"), T=pl.DT_FP32, **names)
    return pl.jit(tiling_key=schema)(function)


def typed(datatype=SHARED, tiling_key=None):
    source = SOURCE.replace("pl.Tensor[[8, 32], DTYPE]", '"pl.Tensor[[8, 32], T]"')
    function = define(source, **({} if tiling_key else KEY))
    return pl.jit(datatype=datatype, tiling_key=tiling_key)(function)


def schema(**members):
    return type("Key", (), members)


def assert_copies(launch, row=3, width=16, blocks=1, dtype=np.float32):
    x = np.arange(1, 257).reshape(8, 32).astype(dtype)
    out, expected = np.zeros_like(x), np.zeros_like(x)
    expected[:blocks, :width] = x[row : row + blocks, :width]
    launch(x, out)
    np.testing.assert_array_equal(out, expected)


def test_each_key_gets_a_program_in_which_its_fields_are_constants():
    kernel = keyed()
    for row, width in [(3, 16), (0, 32), (3, 32), (1, 16)] * 2:
        assert_copies(kernel[None, 1, {"Width": width, "Row": np.int64(row)}], row, width)

    assert len(kernel._compiled_by_signature) == 4
    kernel._compiled_by_signature.clear()
    assert_copies(kernel[None, 1, KEY])
    assert len(kernel._compiled_by_signature) == 1


@pytest.mark.parametrize("head", [(2,), (None, 2), (object(), np.int32(2))])
def test_dicts_follow_the_block_count(head):
    assert_copies(keyed()[(*head, KEY)], blocks=2)
    assert_copies(typed()[(*head, DTYPES)], blocks=2)
    assert_copies(typed(tiling_key=Window)[(*head, KEY, DTYPES)], blocks=2)


def test_configured_kernel_keeps_its_key_and_needs_no_python_frame():
    kernel, key, events = keyed(), dict(KEY), []
    first = kernel[1, key]
    key["Row"] = 0
    assert_copies(kernel[1, key], row=0)
    assert_copies(first, row=3)

    x = np.zeros((8, 32), np.float32)
    sys.setprofile(lambda frame, event, _: events.append(event))
    first(x, x)
    sys.setprofile(None)
    assert "call" not in events


def test_key_and_static_extents_specialise_together():
    function = define(SOURCE.replace("[8, 32], DTYPE", "[pl.STATIC, ...], T"), T=pl.DT_FP32)
    kernel = pl.jit(tiling_key=Window)(function)
    for rows, row in [(4, 0), (4, 3), (5, 3), (4, 0)]:
        x = np.arange(rows * 16, dtype=np.float32).reshape(rows, 16)
        out = np.zeros((1, 16), np.float32)
        kernel[1, {"Row": row, "Width": 16}](x, out=out)
        np.testing.assert_array_equal(out[0], x[row])

    assert len(kernel._compiled_by_signature) == 3


@pytest.mark.parametrize(
    "subscript, cause",
    [
        (1, "takes a tiling_key dict"),
        ((None, 1), "takes a tiling_key dict"),
        (KEY, "takes a tiling_key dict"),
        ((None, 1, [3, 16]), "takes a tiling_key dict"),
        ((1, KEY, DTYPES), "takes a tiling_key dict"),
        ((None, 1, KEY, DTYPES), "takes a tiling_key dict"),
        ((1, {"Row": 3}), "`Width` is missing"),
        ((1, KEY | {"row": 3}), "`row` is unknown"),
        ((1, KEY | {"Row": 2}), r"`Row` is 2.*\[3, 0, 1\]"),
        ((1, KEY | {"Row": 3.0}), "`Row` is 3.0"),
        ((1, KEY | {"Row": [3]}), r"`Row` is \[3\]"),
        ((1, {"Row": 1, "Width": 32}), "Window.is_valid rejects"),
    ],
)
def test_bad_key_is_refused_by_the_subscript(subscript, cause):
    kernel = keyed()
    for _ in range(2):
        with pytest.raises(ValueError, match=cause):
            kernel[subscript]


@pytest.mark.parametrize("make, choice", [(keyed, KEY), (typed, DTYPES)])
def test_call_without_brackets_is_refused_even_after_a_launch(make, choice):
    kernel = make()
    for _ in range(2):
        with pytest.raises(ValueError, match="without brackets"):
            assert_copies(kernel)
        assert_copies(kernel[1, choice])


@pytest.mark.parametrize(
    "is_valid", [classmethod(lambda cls, key: key[0] > 0), staticmethod(lambda key: key[0] > 0)]
)
def test_subclass_inherits_fields_and_is_valid_needs_no_instance(is_valid):
    kernel = keyed(type("Key", (Window,), {"is_valid": is_valid}))

    assert_copies(kernel[1, {"Row": 1, "Width": 32}], 1, 32)
    with pytest.raises(ValueError, match="is_valid"):
        kernel[1, KEY | {"Row": 0}]


@pytest.mark.parametrize(
    "bits, values, error, cause",
    [
        (0, [0], ValueError, "positive"),
        (True, [0], TypeError, "bits"),
        (1, [], ValueError, "non-empty"),
        (1, 2, TypeError, "list"),
        (1, ["a"], TypeError, "integers"),
        (1, [False, True], TypeError, "integers"),
        (2, [1, 1], ValueError, "duplicate"),
    ],
)
def test_bad_field_is_refused(bits, values, error, cause):
    with pytest.raises(error, match=cause):
        TilingKeyField(bits=bits, values=values)


@pytest.mark.parametrize(
    "declared, error, cause",
    [
        (Window(), TypeError, "must be a class"),
        (schema(Row=3), ValueError, "at least one"),
        (schema(Row=TilingKeyField(1, [0, 1, 2])), ValueError, "`Row`.* 3 values"),
        (schema(A=TilingKeyField(32, [0]), B=TilingKeyField(33, [0])), ValueError, "65 bits"),
        (schema(A=TilingKeyField(1, [0]), is_valid=True), TypeError, "callable"),
    ],
)
def test_bad_schema_is_refused_by_the_decorator(declared, error, cause):
    with pytest.raises(error, match=cause):
        keyed(declared)


def test_key_may_fill_64_bits():
    assert_copies(keyed(schema(Row=TilingKeyField(63, [3]), Width=Window.Width))[1, KEY])


def test_field_may_not_share_its_name():
    with pytest.raises(ValueError, match="`x` conflicts with a parameter"):
        keyed(schema(x=Window.Row))[1, {"x": 3}]
    with pytest.raises(ValueError, match="`Row` conflicts with a variable of the module"):
        keyed(Row=0)[1, KEY]


def test_each_datatype_gets_a_program():
    kernel = typed()
    for dtype in [np.float32, np.int16, BF16, np.float32]:
        chosen = dict.fromkeys(SHARED, PL_DTYPES[np.dtype(dtype)])
        assert_copies(kernel[None, 1, chosen], dtype=dtype)

    assert len(kernel._compiled_by_signature) == 3


@pytest.mark.parametrize(
    "declared, chosen, error, cause",
    [
        (["x"], {}, TypeError, "must be a dict"),
        ({"x": pl.DT_FP32}, {}, TypeError, "names to names"),
        ({"x": "a b"}, {}, ValueError, "identifier"),
        ({"y": "T"}, {"y": pl.DT_FP32}, ValueError, "`y`, no parameter"),
        ({"x": "out"}, {"x": pl.DT_FP32}, ValueError, "`out` conflicts with a parameter"),
        ({"x": "Row"}, {"x": pl.DT_FP32}, ValueError, "`Row` conflicts with a tiling key"),
        (SHARED, {"x": pl.DT_FP32}, ValueError, "`out` is missing"),
        (SHARED, DTYPES | {"x": np.float32}, TypeError, "datatype of `x`"),
        (SHARED, DTYPES | {"x": pl.DT_FP16}, ValueError, "`x` and `out` share"),
    ],
)
def test_bad_datatype_is_refused(declared, chosen, error, cause):
    with pytest.raises(error, match=cause):
        typed(declared, Window)[None, 1, KEY, chosen]


def test_ir_is_that_of_the_chosen_variant(tmp_path):
    kernel = typed(tiling_key=Window)
    kernel[1, KEY, DTYPES].write_ir(tmp_path / "window.tlir")
    text = (tmp_path / "window.tlir").read_text(encoding="utf-8")

    assert text == kernel[1, KEY, DTYPES].ir()
    assert_copies(lambda *args: _engine.Program(text).launch(1, args))
    with pytest.raises(ValueError, match="without brackets"):
        kernel.ir()


def test_constexpr_refuses_a_run_time_value():
    kernel = define("@pl.jit\ndef kernel(n: pl.DT_INT64):\n    pl.constexpr(n > 0)")

    with pytest.raises(errors.InvalidOperation, match=r"pl\.constexpr.*run-time scalar"):
        kernel(1)


@pytest.mark.parametrize(
    "api, arch, count", [("2026-12", "a5", 1), ("2026-12", "3510", 0), ("2026-08", "a5", 0)]
)
def test_a5_is_deprecated_only_in_the_newer_release(api, arch, count):
    with tilelab.options(api=api), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert_copies(pl.jit(arch=arch)(keyed())[1, KEY])

    assert [(w.category, w.filename) for w in caught] == [(DeprecationWarning, __file__)] * count
