import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.blank_tiles import blank, check, codes
from helpers.harness import define

HALF_LOADED = """
pl.set_validshape(a, [8, 37])
pl.load(a, x, [0, 0])
pl.set_validshape(a, [8, 64])
"""


def operands(dtype=np.float32):
    x = np.arange(8 * 64).reshape(8, 64).astype(dtype)
    tiles = {name: blank(dtype, 8, 64) for name in ("a", "b", "c", "tmp")}
    return {"x": x, "y": np.zeros_like(x), "m": blank(np.uint8, 8, 32), **tiles}


def test_report_names_both_lines_the_bytes_and_the_core():
    code = HALF_LOADED + "pl.exp(b, a)\npl.move(c, b)\npl.store(y, c, [0, 0])"

    [finding] = check(code, **operands())

    assert (finding.code, finding.core, finding.memory) == ("unwritten", "vector core 0", "Vec")
    assert finding.other_place.text == "pl.exp(b, a)"
    assert finding.place.text == "pl.store(y, c, [0, 0])"
    assert (finding.first_byte, finding.end_byte) == (256 + 37 * 4, 256 + 8 * 64 * 4)
    assert "unwritten bytes of `a` reach the output `y`" in finding.message
    assert "element [0, 37]" in finding.hint


@pytest.mark.parametrize("cols, expected", [(38, ["unwritten"]), (37, [])])
@pytest.mark.parametrize(
    "op", ["pl.move(b, a)", "pl.add(b, a, a)", "pl.muls(a, a, 2.0)\npl.relu(b, a)"]
)
def test_lanes_that_are_dropped_do_not_matter(op, cols, expected):
    code = f"{HALF_LOADED}{op}\npl.set_validshape(b, [8, {cols}])\npl.store(y, b, [0, 0])"

    assert codes(code, **operands()) == expected


@pytest.mark.parametrize("limit, expected", [(38, ["unwritten"]), (37, [])])
def test_lanes_that_select_does_not_pick_do_not_matter(limit, expected):
    code = f"""{HALF_LOADED}
pl.load(c, columns, [0, 0])
pl.lt(m, c, {limit})
pl.select(b, m, a, 0.0, tmp)
pl.store(y, b, [0, 0])"""
    columns = np.tile(np.arange(64, dtype=np.float32), (8, 1))

    assert codes(code, **operands(), columns=columns) == expected


@pytest.mark.parametrize("stored, expected", [(5, ["unwritten"]), (4, [])])
def test_mask_bits_beyond_those_stored_do_not_matter(stored, expected):
    code = f"""{HALF_LOADED}
pl.gt(m, a, 0.0)
pl.set_validshape(m, [8, {stored}])
pl.store(bits, m, [0, 0])"""

    assert codes(code, **operands(), bits=np.zeros((8, 32), np.uint8)) == expected


@pytest.mark.parametrize(
    "op, expected",
    [
        ("and_(b, a, 1)", ["unwritten"]),
        ("and_(b, a, 0)", []),
        ("or_(b, a, c)", []),
        ("or_(b, c, a)", []),
        ("and_(b, c, a)", ["unwritten"]),
        ("xor(b, c, a, tmp)", ["unwritten"]),
    ],
)
def test_a_written_operand_may_decide_a_bitwise_op(op, expected):
    code = f"pl.expands(c, -1)\npl.{op}\npl.store(y, b, [0, 0])"

    assert codes(code, **operands(np.int32)) == expected


@pytest.mark.parametrize("mend, expected", [("", ["unwritten"]), ("pl.expands(tmp, 0)", [])])
def test_scratch_tile_becomes_unwritten(mend, expected):
    code = f"pl.expands(tmp, 1)\npl.load(a, x, [0, 0])\npl.xor(b, a, a, tmp)\n{mend}\n"

    assert codes(code + "pl.store(y, tmp, [0, 0])", **operands(np.int32)) == expected


@pytest.mark.parametrize("col, expected", [(37, True), (36, False)])
@pytest.mark.parametrize(
    "use, words",
    [
        ("pl.setval(y, 0, v * 2 + 1)", "reach the output"),
        ("pl.setval(b, 3, v)\npl.setval(y, 0, pl.getval(b, 3))", "reach the output"),
        ("pl.expands(b, v)\npl.store(y, b, [0, 0])", "reach the output"),
        ("pl.load(b, x, [0, 0])\npl.add(b, b, v)\npl.store(y, b, [0, 0])", "reach the output"),
        ("pl.init_output(y, size=8, value=v)", "reach the output"),
        ("s = pl.struct('S', f=0, g=0)\ns.f = v\npl.setval(y, 0, s.f)", "reach the output"),
        ("s = pl.struct('S', f=[1, v])\npl.setval(y, 0, s.f[1])", "reach the output"),
        ("pl.setval(y, 0, (1, v)[pl.getval(x, 1)])", "reach the output"),
        ("pl.setval(y, v & 7, 1)", "an address"),
        ("pl.set_validshape(b, [(v & 3) + 1, 8])", "an address"),
        ("if v > 0:\n    pl.setval(y, 0, 1)", "a branch"),
        ("for i in pl.range(v & 3):\n    pl.setval(y, i, 1)", "a loop"),
    ],
)
def test_scalars_are_followed(use, words, col, expected):
    findings = check(f"{HALF_LOADED}v = pl.getval(a, {col})\n{use}", **operands(np.int32))

    assert [(f.code, words in f.message) for f in findings] == [("unwritten", True)] * expected
    assert all("pl.getval(a" in f.other_place.text for f in findings)


