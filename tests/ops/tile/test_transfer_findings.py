"""What a transfer, a move or a fill reports from values that only a run shows."""

import numpy as np
import pytest

import tilelab
from helpers.twins import build, launch, twin

CASES = {
    "slice that is stored": (
        "misaligned",
        "x=GM.FP32[8,64] a=Vec.FP32[8,64]\npl.store(x, a[1:, <<8|4>>:], [0, 0])",
    ),
    "slice at a run-time column": (
        "misaligned",
        "a=Vec.FP16[8,64] n=INT64\npl.expands(a[:, n * <<16|8>>:], 1.0)",
    ),
    "slice of a DN tile": (
        "misaligned",
        "x=GM.FP32[8,16] a=Vec.FP32[16,8](layout=pl.DN)\n"
        "pl.load(a[<<8|2>>:, 3:], x, [0, 0], order=[1, 0])",
    ),
    "slice chosen at run time": (
        "misaligned",
        "a=Vec.FP32[8,64] n=INT64\nt = a[:, <<8|1>>:] if n > 0 else a[:, 16:]\npl.expands(t, 1.0)",
    ),
    "slice that only a scalar or an aligned slice uses": (
        "misaligned",
        "a=Vec.FP32[8,64]\nt = a[:, 3:]\nt[0, 0] = 1.0\npl.expands(<<t[:, 5:]|t>>, 1.0)",
    ),
    "insert into L1": (
        "misaligned",
        "a=Vec.FP16[16,16](layout=pl.NZ) b=Mat.FP16[16,64] n=INT64\n"
        "vector:\npl.insert(b, a, [0, n * <<16|8>>])",
    ),
    "rows of an NZ tensor": (
        "valid-shape",
        "x=GM.FP16[32,32](pl.NZ) a=Mat.FP16[32,32]\n"
        "pl.set_validshape(a, [<<16|9>>, 32])\npl.load(a, x, [0, 0])",
    ),
    "columns of an NZ tensor": (
        "valid-shape",
        "x=GM.FP32[16,16](pl.NZ) a=Vec.FP32[16,16](layout=pl.NZ)\n"
        "pl.set_validshape(a, [16, <<8|12>>])\npl.store(x, a, [0, 0])",
    ),
    "fillpad between two tiles of L1": (
        "ignored-argument",
        "a=Mat.FP16[16,16] b=Mat.FP16[16,16]\npl.fillpad(<<a|b>>, a)",
    ),
    "init_output across a gap": (
        "ignored-stride",
        "x=GM.FP32[8,64]\npl.init_output(pl.make_tensor(x, [8, 32], [64, 1]), size=<<32|33>>)",
    ),
}


@pytest.mark.parametrize(("code", "case"), CASES.values(), ids=CASES)
def test_only_the_broken_twin_has_the_finding(code, case):
    def codes(broken):
        return {finding.code for finding in launch(twin(case, broken=broken))}

    assert code not in codes(broken=False)
    assert code in codes(broken=True)


def test_fillpad_in_l1_needs_no_pad_value():
    kernel, (x, eye, out) = build("""
        x=GM.FP16[16,16] eye=GM.FP16[16,16] out=GM.FP32[16,16] a=Mat.FP16[16,16] b=Mat.FP16[16,16] \
left=Left.FP16[16,16] right=Right.FP16[16,16] acc=Acc.FP32[16,16]
        pl.set_validshape(a, [5, 16])
        pl.load(a, x, [0, 0])
        pl.fillpad(a, a)
        pl.load(b, eye, [0, 0])
        pl.move(left, a)
        pl.move(right, b)
        pl.matmul(acc, left, right)
        pl.store(out, acc, [0, 0])
    """)
    x[:], eye[:] = 3, np.eye(16)

    tilelab.check(kernel, x, eye, out)

    assert out[:, 0].tolist() == [3] * 5 + [0] * 11


def test_a_slice_of_a_wider_tile_can_be_inserted_into_l1():
    report = launch("""
        a=Vec.INT8[16,512] b=Mat.INT8[64,256]
        vector:
        pl.expands(a, 1)
        pl.system.bar_all()
        pl.insert(b, a[:, :256], [0, 0])
    """)

    assert not report, str(report)
