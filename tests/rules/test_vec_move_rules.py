import pytest

import tilelab
from helpers.twins import broken_rules, rule_tests

CASES = {
    "move-path": """
        a=Vec.FP16[16,16] b=<<Vec|Left>>.FP16[16,16]
        vector:
        pl.move(b, a)
    """,
    "move-same-dtype": """
        a=Vec.FP16[16,16] b=Vec.<<FP16|BF16>>[16,16]
        pl.move(b, a)
    """,
    "acc-only-option": """
        a=Vec.FP16[16,16] b=Vec.FP16[16,16]
        pl.move(b, a<<|, scale=2.0>>)
    """,
    "move-from-fractal": """
        a=Vec.FP16[16,16](layout=pl.NZ) b=Vec.FP16[16,16](layout=pl.<<NZ|ND>>)
        pl.move(b, a)
    """,
    "move-vec-layouts": [
        """
        a=Vec.FP16[16,16] b=Vec.FP16[16,16](layout=pl.<<NZ|DN>>)
        pl.move(b, a)
        """,
        """
        a=Vec.FP32[8,<<1|8>>](<<|layout=pl.DN>>) b=Vec.FP32[8,<<1|8>>](<<|layout=pl.DN>>)
        pl.move(b, a)
        """,
    ],
    "move-window-layouts": """
        a=Vec.FP16[16,16] b=Vec.FP16[32,16](layout=pl.<<ND|NZ>>)
        pl.insert(b, a, [16, 0])
    """,
    "move-to-l1-layout": """
        a=Vec.FP16[16,16](layout=pl.<<NZ|ZN>>) b=Mat.FP16[16,16](layout=pl.ZN)
        vector:
        pl.insert(b, a, [0, 0])
    """,
    "move-to-l1-fractals": """
        a=Vec.FP16[16,<<16|32>>] b=Mat.FP16[32,32]
        vector:
        pl.insert(b, a, [0, 0])
    """,
    "move-vec-dtype": """
        a=Vec.<<UINT32|INT64>>[8,8] b=Vec.<<UINT32|INT64>>[8,8]
        pl.move(b, a)
    """,
    "move-to-nz-dtype": """
        a=Vec.<<FP16|INT16>>[16,16] b=Vec.<<FP16|INT16>>[16,16](layout=pl.NZ)
        pl.move(b, a)
    """,
    "move-window-dtype": """
        a=Vec.<<INT32|UINT32>>[8,8] b=Vec.<<INT32|UINT32>>[4,8]
        pl.move(b, a, [4, 0])
    """,
    "move-to-l1-dtype": """
        a=Vec.INT32[16,8](layout=pl.NZ) b=Mat.INT32[<<32|16>>,8]
        vector:
        pl.move(b, a, [0, 0])
    """,
    "move-vec-shapes": """
        a=Vec.FP32[8,8] b=Vec.FP32[<<8|16>>,8]
        pl.move(b, a)
    """,
    "move-window-shapes": """
        a=Vec.FP16[32,32](layout=pl.NZ, valid_shape=[16, 32]) b=Mat.FP16[16,64]
        vector:
        pl.<<insert|move>>(b, a, [0, 0])
    """,
    "insert-vec-shapes": """
        a=Vec.FP32[<<8|16>>,8](valid_shape=[4, 8]) b=Vec.FP32[8,8]
        pl.insert(b, a, [0, 0])
    """,
    "move-column-offset": [
        """
        a=Vec.FP16[16,16](layout=pl.NZ) b=Mat.FP16[32,64]
        vector:
        pl.insert(b, a, [3, <<16|8>>])
        """,
        """
        a=Vec.FP4E2M1[8,128] b=Vec.FP4E2M1[8,64]
        pl.move(b, a, [0, <<64|32>>])
        """,
    ],
}

test_rule = rule_tests("vec_move", CASES)

CUBE = {
    "INT8",
    "FP16",
    "BF16",
    "FP32",
    "FP8E4M3FN",
    "FP8E5M2",
    "FP8E8M0",
    "HF8",
    "FP4E2M1",
    "FP4E1M2",
}
WINDOW = CUBE | {"INT32"}
COPY = WINDOW | {"UINT8", "INT16", "UINT16", "UINT32"}
TO_NZ = (WINDOW | {"UINT8"}) - {"FP8E8M0"}
NONE: set[str] = set()


@pytest.mark.usefixtures("rules_apply")
@pytest.mark.parametrize(
    ("source", "space", "layout", "whole", "extract", "insert"),
    [
        ("ND", "Vec", "ND", COPY, WINDOW, WINDOW),
        ("NZ", "Vec", "NZ", COPY, WINDOW, WINDOW),
        ("ND", "Vec", "NZ", TO_NZ, NONE, NONE),
        ("ND", "Vec", "ZN", NONE, NONE, NONE),
        ("DN", "Vec", "DN", NONE, NONE, NONE),
        ("ND", "Mat", "ND", CUBE, CUBE, WINDOW),
        ("NZ", "Mat", "NZ", CUBE, CUBE, WINDOW),
        ("NZ", "Mat", "ZN", WINDOW, WINDOW, WINDOW),  # Between transposes, a move is an insert.
    ],
)
def test_moves_by_layout_and_dtype(source, space, layout, whole, extract, insert):
    def builds(dtype, call):
        a = f"a=Vec.{dtype}[64,64](layout=pl.{source})"
        b = f"b={space}.{dtype}[64,64](layout=pl.{layout}, addr=32768)"
        try:
            return not broken_rules(f"{a} {b}\nvector:\npl.{call}")
        except tilelab.PyptoProError:
            return False

    calls = {"move(b, a)": whole, "move(b, a, [0, 0])": extract, "insert(b, a, [0, 0])": insert}
    for call, expected in calls.items():
        assert {d for d in COPY | {"INT64", "BOOL", "INT4"} if builds(d, call)} == expected, call
