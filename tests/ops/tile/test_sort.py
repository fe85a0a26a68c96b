"""sort32, the merges and histogram, against NumPy."""

import numpy as np
import pytest

import tilelab
from helpers.harness import Tile, assert_same_bits, random_bits, run
from tilelab import errors

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
each_dtype = pytest.mark.parametrize("dtype", [np.float16, np.float32])


def records(values, indices):
    """Sorted, as one row of the values' dtype."""
    order = np.lexsort((indices, -np.nan_to_num(values.astype(float)), ~np.isnan(values)))
    words = np.stack([values.view(f"u{values.itemsize}"), indices], 1).astype(np.uint32)
    return words[order].reshape(1, -1).view(values.dtype)


def random_lists(dtype, lengths):
    """Sorted lists, and what merging them gives."""
    rng = np.random.default_rng(0)
    values, indices = random_bits(rng, dtype, sum(lengths)), rng.permutation(sum(lengths))
    cuts = np.cumsum(lengths)[:-1]
    lists = map(records, np.split(values, cuts), np.split(indices, cuts))
    return list(lists), records(values, indices)


@each_dtype
@pytest.mark.parametrize("cols, index_rows", [(32, 3), (96, 1), (45, 3), (2, 1)])
def test_sort32_sorts_each_group_and_pads_the_last(dtype, cols, index_rows):
    rng = np.random.default_rng(0)
    x = random_bits(rng, dtype, (3, cols))
    idx = rng.integers(0, 2**32 - 1, (index_rows, cols), np.uint32)
    padding = [(0, 0), (0, -cols % 32)]
    values = np.pad(x, padding, constant_values=-np.inf)
    indices = np.pad(np.broadcast_to(idx, x.shape), padding, constant_values=2**32 - 1)
    groups = map(records, values.reshape(-1, 32), indices.reshape(-1, 32))
    expected = np.hstack(list(groups)).reshape(3, -1)
    code = "pl.sort32(out, x, idx, tmp)" if cols % 32 else "pl.sort32(out, x, idx)"

    got = run(code, out=np.zeros_like(expected), x=x, idx=idx, tmp=values[:1])

    assert_same_bits(got.out, expected)


def test_sort32_reports_padding_that_would_overrun_its_output():
    x, idx = np.arange(8, dtype=np.float32), np.arange(8, dtype=np.uint32)
    out, tmp = np.zeros((1, 16), np.float32), np.zeros((1, 32), np.float32)

    with pytest.warns(tilelab.FindingWarning, match="declare it with 64 columns"):
        got = run("pl.sort32(out, x, idx, tmp)", out=out, x=x[None], idx=idx[None], tmp=tmp)

    assert_same_bits(got.out, records(x, idx))
    assert_same_bits(got.x[0], x)


@each_dtype
def test_mrgsort_merges_each_four_blocks(dtype):
    (first, first_merged), (second, second_merged) = (random_lists(dtype, [16] * 4) for _ in "12")
    x = np.hstack([*first, *second[::-1]])

    got = run(f"pl.mrgsort(out, x, block_len={x.size // 8})", out=np.zeros_like(x), x=x)

    assert_same_bits(got.out, np.hstack([first_merged, second_merged]))


@each_dtype
@pytest.mark.parametrize("kept", [1, 2])
@pytest.mark.parametrize("lengths", [(8, 24), (4, 16, 12), (20, 4, 8, 32)])
def test_mrgsort2_keeps_the_start_of_the_merge(dtype, lengths, kept):
    lists, merged = random_lists(dtype, lengths)
    sources = dict(zip("abcd", lists, strict=False))
    expected = merged[:, : merged.size // kept]
    code = f"pl.mrgsort2(a, b, out, tmp, {', '.join(list(sources)[2:])})"

    got = run(code, out=np.zeros_like(expected), tmp=np.zeros_like(merged), **sources)

    assert_same_bits(got.out, expected)


def merge_eight(options="", tmp_cols=16):
    a, b = (records(np.float32(values), np.arange(4)) for values in ([9, 7, 5, 4], [8, 3, 2, 1]))
    out, tmp = np.zeros((1, 16), np.float32), np.zeros((1, tmp_cols), np.float32)
    return run(f"pl.mrgsort2(a, b, out, tmp, {options})", a=a, b=b, out=out, tmp=tmp).out[0, ::2]


def test_mrgsort2_can_stop_when_a_list_runs_out():
    np.testing.assert_array_equal(merge_eight("exhausted=True"), [9, 8, 7, 5, 4] + [np.nan] * 3)


def test_mrgsort2_reports_a_small_tmp():
    with pytest.warns(tilelab.FindingWarning, match="declare it with 16 columns"):
        assert merge_eight(tmp_cols=8).tolist() == [9, 8, 7, 5, 4, 3, 2, 1]


def test_mrgsort2_reports_the_argument_order_of_the_older_toolchain():
    with tilelab.options(api="2026-08"), pytest.warns(tilelab.FindingWarning, match="August"):
        assert merge_eight().tolist() == [9, 8, 7, 5, 4, 3, 2, 1]


@pytest.mark.parametrize("is_msb", [True, False])
@pytest.mark.parametrize("dtype", [np.uint16, np.uint32])
def test_histogram_counts_cumulatively(dtype, is_msb):
    rng = np.random.default_rng(0)
    x = rng.choice(np.uint8([0, 7, 255]), (5, 300 * np.dtype(dtype).itemsize)).view(dtype)
    if dtype is np.uint16:
        idx = prefix = np.uint8([[0], [7], [255], [1], [7]])
    else:
        idx, prefix = np.uint8([[255], [0], [7]]).repeat(300, 1), 0xFF0007
    counted = x >> 8 * (x.itemsize - 1) if is_msb else np.where(x >> 8 == prefix, x & 255, 256)
    out = np.ones((5, 256), np.uint32)

    got = run(f"pl.histogram(out, x, idx, is_msb={is_msb})", out=out, x=x, idx=idx)

    np.testing.assert_array_equal(got.out, (counted[..., None] <= np.arange(256)).sum(1))


@pytest.mark.parametrize(
    "call, message",
    [
        ("sort32(row, row, idx)", r"need \[1, 64\]"),
        ("sort32(wide, short, idx)", "needs a `tmp` tile of at least 32"),
        ("sort32(wide, short, idx, short)", "needs a `tmp` tile of at least 32"),
        ("sort32(wide, long, idx)", r"needs indices of \[1, 64\]"),
        ("mrgsort(row, row, block_len=0)", "block_len is 0"),
        ("mrgsort(row, row, block_len=3)", "multiple of 2"),
        ("mrgsort(row, row, block_len=6)", r"4 \* block_len, which is 24"),
        ("mrgsort(tall, tall, block_len=2)", "tiles of one row"),
        ("mrgsort2(row, row, wide, wide)", "64 columns of the sources together"),
        ("mrgsort2(row, short, row, wide)", "`short` has 7 valid columns"),
        ("histogram(idx, idx, prefix, is_msb=True)", r"at least \[1, 256\]"),
        ("histogram(idx, idx, prefix, is_msb=False)", "three row-major"),
    ],
)
def test_a_bad_call_is_refused(call, message):
    shapes = {"row": (1, 32), "long": (1, 64), "wide": (1, 128), "tall": (2, 8)}
    tiles = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    tiles["short"] = Tile(np.zeros((1, 8), np.float32), (1, 7))
    idx, prefix = np.zeros((1, 32), np.uint32), np.zeros((1, 32), np.uint8)

    with pytest.raises(errors.PyptoProError, match=message):
        run(f"pl.{call}", idx=idx, prefix=prefix, **tiles)
