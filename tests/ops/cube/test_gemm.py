"""gemm and gemm_mx against NumPy. Small integers make every sum exact."""

import runpy

import ml_dtypes
import numpy as np
import pypto_pro.language as pl
import pytest

from helpers import ROOT
from helpers.harness import BF16, PL_DTYPES, define
from tilelab import _engine
from tilelab.errors import PyptoProError

Space = pl.MemorySpace
M, K, N = 48, 128, 96
E8M0, FP8 = ml_dtypes.float8_e8m0fnu, ml_dtypes.float8_e4m3fn


def group(space, shape, dtype, address, depth=1, layout=None):
    kind = pl.TileType(shape=shape, dtype=dtype, target_memory=space, layout=layout)
    return pl.make_tile_group(type=kind, addrs=address, depth=depth, mutex_ids="auto")


def integers(seed, shape, dtype):
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(dtype)


def gemm(*calls, dtype=np.float16, left=(M, K), right=(K, N), turn="", size=0):
    """Run a gemm with the options of each call, and return its result, a, b and the bias."""
    a, b = integers(0, (M, K), dtype), integers(1, (K, N), dtype)
    sums = np.int32 if dtype == np.int8 else np.float32
    bias, out = integers(2, (1, N), sums), np.zeros((M, N), sums)
    x, y = (a.T.copy() if "a" in turn else a), (b.T.copy() if "b" in turn else b)
    lines = "; ".join(f"pl.gemm(acc, a, b, l0a=left, l0b=right, {call})" for call in calls)
    kernel = define(
        f"""
        @pl.jit()
        def kernel(x: pl.Tensor[{list(x.shape)}, T], y: pl.Tensor[{list(y.shape)}, T],
                   z: pl.Tensor[[1, {N}], S], out: pl.Tensor[[{M}, {N}], S], size: pl.DT_INT64):
            with pl.section_cube():
                a = group(Space.Mat, {x.shape}, T, 0).next()
                b = group(Space.Mat, {y.shape}, T, 0x10000).next()
                row = group(Space.Mat, [1, {N}], S, 0x20000, 1, pl.ND).next()
                bias = group(Space.Bias, [1, {N}], S, 0).next()
                left = group(Space.Left, {left}, T, 0, 2)
                right = group(Space.Right, {right}, T, 0, {1 + (right != (K, N))})
                acc = group(Space.Acc, [{M}, {N}], S, 0).next()
                pl.load(a, x, [0, 0])
                pl.load(b, y, [0, 0])
                pl.load(row, z, [0, 0])
                pl.move(bias, row)
                {lines}
                pl.store(out, acc, [0, 0])
        """,
        T=PL_DTYPES[np.dtype(dtype)],
        S=PL_DTYPES[np.dtype(sums)],
        group=group,
        Space=Space,
    )
    kernel(x, y, bias, out, size)
    return out, a.astype(np.float64), b.astype(np.float64), bias


def padded(block):
    return np.pad(block, [(0, M - block.shape[0]), (0, N - block.shape[1])])


@pytest.mark.parametrize("dtype", [np.float16, BF16, np.float32, np.int8, FP8])
@pytest.mark.parametrize("turn", ["", "a", "b", "ab"])
def test_product_with_either_operand_transposed(dtype, turn):
    out, a, b, _ = gemm(f"trans_a={'a' in turn}, trans_b={'b' in turn}", dtype=dtype, turn=turn)

    np.testing.assert_array_equal(out, a @ b)


def test_bias_starts_the_sum_and_init_false_adds_to_it():
    out, a, b, bias = gemm("bias=bias", "init=False, k=40")

    np.testing.assert_array_equal(out, a @ b + bias + a[:, :40] @ b[:40])


def test_extents_may_be_run_time_values_and_stay_set():
    out, a, b, _ = gemm("m=size, n=size + 30, k=size * 3, trans_b=True", turn="b", size=19)

    np.testing.assert_array_equal(out, padded(a[:19, :57] @ b[:57, :49]))


def test_omitted_extents_are_reset():
    out, a, b, _ = gemm("m=5, n=7, k=9", "")

    np.testing.assert_array_equal(out, a @ b)


@pytest.mark.parametrize("turn", ["", "ab"])
def test_splitk_has_a_short_last_step_and_adds_the_bias_once(turn):
    call = f"splitk=48, k=110, m=size, bias=bias, trans_a={bool(turn)}, trans_b={bool(turn)}"

    out, a, b, bias = gemm(call, left=(M, 48), right=(48, N), turn=turn, size=21)

    np.testing.assert_array_equal(out, padded(a[:21, :110] @ b[:110] + bias))


