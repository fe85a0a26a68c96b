"""A transfer has a stride only between its lines, and a subscript has none."""

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.checking import codes, findings, ramp
from helpers.fractals import E8M0, cube_bytes, from_nz, launch
from helpers.harness import Tensor, Tile, run

IGNORED = ["ignored-stride"]


def lines(start, pitch, count, length):
    return start + pitch * np.arange(count)[:, None] + np.arange(length)


def outcome(code):
    """The codes found, and `y`. Each element of `x` is its own offset."""
    x, y = ramp(), np.zeros((64, 64), np.float32)
    return codes(code, arguments=(x, y)), y.ravel()


WINDOWS = [
    # The tile's shape, the tensor's shape and strides, the other arguments, and what is moved.
    ((4, 8), "[8, 16], [40, 2]", "[1, 3]", lines(46, 40, 4, 8), IGNORED),
    ((4, 8), "[8, 16], [8, 64]", "[2, 1]", lines(80, 8, 4, 8), IGNORED),
    ((4, 8), "[8, 8], [16, 0]", "[0, 0]", lines(0, 16, 4, 8), IGNORED),
    ((4, 8), "[8, 16, 4]", "[1, 2, 3], order=[0, 1]", lines(75, 64, 4, 8), IGNORED),
    ((4, 8), "[8, 2, 4]", "[1, 0, 0], order=[0, 1]", lines(8, 8, 4, 8), []),
    ((4, 8), "[8, 1, 1, 16]", "[1, 0, 0, 4], order=[0, 1]", lines(20, 16, 4, 8), []),
    ((1, 8), "[64], [3]", "[2]", lines(6, 0, 1, 8), IGNORED),
    ((1, 8), "[64, 1], [1, 64]", "[5, 0]", lines(5, 0, 1, 8), []),
    ((8, 1), "[16, 24]", "[1, 2]", lines(26, 1, 8, 1), IGNORED),
    ((8, 1), "[8, 8]", "[0, 2]", lines(2, 1, 8, 1), IGNORED),
    ((8, 1), "[64], [3]", "[2]", lines(6, 1, 8, 1), IGNORED),
    ((8, 1), "[16, 1]", "[3, 0]", lines(3, 1, 8, 1), []),
    ((8, 1), "[1, 64]", "[0, 5]", lines(5, 1, 8, 1), []),
    ((8, 1), "[32, 8]", "[2, 0]", lines(16, 1, 8, 1), []),
]


@pytest.mark.parametrize("shape, view, where, offsets, expected", WINDOWS)
def test_lines_are_contiguous(shape, view, where, offsets, expected):
    tile = f"t = slots(0, [0], {shape[0]}, {shape[1]}).next()\n"

    found, y = outcome(
        f"{tile}pl.load(t, pl.make_tensor(x, {view}), {where})\n"
        f"pl.store(pl.make_tensor(y, {list(shape)}), t, [0, 0])"
    )

    offsets = offsets.ravel()
    assert found == expected
    np.testing.assert_array_equal(y[: offsets.size], offsets)

    found, y = outcome(
        f"{tile}pl.load(t, pl.make_tensor(x, [64, {shape[1]}]), [8, 0])\n"
        f"pl.store(pl.make_tensor(y, {view}), t, {where}, atomic=AtomicAdd)"
    )

    assert found == expected
    np.testing.assert_array_equal(y[offsets], 8 * shape[1] + np.arange(offsets.size))
    assert np.count_nonzero(y) == offsets.size


def test_one_valid_column_of_a_wider_tile_follows_the_rows():
    found, y = outcome("""
        t = slots(0, [0], 8, 8).next()
        pl.set_validshape(t, [8, 1])
        pl.load(t, pl.make_tensor(x, [8, 8], [64, 5]), [0, 1])
        pl.store(y, t, [0, 0])
    """)

    assert found == []
    np.testing.assert_array_equal(y[:512:64], 5 + 64 * np.arange(8))


def test_set_stride_cannot_spread_a_line():
    found, y = outcome("""
        t = slots(0, [0], 2, 8).next()
        pl.set_stride(x, [128, 2])
        pl.load(t, x, [0, 0])
        pl.store(pl.make_tensor(y, [2, 8]), t, [0, 0])
    """)

    assert found == IGNORED
    np.testing.assert_array_equal(y[:16], lines(0, 128, 2, 8).ravel())


