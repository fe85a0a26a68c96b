"""Which tiles share a mutex id under mutex_ids="auto", as the races between them show."""

import itertools

import pytest

from helpers.checking import race_codes

AUTO = '"auto"'


def share_an_id(groups, first, second):
    """Whether an op on one tile waits for a load into the other.

    A group is its address and rows, in rows of 256 bytes, its depth and its ids. The race is on
    other bytes, so the two tiles need not overlap.
    """
    code = "".join(
        f"g{i} = pl.make_tile_group(type=pl.TileType([{rows}, 64], pl.DT_FP32), "
        f"addrs={256 * address}, depth={depth}, mutex_ids={ids})\n"
        for i, (address, rows, depth, ids) in enumerate(groups)
    )
    code += f"""
witness = bare(0x20000)
pl.load(witness, x, [0, 0])
pl.load({first}, x, [0, 0])
pl.expands({second}, 0.0)
pl.expands(witness, 0.0)
"""
    return race_codes(code) == []


@pytest.mark.parametrize("outer_ids", [AUTO, [4, 9, 5, 6]])
@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_tile_holds_the_ids_of_those_inside_it_in_any_order_of_declaration(order, outer_ids):
    outer_ids = outer_ids if outer_ids == AUTO else [outer_ids]
    levels = [(0, 8, 1, outer_ids), (0, 4, 2, AUTO), (0, 2, 4, AUTO)]
    groups = [levels[i] for i in order]
    whole, half, quarter = (f"g{order.index(i)}" for i in range(3))

    for i in range(4):
        assert share_an_id(groups, f"{whole}[0]", f"{quarter}[{i}]")
        assert share_an_id(groups, f"{quarter}[{i}]", f"{half}[{i // 2}]")
        assert not share_an_id(groups, f"{quarter}[{i}]", f"{half}[{1 - i // 2}]")


@pytest.mark.parametrize(
    "groups, first, second, expected",
    [
        ([(0, 4, 2, AUTO), (0, 4, 2, AUTO)], "g0[1]", "g1[1]", True),
        ([(0, 4, 2, AUTO), (0, 4, 2, AUTO)], "g0[0]", "g1[1]", False),
        ([(0, 4, 2, AUTO), (0, 4, 2, [7, 3])], "g0[1]", "g1[1]", True),
        ([(0, 8, 1, AUTO), (0, 4, 2, [7, 3])], "g0[0]", "g1[1]", True),
        ([(0, 8, 1, AUTO), (0, 8, 1, AUTO), (4, 2, 1, AUTO)], "g1[0]", "g2[0]", True),
        ([(0, 8, 1, [2]), (0, 4, 2, AUTO)], "g1[0]", "g1[1]", True),
        ([(0, 8, 1, AUTO), (8, 8, 1, [0])], "g0[0]", "g1[0]", False),
        ([(0, 8, 1, [1]), (0, 4, 1, [2])], "g0[0]", "g1[0]", False),
        ([(0, 1, 40, AUTO)], "g0[0]", "g0[31]", False),
        ([(0, 1, 40, AUTO)], "g0[0]", "g0[32]", True),
        ([(0, 1, 40, AUTO), (0, 40, 1, AUTO)], "g0[39]", "g1[0]", True),
    ],
)
def test_sharing(groups, first, second, expected):
    assert share_an_id(groups, first, second) == expected


def test_slices_and_reinterpretations_keep_all_of_a_tiles_ids():
    groups = [(0, 8, 1, AUTO), (0, 4, 2, AUTO)]

    assert share_an_id(groups, "pl.reinterpret(g0, shape=[16, 32])[0][:2, :]", "g1[1]")
