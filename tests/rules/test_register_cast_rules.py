import pytest

from helpers.twins import broken_rules, rule_tests
from helpers.vf_twins import case


def cast(source, target, options=""):
    return case(f"z = vf.astype(x, m, dtype=DT_{target}, {options})", source)


CASES = {
    "vf-cast-pair": cast("UINT8", "<<FP16|FP32>>"),
    "vf-cast-result": [
        case("z = vf.exp_sub(x, y, m, dtype=DT_<<FP32|FP16>>)"),
        case("z = vf.muls_cast(x, 2.0, m, dtype=DT_<<FP16|BF16>>)"),
    ],
    "vf-cast-layout": cast("FP32", "FP16", "layout=Layout.<<ONE|TWO>>"),
    "vf-cast-rounding": cast("FP32", "<<FP16|BF16>>", "round_mode=Round.CAST_ODD"),
    "vf-cast-exact": [
        cast(*pair, "round_mode=Round.CAST_<<RINT|FLOOR>>")
        for pair in [("FP16", "FP32"), ("INT32", "INT16")]
    ],
    "vf-cast-hybrid": cast("<<FP32|FP16>>", "HF8", "round_mode=Round.CAST_HYBRID"),
    "vf-cast-cannot-saturate": cast("FP16", "FP32", "saturate=Saturate.<<OFF|ON>>"),
    "vf-cast-fp8-saturates": cast("FP32", "FP8E4M3FN", "saturate=Saturate.<<ON|OFF>>"),
    "vf-cast-uint8-saturates": cast("INT32", "UINT8", "saturate=Saturate.<<ON|OFF>>"),
    "vf-cast-no-layout": cast("FP32", "INT32", "layout=Layout.<<ZERO|ONE>>"),
    "vf-muls-cast-dtype": case("z = vf.muls_cast(x, 2.0, m<<, dtype=DT_FP16|>>)"),
    "vf-exp-sub-dtype": case("z = vf.exp_sub(x, y, m<<, dtype=DT_FP32|>>)", "FP16"),
    "vf-bit-cast-dtype": case("z = vf.bit_cast(x<<, dtype=DT_FP32|>>)", "INT32"),
}

test_rules = rule_tests("register_cast", CASES)

OPTIONS = {
    "R": "round_mode=Round.CAST_CEIL",
    "S": "saturate=Saturate.ON",
    "U": "saturate=Saturate.OFF",
    "L": "layout=Layout.ONE",
}
TAKEN = {
    ("BF16", "FP32"): "UL",
    ("INT8", "FP16"): "UL",
    ("INT8", "INT32"): "UL",
    ("INT16", "FP32"): "UL",
    ("INT32", "INT64"): "UL",
    ("FP8E5M2", "FP32"): "UL",
    ("INT32", "FP32"): "RU",
    ("FP16", "BF16"): "RU",
    ("INT16", "FP16"): "RU",
    ("BF16", "FP16"): "RSU",
    ("FP32", "INT32"): "RSU",
    ("FP32", "INT64"): "RSU",
    ("INT64", "FP32"): "RSU",
    ("FP16", "INT32"): "RSUL",
    ("FP16", "INT8"): "RSUL",
    ("FP32", "BF16"): "RSUL",
    ("INT16", "INT8"): "RSUL",
    ("BF16", "FP4E2M1"): "RUL",
    ("INT64", "INT32"): "SUL",
    ("UINT16", "UINT8"): "SUL",
    ("UINT32", "UINT8"): "SL",
}


@pytest.mark.usefixtures("rules_apply")
@pytest.mark.parametrize("pair", TAKEN, ids="-".join)
def test_cast_takes_exactly_its_options(pair):
    taken = [key for key, option in OPTIONS.items() if broken_rules(cast(*pair, option)) == []]

    assert "".join(taken) == TAKEN[pair]
