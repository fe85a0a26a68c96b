from helpers.twins import rule_tests

CASES = {
    "tmp-like-source": [
        "a=Vec.FP32[8,64] w=Vec.<<FP32|FP16>>[8,64] i=Vec.INT32[8,1]\npl.argmax(i, a, w)",
        "a=Vec.INT32[8,64] w=Vec.INT32[<<8|4>>,64]\npl.xor(a, a, a, w)",
    ],
    "reduce-rows-dtype": """
        a=Vec.<<FP16|BF16>>[32,32] c=Vec.<<FP16|BF16>>[32,1]
        pl.sum(c, a, a)
    """,
    "reduce-rows-layout": """
        a=Vec.FP32[8,8] c=Vec.FP32[8,8](layout=pl.<<ND|DN>>)
        pl.sum(c, a, a)
    """,
    "reduce-columns-layout": """
        a=Vec.FP32[8,8] r=Vec.FP32[8,8](layout=pl.<<ND|DN>>)
        pl.sum(r, a, a, dim=1)
    """,
    "sum-columns-dtype": """
        a=Vec.<<FP16|BF16>>[32,32] r=Vec.<<FP16|BF16>>[1,32]
        pl.sum(r, a, a, dim=1)
    """,
    "prod-rows-dtype": """
        a=Vec.<<INT32|INT64>>[32,32] c=Vec.<<INT32|INT64>>[32,1]
        pl.row_prod(c, a, a)
    """,
    "prod-columns-dtype": """
        a=Vec.<<UINT16|UINT8>>[32,32] r=Vec.<<UINT16|UINT8>>[1,32]
        pl.col_prod(r, a, a)
    """,
    "extreme-rows-dtype": """
        a=Vec.<<INT32|UINT32>>[32,32] c=Vec.<<INT32|UINT32>>[32,1]
        pl.maximum(c, a, a, dim=0)
    """,
    "extreme-tmp-dtype": """
        a=Vec.FP32[8,16] c=Vec.FP32[8,1] t=Vec.<<FP32|FP16>>[8,16]
        pl.minimum(c, a, t, dim=0)
    """,
    "arg-extreme-dtype": """
        a=Vec.<<FP32|INT32>>[8,8] r=Vec.INT32[1,8]
        pl.argmax(r, a, a, dim=1)
    """,
    "arg-extreme-tmp": "a=Vec.FP32[8,8] c=Vec.INT32[8,1]\npl.argmin(c, a<<, a|>>)",
    "reduce-tmp": "a=Vec.FP32[8,8] c=Vec.FP32[8,1]\npl.row_sum(c, a<<, a|>>)",
    "merge-rows": """
        a=Vec.FP32[<<1|2>>,64] b=Vec.FP32[<<1|2>>,64]
        pl.mrgsort(a, b, block_len=16)
    """,
    "mrgsort-block-len": """
        a=Vec.FP16[1,48] b=Vec.FP16[1,48]
        pl.mrgsort(a, b, block_len=<<12|6>>)
    """,
    "histogram-index": """
        h=Vec.UINT32[32,256](addr=0x10000) a=Vec.UINT16[32,32] i=Vec.UINT8[32,<<1|32>>]
        pl.histogram(h, a, i, is_msb=False)
    """,
    "histogram-unused-index": """
        h=Vec.UINT32[32,256](addr=0x10000) a=Vec.UINT16[32,32] i=Vec.UINT8[32,<<1|32>>]
        pl.histogram(h, a, i, is_msb=True)
    """,
    "histogram-index-width": """
        h=Vec.UINT32[32,256](addr=0x10000) a=Vec.UINT32[32,64] i=Vec.UINT8[3,<<64|32>>]
        pl.histogram(h, a, i, is_msb=False)
    """,
}

test_rule = rule_tests("reduction", CASES)
