"""Every vector tile op with every number, against the tables of PyPTO and PTO-ISA."""

import pytest

import tilelab
from helpers.twins import RELEASES, broken_rules

B8, B64 = {"INT8", "UINT8"}, {"INT64", "UINT64"}
INTS = B8 | B64 | {"INT16", "UINT16", "INT32", "UINT32"}
IEEE = {"FP16", "FP32"}
ALL = INTS | IEEE | {"BF16"}
RELU = IEEE | {"INT32"}
ROW_PROD = RELU | {"INT16"}
ROW_SUM = ROW_PROD | B64

# The calls, and the dtypes that they take in 2026-08 and, where that differs, in 2026-12.
TABLE = [
    ("add sub maximum minimum partadd partmax partmin", "(a, a, b)", ALL),
    ("mul", "(a, a, b)", ALL - B8),
    ("div rem", "(a, a, b)", ALL - B8 - {"BF16"}),
    ("and_ or_", "(a, a, b)", INTS - B64, INTS),
    ("xor", "(a, a, a, b)", INTS - B64, INTS),
    ("not_", "(a, b)", INTS - B64, INTS),
    ("shl shr", "(a, a, b)", INTS),
    ("neg", "(a, b)", ALL - B8, ALL - B8 - B64),
    ("abs", "(a, b)", ROW_PROD | {"INT8"}),
    ("relu", "(a, b)", RELU),
    ("exp log sqrt rsqrt", "(a, b)", IEEE),
    ("recip", "(a, b)", ROW_PROD),
    ("eq ne lt le gt ge", "(mask, a, b)", ALL),
    ("gt", "(mask, a, 1)", ALL),
    ("select", "(a, mask, a, b, b)", ALL),
    ("select", "(a, mask, a, 1, b)", ALL - {"BF16"}, ALL),
    ("expand_sub expand_max expand_min", "(a, a, column)", ALL - B64, ALL),
    ("expand_mul", "(a, a, row, dim=1)", ALL - B64, ALL - B8),
    ("expand_div", "(a, a, column)", ALL - B64, ALL - B8 - {"BF16"}),
    ("expand_add", "(a, a, column)", set(), ALL),
    ("expand_expdif", "(a, a, column)", set(), IEEE),
    ("axpy", "(a, b, 2)", IEEE),
    ("add_relu sub_relu", "(a, a, b)", RELU),
    ("fused_mul_add", "(a, b, b)", ALL - B8 - B64, IEEE),
    ("fused_mul_add_relu", "(a, b, b)", RELU, IEEE),
    ("mul_add_dst", "(a, b, b)", ALL - B8, IEEE),
    ("partmul", "(a, a, b)", ALL - B64, ALL - B8 - B64),
    ("sum", "(column, a, b)", ROW_SUM),
    ("sum", "(row, a, b, dim=1)", ALL, ROW_SUM),
    ("prod", "(column, a, b)", set(), ROW_PROD),
    ("col_prod", "(row, a, b)", ALL - B8 - B64),
    ("maximum minimum", "(column, a, b, dim=0)", ROW_SUM | B8),
    ("maximum minimum", "(row, a, b, dim=1)", ALL),
    ("argmax argmin", "(places, a, b, dim=1)", ALL - B64, IEEE),
    ("expands", "(a, 1)", ALL),
    ("transpose", "(a, b)", ALL - B64),
    ("gathermask", "(a, b, pattern_mode=7)", ALL),
]


def builds(call, dtype):
    tiles = f"a=Vec.{dtype}[32,32] b=Vec.{dtype}[32,32] column=Vec.{dtype}[32,1]"
    tiles += f" row=Vec.{dtype}[1,32] mask=Vec.UINT8[32,32] places=Vec.INT32[1,32]"
    try:
        return not broken_rules(f"{tiles}\npl.{call}")
    except tilelab.errors.InvalidType:
        return False


@pytest.mark.usefixtures("rules_apply")
@pytest.mark.parametrize(
    ("call", "august", "december"),
    [
        pytest.param(name + arguments, sets[0], sets[-1], id=name + arguments)
        for names, arguments, *sets in TABLE
        for name in names.split()
    ],
)
def test_dtypes(call, august, december):
    for release, expected in zip(RELEASES, (august, december), strict=True):
        with tilelab.options(api=release):
            assert {dtype for dtype in ALL if builds(call, dtype)} == expected, release
