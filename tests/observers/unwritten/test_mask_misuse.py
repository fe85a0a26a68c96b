import numpy as np
import pytest

from helpers.blank_tiles import blank, check, codes

COMPARED = "pl.load(a, x, [0, 0])\npl.gt(m, a, 5.0)\npl.lt(n, a, 900.0)\n"
SELECT = "\npl.select(b, m, a, 0.0, tmp)\npl.store(y, b, [0, 0])"


def operands(cols=256):
    x = np.arange(8 * cols, dtype=np.float32).reshape(8, cols)
    return {
        "x": x,
        "y": np.zeros_like(x),
        "flags": np.ones((8, 32), np.uint8),
        **{name: blank(np.uint8, 8, 32) for name in ("m", "n", "k")},
        "wide": blank(np.uint8, 8, 64),
        "half": blank(np.float16, 8, 32),
        "words": blank(np.int32, 8, 8, at="m"),
        **{name: blank(np.float32, 8, cols) for name in ("a", "b", "tmp")},
    }


@pytest.mark.parametrize("mend, expected", [("", ["mask-as-number"]), ("pl.expands(m, 1)", [])])
@pytest.mark.parametrize(
    "use",
    [
        "pl.add(k, m, 1)",
        "pl.cast(half, m)",
        "pl.sum(k, m, tmp, dim=1)",
        "pl.eq(k, m, 1)",
        "pl.mul(words, words, 2)",
        "pl.move(k, m)\npl.add(k, k, 1)",
        "pl.not_(k, m)\npl.add(k, k, 1)",
    ],
)
def test_a_mask_is_no_numbers(use, mend, expected):
    assert codes(f"{COMPARED}{mend}\n{use}", **operands()) == expected


def test_report_shows_where_the_mask_was_made():
    [finding] = check(COMPARED + "pl.cast(half, n)", **operands())

    assert (finding.other_place.text, finding.place.text) == (
        "pl.lt(n, a, 900.0)",
        "pl.cast(half, n)",
    )
    assert (finding.memory, finding.first_byte, finding.end_byte) == ("Vec", 256, 512)
    assert finding.core == "vector core 0"
    assert "pl.select" in finding.hint


@pytest.mark.parametrize(
    "use", ["pl.store(flags, m, [0, 0])", "pl.setval(y, 0, pl.getval(m, 3) + 1)", "pl.dump_data(m)"]
)
def test_a_mask_may_be_stored_and_read(use):
    assert codes(COMPARED + use, **operands()) == []


@pytest.mark.parametrize("cols", [40, 256])
@pytest.mark.parametrize(
    "combine, keep",
    [
        ("pl.and_(m, m, n)", lambda x: (x > 5) & (x < 900)),
        ("pl.not_(n, n)\npl.or_(m, n, n)", lambda x: x >= 900),
        ("pl.xor(m, m, n, k)", lambda x: (x > 5) ^ (x < 900)),
        ("pl.load(k, flags, [0, 0])\npl.or_(m, k, m)", lambda x: (x > 5) | (x % 8 == 0)),
        ("pl.move(wide, n)\npl.move(m, wide)", lambda x: x < 900),
    ],
)
def test_combined_and_moved_masks_are_masks(combine, keep, cols):
    given = operands(cols)

    assert codes(COMPARED + combine + SELECT, **given) == []
    np.testing.assert_array_equal(given["y"], np.where(keep(given["x"]), given["x"], 0))


@pytest.mark.parametrize(
    "make, words",
    [
        ("", "element [0, 0]: it is unwritten"),
        ("pl.load(m, flags, [0, 0])", "element [0, 0]: it holds other data"),
        ("pl.gt(m, a, 5.0)\npl.setval(m, 33, 1)", "element [1, 8]"),
        ("pl.set_validshape(a, [7, 64])\npl.gt(m, a, 5.0)", "element [7, 0]: it is unwritten"),
        ("pl.set_validshape(a, [8, 61])\npl.gt(m, a, 5.0)", "element [0, 61]: it lies beyond"),
    ],
)
def test_select_needs_bits_that_a_compare_wrote(make, words):
    code = f"pl.load(a, x, [0, 0])\n{make}\npl.set_validshape(a, [8, 64])\n"

    [finding] = check(code + SELECT, **operands(64))

    assert (finding.code, finding.place.text[:9]) == ("not-a-mask", "pl.select")
    assert words in finding.message
    assert codes(code + "pl.gt(m, a, 5.0)" + SELECT, **operands(64)) == []


@pytest.mark.parametrize("mask, expected", [("other", ["not-a-mask"]), ("m", [])])
def test_select_needs_the_pitch_of_the_compare(mask, expected):
    code = f"""{COMPARED}
pl.set_validshape(a, [4, 64])
pl.set_validshape(b, [4, 64])
pl.select(b, {mask}, a, 0.0, tmp)"""

    findings = check(code, **operands(64), other=blank(np.uint8, 4, 64, at="m"))

    assert [finding.code for finding in findings] == expected
    assert all("64 bytes apart, but the compare wrote them 32" in f.message for f in findings)


@pytest.mark.parametrize("second, expected", [("k", ["unwritten"]), ("n", [])])
def test_a_mask_combined_with_unwritten_bytes_picks_garbage(second, expected):
    assert codes(f"{COMPARED}pl.and_(m, m, {second}){SELECT}", **operands()) == expected
