import pytest

from helpers.twins import launch, rule_tests

PLAIN = "l=Left.FP16[32,32] r=Right.FP16[32,32] c=Acc.FP32[32,32] "
BIASED = PLAIN + "b=Bias.FP32[1,32]\npl.matmul(c, l, r, <<|bias_tile=>>b)"


def mx(k="64", n="32", right_k=None, scales="2", right_scales="2", sums="32", more="", call=""):
    return (
        f"l=Left.FP8E5M2[32,{k}] r=Right.FP8E5M2[{right_k or k},{n}] c=Acc.FP32[32,{sums}] "
        f"p=ScaleLeft.FP8E8M0[32,{scales}] q=ScaleRight.FP8E8M0[{right_scales},{n}]{more}\n"
        + (call or "pl.matmul_mx(c, l, r, p, q)")
    )


test_rule = rule_tests(
    "product",
    {
        "product-dtypes": [
            PLAIN.replace("Left.FP16", "Left.<<FP16|BF16>>") + "\npl.matmul(c, l, r)",
            PLAIN.replace("FP32", "<<FP32|INT32>>") + "\npl.matmul(c, l, r)",
        ],
        "product-accumulator-type": PLAIN
        + "d=Acc.FP32[32,32](addr=0, fractal=<<1024|512>>)\npl.matmul_acc(c, d, l, r)",
        "bias-keyword-2026-08": BIASED,
        "bias-keyword": BIASED,
        "mx-bias": mx(more=" b=Bias.FP32[1,32]", call="pl.matmul_mx(c, l, r, p, q<<|, b>>)"),
        "mx-bias-columns": mx(
            more=" b=Bias.FP32[1,<<32|64>>](valid_shape=[1,32])",
            call="pl.matmul_mx(c, l, r, p, q, b)",
        ),
        "mx-depth": mx(k="<<64|96>>"),
        "mx-right-depth": mx(
            right_k="<<64|96>>",
            right_scales="<<2|3>>",
            call="pl.set_validshape(r, [64, 32])\npl.matmul_mx(c, l, r, p, q)",
        ),
        "mx-declared-shapes": mx(
            sums="<<32|64>>", call="pl.set_validshape(c, [32, 32])\npl.matmul_mx(c, l, r, p, q)"
        ),
        "mx-scale-shape": mx(scales="<<2|4>>"),
        "mx-scale-address": mx(more="(addr=<<0|0x80>>)"),
        "drain-order-constant": "n=INT64\ncube:\n"
        "pl.system.set_mm_layout_transform(enabled=<<True|n == 1>>)",
    },
)


@pytest.mark.parametrize(
    "shape, columns, is_reported", [("64,32", 32, True), ("32,64", 32, False), ("64,32", 16, False)]
)
def test_product_cannot_fill_several_strips_of_a_row_window(shape, columns, is_reported):
    report = launch(
        f"l=Left.FP16[32,32] r=Right.FP16[32,{columns}] c=Acc.FP32[{shape}]\n"
        f"pl.matmul(c[0:32, 0:{columns}], l, r)"
    )

    assert [finding.code for finding in report] == ["pitch-mismatch"] * is_reported
