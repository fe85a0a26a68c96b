from helpers.twins import rule_tests

CASES = {
    "operand-space": "a=Vec.FP32[16,16] b=<<Vec|Mat>>.FP32[16,16]\nvector:\npl.exp(a, b)",
    "operand-layout": "a=Vec.FP32[16,16] b=Vec.FP32[16,16](layout=pl.<<ND|NZ>>)\npl.exp(a, b)",
    "operand-dtype": "a=Vec.<<FP32|INT32>>[8,8]\npl.exp(a, a)",
    "operand-same-dtype": "a=Vec.FP32[8,16] b=Vec.<<FP32|FP16>>[8,16]\npl.exp(a, b)",
    "operand-length": "x=GM.FP32[8,8]\nx[<<0, 0|0, 0, 0>>] = 1.0",
    "operand-range": "x=GM.FP32[8]\npl.dump_data(x, offsets=[0], shapes=[<<1|0>>])",
    "operand-scalar-fits": "a=Vec.INT16[8,16]\npl.add(a, a, <<32767|32768>>)",
    "operand-same-shape": """
        m=Vec.UINT8[8,32] a=Vec.FP32[8,8] b=Vec.FP32[<<8|16>>,8]
        pl.gt(m, a, b)
    """,
}

test_rule = rule_tests("operand", CASES)
