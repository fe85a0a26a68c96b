import pytest

from helpers.twins import broken_rules, rule_tests

CASES = {
    "tile-rank": "a=Vec.FP32[<<|2,>>8,64]",
    "tile-on-chip": "a=<<Vec|DDR>>.FP32[8,64]",
    "tile-layout": "a=Right.FP16[16,16](layout=pl.<<ZN|NZ>>)",
    "left-tile-layout": "a=Left.FP16[16,16](layout=pl.<<NZ|ZZ>>)",
    "l1-tile-layout": [
        "a=Mat.<<INT64|FP32>>[1,16](layout=pl.ND)",
        "a=Mat.INT64[16,16](layout=pl.<<ND|DN>>)",
    ],
    "one-column-layout": [
        "a=Vec.FP32[8,1](layout=pl.<<DN|ND>>)",
        "a=Vec.FP32[8,1](<<|layout=pl.ND>>)",
        "a=Mat.FP32[16,1](<<layout=pl.DN|>>)",
    ],
    "vec-tile-line": "a=Vec.FP32[8,<<8|4>>]",
    "tile-line": ["a=Bias.FP32[1,<<8|12>>]", "a=Mat.INT64[1,<<4|2>>](layout=pl.ND)"],
    "tile-whole-boxes": [
        "a=Acc.FP32[16,<<16|8>>]",
        "a=ScaleRight.FP8E8M0[3,<<16|8>>]",
        """
        a=Mat.FP16[32,32]
        pl.reinterpret(a, shape=<<[16, 64]|[8, 128]>>)
        """,
    ],
    "tile-even-columns": "a=Vec.FP4E2M1[64,<<2|3>>](layout=pl.DN)",
    "bias-tile-rows": "a=Bias.FP32[<<1|2>>,32]",
    "tile-fractal": "a=Vec.FP32[8,64](fractal=<<512|256>>)",
    "scale-tile-fractal": "a=ScaleLeft.FP8E8M0[16,2](fractal=<<32|512>>)",
    "tile-compact-2": "a=<<Vec|Mat>>.FP16[16,16](layout=pl.NZ, compact=2)",
    "tile-compact-3": "a=Mat.FP16[16,16](compact=<<1|3>>)",
    "tile-address": "a=Left.FP16[16,16](addr=<<512|256>>)",
    "tile-capacity": ["a=Left.FP16[16,32](addr=<<64512|65024>>)", "a=Left.FP32[<<128|256>>,128]"],
    "make-tile-size": """
        n=INT64
        pl.make_tile(pl.TileType(shape=[8, 64], dtype=pl.DT_FP32), addr=0<<|, size=2048>>)
    """,
    "set-validshape-fixed": [
        """
        a=Vec.FP32[8,64](valid_shape=[-1, <<-1|64>>])
        pl.set_validshape(a, [4, 64])
        """,
        """
        a=Vec.FP32[8,64](valid_shape=[4, 64])
        pl.set_validshape(<<a[0:2, :]|a>>, [1, 64])
        """,
    ],
    "slice-space": """
        a=Vec.FP16[32,32] b=Left.FP16[32,32]
        part = <<a|b>>[0:16, :]
    """,
    "slice-plain-tile": """
        a=Vec.FP16[32,32](layout=pl.<<ND|NZ>>)
        part = a[0:16, :]
    """,
    "slice-corner": """
        a=Vec.FP16[32,32](layout=pl.<<ND|NZ>>)
        part = a[8:16, :]
    """,
    "slice-start": """
        a=Vec.FP32[8,64](valid_shape=[4, 64])
        part = a[<<3|4>>:8, :]
    """,
    "reinterpret-options": """
        a=Vec.FP32[8,64]
        <<pass|pl.reinterpret(a, dtype=pl.DT_INT32)>>
    """,
    "reinterpret-size": """
        a=Vec.FP32[8,64]
        pl.reinterpret(a, shape=[16, <<32|64>>])
    """,
}

test_rule = rule_tests("declaration", CASES)


@pytest.mark.usefixtures("rules_apply")
@pytest.mark.parametrize(("dtype", "block"), [("INT8", 32), ("FP16", 16), ("FP32", 8)])
@pytest.mark.parametrize(
    ("space", "layout"),
    [("Vec", "NZ"), ("Vec", "ZN"), ("Mat", "NZ"), ("Mat", "ZN"), ("Left", "NZ"), ("Right", "ZN")],
)
def test_a_fractal_tile_has_whole_boxes(space, layout, dtype, block):
    high, wide = (16, block) if layout == "NZ" else (block, 16)

    def builds(rows, cols):
        return not broken_rules(f"a={space}.{dtype}[{rows},{cols}](layout=pl.{layout})")

    assert builds(high, wide)
    assert builds(1, wide)
    assert not builds(high, wide + wide // 2)
    assert builds(high + high // 2, wide) == (space == "Vec")
