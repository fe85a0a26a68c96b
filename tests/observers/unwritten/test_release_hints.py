"""A fault that only the newer release's defaults cause names the older release. No other does."""

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.accumulators import M, N, result, tile
from helpers.harness import define
from tilelab.errors import InvalidArgument

OLD_RELEASE = "TILELAB_API=2026-08"
KERNEL = """
@pl.jit()
def kernel(x: SQUARE, out: SQUARE):
    with pl.section_cube():
        staged, a, b, acc = slot(Space.Mat, 0), slot(Space.Left, 1), slot(Space.Right, 2), slot(Space.Acc, 3)
        {before_load}
        pl.load(staged, x, [0, 0])
        {before_moves}
        pl.move(a, staged)
        pl.move(b, staged)
        {before_product}
        pl.matmul(acc, a, b)
        {before_store}
        pl.store(out, acc, [0, 0])
"""  # noqa: E501


def shaped(name, rows, cols):
    return f"pl.set_validshape({name}, [{rows}, {cols}])"


def findings(steps, api="2026-12", compact=None):
    """Each finding's code, and whether it names the older release."""

    def slot(space, mutex):
        kind = pl.TileType([64, 64], pl.DT_FP16, space, compact=compact)
        if space == pl.MemorySpace.Acc:
            kind = pl.TileType([64, 64], pl.DT_FP32, space, compact=compact)
        return pl.make_tile_group(type=kind, addrs=0, mutex_ids=[mutex]).next()

    places = ["before_load", "before_moves", "before_product", "before_store"]
    source = KERNEL.format(**dict.fromkeys(places, "pass") | steps)
    kernel = define(source, slot=slot, Space=pl.MemorySpace, SQUARE=pl.Tensor[[64, 64], pl.DT_FP16])
    with tilelab.options(api=api):
        report = tilelab.check(kernel, np.eye(64, dtype=np.float16), np.zeros((64, 64), np.float16))
    return {finding.code: OLD_RELEASE in str(finding) for finding in report}


PITCH, BOTH = ["pitch-mismatch"], ["pitch-mismatch", "unwritten"]
RIGHT_IN_AUGUST = [
    ({"before_store": shaped("acc", 5, 64)}, PITCH),
    ({"before_moves": shaped("a", 50, 64), "before_store": shaped("acc", 16, 64)}, BOTH),
    ({"before_moves": shaped("a", 16, 64), "before_product": shaped("a", 64, 64)}, BOTH),
    ({"before_moves": shaped("b", 64, 20), "before_product": shaped("b", 64, 64)}, BOTH),
    ({"before_moves": shaped("b", 16, 64)}, ["unwritten"]),
    ({"before_moves": shaped("a", 64, 32), "before_product": shaped("a", 64, 64)}, ["unwritten"]),
]


@pytest.mark.parametrize("steps, codes", RIGHT_IN_AUGUST)
def test_a_fault_of_the_default_compact_names_the_older_release(steps, codes):
    assert findings(steps, "2026-08") == {}
    assert findings(steps) == dict.fromkeys(codes, True)


@pytest.mark.parametrize("api", ["2026-08", "2026-12"])
@pytest.mark.parametrize("steps, codes", RIGHT_IN_AUGUST)
def test_the_same_fault_of_a_given_compact_does_not(steps, codes, api):
    assert findings(steps, api, compact=1) == dict.fromkeys(codes, False)


@pytest.mark.parametrize(
    "steps",
    [
        {"before_moves": shaped("a", 32, 64), "before_store": shaped("acc", 16, 64)},
        {"before_moves": shaped("a", 16, 64), "before_product": shaped("a", 32, 64)},
        {"before_moves": shaped("a", 16, 64)},
        {"before_load": shaped("staged", 16, 64), "before_moves": shaped("b", 16, 64)},
        {"before_load": shaped("staged", 64, 16), "before_store": shaped("acc", 16, 64)},
    ],
)
def test_a_kernel_that_is_wrong_under_both_releases_is_told_of_neither(steps):
    assert set(findings(steps, "2026-08").values()) == {False}
    assert set(findings(steps).values()) == {False}


SPLIT = "pl.move(v, acc, scale={}, acc_to_vec_mode=pl.AccToVecMode.DualModeSplitM)"


@pytest.mark.parametrize(
    "code, named",
    [
        (SPLIT.format(2), True),
        (SPLIT.format("scales"), False),
        ("pl.store(out, acc, [0, 0], scale=scales, atomic=pl.AtomicType.AtomicAdd)", True),
    ],
)
def test_a_refusal_names_the_older_release_if_that_allows_the_call(code, named):
    tiles, packed = [tile("v", "Vec", (M, N), np.int8, 7)], np.zeros((1, N), np.int64)

    with pytest.raises(InvalidArgument) as refusal:
        result(code, tiles=tiles, vector="pass", packed=packed, out=np.zeros((M, N), np.int8))

    assert (OLD_RELEASE in str(refusal.value)) == named


@pytest.mark.parametrize("compact, named", [(None, True), (1, False)])
def test_a_vector_tile_narrowed_after_it_was_filled(compact, named):
    """Its strips are 64 lines apart when they are filled, and 32 when they are read."""

    @pl.jit()
    def kernel(x: pl.Tensor[[64, 32], pl.DT_FP16, pl.NZ]):
        kind = pl.TileType([64, 32], pl.DT_FP16, layout=pl.NZ, compact=compact)
        strips = pl.make_tile_group(type=kind, addrs=0, mutex_ids=[0]).next()
        staged = pl.make_tile(pl.TileType([64, 32], pl.DT_FP16, pl.MemorySpace.Mat), addr=0)
        with pl.section_vector():
            pl.load(strips, x, [0, 0])
            pl.set_validshape(strips, [32, 32])
            pl.insert(staged, strips, [32 * pl.get_subblock_idx(), 0])

    (finding,) = tilelab.check(kernel, np.zeros((64, 32), np.float16))

    assert (finding.code, OLD_RELEASE in finding.hint) == ("pitch-mismatch", named)