@pytest.mark.parametrize("turn", ["", "b"])
def test_splitn_has_a_short_last_step_and_accumulates(turn):
    call = f"splitn=32, n=75, trans_b={bool(turn)}"

    out, a, b, _ = gemm(call, f"{call}, init=False, k=size", right=(K, 32), turn=turn, size=50)

    np.testing.assert_array_equal(out, padded((a @ b + a[:, :50] @ b[:50])[:, :75]))


@pytest.mark.parametrize(
    ("call", "setup", "message"),
    [
        ("init=size > 0", {}, "`init` must be the constant True or False"),
        ("init=False, bias=bias", {}, "needs init=True"),
        ("bias=row", {}, "`bias` must be in MemorySpace.Bias"),
        ("trans_a=True", {}, "K is 48 in `l1a` and 128 in `l1b`"),
        ("m=49", {}, "`m` is 49, but the L1 tiles allow 1..48"),
        ("k=1.5", {}, "`k` must be an integer"),
        ("", {"left": (M, 64)}, r"`l0a` is \[48, 64\], but must hold \[48, 128\]"),
        ("splitk=64", {}, "must equal the K extent of `l0a`, which is 128"),
        ("splitk=size", {}, "`splitk` must be an integer, known while"),
        ("splitk=128, k=size", {}, "needs a constant `k`"),
        ("splitn=96, n=size", {}, "needs a constant `n`"),
        ("splitn=24", {}, "multiple of 16"),
        ("splitn=32", {}, "must equal the N extent of `l0b`"),
        ("splitn=96, splitk=128", {}, "cannot be combined with `splitk`"),
        ("splitn=96, m=16", {}, "cannot be combined with `m`"),
        ("splitn=96, bias=bias", {}, "cannot be combined with `bias`"),
        ("init=None", {}, "True or False, not None"),
        ("m=x", {}, "`m` must be an integer, known while the kernel compiles; it is a tensor"),
        ("bias=left", {}, "`bias` must be a tile, not a tile group"),
        ("phase=1", {}, "unexpected keyword argument 'phase'"),
    ],
)
def test_gemm_refuses(call, setup, message):
    with pytest.raises(PyptoProError, match=message) as caught:
        gemm(call, **setup)

    assert "pl.gemm(acc" in str(caught.value)


GEMM_IN_A_LOOP = """tilelab-ir 1
kernel "repeat", auto_mutex=True
%x = tensor DT_FP16, [16, 16]
%out = tensor DT_FP32, [16, 16]
%times = scalar DT_INT64
core cube
  %Mat = tile.type [16, 16], DT_FP16, MemorySpace.Mat
  %Left = tile.type [16, 16], DT_FP16, MemorySpace.Left
  %Right = tile.type [16, 16], DT_FP16, MemorySpace.Right
  %Acc = tile.type [16, 16], DT_FP32, MemorySpace.Acc
  %l1 = make_tile_group type=%Mat, addrs=0, depth=1, mutex_ids="auto"
  %left = make_tile_group type=%Left, addrs=0, depth=2, mutex_ids="auto"
  %right = make_tile_group type=%Right, addrs=0, depth=2, mutex_ids="auto"
  %sums = make_tile_group type=%Acc, addrs=0, depth=1, mutex_ids="auto"
  %a = group.next %l1
  %acc = group.next %sums
  load %a, %x, [0, 0]
  gemm %acc, %a, %a, %left, %right
  %i = range.enter 0, %times, 1, done
again:
  gemm %acc, %a, %a, %left, %right, init=False, trans_b=True
  %i = range.next %i, %times, 1, again
done:
  store %out, %acc, [0, 0]
"""


@pytest.mark.parametrize("times", [0, 3])
def test_gemm_is_an_instruction_that_jumps_lead_to_and_past(times):
    x, out = integers(0, (16, 16), np.float16), np.zeros((16, 16), np.float32)

    _engine.Program(GEMM_IN_A_LOOP).launch(1, (x, out, times))

    a = x.astype(np.float64)
    np.testing.assert_array_equal(out, a @ a + times * (a @ a.T))


def test_gemm_instruction_needs_all_its_tiles():
    with pytest.raises(PyptoProError, match="`tiles` must have 5 items, not 4"):
        _engine.Program(GEMM_IN_A_LOOP.replace("%left, %right\n", "%left\n"))


