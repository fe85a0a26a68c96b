from helpers.twins import rule_tests

CASES = {
    "addc-removed": "a=Vec.FP32[8,8] b=Vec.FP32[8,8]\npl.<<add(a, b, b)|addc(a, b, b, b)>>",
    "scalar-spelling-removed": "a=Vec.FP32[8,8]\npl.<<maximum|maxs>>(a, a, 1.0)",
    "axis-spelling-removed": """
        a=Vec.FP32[8,8] c=Vec.FP32[8,1]
        pl.<<|row_>>expand_max(a, a, c)
    """,
    "tile-call-added": "a=Vec.FP32[8,8] c=Vec.FP32[8,1]\npl.<<row_|>>prod(c, a, a)",
    "neg-dtype": "a=Vec.<<INT32|INT64>>[32,32]\npl.neg(a, a)",
    "abs-dtype": "a=Vec.<<INT32|INT64>>[32,32]\npl.abs(a, a)",
    "bitwise-dtype": "a=Vec.<<INT32|INT64>>[32,32]\npl.and_(a, a, a)",
    "bitwise-scalar": "a=Vec.INT32[8,8]\npl.shl(a, a, <<a|1>>)",
    "shift-count": [
        "a=Vec.INT16[8,16]\npl.shl(a, a, <<a|16>>)",
        "a=Vec.INT16[8,16]\npl.shr(a, a, <<a|-1>>)",
    ],
    "select-scalar-dtype": """
        m=Vec.UINT8[8,32] a=Vec.BF16[8,16]
        pl.select(a, m, a, <<a|1.0>>, a)
    """,
    "broadcast-dtype": """
        a=Vec.<<INT32|INT64>>[32,32] c=Vec.<<INT32|INT64>>[32,1]
        pl.expand_sub(a, a, c)
    """,
    "expand-mul-dtype": """
        a=Vec.<<INT16|INT8>>[32,32] c=Vec.<<INT16|INT8>>[32,1]
        pl.expand_mul(a, a, c)
    """,
    "expand-div-dtype": """
        a=Vec.<<FP16|BF16>>[32,32] c=Vec.<<FP16|BF16>>[32,1]
        pl.expand_div(a, a, c)
    """,
    "mul-add-dtype": "a=Vec.<<FP32|INT32>>[32,32]\npl.mul_add_dst(a, a, a)",
    "mul-add-relu-dtype": "a=Vec.<<FP16|BF16>>[32,32]\npl.fused_mul_add_relu(a, a, a)",
    "axpy-narrowing": "a=Vec.FP16[8,16] b=Vec.<<FP16|FP32>>[8,16]\npl.axpy(a, b, 2.0)",
    "axpy-alpha-dtype": "a=Vec.FP32[8,16] b=Vec.<<FP32|FP16>>[8,16] n=FP32\npl.axpy(a, b, n)",
    "partmul-64-bit": "a=Vec.<<INT32|INT64>>[32,32]\npl.partmul(a, a, a)",
    "partmul-8-bit": "a=Vec.<<INT16|INT8>>[32,32]\npl.partmul(a, a, a)",
    "partial-shapes": "a=Vec.FP32[8,8] b=Vec.FP32[<<8|4>>,8]\npl.partadd(a, a, b)",
}

test_rule = rule_tests("elementwise", CASES)
