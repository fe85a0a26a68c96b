from helpers.twins import rule_tests

CASES = {
    "init-output-value": "x=GM.INT32[8,64]\npl.init_output(x, size=64, value=<<3.0|1.5>>)",
    "pointer-whole-bytes": """
        x=GM.UINT8[8,64]
        pl.addptr(pl.make_ptr(x, pl.DT_<<INT8|INT4>>), 2)
    """,
    "make-tensor-packed-stride": """
        x=GM.UINT8[8,64]
        pl.make_tensor(x, [4, 64], [128, <<1|2>>], pl.DT_FP4E2M1)
    """,
    "make-tensor-layout": """
        x=GM.FP16[16,16]
        pl.make_tensor(x, [16, 16], [16, 1]<<|, layout=pl.NZ>>)
    """,
    "set-stride-count": """
        x=GM.FP32[2,8,64]
        pl.set_stride(x, [<<|512, >>64, 1])
    """,
    "init-output-size": """
        x=GM.FP32[8,64]
        pl.init_output(x, size=<<1|0>>)
    """,
    "init-output-end": """
        x=GM.FP32[8,64]
        pl.init_output(x, offset=<<12|13>>, size=500)
    """,
    "init-output-section": """
        x=GM.FP32[8,64]
        <<vector|kernel>>:
        pl.init_output(x, size=512)
    """,
}

test_rule = rule_tests("tensor", CASES)
