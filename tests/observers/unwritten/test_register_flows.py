"""Which words of a register are unwritten after an op of each flow class."""

import numpy as np
import pytest

import tilelab
from helpers.harness import define

# Words 0-7 of `a` and `i` are written. Lanes 0-7 of the mask `known` are written, and active.
KERNEL = """
@pl.vector_function
def f(out, src):
    every = vf.create_mask()
    bytes = vf.create_mask(dtype=pl.DT_UINT8)
    first8 = vf.create_mask(pattern=pl.MaskPattern.VL8)
    first12 = vf.update_mask(12)
    a = vf.load_align(src)
    i = vf.bit_cast(a, dtype=pl.DT_UINT32)
    h = vf.bit_cast(a, dtype=pl.DT_FP16)
    one, two = vf.full(1.0), vf.full(2.0)
    zero = vf.full(0, dtype=pl.DT_UINT32)
    index = vf.arange(0, dtype=pl.DT_UINT32)
    known = vf.gt(a, 0.0, every)
    {code}
    vf.store_align(out, vf.bit_cast(r, dtype=pl.DT_FP32), every)

@pl.jit(auto_mutex=True)
def kernel(x: pl.Tensor[[2, 64], pl.DT_FP32], y: pl.Tensor[[1, 1], pl.DT_FP32], word: pl.DT_INT64):
    kind = pl.TileType(shape=[2, 64], dtype=pl.DT_FP32)
    src = pl.make_tile_group(type=kind, addrs=0, mutex_ids=[0]).next()
    out = pl.make_tile_group(type=kind, addrs=1024, mutex_ids=[1]).next()
    with pl.section_vector():
        pl.set_validshape(src, [1, 8])
        pl.load(src, x, [0, 0])
        f(out, src)
        pl.setval(y, 0, pl.getval(out, word))
"""
TAIL = range(8, 64)
ODD_HALVES = "vf.astype(a, every, dtype=pl.DT_FP16, layout=pl.CastLayout.ONE)"
WIDEN = "vf.astype({}, bytes, dtype=pl.DT_FP32, layout=pl.CastLayout.{})"
HIGH_HALF = "vf.shift_left(i, 16, every)"
BLOCKS = "data_copy_mode=pl.DataCopyMode.DATA_BLOCK_COPY"
BINS = "vf.histogram_acc(vf.full(0, dtype=pl.DT_UINT16), vf.bit_cast(a, dtype=pl.DT_UINT8), {})"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("r = vf.add(a, one, first12)", range(8, 12)),
        ("r = a; r = vf.add(one, one, first12, mode=pl.MergeMode.MERGING)", range(12, 64)),
        ("r = a; r = vf.add(one, one, first12)", []),
        ("r = a; r = vf.mul_add_dst(one, one, first12)", range(8, 12)),
        ("r = vf.add(one, one, known)", TAIL),
        ("r = vf.muls(a, 0.0, every)", TAIL),
        ("r = vf.muls(i, 0, every)", []),
        ("r = vf.mul(i, vf.move_merg(zero, index, first12), every)", range(8, 12)),
        ("r = vf.sub(a, a, every)", TAIL),
        ("r = vf.sub(i, i, every)", []),
        ("r = vf.xor(i, i, every)", []),
        ("r = vf.and_(i, zero, every)", []),
        ("r = vf.or_(i, zero, every)", TAIL),
        ("r = vf.or_(i, vf.not_(zero, every), every)", []),
        (f"r = vf.shift_left({HIGH_HALF}, 16, every)", []),
        ("r = vf.shift_left(index, i, every)", TAIL),
        ("r = vf.select(one, two, vf.eq(a, 5.0, every))", TAIL),
        ("r = vf.select(one, one, known)", []),
        ("r = vf.select(one, two, vf.and_(known, first12, every))", range(8, 12)),
        ("r = vf.select(one, two, vf.or_(known, first12, every))", range(12, 64)),
        ("r = vf.select(one, two, vf.move(first12, known))", range(8, 12)),
        ("c, r = vf.addc(index, index, known, first12)", range(8, 12)),
        ("c, s = vf.addc(i, index, every, first12); r = vf.select(one, two, c)", range(8, 12)),
        ("r = " + WIDEN.format(ODD_HALVES, "ZERO"), []),
        ("r = " + WIDEN.format(ODD_HALVES, "ONE"), TAIL),
        (f"p = {ODD_HALVES}; r = vf.exp_sub(p, p, bytes)", []),
        ("r = vf.exp_sub(h, h, bytes, layout=pl.CastLayout.ONE)", TAIL),
        (f"r = vf.astype(vf.bit_cast({HIGH_HALF}, pl.DT_UINT8), bytes, pl.DT_INT32)", []),
        ("r = vf.reduce_sum(a, first12)", [0]),
        ("r = vf.reduce_max(a, first12)", [0, 1]),
        ("r = vf.reduce_max(a, every, datablock=True)", range(1, 8)),
        ("r = vf.pair_reduce_sum(a, first12)", [4, 5]),
        ("r = vf.full(a)", []),
        ("r = vf.full(a, first8, pos=pl.DuplicatePos.HIGHEST)", range(8)),
        ("r, s = vf.interleave(one, a)", range(17, 64, 2)),
        ("r = vf.pack(i, dtype=pl.DT_UINT16)", range(4, 32)),
        ("r = vf.gather(a, vf.adds(index, 60, every))", [*range(4), *range(12, 64)]),
        ("r = vf.squeeze(a, vf.xor(first12, first8, every))", range(4)),
        ("r = vf.squeeze(one, vf.and_(known, first12, every))", range(8, 12)),
        ("r = vf.unsqueeze(known)", range(9, 64)),
        ("r = " + BINS.format("first8"), []),
        ("r = " + BINS.format("first12"), range(64)),
        ("r = vf.load_align(src, dist=pl.LoadDist.BLK)", []),
        ("s, r = vf.load_align(src, dist=pl.LoadDist.DINTLV_B32)", range(4, 64)),
        (f"r = vf.load_align(src, first12, block_stride=1, {BLOCKS})", range(8, 16)),
        ("r = vf.gather(src, vf.muls(index, 2, every), first8)", range(4, 8)),
        ("r = vf.load(src + 3, count=10)", range(5, 10)),
    ],
)
def test_unwritten_words_of_the_result(code, expected):
    kernel = define(KERNEL.format(code=code))
    x, y = np.ones((2, 64), np.float32), np.zeros((1, 1), np.float32)

    unwritten = [
        word
        for word in range(64)
        if any(finding.code == "unwritten" for finding in tilelab.check(kernel, x, y, word))
    ]

    assert unwritten == list(expected)


@pytest.mark.parametrize(("offset", "expected"), [(7, []), (8, ["unwritten"])])
def test_unwritten_scalar_taints_the_lanes_that_use_it(offset, expected):
    source = KERNEL.format(code="r = vf.adds(one, scalar, every)")
    source = source.replace("f(out, src):", "f(out, src, scalar):")
    kernel = define(source.replace("f(out, src)", f"f(out, src, pl.getval(src, {offset}))"))

    report = tilelab.check(kernel, np.ones((2, 64), np.float32), np.zeros((1, 1), np.float32), 0)

    assert [finding.code for finding in report if finding.code == "unwritten"] == expected