def gemm_mx(*calls, turned=False, size=0):
    """As `gemm`. The a and b returned are multiplied by their scales."""
    rng = np.random.default_rng(3)
    a, b = integers(0, (M, K), FP8), integers(1, (K, N), FP8)
    a_scales, b_scales = 2.0 ** rng.integers(-2, 3, (M, 4)), 2.0 ** rng.integers(-2, 3, (4, N))
    bias, out = integers(2, (1, N), np.float32), np.zeros((M, N), np.float32)
    x, y = (a.T.copy(), b.T.copy()) if turned else (a, b)
    staging = "l0a=left, l0b=right, scale_a=left_scales, scale_b=right_scales"
    lines = "; ".join(f"pl.gemm_mx(acc, a, b, sa, sb, {staging}, {call})" for call in calls)
    kernel = define(
        f"""
        @pl.jit()
        def kernel(x: pl.Tensor[{list(x.shape)}, T], y: pl.Tensor[{list(y.shape)}, T],
                   sx: pl.Tensor[[{M}, 2, 2], E], sy: pl.Tensor[[2, {N}, 2], E],
                   z: pl.Tensor[[1, {N}], S], out: pl.Tensor[[{M}, {N}], S], size: pl.DT_INT64):
            with pl.section_cube():
                a = group(Space.Mat, {x.shape}, T, 0).next()
                b = group(Space.Mat, {y.shape}, T, 0x10000).next()
                sa = group(Space.Mat, [{M}, 4], E, 0x30000, 1, pl.ZZ).next()
                sb = group(Space.Mat, [4, {N}], E, 0x31000, 1, pl.NN).next()
                row = group(Space.Mat, [1, {N}], S, 0x20000, 1, pl.ND).next()
                bias = group(Space.Bias, [1, {N}], S, 0).next()
                left = group(Space.Left, [{M}, {K}], T, [0, 0x8000], 2)
                left_scales = group(Space.ScaleLeft, [{M}, 4], E, [0, 0x800], 2)
                right = group(Space.Right, [{K}, {N}], T, 0).next()
                right_scales = group(Space.ScaleRight, [4, {N}], E, 0).next()
                acc = group(Space.Acc, [{M}, {N}], S, 0).next()
                pl.load(a, x, [0, 0])
                pl.load(b, y, [0, 0])
                pl.load(sa, sx, [0, 0, 0])
                pl.load(sb, sy, [0, 0, 0])
                pl.load(row, z, [0, 0])
                pl.move(bias, row)
                {lines}
                pl.store(out, acc, [0, 0])
        """,
        T=pl.DT_FP8E4M3FN,
        E=pl.DT_FP8E8M0,
        S=pl.DT_FP32,
        group=group,
        Space=Space,
    )
    sx, sy = a_scales.reshape(M, 2, 2), b_scales.reshape(2, 2, N).swapaxes(1, 2).copy()
    kernel(x, y, sx.astype(E8M0), sy.astype(E8M0), bias, out, size)
    scaled = a.astype("f8") * a_scales.repeat(32, 1), b.astype("f8") * b_scales.repeat(32, 0)
    return out, *scaled, bias


@pytest.mark.parametrize("turned", [False, True])
def test_mx_product_with_bias_then_accumulated(turned):
    flags = f"trans_a={turned}, trans_b={turned}"

    out, a, b, bias = gemm_mx(f"{flags}, bias=bias", f"{flags}, init=False, k=64", turned=turned)

    np.testing.assert_array_equal(out, a @ b + bias + a[:, :64] @ b[:64])


def test_mx_extents_may_be_run_time_values():
    out, a, b, _ = gemm_mx("m=size - 45, n=size + 1, k=size", size=64)

    np.testing.assert_array_equal(out, padded(a[:19, :64] @ b[:64, :65]))


@pytest.mark.parametrize(
    ("call", "message"),
    [("k=96", "multiple of 64, not 96"), ("k=size", "64"), ("splitk=64", "unexpected keyword")],
)
def test_gemm_mx_refuses(call, message):
    with pytest.raises(PyptoProError, match=message):
        gemm_mx(call, size=96)


def test_flash_attention_example_takes_every_kind_of_tail():
    example = runpy.run_path(str(ROOT / "examples/flash_attention.py"))
    rng = np.random.default_rng(0)
    for queries, keys in [(1, 1), (129, 128), (128, 385), (30, 7)]:
        q, k, v = (rng.standard_normal((2, n, 64)).astype("f2") for n in (queries, keys, keys))
        out = np.zeros_like(q)

        example["flash_attention"](q, k, v, out)

        weights = np.exp(q.astype("f8") @ k.astype("f8").swapaxes(1, 2) / 8)
        np.testing.assert_allclose(out, weights / weights.sum(2, keepdims=True) @ v, atol=2e-3)
