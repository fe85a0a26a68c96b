import itertools

import pytest

import tilelab
from helpers.twins import broken_rules, launch, rule_tests

SUMS = "c=Acc.FP32[32,32] "
SCALES = "s=Scaling.INT64[1,32] "
RELU = "relu_pre_mode=pl.ReluPreMode.NormalRelu"
PHASE = "phase=pl.STPhase.Final"
ATOMIC = "atomic=pl.AtomicType.AtomicAdd"
SPLIT = "acc_to_vec_mode=pl.AccToVecMode.DualModeSplitM"
PRODUCT = "l=Left.FP16[32,32] r=Right.FP16[32,32]\npl.matmul(c, l, r, phase=pl.AccPhase.Final)"


def store(dtype, options="", more="", layout=""):
    return f"{SUMS}x=GM.{dtype}[32,32]({layout}) {more}\npl.store(x, c, [0, 0], {options})"


def move(tile, options="", more="", call="move"):
    return f"{SUMS}b={tile} {more}\npl.{call}(b, c, {options})"


test_rule = rule_tests(
    "accumulator",
    {
        "acc-dtypes": [store("<<FP16|INT8>>"), move("Vec.<<INT8|INT32>>[32,32]", "scale=2.0")],
        "acc-scale-dtypes": store("<<FP16|BF16>>", "scale=2.0"),
        "scale-scalar-dtype": store("INT8", "scale=n", "n=<<INT32|INT16>>"),
        "scale-tile-space": store("INT8", "scale=s", "s=<<Scaling|Vec>>.INT64[1,32]"),
        "scale-tile-dtype": store("INT8", "scale=s", "s=Scaling.<<INT64|FP32>>[1,32]"),
        "scale-tile-signed": store("INT8", "scale=s", "s=Scaling.<<INT64|UINT64>>[1,32]"),
        "scale-tile-shape": store("INT8", "scale=s", "s=Scaling.INT64[1,<<32|40>>]"),
        "scale-tile-atomic": store("INT8", f"scale=<<2.0|s>>, {ATOMIC}", SCALES),
        "scale-tile-options": store("INT8", f"scale=<<2.0|s>>, {RELU}", SCALES),
        "acc-store-layout": store("FP32", layout="pl.<<ND|DN>>"),
        "acc-store-order": store("FP32", "order=<<[0, 1]|[1, 0]>>"),
        "acc-store-width": "x=GM.FP32[16,4096] c=Acc.FP32[16,<<4080|4096>>]\n"
        "pl.store(x, c, [0, 0])",
        "acc-store-strips": "x=GM.INT8[32,64](pl.NZ) c=Acc.FP32[32,<<32|48>>]\n"
        "pl.store(x, c, [0, 0], scale=2.0)",
        "acc-atomic-bytes": store("<<INT8|FP8E4M3FN>>", f"scale=2.0, {ATOMIC}"),
        "acc-atomic-signed": store("<<INT8|UINT8>>", f"scale=2.0, {ATOMIC}"),
        "acc-store-feature-map": [
            f"{SUMS}x=GM.FP16[1,32,4,8](pl.NCHW)\npl.store(x, c, [0, 0, 0, 0]<<|, {option}>>)"
            for option in [RELU, ATOMIC, "scale=2.0"]
        ],
        "acc-move-layout": move("Mat.FP16[32,32](layout=pl.<<NZ|ZN>>)", "[0, 0]", call="insert"),
        "acc-move-same-shape": move("Vec.FP32[<<32|64>>,32]"),
        "acc-move-phase": move("Vec.FP32[32,32]", f"<<|{PHASE}>>", PRODUCT),
        "acc-mode-to-vec": move("<<Vec|Mat>>.FP32[16,32]", SPLIT),
        "acc-offset-shapes": move("Vec.FP32[16,<<32|64>>]", "[0, 0]"),
        "acc-offset-phase": move("Vec.FP32[16,32]", f"[0, 0]<<|, {PHASE}>>"),
        "acc-offset-scale": move("Vec.FP16[16,32]", "[16, 0]<<|, scale=0.5>>"),
        "acc-window-layout": move("Vec.FP32[16,32](layout=pl.<<ND|DN>>)", "[16, 0]"),
        "acc-insert-options": [
            move("Vec.FP16[64,32]", f"[0, 0]<<|, {option}>>", call=call)
            for option in [RELU, "scale=2.0"]
            for call in ["move", "insert"]
        ],
        "acc-l1-insert-options": move("Mat.FP16[64,32]", f"[0, 0]<<|, {RELU}>>", call="insert"),
        "acc-l1-move": move("Mat.FP16[32,32]", "[0, 0]", call="<<insert|move>>"),
        "acc-l1-offset-layout": move(
            "Mat.FP16[64,32](layout=pl.<<NZ|ND>>)", "[0, 0]", call="insert"
        ),
        "acc-l1-scale": move("Mat.<<FP16|FP32>>[32,32]", "scale=0.5"),
        "split-scale": move("Vec.FP32[16,32]", f"{SPLIT}<<|, scale=s>>", SCALES),
        "split-conversion": move("Vec.<<FP32|FP16>>[16,32]", SPLIT),
        "split-layout": move("Vec.FP32[16,32](layout=pl.<<ND|DN>>)", SPLIT),
        "split-relu": move("Vec.FP32[16,32]", f"{SPLIT}<<|, {RELU}>>"),
        "split-phase": """
            l=Left.FP16[32,32] r=Right.FP16[32,<<64|48>>] c=Acc.FP32[32,<<64|48>>] b=Vec.FP32[32,32]
            split = pl.AccToVecMode.DualModeSplitN
            pl.matmul(c, l, r, phase=pl.AccPhase.Final)
            pl.move(b, c, acc_to_vec_mode=split, phase=pl.STPhase.Final)
        """,
    },
)

