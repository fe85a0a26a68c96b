from helpers.twins import rule_tests

CASES = {
    "cast-pair": "a=Vec.<<FP16|INT8>>[8,32] b=Vec.FP32[8,32]\npl.cast(a, b)",
    "cast-fp8-mode": """
        a=Vec.FP8E5M2[8,32] b=Vec.FP32[8,32]
        pl.cast(a, b, mode=pl.RoundMode.CAST_<<RINT|FLOOR>>)
    """,
    "cast-layouts": "a=Vec.FP16[16,16](layout=pl.<<ND|DN>>) b=Vec.FP32[16,16]\npl.cast(a, b)",
    "cast-valid-shapes": """
        a=Vec.FP16[8,16](valid_shape=[4,16]) b=Vec.FP32[8,16](valid_shape=[<<6|2>>,16])
        pl.cast(a, b)
    """,
    "cast-target-type": """
        a=Vec.FP16[8,16] b=Vec.FP32[8,16]
        pl.mul_cast(a, b, b, target_type=pl.DT_<<FP16|BF16>>)
    """,
    "quant-offset": """
        q=Vec.UINT8[8,32] a=Vec.FP32[8,32] s=Vec.FP32[8,1]
        pl.quant(q, a, s, mode=pl.QuantMode.ASYM<<, offset=s|>>)
    """,
    "quant-dtype": """
        q=Vec.<<INT8|UINT8>>[8,32] a=Vec.FP32[8,32] s=Vec.FP32[8,1]
        pl.quant(q, a, s)
    """,
}

test_rule = rule_tests("tile_cast", CASES)
