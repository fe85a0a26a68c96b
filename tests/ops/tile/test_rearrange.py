"""transpose, gathermask, gather, gatherb and scatter."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.harness import (
    FLOATS,
    INTS,
    NUMBERS,
    Tensor,
    Tile,
    assert_same_bits,
    despite,
    noise,
    run,
)
from tilelab.errors import InvalidArgument, InvalidShape, InvalidType, NotSupported, OutOfRange

SHORT_NUMBERS = INTS[:6] + FLOATS
WIDTHS = [np.uint8, np.float16, np.float32, np.int64]
PATTERNS = {1: (0, 2), 2: (1, 2), 3: (0, 4), 4: (1, 4), 5: (2, 4), 6: (3, 4), 7: (0, 1)}


@given(dtype=st.sampled_from(SHORT_NUMBERS), rows=st.integers(1, 96), cols=st.integers(1, 64))
def test_transpose_turns_the_valid_region(isa, dtype, rows, cols):
    src, before = noise(dtype, 96, 64), noise(dtype, 64, 96, seed=1)
    expected = before.copy()
    expected[:cols, :rows] = src[:rows, :cols].T

    result = run("pl.transpose(out, src)", out=before, src=Tile(src, (rows, cols)))

    assert_same_bits(result.out, expected)


@pytest.mark.parametrize("dtype", WIDTHS)
@pytest.mark.parametrize("rows, cols", [(64, 96), (17, 67), (33, 3)])
def test_a_load_can_transpose(isa, dtype, rows, cols):
    x, before = noise(dtype, 97, 35 + rows), noise(dtype, 64, 96, seed=1)
    expected = before.copy()
    expected[:rows, :cols] = x[1 : 1 + cols, 35:].T

    code = "pl.load(t, x, [1, 35], order=[1, 0])"

    assert_same_bits(run(code, t=Tile(before, (rows, cols)), x=Tensor(x)).t, expected)


@pytest.mark.parametrize("dtype", WIDTHS)
@pytest.mark.parametrize("mode", PATTERNS)
@pytest.mark.parametrize("valid", [(3, 512), (2, 301)])
def test_gathermask_picks_columns(isa, dtype, mode, valid):
    src, before = noise(dtype, 3, 512), noise(dtype, 3, 512, seed=1)
    first, period = PATTERNS[mode]
    picked = src[: valid[0], first : valid[1] : period]
    expected = before.copy()
    expected.reshape(-1)[: picked.size] = picked.ravel()

    code = f"pl.gathermask(out, src, pattern_mode={mode})"

    assert_same_bits(run(code, out=before, src=Tile(src, valid)).out, expected)


def test_gathermask_joins_rows_and_keeps_bits_across_dtypes():
    src, out = noise(np.float32, 4, 16), np.zeros((1, 32), np.uint32)

    result = run("pl.gathermask(out, src, pattern_mode=2)", out=out, src=src)

    assert_same_bits(result.out, src[:, 1::2].reshape(1, 32).view(np.uint32))


@pytest.mark.parametrize(
    "dtype, index",
    [(dtype, np.int32) for dtype in [*NUMBERS, ml_dtypes.float8_e5m2]]
    + [(np.int8, np.int16), (np.float16, np.uint16), (np.float32, np.int16), (np.int64, np.uint32)],
)
def test_gather_reads_flat_indices(dtype, index):
    src, before = noise(dtype, 6, 32), noise(dtype, 4, 64, seed=1)
    indices = np.random.default_rng(0).integers(0, src.size, (4, 64), index)
    expected = before.copy()
    expected[:3, :45] = src.ravel()[indices[:3, :45]]

    result = run(
        "pl.gather(out, src, i)", out=Tile(before, (3, 45)), src=Tile(src, (1, 1)), i=indices
    )

    assert_same_bits(result.out, expected)


@pytest.mark.parametrize(
    "arguments",
    ["i, tmp", "i, offset=3", "idx=i, tmp=tmp", "indices_or_k_value=i, tmp_or_cdst=tmp"],
)
@despite("operand-overlap", "ignored-argument")
def test_gather_takes_each_spelling_and_may_work_in_place(arguments):
    t, indices = noise(np.int32, 1, 8), np.arange(8, dtype=np.int32)[None, ::-1]

    assert_same_bits(run(f"pl.gather(t, t, {arguments})", t=t, i=indices, tmp=t).t, t[:, ::-1])


BAD_INDICES = [(np.int16, -1), (np.uint16, 64), (np.int32, -(2**31)), (np.uint32, 2**32 - 1)]


@pytest.mark.parametrize("index, bad", BAD_INDICES)
def test_a_bad_index_is_a_finding(index, bad):
    dtype = np.dtype(f"i{np.dtype(index).itemsize}")
    src = noise(dtype, 4, 16)
    indices = np.arange(64, dtype=index).reshape(4, 16)
    indices[2, 5] = bad
    gathered, scattered = src.copy(), src.copy()
    gathered[2, 5], scattered[2, 5] = -1, 0
    tiles = {"out": ~src, "src": src, "i": indices}

    with pytest.warns(Warning, match=rf"`i` holds {bad} at \[2, 5\].*`src`.*0\.\.63.*poison"):
        assert_same_bits(run("pl.gather(out, src, i)", **tiles).out, gathered)
    with pytest.warns(Warning, match=rf"`i` holds {bad} at \[2, 5\].*`out`.*dropped"):
        result = run("pl.scatter(out, src, i)", **tiles)
    assert_same_bits(result.out, scattered)
    assert_same_bits(result.src, src)


def test_a_negative_index_does_not_wrap_into_a_large_tile():
    src, indices = np.zeros((256, 256), np.uint8), np.full((1, 32), -5, np.int16)

    with pytest.warns(Warning, match="holds -5"):
        result = run("pl.gather(out, src, i)", out=src[:1, :32], src=src, i=indices)

    assert (result.out == 0xFF).all()


@pytest.mark.parametrize("dtype", NUMBERS)
def test_scatter_zeroes_what_it_does_not_write(dtype):
    src = noise(dtype, 4, 32)
    index = np.int16 if src.itemsize < 4 else np.uint32
    indices = np.random.default_rng(0).permutation(128).astype(index).reshape(4, 32)
    expected = np.zeros(128, dtype)
    expected[indices[:3, :21]] = src[:3, :21]

    result = run(
        "pl.scatter(out, src, i)",
        out=Tile(noise(dtype, 4, 32, seed=1), (1, 1)),
        src=Tile(src, (3, 21)),
        i=Tile(indices, (3, 21)),
    )

    assert_same_bits(result.out, expected.reshape(4, 32))


@pytest.mark.parametrize("dtype", SHORT_NUMBERS)
def test_gatherb_reads_blocks_at_byte_offsets(isa, dtype):
    src, before = noise(dtype, 4, 64), noise(dtype, 4, 64, seed=1)
    offsets = np.random.default_rng(0).integers(0, src.nbytes - 31, (4, 8), np.uint32)
    blocks = src.view(np.uint8).ravel()[offsets[..., None] + np.arange(32)]
    expected = before.copy()
    expected[:3, :45] = blocks.reshape(4, -1).view(dtype)[:3, :45]

    result = run("pl.gatherb(out, src, o)", out=Tile(before, (3, 45)), src=src, o=offsets)

    assert_same_bits(result.out, expected)


@pytest.mark.parametrize("bad", [33, -32])
def test_a_block_that_leaves_the_source_is_poison(bad):
    src = noise(np.int32, 1, 16)

    with pytest.warns(Warning, match=rf"holds {bad} at \[0, 1\].*0\.\.32"):
        result = run("pl.gatherb(out, src, o)", out=src, src=src, o=np.int32([[32, bad]]))

    assert result.out.tolist() == [src[0, 8:].tolist() + [-1] * 8]


def search(src, thresholds, options, room=None):
    tiles = {
        "out": np.zeros((len(src), room or src.shape[1]), np.int32),
        "k": np.uint16([np.resize(thresholds, 16)]),
        "sizes": np.zeros((1, 8), np.uint32),
        "tmp": np.zeros((1, 8), np.uint32),
    }
    result = run(f"pl.gather(out, src, k, sizes, tmp, {options})", src=src, **tiles)
    return [
        row[: size // 4].tolist() for row, size in zip(result.out, result.sizes[0], strict=False)
    ]


@pytest.mark.parametrize("dtype", [*INTS[:6], np.float16, np.float32])
def test_gather_lists_the_indices_that_match(dtype):
    src = np.random.default_rng(0).integers(0, 9, (3, 64)).astype(dtype)
    k = np.array([4, 0, 8])
    flat = np.arange(64) + np.arange(3)[:, None] * (128 if src.itemsize == 1 else 64)

    equal = [flat[i][src[i] == k[i]].tolist() for i in range(3)]
    assert search(src, k, "cmp_mode=0") == equal
    if dtype is not np.uint16:
        greater = [(flat[i][src[i] > k[i]] + 16).tolist() for i in range(3)]
        assert search(src, k, "cmp_mode=4, offset=16") == greater


def test_gather_compares_as_the_device_does():
    values = np.array([[20.25, 20.5, 21.5, 19.5, -3] + [0] * 11])

    assert search(values.astype(np.float32), [20], "cmp_mode=0") == [[0, 1, 3]]
    assert search(values.astype(np.float16), [20], "cmp_mode=4") == [[0, 1, 2]]
    assert search(values.astype(np.int16), [20], "cmp_mode=4") == [[2, 4]]


def test_gather_numbers_rows_by_whole_groups_of_valid_columns():
    src = np.zeros((2, 256), np.int32)
    src[:, [3, 100]] = 5
    tiles = {name: np.zeros((2, 8), np.uint32) for name in ["out", "sizes", "tmp"]}
    code = "pl.gather(out, src, k, sizes, tmp, cmp_mode=0)"
    k = np.full((1, 16), 5, np.uint16)

    result = run(code, src=Tile(src, (2, 70)), k=k, **tiles)

    assert result.out[:, :2].tolist() == [[3, 0], [131, 0]]


@pytest.mark.parametrize(
    "dtype, found", [(np.int32, [3]), (np.int16, [3, 50]), (np.int8, [3, 50, 100])]
)
def test_gather_searches_narrow_elements_to_the_end_of_their_group(dtype, found):
    src = np.zeros((1, 256), dtype)
    src[0, [3, 50, 100, 200]] = 5
    tiles = {name: np.zeros((1, 8), np.uint32) for name in ["out", "sizes", "tmp"]}
    code = "pl.gather(out, src, k, sizes, tmp, cmp_mode=0)"

    result = run(code, src=Tile(src, (1, 40)), k=np.full((1, 16), 5, np.uint16), **tiles)

    assert result.out[0, : result.sizes[0, 0] // 4].tolist() == found


def test_more_matches_than_room_is_a_finding():
    with pytest.warns(Warning, match="16 elements of row 0 .* holds 8"):
        assert search(np.ones((1, 16), np.int32), [1], "cmp_mode=0", room=8) == [list(range(8))]


@pytest.mark.parametrize(
    "code, error, message",
    [
        ("pl.transpose(a, a)", InvalidArgument, "in place"),
        ("pl.transpose(a, b)", InvalidShape, "too small"),
        ("pl.transpose(long, long)", InvalidType, "DT_INT64"),
        ("pl.gathermask(a, b, pattern_mode=0)", OutOfRange, r"1\.\.7"),
        ("pl.gathermask(row, b, pattern_mode=1)", InvalidShape, "too small"),
        ("pl.gathermask(short, b, pattern_mode=1)", InvalidType, "one width"),
        ("pl.gather(a, b, row)", InvalidShape, r"needs \[4, 8\]"),
        ("pl.gather(long, long, short)", InvalidType, "indices of DT_INT64"),
        ("pl.gather(a, b, a, a, cmp_mode=4)", InvalidArgument, "five tiles"),
        ("pl.gather(a, b, short, row, a, cmp_mode=2)", InvalidArgument, "must be 0"),
        ("pl.gather(a, short, short, row, a, cmp_mode=4)", InvalidType, "only with cmp_mode=0"),
        ("pl.gather(row, b, short, a, a, cmp_mode=4)", InvalidShape, "has 1 rows"),
        ("pl.gatherb(a, b, row)", InvalidShape, r"needs \[4, 1\]"),
        ("pl.scatter(a, b, short)", InvalidType, "indices of DT_INT32"),
        ("pl.scatter(a, b, row)", InvalidShape, "must be the same"),
    ],
)
def test_what_is_forbidden_is_refused(code, error, message):
    a = np.zeros((4, 8), np.int32)
    others = {"row": a[:1], "short": np.zeros((4, 16), np.uint16), "long": a.astype(np.int64)}
    with pytest.raises(error, match=message):
        run(code, a=a, b=a, **others)


def test_counts_are_not_written_between_the_rows_of_a_slice():
    src, words = np.zeros((4, 8), np.int32), np.zeros((4, 8), np.uint32)
    with pytest.raises(NotSupported, match="gaps between its rows"):
        run("pl.gather(out, src, k, n[:, 6:], src)", out=words, src=src, k=words, n=words)