@pytest.mark.parametrize(
    "view, where, pitch, expected",
    [
        ("[32, 1, 1, 32], [48, 48, 48, 1]", "[0, 0, 0, 0], order=[1, 0]", 48, []),
        ("[32, 32], [64, 2]", "[0, 0], order=[1, 0]", 64, IGNORED),
    ],
)
def test_transposing_load_into_l1(view, where, pitch, expected):
    x = np.random.default_rng(0).integers(-99, 99, (64, 64), np.int8)
    load = f"pl.load(tile(Mat, [32, 32], pl.DT_INT8, ZN), pl.make_tensor(x, {view}), {where})"

    assert launch(load, x=x) == expected
    with tilelab.options(ignore=IGNORED):
        raw, _ = cube_bytes(load, "Mat", 1024, x=x)
    np.testing.assert_array_equal(from_nz(raw, x[:32, :32]), x.ravel()[lines(0, pitch, 32, 32)])


def test_store_from_the_accumulator():
    x, y = np.eye(16, dtype=np.float16), np.zeros((16, 64), np.float32)
    code = """
        t = tile(Mat, [16, 16]); pl.load(t, x, [0, 0])
        left = tile(Left, [16, 16]); right = tile(Right, [16, 16])
        pl.move(left, t); pl.move(right, t)
        acc = tile(Acc, [16, 16], pl.DT_FP32); pl.matmul(acc, left, right)
        pl.store(pl.make_tensor(y, [16, 16], [64, 2]), acc, [0, 0])
    """

    assert launch(code, x=x, y=y) == IGNORED
    np.testing.assert_array_equal(y, np.eye(16, 64))


@pytest.mark.parametrize(
    "offsets, start, expected", [("0, 0", 0, []), ("1, 1", 4 * 64 + 8, IGNORED)]
)
def test_transposing_load_tile_counts_the_earlier_axis_in_rows(offsets, start, expected):
    found, y = outcome(f"""
        t = slots(0, [0], 4, 8).next()
        pl.load_tile(t, x, [{offsets}], order=[1, 0])
        pl.store(y, t, [0, 0])
    """)

    assert (found, y[0]) == (expected, start)


def test_load_tile_of_scales_counts_pairs_as_elements():
    scales = np.arange(16 * 8 * 2, dtype=np.uint8).reshape(16, 8, 2)
    code = "pl.load_tile(tile(Mat, [16, 4], pl.DT_FP8E8M0, pl.ZZ), s, [0, 1, 0])"

    raw, _ = cube_bytes(code, "Mat", 512, s=scales.view(E8M0))

    np.testing.assert_array_equal(raw[:32].reshape(16, 2), scales[:, 4])


@pytest.mark.parametrize(
    "view, index, offset, expected",
    [
        ("pl.make_tensor(T, [4, 8], [16, 1])", "1, 2", 10, IGNORED),
        ("pl.make_tensor(T, [4, 8], [16, 1])", "0, 2", 2, []),
        ("pl.make_tensor(T, [4, 1, 8], [8, 99, 1])", "1, 0, 2", 10, []),
        ("pl.make_tensor(T, [8], [3])", "2", 2, IGNORED),
        ("pl.tensor_view(T, [1, 3], [4, 8])", "2, 1", 67 + 17, IGNORED),
    ],
)
def test_subscript_goes_by_the_shape(view, index, offset, expected):
    found, y = outcome(
        f"a, b = {view.replace('T', 'x')}, {view.replace('T', 'y')}\nb[{index}] = a[{index}]"
    )

    assert (found, y[offset], np.count_nonzero(y)) == (expected, offset, 1)


def test_linear_offset_may_reach_a_strided_views_last_element():
    found, y = outcome("y[0, 0] = pl.getval(pl.make_tensor(x, [4, 8], [16, 1]), 3 * 16 + 7)")

    assert (found, y[0]) == ([], 55)


def test_finding_names_the_axis_and_its_stride():
    (finding,) = findings("pl.load(bare(0, 8, 1), x, [0, 0])")

    assert "`x` has a stride of 64 on axis 0" in finding.message
    assert "pl.set_validshape" in finding.hint


