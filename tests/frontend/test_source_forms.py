"""Kernel source as people keep it."""

import functools
import runpy

import numpy as np
import pypto_pro.language as pl
import pytest

from helpers.harness import define
from tilelab import errors

SOURCE = '''\
import pypto_pro.language as pl

下限 = 2.0


@pl.jit(
    auto_mutex=True,
)
def kernel(x: pl.Tensor[[1, 8], pl.DT_FP32]):
    """把小于下限的值
抬到下限。"""
    行 = pl.TileType(shape=[1, 8], dtype=pl.DT_FP32)
    tiles = pl.make_tile_group(type=行, addrs=0, mutex_ids=[0, 1])
# 靠左的注释
    with pl.section_vector():
        值, 掩码 = tiles.next(), tiles.next()
        pl.load(值, x, [0, 0])  # 搬入 "x" @1 \\\\
        pl.gt(掩码, 值, \\
              下限)
        pl.select(值, 掩码, 值, 下限, 值)
        pl.store(x, 值, [0, 0])
'''
POSTPONED = "from __future__ import annotations\n"


def nested(source):
    lines = [line if line.startswith(("#", "抬")) else "    " + line for line in source.split("\n")]
    return "def outer():\n" + "\n".join(lines) + "\n    return kernel\n\nkernel = outer()\n"


def imported_as(statement, prefix):
    return SOURCE.replace("pl.", prefix).replace("import pypto_pro.language as pl", statement)


FORMS = {
    "plain": SOURCE.encode(),
    "crlf": SOURCE.replace("\n", "\r\n").encode(),
    "cr": SOURCE.replace("\n", "\r").encode(),
    "bom": SOURCE.encode("utf-8-sig"),
    "gbk": ("# -*- coding: gbk -*-\n" + SOURCE).replace("\n", "\r\n").encode("gbk"),
    "tabs": SOURCE.replace("    ", "\t").encode(),
    "no final newline": SOURCE.rstrip().encode(),
    "form feed": SOURCE.replace("\n\n\n", "\n\f\n").encode(),
    "other alias": imported_as("from pypto_pro import language as L", "L.").encode(),
    "no alias": imported_as("import pypto_pro.language", "pypto_pro.language.").encode(),
    "star import": imported_as("from pypto_pro.language import *", "").encode(),
    "postponed": (POSTPONED + SOURCE).encode(),
    "nested": nested(SOURCE).encode(),
    "nested with tabs": nested(SOURCE).replace("    ", "\t").encode(),
    "nested and postponed": (POSTPONED + nested(SOURCE)).encode(),
}


def assert_floors_at(kernel, floor, cols=8):
    x = np.arange(cols, dtype=np.float32).reshape(1, cols)
    expected = np.maximum(x, floor)
    kernel(x)
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize("form", FORMS)
def test_file_runs(tmp_path, form):
    path = tmp_path / "算子 一.py"
    path.write_bytes(FORMS[form])

    assert_floors_at(runpy.run_path(str(path))["kernel"], 2)


@pytest.mark.parametrize("form", ["crlf", "bom", "gbk", "nested with tabs"])
def test_error_shows_the_line_and_names_as_written(tmp_path, form):
    path = tmp_path / "算子.py"
    source = FORMS[form].replace(b"DT_FP32]", b"DT_INT16]")
    path.write_bytes(source)
    line = 1 + source[: source.index(b"pl.load")].count(b"\n")

    with pytest.raises(errors.InvalidType, match="`值` is DT_FP32") as caught:
        runpy.run_path(str(path))["kernel"](np.zeros((1, 8), np.int16))

    assert str(caught.value).startswith(f"{path}:{line}: ")
    assert "# 搬入" in caught.value.span.text


def test_notebook_cell():
    assert_floors_at(define(SOURCE), 2)


def test_kernel_is_what_the_file_held_when_it_was_defined(tmp_path):
    path = tmp_path / "edited.py"
    path.write_text(SOURCE, encoding="utf-8")
    first = runpy.run_path(str(path))["kernel"]
    path.write_text(
        "\n\n" + SOURCE.replace("下限, 值)", "下限 + 0, 值)").replace("2.0", "5.0"), "utf-8"
    )
    second = runpy.run_path(str(path))["kernel"]

    assert_floors_at(first, 2)
    assert_floors_at(second, 5)


def test_kernels_made_in_a_loop_keep_their_own_constants():
    kernels = {}
    for cols in (8, 16):

        @pl.jit
        def kernel(x: "pl.Tensor[[1, cols], pl.DT_FP32]"):
            row = pl.TileType(shape=[1, x.shape[1]], dtype=x.dtype)
            tiles = pl.make_tile_group(type=row, addrs=0, mutex_ids=[0, 1])
            with pl.section_vector():
                pl.load(tiles[0], x, [0, 0])
                pl.gt(tiles[1], tiles[0], cols / 2)  # noqa: B023
                pl.select(tiles[0], tiles[1], tiles[0], cols / 2, tiles[0])  # noqa: B023
                pl.store(x, tiles[0], [0, 0])

        kernels[cols] = kernel

    for cols, kernel in kernels.items():
        assert_floors_at(kernel, cols / 2, cols)


def test_source_that_python_did_not_keep_is_named_as_the_cause():
    namespace = {}
    exec(SOURCE, namespace)

    with pytest.raises(errors.NotSupported, match="cannot read the source of `kernel`"):
        namespace["kernel"](np.zeros((1, 8), np.float32))


def test_op_outside_a_kernel_is_an_error():
    with pytest.raises(errors.InvalidOperation, match=r"pl\.gt can only be called"):
        pl.gt(None, None, 0)


def test_a_helper_that_wraps_an_op_keeps_its_own_body():
    def subtract(out, lhs, rhs):
        pl.sub(out, lhs, rhs)

    functools.update_wrapper(subtract, pl.add, assigned=())
    del subtract.__wrapped__

    @pl.jit()
    def kernel(x: pl.Tensor[[1, 8], pl.DT_FP32]):
        t = pl.make_tile_group(type=pl.TileType([1, 8], pl.DT_FP32), addrs=0, mutex_ids=[0]).next()
        with pl.section_vector():
            pl.load(t, x, [0, 0])
            subtract(t, t, 1.0)
            pl.store(x, t, [0, 0])

    x = np.zeros((1, 8), np.float32)
    kernel(x)

    assert (x == -1).all()
