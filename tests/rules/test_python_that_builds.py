"""Forms that lie close to a rule about Python, and that PyPTO builds."""

import pytest

import tilelab
from helpers.twins import RELEASES, broken_rules, build

pytestmark = pytest.mark.usefixtures("rules_apply")

CASES = {
    "name reused for another dtype, and not read": """
        n=INT64 p=FP32
        if n > 0:
            spare = n
        else:
            spare = p
    """,
    "locals of two loops": """
        n=INT64 p=FP32
        for i in pl.range(n):
            spare = i
        for i in pl.range(n):
            spare = p
            twice = spare * 2
    """,
    "assigned on the only path that goes on": """
        n=INT64
        for i in pl.range(n):
            if i > 0:
                continue
            else:
                first = i
            twice = first * 2
    """,
    "comprehension whose variable a loop has used": """
        n=INT64
        for i in pl.range(n):
            pass
        total = sum([i * 2 for i in range(4)])
    """,
    "constants that Python evaluates as a whole": """
        n=INT64
        size = len([0] * 4) + TABLE[ORDER[-1]] + ORDER[1:][0]
        module:
        TABLE, ORDER = {2: 8}, (1, 2)
    """,
    "annotated helper of constants": """
        n=INT64
        blocks = blocks_in(100, 64)
        module:
        def blocks_in(size: int, block: int) -> int:
            return divmod(size + block - 1, block)[0]
    """,
    "outer constant that is None": """
        n=INT64
        if BIAS is None:
            pass
        module:
        BIAS = None
    """,
    "one name for registers of two functions": """
        a=Vec.FP32[8,64]
        vf:
        x = vf.load_align(a, 0)
        count_up()
        module:
        @pl.vector_function
        def count_up():
            x = vf.arange(0, dtype=pl.DT_INT32)
    """,
}


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("name", CASES)
def test_no_rule_is_broken(name, release):
    with tilelab.options(api=release):
        assert broken_rules(CASES[name]) == []


def test_all_breaches_are_reported_and_the_kernel_runs():
    kernel, (x, n) = build(
        """
        x=GM.FP32[1] n=INT64
        total = 0
        for i in pl.range(3, 0, -n):
            total = total + 0.5
            last = i
        x[0] = total + last
        """
    )

    report = tilelab.check(kernel, x, n)

    assert {finding.rule for finding in report} == {"loop-variable-type", "variable-on-some-paths"}
    assert x[0] == 3 * 0.5 + 1


def test_older_make_tile_overrides_its_type():
    kernel, (x,) = build(
        """
        x=GM.INT64[1]
        a = pl.make_tile(pl.TileType(shape=[8, 64], dtype=pl.DT_FP32), addr=0, valid_shape=[3, 64])
        x[0] = a.valid_shape[0]
        """
    )

    with tilelab.options(api="2026-08"):
        assert list(tilelab.check(kernel, x)) == []
    assert x[0] == 3
    with pytest.raises(tilelab.errors.InvalidArgument, match="valid_shape"):
        kernel(x)


@pytest.mark.parametrize(
    ("release", "broken"), [("2026-08", ["vf-result-assigned"]), ("2026-12", [])]
)
def test_one_name_for_a_pair_of_registers(release, broken):
    text = """
        a=Vec.FP32[8,64]
        vf:
        x = vf.load_align(a, 0)
        pair = vf.interleave(x, x)
        vf.store_align(a, pair[1], vf.create_mask(), 64)
    """

    with tilelab.options(api=release):
        assert broken_rules(text) == broken