@pytest.mark.parametrize("layout", ["None", "pl.ND", "pl.DN"])
def test_tile_of_one_column_is_column_major_in_any_layout(layout):
    found, y = outcome(f"""
        kind = pl.TileType([16, 1], pl.DT_FP32, layout={layout})
        t = pl.make_tile_group(type=kind, addrs=0, mutex_ids=[0]).next()
        pl.load(t, pl.make_tensor(x, [16, 1]), [0, 0])
        row = pl.reinterpret(t, shape=[1, 16])
        pl.store(y, row, [0, 0])
        pl.store(pl.make_tensor(y, [32, 1]), pl.reinterpret(row, shape=[16, 1]), [16, 0])
    """)

    assert found == []
    np.testing.assert_array_equal(y[:32], np.tile(np.arange(16), 2))


@pytest.mark.parametrize("check", ["warn", "off"])
@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.int32])
@pytest.mark.parametrize("pad", ["null", "zero", "max"])
def test_load_completes_the_last_block_of_each_row(pad, dtype, check):
    block = 32 // np.dtype(dtype).itemsize
    x = np.arange(1, 16).reshape(3, 5).astype(dtype)
    before = np.full((4, 2 * block), -1, dtype)
    tile = Tile(before, (3, 5), f"pad=pl.TilePad.{pad}")

    with tilelab.options(check=check):
        got = run("pl.load(t, x, [0, 0])", t=tile, x=Tensor(x))

    largest = np.inf if dtype == np.float16 else np.iinfo(dtype).max
    before[:3, :5] = x
    before[:3, 5:block] = {"null": x[:, :1], "zero": 0, "max": largest}[pad]
    np.testing.assert_array_equal(got.t, before)


@pytest.mark.parametrize("pad, expected", [(pl.TilePad.null, ["unwritten"]), (pl.TilePad.zero, [])])
def test_only_a_pad_value_counts_as_written(pad, expected):
    found, _ = outcome(f"""
        kind = pl.TileType([8, 8], pl.DT_FP32, valid_shape=[8, 5], pad=pl.TilePad.{pad.name})
        t = pl.make_tile_group(type=kind, addrs=0, mutex_ids=[0]).next()
        pl.load(t, x, [0, 0])
        pl.set_validshape(t, [8, 8])
        pl.store(y, t, [0, 0])
    """)

    assert found == expected


@pytest.mark.parametrize("layout", ["NZ", "ZN"])
@pytest.mark.parametrize("op, start", [("move(m, t)", 0), ("insert(m, t, [8, 0])", 512)])
def test_rows_arrive_in_l1_as_they_are(op, start, layout):
    rows = 32 if start == 0 else 16
    x = np.random.default_rng(0).integers(0, 99, (rows, 64), np.int8)
    vector = f"""
        t = tile(Vec, [{rows}, 64], pl.DT_INT8); m = tile(Mat, [32, 64], pl.DT_INT8, {layout})
        pl.load(t, x, [0, 0])
        pl.{op}
    """

    raw, _ = cube_bytes("pass", "Mat", 2048, vector, x=x)

    np.testing.assert_array_equal(raw[start : start + x.size], x.ravel())


def test_insert_into_l1_copies_whole_strips():
    x = np.random.default_rng(0).integers(0, 99, (16, 64), np.int8)
    vector = """
        t = tile(Vec, [16, 64], pl.DT_INT8); nz = tile(Vec, [16, 64], pl.DT_INT8, NZ, 4096)
        pl.load(t, x, [0, 0])
        pl.move(nz, t); pl.set_validshape(nz, [16, 40])
        pl.insert(tile(Mat, [16, 64], pl.DT_INT8), nz, [0, 0])
    """

    raw, _ = cube_bytes("pass", "Mat", 1024, vector, x=x)

    np.testing.assert_array_equal(from_nz(raw, x), x)


def test_fill_of_l1_ignores_the_valid_shape():
    code = "t = tile(Mat, [16, 32], pl.DT_INT16); pl.set_validshape(t, [3, 5]); pl.expands(t, 7)"

    raw, _ = cube_bytes(code, "Mat", 1024)

    assert (raw.view(np.int16) == 7).all()
