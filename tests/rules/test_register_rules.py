import pytest

import tilelab
from helpers.twins import broken_rules, rule_tests
from helpers.vf_twins import case

MODE = "mode=Merge.<<ZEROING|MERGING>>"
SIGN = "<<INT32|UINT32>>"
OF_ONE = ["abs", "neg", "relu", "sqrt", "exp", "ln", "log", "log2", "log10", "not_"]
OF_TWO = [
    "sub",
    "mul",
    "div",
    "abs_sub",
    "prelu",
    "and_",
    "or_",
    "xor",
    "mul_add_dst",
    "mul_dst_add",
]
OF_SCALAR = ["adds", "muls", "maxs", "mins", "leaky_relu", "axpy"]
SHIFTS = ["shift_left", "shift_right"]

CASES = {
    "vf-select-dtype": case("z = vf.select(x, y, m)", "<<UINT8|FP8E4M3FN>>"),
    "vf-full-dtype": case("z = vf.full(x, m, dtype=DT_<<FP32|FP16>>)"),
    "vf-full-mask": case("z = vf.full(x<<, m|>>)"),
    "vf-full-position": case("z = vf.full(<<x|1.0>>, m, pos=pl.DuplicatePos.HIGHEST)"),
    "vf-lane-dtype": [
        case("z = vf.shift_left(x, 1, m)", "<<INT32|FP32>>"),
        case("z = vf.arange(0, dtype=DT_<<FP16|BF16>>)"),
    ],
    "vf-register-or-mask": [case(f"z = vf.{op}(x, <<y|m>>, m)") for op in ("and_", "select")],
    "vf-mixed-lanes": case("z = vf.add(x, y, m)", "FP32", "<<FP32|FP16>>"),
    "vf-same-dtype": [
        *(case(f"z = vf.{op}(x, y, m)", "INT32", SIGN) for op in ("add", "mul", "max", "xor")),
        case("z = vf.or_(x, y, m)", "FP32", "<<FP32|UINT32>>"),
        case("low, high = vf.mull(x, y, m)", "INT32", SIGN),
    ],
    "vf-compare-same-dtype": case("z = vf.lt(x, y, m)", "INT32", SIGN),
    "vf-compare-scalar": case("z = vf.eq(x, n, m)", "INT64", scalar="<<INT64|INT32>>"),
    "vf-select-width": case("z = vf.select(x, y, m)", "FP32", "<<INT32|FP16>>"),
    "vf-narrow-moves": [
        case(call, "<<INT32|INT64>>") for call in ("z = vf.select(x, y, m)", "z = vf.move(x)")
    ],
    "vf-move-dtype": case("z = vf.move(x)", "<<INT64|FP8E5M2>>"),
    "vf-bitwise-dtype": case("a = vf.bit_cast(x, dtype=DT_<<HF8|FP4E2M1>>); z = vf.or_(a, a, m)"),
    "vf-no-bf16": [
        case(call, "<<FP16|BF16>>") for call in ("z = vf.muls(x, 2.0, m)", "z = vf.not_(x, m)")
    ],
    "vf-block-reduce-dtype": case("z = vf.reduce_max(x, m, datablock=<<False|True>>)", "INT64"),
    "vf-squeeze-dtype": case("z = vf.squeeze(x, m)", "<<FP16|BF16>>"),
    "vf-unsqueeze-dtype": case("z = vf.unsqueeze(m<<|, dtype=DT_INT64>>)"),
    "vf-unsqueeze-mask": case("hit = vf.gt(x, y, m); z = vf.unsqueeze(hit)", "<<INT32|FP32>>"),
    "vf-arange-dtype": case("z = vf.arange(0, dtype=DT_<<INT64|UINT64>>)"),
    "vf-histogram-dtype": case(
        "z = vf.full(0, m, dtype=DT_UINT16); z = vf.histograms(x, m, bin_type=pl.BinType.BIN0)",
        "<<UINT8|INT8>>",
    ),
    "vf-interleave-same-dtype": case("p, q = vf.interleave(x, y, dtype=DT_INT32)", "INT32", SIGN),
    "vf-interleave-keeps-dtype": case("p, q = vf.de_interleave(x, y, dtype=DT_<<FP32|UINT8>>)"),
    "vf-interleave-mask-dtype": case("p, q = vf.interleave(m, m, dtype=DT_<<INT32|INT64>>)"),
    "vf-distinct-results": [
        case(f"p, <<q|p>> = vf.{op}(x, y)") for op in ("interleave", "de_interleave")
    ],
    "vf-pack-width": case("z = vf.pack(x, dtype=DT_<<UINT16|UINT8>>)", "INT32"),
    "vf-pack-dtypes": [
        case("z = vf.pack(x, dtype=DT_<<UINT16|INT16>>)", "INT32"),
        case("z = vf.pack(x, dtype=DT_UINT16)", "<<UINT32|FP32>>"),
        case(f"z = vf.unpack(x, dtype=DT_{SIGN})", "INT16"),
        case("z = vf.unpack(x, dtype=DT_<<UINT32|INT32>>)", "UINT16"),
    ],
    "vf-shift-counts": [case(f"z = vf.{op}(x, y, m)", "UINT32", SIGN) for op in SHIFTS],
    "vf-wide-shift": case("z = vf.shift_left(x, <<1|y>>, m)", "INT64"),
    "vf-muls-scalar": case("z = vf.muls(x, n, m)", "INT16", scalar="<<INT16|INT8>>"),
    "vf-adds-scalar": case("z = vf.adds(x, n<<| == 1>>, m)", "INT32"),
    "vf-leaky-relu-scalar": case("z = vf.leaky_relu(x, <<2.0|2>>, m)"),
    "vf-axpy-scalar": case("y = vf.axpy(x, n, m)", scalar="<<FP32|INT32>>"),
    "vf-muls-cast-scalar": case("z = vf.muls_cast(x, <<2.0|2>>, m, dtype=DT_FP16)"),
    "vf-literal-fits": [
        case("z = vf.adds(x, <<0xFFFFFFFF|-1>>, m)", "UINT32"),
        case("z = vf.full(<<-0x8000|0x8000>>, m, dtype=DT_INT16)"),
        case("z = vf.eq(x, <<127|128>>, m)", "INT8"),
        case("z = vf.arange(<<255|256>>, dtype=DT_UINT8)"),
    ],
    "vf-zeroing-casts": [
        case(f"z = vf.astype(x, m, dtype=DT_FP16, {MODE})"),
        case(f"z = vf.reduce_sum(x, m, merge_{MODE})"),
    ],
    "vf-merging": [
        *(case(f"y = vf.{op}(x, m, {MODE})") for op in OF_ONE),
        *(case(f"y = vf.{op}(x, x, m, {MODE})") for op in OF_TWO),
        *(case(f"y = vf.{op}(x, 2.0, m, {MODE})") for op in OF_SCALAR),
        *(case(f"y = vf.{op}(x, 2, m, {MODE})", "INT32") for op in SHIFTS),
    ],
    "vf-merging-add": [
        *(case(f"y = vf.{op}(x, y, m, {MODE})") for op in ("add", "max", "min")),
        case(f"y = vf.full(x, m, {MODE})"),
    ],
    "vf-move-merges": case("y = vf.move(x, m, mode=Merge.<<MERGING|ZEROING>>)"),
    "vf-precision-dtype": case("z = vf.div(x, y, m, precision=True)", "<<FP32|INT32>>"),
    "vf-precision-bool": case('z = vf.exp(x, m, precision=<<True|"INTRINSIC">>)'),
    "vf-removed-mode": case("z = vf.select(x, y, m<<|, mode=Merge.ZEROING>>)"),
    "vf-removed-dtype": [
        case("z = vf.xor(x, y, m<<|, dtype=DT_INT32>>)", "INT32"),
        case("z = vf.eq(x, y, m<<|, cmp_dtype=DT_INT32>>)", "INT32"),
    ],
    "vf-removed-subs": case("z = vf.<<adds|subs>>(x, 1.0, m)"),
    "vf-later-calls": case("y = vf.<<axpy(|axpy_acc(y, >>x, 2.0, m)"),
}