@pytest.mark.parametrize(
    "use",
    [
        "pl.printf('%d', v)\npl.dump_data(a)",
        "v = pl.getval(a, 0)\npl.setval(y, 0, v)",
        "s = pl.struct('S', f=v, g=[v, 1])\ns.f = 2\npl.setval(y, s.f, s.g[1])",
        "pl.setval(y, 0, (1, v)[pl.getval(x, 0)])",
        "pl.setval(b, 0, v)\npl.setval(b, 0, 5)\npl.setval(y, 0, pl.getval(b, 0))",
    ],
)
def test_unwritten_scalar_that_goes_nowhere_is_no_finding(use):
    assert codes(f"{HALF_LOADED}v = pl.getval(a, 63)\n{use}", **operands(np.int32)) == []


@pytest.mark.parametrize("cols, expected", [(38, ["out-of-bounds", "unwritten"]), (37, [])])
def test_indices_must_be_written(cols, expected):
    code = f"{HALF_LOADED}pl.load(c, x, [0, 0])\npl.set_validshape(b, [8, {cols}])\n"

    assert codes(code + "pl.gather(b, c, a)", **operands(np.int32)) == expected


def test_stray_read_has_only_its_own_finding():
    code = "pl.load(a, x, [4, 0])\npl.store(y, a, [0, 0])"

    assert codes(code, **operands()) == ["out-of-bounds"]


def test_an_earlier_launch_never_shows_through():
    given = operands(np.int32)
    check("pl.load(a, x, [0, 0])", **given)

    check("pl.setval(a, 1, 7)\npl.store(y, a, [0, 0])", **given)

    assert given["y"].ravel().tolist() == [-1, 7] + [-1] * 510


@pytest.mark.parametrize("threads", [1, 2])
def test_each_block_starts_unwritten(threads):
    @pl.jit()
    def first_fills(y: pl.Tensor[[4, 64], pl.DT_FP32]):
        t = pl.make_tile(pl.TileType(shape=[1, 64], dtype=pl.DT_FP32), addr=0)
        with pl.section_vector():
            if pl.get_block_idx() == 0:
                pl.expands(t, 1.0)
            pl.system.bar_all()
            pl.store(y, t, [pl.get_block_idx(), 0])

    with tilelab.options(threads=threads):
        [finding] = tilelab.check(first_fills[None, 4], np.zeros((4, 64), np.float32))

    assert (finding.code, finding.core, finding.count) == ("unwritten", "vector core 1", 3)


def test_more_sources_than_can_be_named_are_still_followed():
    code = "pl.exp(b, a)\n" * 300 + "pl.store(y, b, [0, 0])"

    assert codes(code, **operands()) == ["unwritten"]


AUDIT = """
@pl.jit()
def kernel(x: pl.Tensor[[8, 64], pl.DT_FP32], steer: pl.Tensor[[8, 64], pl.DT_UINT32],
           y: pl.Tensor[[8, 64], pl.DT_FP32], fills: pl.DT_INT64, rows: pl.DT_INT64,
           cols: pl.DT_INT64, row: pl.DT_INT64, col: pl.DT_INT64,
           garbage: pl.Tensor[[8, 64], pl.DT_FP32]):
    data = pl.TileType(shape=[8, 64], dtype=pl.DT_FP32)
    a = pl.make_tile(data, addr=0)
    b = pl.make_tile(data, addr=0x1000)
    out = pl.make_tile(data, addr=0x2000)
    tmp = pl.make_tile(data, addr=0x3000)
    i = pl.make_tile(pl.TileType(shape=[8, 64], dtype=pl.DT_UINT32), addr=0x4000)
    m = pl.make_tile(pl.TileType(shape=[8, 32], dtype=pl.DT_UINT8), addr=0x5000)
    with pl.section_vector():
        if fills:
            pl.load(a, garbage, [0, 0])
            pl.load(out, garbage, [0, 0])
        pl.load(b, x, [0, 0])
        pl.load(i, steer, [0, 0])
        pl.system.bar_all()
        pl.set_validshape(a, [rows, cols])
        pl.move(a, b)
        pl.set_validshape(a, [8, 64])
        pl.system.bar_all()
        {code}
        pl.system.bar_all()
        pl.setval(y, 0, pl.getval(out, row * 64 + col))
"""


