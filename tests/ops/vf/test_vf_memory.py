"""Loads and stores of registers, against NumPy's indexing."""

import textwrap

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.harness import assert_same_bits, define, noise, run
from tilelab import errors

UNSIGNED = {1: np.uint8, 2: np.uint16, 4: np.uint32, 8: np.uint64}


def run_vf(code, **arrays):
    """Run `code` as a vector function on tiles of one row. `every` is a mask of all lanes."""
    names = ", ".join(arrays)
    body = "every = vf.create_mask(dtype=pl.DT_UINT8)\n" + textwrap.dedent(code)
    function = define(
        f"@pl.vector_function\ndef kernel({names}):\n{textwrap.indent(body, '    ')}",
        Load=pl.LoadDist,
        Store=pl.StoreDist,
        BLOCKS=pl.DataCopyMode.DATA_BLOCK_COPY,
    )
    got = run(f"f({names})", f=function, **{k: np.atleast_2d(a) for k, a in arrays.items()})
    return got.out.ravel()


def data(size, bytes_in_all=1024, seed=0):
    return noise(UNSIGNED[size], 1, bytes_in_all // size, seed=seed)[0]


def mask_bits(seed=2):
    """The 32 bytes of a random mask, and its bits."""
    packed = data(1, 32, seed)
    return packed, np.unpackbits(packed, bitorder="little").astype(bool)


SPREADS = {
    "NORM": ([1, 2, 4, 8], lambda x, i, n: x[i]),
    "BRC": ([1, 2, 4], lambda x, i, n: x[0 * i]),
    "US": ([1, 2], lambda x, i, n: x[i // 2]),
    "DS": ([1, 2], lambda x, i, n: x[2 * i]),
    "UNPK": ([1, 2, 4], lambda x, i, n: x[i // 2] * (i % 2 == 0)),
    "UNPK4": ([1], lambda x, i, n: x[i // 4] * (i % 4 == 0)),
    "BLK": ([2], lambda x, i, n: x[i % (n // 8)]),
    "E2B": ([2, 4], lambda x, i, n: x[i // (n // 8)]),
}


@pytest.mark.parametrize(("dist", "size"), [(d, s) for d in SPREADS for s in SPREADS[d][0]])
def test_load_distribution_by_dtype_and_by_name(dist, size):
    src, lanes = data(size), 256 // size
    expected = SPREADS[dist][1](src[32 // size :], np.arange(lanes), lanes)
    code = "vf.store_align(out, vf.load_align(src, {}, dist=Load.{}), every)"

    assert_same_bits(run_vf(code.format(32 // size, dist), out=src[:lanes], src=src), expected)
    if hasattr(pl.LoadDist, name := f"{dist}_B{8 * size}"):
        got = run_vf(code.format(4, name), out=src[:lanes], src=src.view(np.uint64))
        assert_same_bits(got, expected)


@pytest.mark.parametrize(
    ("dist", "size", "nearest"),
    [("BRC", 8, 4), ("UNPK", 8, 4), ("US", 4, 2), ("DS", 4, 2), ("E2B", 1, 4)],
)
def test_distribution_without_a_form_for_the_dtype_takes_another(dist, size, nearest):
    src, lanes = data(nearest), 256 // nearest
    code = f"vf.store(out, vf.load_align(src, 0, dist=Load.{dist}))"

    got = run_vf(code, out=data(size, 256), src=src.view(UNSIGNED[size]))

    assert_same_bits(got.view(src.dtype), SPREADS[dist][1](src, np.arange(lanes), lanes))


def test_block_copy_ignores_a_distribution():
    src = data(4, 256)
    code = """
    x = vf.load_align(src, every, data_copy_mode=BLOCKS, block_stride=1, dist=Load.BRC)
    vf.store_align(out, x, every, 1, data_copy_mode=BLOCKS, dist=Store.PACK)
    """

    with pytest.warns(tilelab.FindingWarning, match="ignores `dist`"):
        assert_same_bits(run_vf(code, out=data(4, 256, seed=1), src=src), src)


@pytest.mark.parametrize("size", [1, 2, 4])
def test_two_registers_are_split_and_interleaved_whatever_the_mask(size):
    src = data(size, 512)
    code = f"""
    even, odd = vf.load_align(src, dist=Load.DINTLV_B{8 * size})
    vf.store_align(out, odd, even, vf.create_mask(pl.MaskPattern.VL1), dist=Store.INTLV)
    """

    with pytest.warns(tilelab.FindingWarning, match="INTLV ignores its mask"):
        assert_same_bits(run_vf(code, out=src, src=src), src[np.arange(src.size) ^ 1])


@pytest.mark.parametrize(
    ("dist", "size", "kept"),
    [
        *(("NORM", size, size) for size in UNSIGNED),
        *(("PACK", size, size // 2) for size in (2, 4, 8)),
        ("NORM_B16", 2, 2),
        ("PACK_B32", 4, 2),
        ("PACK4", 4, 1),
    ],
)
def test_store_writes_only_active_lanes(dist, size, kept):
    src, out, (packed, bits) = data(size, 256), data(kept, seed=1), mask_bits()
    code = f"""
    mask = vf.load_align(bits, is_reg=False)
    vf.store_align(out, vf.load_align(src), mask, 32, dist=Store.{dist})
    """
    expected = out.copy()
    np.copyto(expected[32 : 32 + src.size], src.astype(out.dtype), where=bits[::size])

    got = run_vf(code, out=out, src=src.view(np.uint8) if "_B" in dist else src, bits=packed)

    assert_same_bits(got, expected)


def test_post_update_moves_only_its_own_variable():
    src, out = data(4), data(4, 64, seed=1)
    code = """
    start = out
    for _ in pl.range(5):
        x = vf.load_align(src, 3, dist=Load.BRC, post_update=True)
        vf.store_align(out, x, every, 2, dist=Store.FIRST_ELEMENT, post_update=True)
    vf.store_align(start, x, every, 1, dist=Store.FIRST_ELEMENT)
    """
    expected = out.copy()
    expected[0:10:2], expected[1] = src[0:15:3], src[12]

    assert_same_bits(run_vf(code, out=out, src=src), expected)


def test_block_copy_strides_and_skips_inactive_blocks():
    src, out = data(1), data(1, seed=1)
    code = """
    half, quarter = vf.create_mask(pl.MaskPattern.H), vf.create_mask(pl.MaskPattern.Q)
    for _ in pl.range(2):
        x = vf.load_align(src, quarter, data_copy_mode=BLOCKS, block_stride=3, repeat_stride=5,
                          post_update=True)
        vf.store_align(out, x, half, 2, 1, data_copy_mode=BLOCKS, post_update=True)
    """
    expected = out.copy().reshape(-1, 32)
    expected[:4], expected[4:8] = src.reshape(-1, 32)[[0, 5, 3, 8]], 0

    assert_same_bits(run_vf(code, out=out, src=src), expected.ravel())


@pytest.mark.parametrize(
    ("load", "store", "picks"),
    [
        ("NORM", "NORM", np.arange(256)),
        ("US", "NORM", np.arange(256) // 2),
        ("DS", "NORM", np.arange(256) * 2),
        ("NORM", "PACK", np.arange(128) * 2),
    ],
)
def test_declared_mask_is_loaded_and_stored(load, store, picks):
    src, out = data(1, 64), data(1, 32, seed=1)
    code = f"""
    mask = vf.create_mask()
    for _ in pl.range(1):
        mask = vf.load_align(src, dist=Load.{load})
    vf.store_align(out, mask, dist=Store.{store})
    """
    moved = np.packbits(np.unpackbits(src, bitorder="little")[picks], bitorder="little")

    assert_same_bits(run_vf(code, out=out, src=src), np.r_[moved, out[moved.size :]])


def test_offset_of_a_mask_counts_bytes():
    src, out = data(4, 128), data(4, 96, seed=1)
    code = """
    vf.store_align(out, vf.load_align(src, 64, is_reg=False), 64, post_update=True)
    vf.load_align(src, 32, is_reg=False, post_update=True)
    vf.store_align(out, vf.load_align(src, is_reg=False))
    """

    assert_same_bits(run_vf(code, out=out, src=src), np.r_[src[16:24], out[8:16], src[8:16]])


@pytest.mark.parametrize(
    "load",
    [
        "even, odd = vf.load_align(src, 0)",
        "both = vf.load_align(src, 0, dist=Load.DINTLV_B16); even, odd = both",
    ],
)
def test_load_of_two_registers_splits_even_and_odd(load):
    src = data(2, 512)
    code = f"{load}\nvf.store_align(out, odd, every)\nvf.store_align(out + 128, even, every)"

    assert_same_bits(run_vf(code, out=src, src=src), np.r_[src[1::2], src[::2]])


@pytest.mark.parametrize(("address", "row"), [("src", 2), ("src + 64", 3)])
def test_row_offset_counts_declared_columns(address, row):
    src = data(4).reshape(4, 64)
    function = define(f"""
        @pl.vector_function
        def kernel(out, src):
            vf.store(out, vf.load_align({address}, [2, 0]))
    """)

    got = run("pl.set_validshape(src, [4, 8])\nf(out, src)", f=function, out=src[:1], src=src)

    assert_same_bits(got.out[0], src[row])


def test_one_name_may_hold_loads_of_different_dtypes():
    code = """
    x = vf.load_align(src, dtype=pl.DT_FP16)
    for _ in pl.range(2):
        x = vf.load_align(src)
        vf.store_align(out, x, every)
    """

    assert_same_bits(run_vf(code, out=data(4, 256, 1), src=data(4, 256)), data(4, 256))


@pytest.mark.parametrize(
    "offset",
    [
        "vf.create_addr_reg(64, 128)",
        "vf.create_addr_reg(64, 128, None, None)",
        "vf.create_addr_reg(64, 128, 7, 7)",
        "vf.create_addr_reg(i, 64, j // 3, 128)",
        "[j // 3 * 2 + i, 0]",
    ],
)
def test_offset_follows_the_loops(offset):
    src = data(4).reshape(4, 64)
    code = f"""
    for i in pl.range(2):
        for j in pl.range(1, 7, 3):
            at = {offset}
            vf.store_align(out, vf.load_align(src, at), every, 64, post_update=True)
    """

    assert_same_bits(run_vf(code, out=src, src=src), src[[0, 2, 1, 3]].ravel())


@pytest.mark.parametrize("size", UNSIGNED)
@pytest.mark.parametrize("flushed", [True, False])
def test_unaligned_stream_holds_its_tail_until_flushed(size, flushed):
    src, out = data(size), data(size, seed=1)
    code = f"""
    loads, stores = vf.load_unalign_init(), vf.unalign_reg_for_store()
    source, to = src + 1, out + 3
    vf.load_unalign_pre(loads, source)
    for _ in pl.range(3):
        vf.store_unalign(to, vf.load_unalign(loads, source, 13), stores, 13, post_update=True)
    if {flushed}:
        vf.store_unalign_post(to, stores, 0, post_update=True)
    """
    end = 42 if flushed else 42 - 42 % (32 // size)
    expected = out.copy()
    expected[3:end] = src[1 : end - 2]

    assert_same_bits(run_vf(code, out=out, src=src), expected)


def test_store_moves_its_address_past_what_it_stored():
    src, out = data(4), data(4, 128, seed=1)
    code = """
    for i in pl.range(3):
        vf.store(out, vf.load(src + 64 * i), 5)
    """
    expected = np.r_[src.reshape(4, 64)[:3, :5].ravel(), out[15:]]

    assert_same_bits(run_vf(code, out=out, src=src), expected)


def test_load_and_store_at_any_element():
    src, out = data(2), data(2, seed=1)
    code = """
    for i in pl.range(2):
        vf.store(out + (1 + 9 * i), vf.load(src, 5), 7)
    """
    expected = out.copy()
    expected[1:8], expected[10:17] = src[:7], src[5:12]

    assert_same_bits(run_vf(code, out=out, src=src), expected)


@pytest.mark.parametrize("size", [2, 4])
def test_unaligned_mask_store_packs_one_bit_per_lane(size):
    out, (packed, bits) = data(size, 64), mask_bits()
    code = """
    stores = vf.unalign_reg_for_store()
    for _ in pl.range(2):
        vf.store_unalign(out, vf.load_align(bits, is_reg=False), stores)
    vf.store_unalign_post(out, stores)
    """
    moved = np.packbits(np.tile(bits[::size], 2), bitorder="little").view(out.dtype)

    assert_same_bits(run_vf(code, out=out, bits=packed), np.r_[moved, out[moved.size :]])


@pytest.mark.parametrize("mode", ["", "gather_mode=pl.SqueezeMode.STORE_REG"])
@pytest.mark.parametrize("store", ["store_unalign", "squeeze_store_unalign"])
def test_squeezed_lanes_are_appended(store, mode):
    src, out = data(4), data(4, seed=1)
    code = f"""
    vf.clear_spr()
    stores = vf.unalign_reg_for_store()
    for i in pl.range(4):
        x = vf.load_align(src, i * 64)
        kept = vf.squeeze(x, vf.gt(x, 2**31, every), {mode})
        vf.{store}(out, kept, stores)
    vf.{store}_post(out, stores)
    """
    kept = src[src > 2**31]

    assert_same_bits(run_vf(code, out=out, src=src), np.r_[kept, out[kept.size :]])


def indices(size, limit):
    return np.resize(np.random.default_rng(3).permutation(limit), 256 // size).astype(
        UNSIGNED[size]
    )


@pytest.mark.parametrize(("size", "index_size"), [(1, 2), (2, 2), (2, 4), (4, 4), (8, 4), (8, 8)])
def test_gather_zero_extends_and_clears_inactive_lanes(size, index_size):
    src, lane, (packed, bits) = data(size), max(size, index_size), mask_bits()
    index = indices(index_size, src.size)
    code = """
    x = vf.gather(src, vf.load_align(index), vf.load_align(bits, is_reg=False))
    vf.store_align(out, x, every)
    """

    got = run_vf(code, out=data(lane, 256), src=src, index=index, bits=packed)

    assert_same_bits(got, src[index[: 256 // lane]].astype(got.dtype) * bits[::lane])


@pytest.mark.parametrize(("size", "index_size"), [(1, 2), (2, 2), (4, 4), (8, 4), (8, 8)])
def test_scatter_writes_only_active_lanes(size, index_size):
    src, out, lane = data(size, 256), data(size, seed=1), max(size, index_size)
    index, (packed, bits) = indices(index_size, out.size), mask_bits()
    code = "vf.scatter(out, vf.load(src), vf.load(index), vf.load_align(bits, is_reg=False))"
    expected = out.copy()
    expected[index[: 256 // lane][bits[::lane]]] = src[:: lane // size][bits[::lane]]

    assert_same_bits(run_vf(code, out=out, src=src, index=index, bits=packed), expected)


def test_gather_of_blocks():
    src, index = data(1), indices(4, 32)
    code = """
    x = vf.gather(src, vf.load(index), every, data_copy_mode=pl.DataCopyMode.DATA_BLOCK_LOAD)
    vf.store(out, x)
    """

    got = run_vf(code, out=src[:256], src=src, index=index * 32)

    assert_same_bits(got, src.reshape(-1, 32)[index[:8]].ravel())


@pytest.mark.parametrize("size", [1, 2, 4])
def test_gather_from_a_register_wraps(size):
    src, index = data(size, 256), data(size, 256, seed=1)
    code = "vf.store(out, vf.gather(vf.load(src), vf.load(index)))"

    got = run_vf(code, out=src, src=src, index=index)

    assert_same_bits(got, src[index.astype(int) % src.size])


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("vf.store_align(out + 1, x, every)", "not a multiple of 32"),
        ("vf.store_align(out + 1, x, few)", "not a multiple of 32"),
        ("vf.store_align(out, x, few, 2**20)", "outside the Vec buffer"),
        ("vf.store_align(out, x, every, 2**60, data_copy_mode=BLOCKS)", "outside the Vec buffer"),
        ("vf.store_align(out, x, every, dist=Store.INTLV)", "two registers"),
        ("vf.store_align(out, x, x, every, dist=Store.PACK)", "with INTLV"),
        ("vf.store_align(out, few, dist=Store.PACK4)", "NORM or PACK"),
        ("vf.load_align(out, 2, dist=Load.E2B)", "not a multiple of 32"),
        ("a, b = vf.load_align(out, dist=Load.BRC)", "result"),
        ("vf.load_align(out, dist=Load.BRC, is_reg=False)", "NORM, US or DS"),
        ("vf.load_align(out, 0, data_copy_mode=BLOCKS)", "is a mask"),
        ("vf.load_align(out, [1, 2, 3])", "2"),
        ("vf.load(out + -1)", "outside the Vec buffer"),
        ("vf.store(out, x, 65)", "must be 0 to 64"),
        ("vf.load_unalign(vf.load_unalign_init(), out)", "load_unalign_pre"),
        ("vf.store_unalign(out, x, u, -1)", "negative"),
        ("vf.store_unalign(out + 2**62, x, u, 64)", "outside the Vec buffer"),
        ("vf.store_unalign(out, x, u, 1); vf.store_unalign(out, x, u, 1)", "still holds 4 bytes"),
        ("vf.gather(out, x, every)", "outside the Vec buffer"),
        ("vf.scatter(out, x, x, every)", "outside the Vec buffer"),
        ("vf.scatter(out + 1, x, x, every)", "not a multiple of 32"),
        ("vf.gather(out, vf.load_align(out, dtype=pl.DT_FP32), every)", "must be DT_UINT32"),
        ("vf.create_addr_reg(64)", "needs a loop"),
    ],
)
def test_refused(code, words):
    start = "x, u = vf.load(out), vf.unalign_reg_for_store()\n"
    start += "few = vf.create_mask(pl.MaskPattern.VL3)\n"

    with pytest.raises(errors.PyptoProError, match=words):
        run_vf(start + code, out=data(4))
