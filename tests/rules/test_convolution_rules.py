import pytest

from helpers.twins import broken_rules, launch, rule_tests

TILES = (
    "a=Mat.FP16[32,32] b=Mat.FP16[32,32] l=Left.FP16[32,32] r=Right.FP16[32,32] c=Acc.FP32[32,32]"
)
MAP = "f=Mat.FP16[1,1,4,4,16](layout=pl.Layout.NC1HWC0)"
WEIGHTS = "w=Mat.FP16[1,1,16,16](layout=pl.Layout.FRACTAL_Z) r=Right.FP16[16,16]"
LOAD = "\npl.load(f, x, [0, 0, 0, 0])"
CONFIG = "pl.Img2ColConfig(kernel=[1, 1], stride=[1, 1], dilation=[1, 1], padding=[0, 0, 0, 0])"


def gemm(options="", old="", new="", tiles=TILES):
    return f"{tiles.replace(old, new)}\npl.gemm(c, a, b, l0a=l, l0b=r, {options})"


def declared(old, new):
    return MAP.replace(old, new) + "\ncube:\npass"


test_rule = rule_tests(
    "convolution",
    {
        "gemm-kinds": gemm("init=<<True|1>>"),
        "gemm-spaces": gemm("", "l=Left", "l=<<Left|Mat>>"),
        "gemm-layout": gemm("", " b=", "(layout=pl.<<NZ|ND>>) b="),
        "gemm-shapes": gemm("", "b=Mat.FP16[32", "b=Mat.FP16[<<32|48>>"),
        "gemm-extents": gemm("k=<<32|33>>"),
        "gemm-options": gemm("splitn=32<<|, splitk=32>>"),
        "conv-space": declared("Mat", "<<Mat|Left>>"),
        "conv-shape": declared("16]", "<<16|8>>]"),
        "conv-size": declared("4,4", "<<4,4|200,200>>"),
        "conv-dtype": declared("FP16[1,1,4,4,16]", "<<INT8|HF8>>[1,1,4,4,32]"),
        "conv-options": declared(")", "<<|, fractal=512>>)"),
        "conv-load-tensor": f"{MAP} x=GM.FP16[1,16,<<|1,>>4,4]" + LOAD,
        "conv-load-order": f"{MAP} x=GM.FP16[1,16,4,4]" + LOAD.replace(")", "<<|, order=[2, 3]>>)"),
        "conv-load-dtype": f"{MAP} x=GM.<<FP16|BF16>>[1,16,4,4]" + LOAD,
        "conv-move-route": f"{MAP} {WEIGHTS}\npl.move(r, <<w|f>>, [0, 0])",
        "conv-move-offset": f"{WEIGHTS}\npl.move(r, w<<, [0, 0]|>>)",
        "conv-move-rank": WEIGHTS.replace("[1,1,", "[1,1,<<|1,>>") + "\npl.move(r, w, [0, 0])",
        "img2col-shapes": MAP.replace("[1,", "[<<1|2>>,")
        + f" l=Left.FP16[16,16]\npl.img2col(l, f, config={CONFIG}, pos_m=0, pos_k=0)",
    },
)


@pytest.mark.usefixtures("rules_apply")
@pytest.mark.parametrize(
    "case",
    [
        gemm("trans_a=True, trans_b=True, m=17, n=9, k=20"),
        gemm("splitn=16", "r=Right.FP16[32,32]", "r=Right.FP16[32,16]"),
        gemm("", "l=Left.FP16[32,32]", "l=Left.FP16[64,64]"),
    ],
)
def test_expansion_breaks_no_rule(case):
    assert broken_rules(case) == []


@pytest.mark.usefixtures("rules_apply")
def test_breach_in_an_expansion_names_the_authors_call_and_tile():
    tiles = (
        "a=Mat.FP32[16,16] b=Mat.FP32[16,16] l=Left.FP32[16,8] r=Right.FP32[8,16](compact=0) "
        "c=Acc.FP32[16,16]"
    )

    [breach] = [f for f in launch(gemm("splitk=8", tiles=tiles)) if f.code == "will-not-build"]

    assert breach.message.startswith("pl.gemm: `r` is [8, 16]")