PLAIN = {"FP32": "FP32 FP16 BF16", "INT32": "INT32"}
SCALED = {"FP32": "INT8 UINT8 FP16 BF16 HF8 FP8E4M3FN", "INT32": "INT8 UINT8 FP16 BF16"}
DTYPES = ["INT8", "UINT8", "INT16", "INT32", "FP16", "BF16", "FP32", "HF8", "FP8E4M3FN", "FP8E5M2"]


def builds(case):
    try:
        return broken_rules(case) == []
    except tilelab.PyptoProError:
        return False


@pytest.mark.usefixtures("rules_apply")
@pytest.mark.parametrize(
    "space, options, layouts, dtypes",
    [
        ("Vec", "", "ND DN NZ", PLAIN),
        ("Vec", "[0, 0]", "ND NZ", PLAIN),
        ("Vec", "scale=2.0", "ND DN NZ", SCALED | {"FP32": SCALED["FP32"] + " FP32"}),
        ("Vec", "[0, 0], scale=2.0", "", SCALED),
        ("Mat", "", "ND DN NZ", PLAIN),
        ("Mat", "[0, 0]", "NZ", PLAIN),
        ("Mat", "scale=2.0", "ND DN NZ", SCALED),
        ("Mat", "[0, 0], scale=2.0", "NZ", SCALED),
    ],
)
def test_table_of_moves(space, options, layouts, dtypes):
    built = {
        (sums, layout, dtype)
        for sums, layout, dtype in itertools.product(dtypes, ["ND", "DN", "NZ", "ZN"], DTYPES)
        if builds(
            f"c=Acc.{sums}[32,32] b={space}.{dtype}[32,32](layout=pl.{layout})\n"
            f"pl.move(b, c, {options})"
        )
    }

    assert built == {
        (sums, layout, dtype)
        for sums, targets in dtypes.items()
        for layout, dtype in itertools.product(layouts.split(), targets.split())
    }


@pytest.mark.parametrize("scale, ignored", [("2.0", "`scale` in"), ("s", "`offset` in")])
def test_august_drops_one_of_offset_and_scale(scale, ignored):
    with tilelab.options(api="2026-08"):
        report = launch(move("Vec.FP16[16,32]", f"[16, 0], scale={scale}", SCALES))

    [finding] = [finding for finding in report if finding.code == "ignored-argument"]
    assert ignored in finding.message
