from helpers.twins import rule_tests

CASES = {
    "fillpad-fixed-source": (
        "a=Vec.FP32[1,128](pad=pl.TilePad.zero<<|, valid_shape=[1, 65]>>)\n"
        "pl.fillpad(a, a, mode=pl.FillPadMode.INPLACE)"
    ),
    "fillpad-space": """
        a=<<Vec|Mat>>.FP16[16,16] b=Vec.FP16[16,16](pad=pl.TilePad.zero)
        vector:
        pl.fillpad(b, a)
    """,
    "fillpad-pad": """
        a=Vec.FP32[8,8] b=Vec.FP32[8,8](<<pad=pl.TilePad.min|>>)
        pl.fillpad(b, a)
    """,
    "fillpad-shape": """
        a=Vec.FP32[8,8] b=Vec.FP32[8,16](pad=pl.TilePad.zero)
        pl.fillpad(b, a<<, mode=pl.FillPadMode.EXPAND|>>)
    """,
    "fillpad-in-place": """
        a=Vec.FP32[8,8] b=Vec.FP32[8,8](pad=pl.TilePad.zero, addr=<<0|256>>)
        pl.fillpad(b, a, mode=pl.FillPadMode.INPLACE)
    """,
    "fillpad-two-addresses": [
        """
        a=Vec.FP32[8,8] b=Vec.FP32[8,8](pad=pl.TilePad.zero, addr=<<256|0>>)
        pl.fillpad(b, a)
        """,
        """
        a=Vec.FP32[8,8](pad=pl.TilePad.zero)
        pl.fillpad(a, a<<, mode=pl.FillPadMode.INPLACE|>>)
        """,
    ],
    "fillpad-l1-mode": """
        a=Mat.FP16[16,16]
        pl.fillpad(a, a<<|, mode=pl.FillPadMode.INPLACE>>)
    """,
    "fillpad-l1-layout": """
        a=Mat.FP16[16,16](layout=pl.<<NZ|ZN>>)
        pl.fillpad(a, a)
    """,
    "fillpad-l1-value": """
        a=Mat.FP16[16,16](pad=pl.TilePad.<<null|max>>)
        pl.fillpad(a, a)
    """,
    "fillpad-l1-types": """
        a=Mat.FP16[16,16] b=Mat.<<FP16|BF16>>[16,16](addr=0)
        pl.fillpad(b, a)
    """,
}

test_rule = rule_tests("padding", CASES)
