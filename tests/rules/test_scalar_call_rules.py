from helpers.twins import rule_tests

CASES = {
    "scalar-call-added": "n=INT64\nm = <<(n + 3) // 4|pl.ceildiv(n, 4)>>",
    "const-literal": [
        """
            n=INT64
            m = pl.const(<<-4|SIZE>>, pl.DT_INT32)
            module:
            SIZE = 4
        """,
        "n=INT64\nm = pl.const(<<4|2 * 2>>, pl.DT_INT32)",
    ],
    "astype-dtype": "n=FP32\nm = pl.astype(n, pl.DT_<<FP16|HF8>>)",
    "scalar-abs-dtype": "n=<<INT32|UINT32>>\nm = pl.scalar_abs(n)",
    "scalar-zero-divisor": "n=INT64\nm = n // <<2|0>>",
    "element-of-pointer": [
        "x=GM.INT32[8]\nm = pl.getval(<<x|pl.make_ptr(x)>>, 0)",
        "x=GM.INT32[8]\npl.setval(<<x|pl.make_ptr(x)>>, 0, 1)",
    ],
    "scalar-atomic-target": "x=GM.INT32[8]\npl.atomic_add(<<x|pl.make_ptr(x)>>, 0, 1)",
    "scalar-atomic-offset": "x=GM.INT32[8] n=INT64\npl.atomic_add(x, <<n|n != 0>>, 1)",
    "scalar-atomic-dtype": [
        "x=GM.INT32[8] n=<<INT32|INT64>>\npl.atomic_add(x, 0, n)",
        "x=GM.INT32[8]\npl.atomic_cas(x, 0, <<2|2.0>>, 1)",
        "x=GM.FP32[8] n=INT32\npl.atomic_store(x, 0, <<1|n>>)",
    ],
    "ai-cpu-calls": """
        x=GM.INT32[8]
        kernel:
        m = pl.getval(<<x, 2|pl.tensor_view(x, [2], [4]), 0>>)
        module:
        JIT = {"mode": "aicpu_kernel"}
    """,
}

test_rule = rule_tests("scalar_call", CASES)
