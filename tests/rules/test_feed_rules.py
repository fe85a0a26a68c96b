import itertools

import pytest

import tilelab
from helpers.twins import broken_rules, rule_tests

MOVE, PART = "\npl.move(b, a)", "\npl.move(b, a, [0, 0])"
ND = "(layout=pl.ND)"

test_rule = rule_tests(
    "feed",
    {
        "feed-dtype": "a=Mat.<<FP16|INT16>>[32,32] b=Left.<<FP16|INT16>>[32,32]" + MOVE,
        "feed-fp4-format": "a=Mat.<<FP4E2M1|FP4>>[64,64] b=Left.<<FP4E2M1|FP4>>[64,64]" + MOVE,
        "feed-layout": "a=Mat.FP8E8M0[32,32](layout=pl.<<ZZ|NN>>) b=ScaleLeft.FP8E8M0[32,32]"
        + MOVE,
        "feed-same-shape": "a=Mat.FP16[32,32] b=Left.FP16[<<32|16>>,32]" + MOVE,
        "feed-window": "a=Mat.FP16[32,32] b=Left.FP16[<<16|48>>,16]" + PART,
        "feed-offset-layout": [
            "a=Mat.FP16[32,32](layout=pl.<<NZ|ND>>) b=Left.FP16[16,16]" + PART,
            "a=Mat.FP16[32,32](layout=pl.<<ZN|ND>>) b=Right.FP16[16,16]" + PART,
        ],
        "feed-row-width": f"a=Mat.FP16[1,512]{ND} b=Left.FP16[1,<<256|128>>]" + PART,
        "feed-transposed-squares": "a=Mat.FP32[16,32] b=Right.FP32[8,16](compact=<<1|0>>)" + PART,
        "feed-table-row": "a=Mat.FP32[<<1|16>>,32] b=Bias.FP32[1,32]" + MOVE,
        "feed-table-width": [
            "a=Mat.FP32[1,<<16|8>>] b=Bias.FP32[1,<<16|8>>]" + MOVE,
            f"a=Mat.INT64[1,<<16|8>>]{ND} b=Scaling.INT64[1,<<16|8>>]" + MOVE,
        ],
        "feed-table-offset": "a=Mat.FP32[1,32] b=Bias.FP32[1,32]\npl.move(b, a<<|, [0, 0]>>)",
    },
)

FACTORS = [
    "INT8",
    "FP8E4M3FN",
    "FP8E5M2",
    "FP8E8M0",
    "HF8",
    "FP16",
    "BF16",
    "FP32",
    "FP4E2M1",
    "FP4E1M2",
]
OTHERS = ["UINT8", "INT16", "UINT16", "INT32", "UINT32", "INT64"]
SOURCES = {"": {"ND", "NZ", "ZN"}, ", [0, 0]": {"NZ", "ZN"}}


def builds(case):
    try:
        return broken_rules(case) == []
    except tilelab.PyptoProError:
        return False


@pytest.mark.usefixtures("rules_apply")
@pytest.mark.parametrize("space, offset", list(itertools.product(["Left", "Right"], SOURCES)))
def test_table_of_layouts_and_dtypes(space, offset):
    built = {
        (layout, dtype)
        for layout in ["ND", "DN", "NZ", "ZN"]
        for dtype in FACTORS + OTHERS
        if builds(
            f"a=Mat.{dtype}[64,64](layout=pl.{layout}) b={space}.{dtype}[64,64]\n"
            f"pl.move(b, a{offset})"
        )
    }

    assert built == set(itertools.product(SOURCES[offset], FACTORS))
