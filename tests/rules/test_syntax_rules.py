from helpers.twins import rule_tests

CASES = {
    "vf-while": """
        t=Vec.FP32[1,64] n=INT64
        vf:
        <<for _ in pl.range(n)|while n < 0>>:
            vf.mem_bar()
    """,
}

test_rule = rule_tests("syntax", CASES)
