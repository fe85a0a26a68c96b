from helpers.twins import rule_tests

CASES = {
    "expands-64-bit-layout": "a=Vec.<<INT32|INT64>>[8,1]\npl.expands(a, 0)",
    "fill-index-rows": "a=Vec.INT32[<<1|2>>,8]\npl.fill_index(a, 0)",
    "transpose-in-place": "a=Vec.FP32[8,8] b=Vec.FP32[8,8]\npl.transpose(a, <<b|a>>)",
    "transpose-shape": "a=Vec.FP32[<<16|24>>,8] b=Vec.FP32[8,16]\npl.transpose(a, b)",
    "transpose-rows": "a=Vec.FP32[16,8] b=Vec.FP32[<<8|4>>,16]\npl.transpose(a, b)",
    "transpose-size": """
        a=Vec.INT8[<<256|288>>,256] b=Vec.INT8[256,<<256|288>>](addr=0x18000)
        pl.transpose(a, b)
    """,
    "index-width": [
        """
            a=Vec.INT64[1,16] b=Vec.INT64[1,16] i=Vec.<<INT32|INT16>>[1,16]
            pl.gather(a, b, i)
        """,
        """
            a=Vec.FP16[1,16] b=Vec.FP16[1,16] i=Vec.<<INT16|INT32>>[1,16]
            pl.scatter(a, b, i)
        """,
    ],
    "gather-form": """
        a=Vec.FP32[1,8] b=Vec.FP32[1,8] i=Vec.INT32[1,8]
        pl.gather(a, b, i<<|, cmp_mode=4>>)
    """,
    "gather-cmp-mode": """
        o=Vec.INT32[1,64] a=Vec.FP32[1,64] k=Vec.UINT32[1,8] c=Vec.INT32[1,8] t=Vec.INT32[1,8]
        pl.gather(o, a, k, c, t, cmp_mode=<<4|2>>)
    """,
    "gather-greater-uint16": """
        o=Vec.INT32[1,64] a=Vec.<<|U>>INT16[1,64] k=Vec.UINT16[1,16] c=Vec.INT32[1,8]
        pl.gather(o, a, k, c, k, cmp_mode=4)
    """,
    "gathermask-dtype": """
        a=Vec.FP8<<E5M2|E8M0>>[1,32] b=Vec.FP8<<E5M2|E8M0>>[1,64]
        pl.gathermask(a, b, pattern_mode=1)
    """,
    "gathermask-same-dtype": """
        a=Vec.<<FP32|UINT32>>[1,8] b=Vec.FP32[1,16]
        pl.gathermask(a, b, pattern_mode=2)
    """,
}

test_rule = rule_tests("rearrangement", CASES)
