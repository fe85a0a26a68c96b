from helpers.twins import rule_tests

CASES = {
    "addc-removed": "a=Vec.FP32[8,8] b=Vec.FP32[8,8]\npl.<<add(a, b, b)|addc(a, b, b, b)>>",
}

test_rule = rule_tests("elementwise", CASES)