test_rules = rule_tests("register", CASES)

SIGNED, UNSIGNED = "INT8 INT16 INT32 INT64", "UINT8 UINT16 UINT32 UINT64"
FROM_16 = "INT16 INT32 INT64 UINT16 UINT32 UINT64"
NUMBERS = f"{SIGNED} {UNSIGNED} FP16 BF16 FP32"
DTYPES = {
    "add(x, y, m)": NUMBERS,
    "min(x, y, m)": NUMBERS,
    "adds(x, 1, m)": NUMBERS,
    "gt(x, y, m)": NUMBERS,
    "move(x)": NUMBERS,
    "mul(x, y, m)": f"{FROM_16} FP16 BF16 FP32",
    "muls(x, 2, m)": f"{FROM_16} FP16 FP32",
    "div(x, y, m)": f"{FROM_16} FP16 FP32",
    "reduce_sum(x, m)": f"{FROM_16} FP16 FP32",
    "reduce_min(x, m, datablock=True)": "INT16 INT32 UINT16 UINT32 FP16 FP32",
    "abs(x, m)": f"{SIGNED} FP16 FP32",
    "relu(x, m)": "INT32 INT64 FP16 FP32",
    "abs_sub(x, y, m)": "INT64 FP16 FP32",
    "axpy_acc(x, y, 2, m)": "INT64 UINT64 FP16 FP32",
    "mul_dst_add_acc(x, x, y, m)": "FP16 BF16 FP32",
    "truncate(x, m)": "FP16 BF16 FP32",
    "exp(x, m)": "FP16 FP32",
    "pair_reduce_sum(x, m)": "FP16 FP32",
    "not_(x, m)": f"{SIGNED} {UNSIGNED} FP16 FP32",
    "and_(x, y, m)": f"{NUMBERS} HF8",
    "select(x, y, m)": NUMBERS,
    "shift_right(x, 1, m)": f"{SIGNED} {UNSIGNED}",
    "squeeze(x, m)": "INT8 INT16 INT32 UINT8 UINT16 UINT32 FP16 FP32",
}


def builds(text):
    try:
        return broken_rules(text) == []
    except tilelab.errors.InvalidType:
        return False


@pytest.mark.usefixtures("rules_apply")
@pytest.mark.parametrize("call", DTYPES)
def test_call_builds_for_exactly_its_dtypes(call):
    every = f"{NUMBERS} HF8".split()

    assert {t for t in every if builds(case(f"z = vf.{call}", t))} == set(DTYPES[call].split())
