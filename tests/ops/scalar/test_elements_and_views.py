"""Single elements, slices, reinterpreted tiles, pointers and tensor views."""

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.harness import (
    BF16,
    NUMBERS,
    PL_DTYPES,
    Tensor,
    Tile,
    assert_same_bits,
    define,
    edge_values,
    run,
)
from tilelab import errors


def ramp(*shape, dtype=np.int32):
    return np.arange(np.prod(shape)).astype(dtype).reshape(shape)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_element_passes_through_tile_and_scalar_unchanged(dtype):
    values = edge_values(dtype)[:12]

    got = run(
        """
        for i in pl.range(x.shape[0]):
            t[1, i] = x[i]
            pl.setval(out, i, pl.getval(t, t.shape[1] + i))
        """,
        x=Tensor(values),
        t=np.zeros((2, 32), dtype),
        out=Tensor(np.zeros_like(values)),
    )

    assert_same_bits(got.out, values)
    assert_same_bits(got.t[1, : len(values)], values)


def test_integer_element_is_read_as_int64():
    got = run("out[0] = x[0] * x[0]", x=Tensor(np.int32([2**30])), out=Tensor(np.int64([0])))

    assert got.out[0] == 2**60


def test_scalar_is_converted_to_the_containers_dtype():
    got = run(
        "i[0] = 2.9\ni[1] = f\ni[2] += 5\nh[0] = 257",
        i=Tensor(np.int16([0, 0, 1])),
        f=np.float32(-2.9),
        h=Tensor(np.zeros(1, BF16)),
    )

    assert (got.i.tolist(), float(got.h[0])) == ([2, -2, 6], 256)


@pytest.mark.parametrize(
    ("index", "value"), [("0, 4", 4), ("3, 0", -1), ("-1, 0", -1), ("2**62, 2**62", -1)]
)
def test_element_out_of_bounds_is_reported(index, value):
    with pytest.warns(tilelab.FindingWarning, match="out of bounds of `x`"):
        got = run(f"out[0] = x[{index}]", x=Tensor(ramp(3, 4)), out=Tensor(np.int32([7])))

    assert got.out[0] == value


@pytest.mark.parametrize("offset", [-9999, 2**40])
def test_tile_element_outside_the_buffer_is_dropped(offset):
    with pytest.warns(tilelab.FindingWarning, match="was dropped"):
        got = run("pl.setval(t, n, 5)", t=ramp(2, 8), n=np.int64(offset))

    np.testing.assert_array_equal(got.t, ramp(2, 8))


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        ("[2:5, 8:20]", np.s_[2:5, 8:20]),
        ("[n:, :8]", np.s_[3:6, :8]),
        ("[1:99, 16:]", np.s_[1:6, 16:27]),
        ("[1:, 8:][n:5, 8:]", np.s_[4:6, 16:27]),
    ],
)
def test_slice_is_clipped_to_the_valid_shape(index, expected):
    t = ramp(8, 32)

    got = run(
        f"pl.store(out, t{index}, [0, 0])",
        t=Tile(t, (6, 27)),
        out=Tensor(np.zeros_like(t[expected])),
        n=np.int64(3),
    )

    np.testing.assert_array_equal(got.out, t[expected])


def test_slice_kept_from_the_turn_before_stays_where_it_was():
    got = run(
        """
        kept = t[0:1, :]
        for i in pl.range(1, 4):
            row = t[i : i + 1, :]
            pl.store(out, kept, [i - 1, 0])
            kept = row
        """,
        t=ramp(4, 8),
        out=Tensor(np.zeros((3, 8), np.int32)),
    )

    np.testing.assert_array_equal(got.out, ramp(3, 8))


def test_reinterpret_sees_the_same_bytes():
    t = ramp(8, 8, dtype=np.float32)

    got = run(
        """
        pl.store(halves, pl.reinterpret(t, dtype=pl.DT_UINT16, shape=[4, 32]), [0, 0])
        pl.store(turned, pl.reinterpret(t, layout=pl.DN), [0, 0])
        """,
        t=Tile(t, (2, 2)),
        halves=Tensor(np.zeros((4, 32), np.uint16)),
        turned=Tensor(np.zeros_like(t)),
    )

    np.testing.assert_array_equal(got.halves, t.view(np.uint16).reshape(4, 32))
    np.testing.assert_array_equal(got.turned, t.T)


def test_reinterpreted_group_shares_the_cursor():
    got = run(
        """
        group = pl.make_tile_group(type=pl.TileType([1, 8], x.dtype), addrs=0, mutex_ids=[0, 1])
        as_bytes = pl.reinterpret(group, dtype=pl.DT_UINT8, shape=[1, 32])
        for i in pl.range(3):
            pl.load(group.next(), x, [i, 0])
            pl.store(out, as_bytes.current(), [i, 0])
        """,
        x=Tensor(ramp(3, 8)),
        out=Tensor(np.zeros((3, 32), np.uint8)),
    )

    np.testing.assert_array_equal(got.out, ramp(3, 8).view(np.uint8))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("pl.make_tensor(x, [12, 16])", lambda x: x.reshape(12, 16)[:4, :8]),
        (
            "pl.make_tensor(pl.addptr(pl.make_ptr(x), n), [4, 8], [20, 1])",
            lambda x: x.ravel()[3:83].reshape(4, 20)[:, :8],
        ),
        (
            "pl.make_tensor(pl.make_ptr(x, pl.DT_UINT8) + 4, [4, 8], dtype=x.dtype)",
            lambda x: x.ravel()[1:33].reshape(4, 8),
        ),
        ("pl.make_tensor(x, [4, 8], [0, 1])", lambda x: x[[0] * 4, :8]),
        ("pl.tensor_view(x, [n, 5], [4, 8])", lambda x: x[3:7, 5:13]),
        ("pl.tensor_view(x, 50, [4, 8])", lambda x: x[2:6, 2:10]),
    ],
)
def test_tensor_made_in_the_kernel(source, expected):
    x = ramp(8, 24)

    got = run(f"pl.load(t, {source}, [0, 0])", t=ramp(4, 8), x=Tensor(x), n=np.int64(3))

    np.testing.assert_array_equal(got.t, expected(x))


