"""Live tiles that overlap by mistake, and the aliasing that is meant."""

import pytest

from helpers import checking
from helpers.checking import codes, findings

HEAD = "a = slots(0, [0]).next()\nb = slots({}, [0], {}).next()\nc = slots(8192, [0]).next()\n"
STEPS = {
    "load a": "pl.load(a, x, [0, 0])",
    "load b": "pl.load(b, x, [8, 0])",
    "fill b": "pl.expands(b, 1.0)",
    "b from a": "pl.add(b, a, 1.0)",
    "store a": "pl.store(y, a, [0, 0])",
    "store b": "pl.store(y, b, [8, 0])",
    "store top of a": "pl.store(y, a[:4, :], [0, 0])",
    "store end of a": "pl.store(y, a[4:, :], [0, 0])",
    "add": "pl.add(c, a, b)",
}


def kernel_of(address, rows, steps):
    return HEAD.format(address, rows) + "\n".join(STEPS[step] for step in steps.split(", "))


@pytest.mark.parametrize(
    ("address", "rows", "steps", "is_fault"),
    [
        (1024, 8, "load a, fill b, store a", True),
        (1024, 8, "load a, store a, fill b, store end of a", True),
        (1024, 8, "fill b, load a, store b", True),
        (0, 8, "load a, fill b, add", True),
        (0, 8, "load a, fill b, store a, store b", True),
        (0, 8, "load a, fill b, store b, store a", True),
        (2048, 8, "load a, fill b, add", False),
        (1024, 8, "load a, fill b, store top of a", False),
        (1024, 8, "load a, store a, fill b, store b, load a, store a", False),
        (1024, 2, "load a, fill b, store a, store b", False),
        (1024, 2, "fill b, load a, store b, store a", False),
        (0, 8, "fill b, store a", False),
        (0, 8, "load a, fill b, store a", False),
        (0, 8, "load a, b from a, store a, store b", False),
    ],
)
def test_a_tile_that_is_read_after_another_has_replaced_its_data(address, rows, steps, is_fault):
    assert ("clobbered-tile" in codes(kernel_of(address, rows, steps))) == is_fault


def test_the_finding_names_both_tiles_and_the_bytes():
    (found,) = findings(kernel_of(1024, 8, "load a, fill b, store a, add"))

    assert found.message.startswith("pl.store: `a` no longer holds what line 8 wrote to it: `b`")
    assert (found.other_place.line, found.first_byte, found.end_byte) == (9, 1024, 2048)
    assert found.hint.startswith("move `b` to free bytes, at 0x800 or later")


@pytest.mark.parametrize(("address", "expected"), [(2048, ["clobbered-tile"]), (4096, [])])
def test_a_group_that_starts_on_the_second_tile_of_another(address, expected):
    code = f"""
        first, second = slots(0, [0, 0]), slots({address}, [0, 0])
        for i in pl.range(4):
            pl.load(first.next(), x, [8 * i, 0])
            pl.expands(second[0], 1.0)
            pl.add(second[0], first.current(), second[0])
            pl.store(y, second[0], [8 * i, 0])
    """

    assert codes(code) == expected


def test_tiles_may_interleave_by_columns():
    code = """
        a, b = slots(0, [0]).next(), slots(128, [0]).next()
        pl.expands(a[:, :32], 1.0)
        pl.expands(b[:, :32], 2.0)
        pl.store(y, a[:, :32], [0, 0])
    """

    assert codes(code) == []


@pytest.mark.parametrize(
    "refill, expected",
    [
        ("pl.load(bare(0, 16), x, [0, 0])", []),
        ("pl.load(bare(0), x, [0, 0])", []),
        ("pl.load(bare(1024, 4), x, [4, 0])", []),
        ("pl.load(bare(0, 4), x, [0, 0])", ["clobbered-tile"]),
        ("pl.load(bare(2048, 4), x, [0, 0])", ["clobbered-tile"]),
    ],
)
def test_a_tile_may_be_filled_anew_through_a_view(refill, expected):
    steps = [
        "a, b = bare(0), bare(1024)",
        "pl.load(a, x, [0, 0])",
        "pl.load(b, x, [8, 0])",
        refill,
        "pl.store(y, a, [0, 0])",
    ]
    assert checking.codes("\npl.system.bar_all()\n".join(steps)) == expected
