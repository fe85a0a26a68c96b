"""Faults of vector tile ops that show when they run, each beside a twin that has none."""

import numpy as np
import pytest

import tilelab
from helpers.harness import run
from helpers.twins import launch, twin

A = "a=Vec.FP32[8,64]"
CASES = {
    "operand-overlap": [
        f"{A} b=Vec.FP32[8,64](addr=<<0|32>>)\npl.add(b, a, 1.0)",
        f"{A} b=Vec.FP32[8,64](addr=<<2048|2016>>)\npl.add(a, a, b)",
        f"{A}\npl.exp(a[:, 0:32], a[:, <<32:64|24:56>>])",
        f"{A}\npl.exp(a[0:4, :], a[<<4:8|3:7>>, :])",
        f"{A} b=Vec.FP32[8,<<64|128>>](addr=0)\npl.move(b, a, [0, 0])",
        f"{A} n=INT64\npl.insert(a, a[0:2, :], [n + <<1|0>>, 0])",
        "a=Vec.FP16[32,32] b=Vec.FP16[32,32](addr=<<2048|0>>,layout=pl.NZ)\npl.move(b, a)",
        f"{A} b=Vec.FP16[8,64](addr=0)\npl.cast(<<b, a|a, b>>)",
        f"{A} b=Vec.<<INT32|BF16>>[8,64](addr=0)\npl.cast(b, a)",
        f"{A} b=Vec.FP16[8,<<128|256>>](addr=0,valid_shape=[8,64])\npl.cast(b, a)",
        f"{A} b=Vec.FP16[8,64](addr=<<0|32>>)\npl.mul_cast(b, a, a, target_type=pl.DT_FP16)",
        f"{A} m=Vec.UINT8[8,32](addr=<<2048|0>>)\npl.gt(m, a, 0.0)",
        "a=Vec.UINT8[8,32] m=Vec.UINT8[8,32]\npl.gt(m, a, 0)\npl.select(<<a|m>>, m, a, 0, a)",
        f"{A} r=Vec.FP32[1,64](addr=<<2048|0>>)\npl.expand_sub(a, a, r, dim=1)",
        f"{A} c=Vec.FP32[8,1](addr=<<2048|256>>)\npl.expand_sub(a, a, c)",
        f"{A} c=Vec.FP32[8,1](addr=<<2048|0>>)\npl.sum(c, a, a)",
        f"{A} b=Vec.FP32[64,8](addr=<<2048|32>>)\npl.transpose(b, a)",
        "a=Vec.INT32[8,8] t=Vec.INT32[8,8]\npl.xor(a, a, a, <<t|a>>)",
        f"{A} b=Vec.FP32[8,64] i=Vec.INT32[8,64]\npl.expands(i, 0)\npl.gather(<<b|a>>, a, i)",
        "a=Vec.FP32[1,64] b=Vec.FP32[1,64]\npl.mrgsort(<<b|a>>, a, block_len=16)",
        """
        n=INT64
        kind = pl.TileType(shape=[8, 64], dtype=pl.DT_FP32)
        g = pl.make_tile_group(type=kind, addrs=0, mutex_ids=[0, 1])
        pl.gathermask(g[n], g[<<0|1>>], pattern_mode=1)
        """,
    ],
    "valid-shape": [
        f"{A} b=Vec.FP32[8,64]\npl.set_validshape(b, [<<8|4>>, 64])\npl.exp(b, a)",
        f"{A} b=Vec.FP32[8,64] n=INT64\npl.set_validshape(a, [8, <<64|63>> * n])\npl.add(b, b, a)",
        f"{A} c=Vec.FP32[<<8|16>>,1]\npl.sum(c, a, a)",
        f"{A} r=Vec.FP32[1,<<64|128>>]\npl.maximum(r, a, a, dim=1)",
        f"{A} c=Vec.FP32[8,1]\npl.set_validshape(c, [<<8|4>>, 1])\npl.expand_mul(a, a, c)",
        f"{A} b=Vec.FP16[8,64]\npl.set_validshape(<<b|a>>, [4, 64])\npl.cast(b, a)",
        "a=Vec.FP32[1,32] i=Vec.UINT32[1,32] d=Vec.FP32[<<1|2>>,64]\npl.sort32(d, a, i)",
    ],
    "suspicious": [
        f"{A} b=Vec.FP32[8,64]\npl.cast(b, a<<, mode=pl.RoundMode.CAST_ROUND|>>)",
        f"{A} b=Vec.FP<<16|32>>[8,64]\npl.mul_cast(b, a, a, target_type=pl.DT_FP<<16|32>>)",
        "a=Vec.INT32[8,8]\npl.mul(a, a, <<2.0|0.5>>)",
    ],
    "ignored-argument": [
        f"{A} b=Vec.<<FP16|BF16>>[8,64]\npl.cast(b, a, mode=pl.RoundMode.CAST_ODD)",
        f"{A} b=Vec.HF8[8,64]\npl.cast(b, a, mode=pl.RoundMode.CAST_<<ROUND|FLOOR>>)",
        f"{A} q=Vec.INT8[8,64] s=Vec.FP32[8,1]\npl.quant(q, a, s<<|, offset=s>>)",
        """
        a=Vec.FP32[8,64] b=Vec.FP32[8,64] i=Vec.INT32[8,64]
        pl.expands(i, 0)
        pl.gather(b, a, i, offset=<<0|4>>)
        """,
        "a=Mat.FP16[16,16] b=Mat.FP16[16,16]\npl.fillpad(a, <<a|b>>)",
        'n=INT64\npl.pto_assert(n > 0, <<"%d"|None>>, n)',
    ],
}


@pytest.mark.parametrize(("code", "case"), [(code, case) for code in CASES for case in CASES[code]])
def test_the_fault_is_found_and_its_twin_is_clean(code, case):
    def codes(broken):
        return [f.code for f in launch(twin(case, broken=broken)) if f.code != "unwritten"]

    assert (codes(False), codes(True)) == ([], [code])


def test_an_overlap_names_both_tiles_and_their_bytes():
    (finding,) = launch(f"{A} b=Vec.FP32[8,64](addr=1024)\npl.add(b, a, 1.0)")

    assert "out `b` at Vec[0x400, 0xc00) overlaps lhs `a` at [0x0, 0x800)" in finding.message


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32, np.int64])
def test_a_scatter_may_repeat_an_index_only_for_equal_values(dtype):
    src = np.arange(32).astype(dtype)[None]
    idx = np.arange(32, dtype=np.int16 if src.itemsize < 4 else np.int32)[None]
    idx[0, 20] = 3

    with pytest.warns(tilelab.FindingWarning, match=r"`idx` holds 3 at \[0, 3\] and again later"):
        run("pl.scatter(out, src, idx)", out=src, src=src, idx=idx)
    src[0, 20] = src[0, 3]
    assert run("pl.scatter(out, src, idx)", out=src, src=src, idx=idx).out[0, 3] == 3