def test_set_stride_changes_the_walk_but_not_the_start():
    x = ramp(8, 8)

    got = run("y = x\npl.set_stride(y, [16, 1])\npl.load(t, x, [1, 0])", t=ramp(4, 8), x=Tensor(x))

    np.testing.assert_array_equal(got.t, x[1::2])


POINTER_KERNEL = """
@pl.jit()
def kernel(p: pl.Ptr[pl.DT_INT32], shift: pl.DT_INT64):
    t = pl.make_tile_group(type=pl.TileType([4, 8], pl.DT_INT32), addrs=0, mutex_ids=[0]).next()
    with pl.section_vector():
        pl.expands(t, 1)
        pl.store(pl.make_tensor(pl.addptr(p, shift), [4, 8]), t, [0, 0])
"""


@pytest.mark.parametrize(("shift", "written"), [(8, 24), (-30, 2), (2**62, 0), (-(2**63), 0)])
def test_pointer_never_leaves_its_argument(shift, written):
    whole = np.zeros(96, np.int32)

    with pytest.warns(tilelab.FindingWarning, match="was dropped"):
        define(POINTER_KERNEL)(whole[32:64], shift)

    assert (whole.sum(), whole[32:64].sum()) == (written, written)


def test_write_through_a_pointer_needs_a_writable_argument():
    frozen = np.zeros(32, np.int32)
    frozen.flags.writeable = False

    with pytest.raises(errors.InvalidArgument, match="`p` is read-only"):
        define(POINTER_KERNEL)(frozen, 0)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_init_output_fills_a_run(dtype):
    expected = np.zeros((3, 3000), dtype)
    expected.ravel()[5:8995] = 7

    got = run(
        "pl.init_output(x, offset=5, size=n, value=7)", x=Tensor(0 * expected), n=np.int64(8990)
    )

    assert_same_bits(got.x, expected)


def test_init_output_of_a_negative_size_does_nothing():
    got = run("pl.init_output(x, size=n, value=7)", x=Tensor(np.ones(4, np.int8)), n=np.int64(-2))

    assert got.x.tolist() == [1] * 4


def test_init_output_is_clipped_to_its_argument():
    with pytest.warns(tilelab.FindingWarning, match="out-of-bounds"):
        got = run(
            "pl.init_output(x, offset=2, size=2**62, value=1)", x=Tensor(np.zeros(4, np.int8))
        )

    assert got.x.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.float16, BF16, np.float32])
@pytest.mark.parametrize("threads", [1, 4])
def test_atomic_adds_land_in_block_order(isa, dtype, threads):
    x = (np.random.default_rng(0).standard_normal((40, 2, 32)) * 30).astype(dtype)
    total = np.ones((2, 32), dtype)
    expected = total.copy()
    for part in x:
        expected += part
    element = PL_DTYPES[x.dtype]

    @pl.jit()
    def accumulate(x: pl.Tensor[[40, 2, 32], element], total: pl.Tensor[[2, 32], element]):
        t = pl.make_tile_group(type=pl.TileType([2, 32], element), addrs=0, mutex_ids=[0]).next()
        with pl.section_vector():
            pl.load(t, x, [pl.get_block_idx(), 0, 0])
            pl.store(total, t, [0, 0], atomic=pl.AtomicType.AtomicAdd)

    with tilelab.options(threads=threads):
        accumulate[40](x, total)

    assert_same_bits(total, expected)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("y = x[1]", "2 dimensions, but there are 1 indices"),
        ("y = x[0:1, 0:1]", "not a slice"),
        ("y = t[0:1]", "two ranges"),
        ("y = t[::2, :]", "step 1"),
        ("y = t[-1:, :]", "start is -1"),
        ("y = t[n:, :]", "starts at row 9"),
        ("y = t[2:1, :]", "stop is 1"),
        ("x[0, 0] = 2**31", "cannot hold"),
        ("y = pl.reinterpret(t)", "at least one"),
        ("y = pl.reinterpret(t, dtype=pl.DT_FP16)", "needs a shape"),
        ("y = pl.reinterpret(t, shape=[8, 8])", "needs 256 bytes"),
        ("y = pl.make_tensor(x, [2, 2], [1])", "2 items"),
        ("y = pl.make_tensor(x, [2, -n])", "extent of -9"),
        ("y = pl.addptr(pl.make_ptr(x, pl.DT_INT4), 2)", "no address of its own"),
    ],
)
def test_refused(code, words):
    with pytest.raises(errors.PyptoProError, match=words):
        run(code, t=ramp(4, 8), x=Tensor(ramp(4, 8)), n=np.int64(9))