def over(name, rows, cols, dtype="FP32", options=""):
    """Another tile on the bytes of one of the audit's."""
    address = {"a": 0, "b": 0x1000, "out": 0x2000, "tmp": 0x3000, "i": 0x4000}[name]
    tile_type = f"pl.TileType(shape=[{rows}, {cols}], dtype=pl.DT_{dtype}, {options})"
    return f"pl.make_tile({tile_type}, addr={address})"


def column(name):
    return over(name, 8, 1, options="layout=pl.DN")


# These may be reported although the garbage that the test tries makes no difference.
COARSE_OPS = [
    "pl.gt(m, a, b); pl.select(out, m, b, 0.0, tmp)",
    f"pl.argmax({over('out', 1, 64, 'INT32')}, a, tmp, dim=1)",
    f"pl.quant({over('out', 8, 64, 'INT8')}, a, {column('b')})",
    f"pl.dequant(out, {over('a', 8, 64, 'INT16')}, {column('b')}, {column('b')})",
    f"pl.cast({over('out', 8, 64, 'FP16')}, a)",
    f"pl.mul_cast({over('out', 8, 64, 'FP16')}, a, b, target_type=pl.DT_FP16)",
    f"pl.xor({over('out', 8, 64, 'INT32')}, {over('a', 8, 64, 'INT32')}, 5, tmp)",
    f"pl.sort32({over('out', 4, 128)}, {over('a', 4, 64)}, {over('i', 4, 64, 'UINT32')})",
    f"pl.mrgsort({over('out', 1, 256)}, {over('a', 1, 256)}, block_len=16)",
    f"pl.mrgsort2({over('a', 1, 64)}, {over('b', 1, 64)}, {over('out', 1, 128)},"
    f" {over('tmp', 1, 128)})",
    f"pl.histogram({over('out', 2, 256, 'UINT32')}, {over('a', 2, 64, 'UINT32')},"
    f" {over('i', 3, 32, 'UINT8')}, is_msb=True)",
    f"pl.gather({over('out', 8, 64, 'INT32')}, a, {over('i', 1, 8, 'UINT32')},"
    f" {over('b', 1, 8, 'INT32')}, tmp, cmp_mode=4)",
    "pl.add_relu(out, a, b)",
]
EXACT_OPS = [
    "pl.neg(out, a)",
    "pl.sub(out, b, a)",
    "pl.addc(out, b, b, a)",
    "pl.axpy(out, b, 2.0)",
    "pl.move(out, b); pl.fused_mul_add(out, b, a)",
    "pl.move(out, b); pl.mul_add_dst(out, a, b)",
    "pl.set_validshape(a, [5, 40]); pl.partadd(out, b, a)",
    "pl.gt(m, b, 300.0); pl.select(out, m, a, b, tmp)",
    f"pl.sum({column('tmp')}, a, b); pl.expand_add(out, b, {column('tmp')})",
    f"pl.sum({over('tmp', 1, 64)}, a, b, dim=1);"
    f" pl.expand_add(out, b, {over('tmp', 1, 64)}, dim=1)",
    f"pl.transpose({over('out', 64, 8)}, a)",
    f"pl.move({over('out', 8, 64, options='layout=pl.DN')}, a)",
    f"pl.move({over('out', 4, 32)}, a, [3, 9])",
    "pl.gathermask(out, a, pattern_mode=2)",
    "pl.set_validshape(a, [6, 45]);"
    f" pl.fillpad({over('out', 8, 64, options='pad=pl.TilePad.zero')}, a)",
    "pl.set_validshape(out, [5, 33]); pl.expands(out, 1.0)",
    "pl.gather(out, a, i)",
    "pl.set_validshape(a, [6, 64]); pl.set_validshape(i, [6, 64]); pl.scatter(out, a, i)",
    "pl.shl(i, i, 1); pl.and_(i, i, 0x3E0); pl.gatherb(out, a, i)",
]


@pytest.mark.parametrize("code", COARSE_OPS + EXACT_OPS)
def test_every_result_that_garbage_changes_is_reported(code):
    kernel = define(AUDIT.format(code=code))
    rng = np.random.default_rng(4)
    x = rng.uniform(1, 600, (8, 64)).astype(np.float32)
    steer = rng.permutation(512).reshape(8, 64).astype(np.uint32)
    garbage = [rng.uniform(low, low + 900, x.shape).astype(np.float32) for low in (-950, 700)]
    reported_count = 0

    def launch(fills, extents, junk):
        y = np.zeros_like(x)
        findings = tilelab.check(kernel, x, steer, y, fills, *extents, junk)
        return y.tobytes(), [finding.code for finding in findings]

    for _ in range(60):
        extents = [int(n) for n in rng.integers([1, 1, 0, 0], [9, 80, 8, 64])]
        extents[1] = min(extents[1], 64)
        (first, clean), (second, _) = (launch(1, extents, junk) for junk in garbage)
        reported = launch(0, extents, x)[1] == ["unwritten"]
        reported_count += reported

        assert clean == []
        assert reported == (first != second) or (reported and code in COARSE_OPS), extents
    assert reported_count > 0
