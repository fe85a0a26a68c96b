import pytest

from helpers.twins import broken_rules, rule_tests


def case(*lines, auto_mutex=True):
    """The lines as a kernel in which `group(...)` makes a group of tiles of 2048 bytes."""
    body = "\n".join(lines).replace("group(", "pl.make_tile_group(type=kind, ")
    return (
        "x=GM.FP32[8,64] n=INT64\n"
        "kind = pl.TileType(shape=[8, 64], dtype=pl.DT_FP32)\n"
        f"{body}\nmodule:\nJIT = dict(auto_mutex={auto_mutex})"
    )


def merges(second):
    tiles = ("a = group(addrs=0, mutex_ids=[0])[0]", f"b = group(addrs=4096, {second})[0]")
    choices = [
        "t = a if n > 0 else b",
        "t = a\nif n > 0:\n    t = b",
        "t = a\nfor i in pl.range(n):\n    t = b",
        "t = (a, b)[n]",
    ]
    return [case(*tiles, choice, "pl.load(t, x, [0, 0])") for choice in choices]


CASES = {
    "group-depth": [
        case("group(addrs=0<<, depth=2|>>)"),
        case("group(addrs=0, mutex_ids=[0, 1], depth=<<2|3>>)"),
    ],
    "group-ids-kind": case("group(addrs=0, depth=1, mutex_ids=<<[0]|'manual'>>)"),
    "group-slot-ids": [
        case("group(addrs=0, mutex_ids=[[0, <<1|0>>]])"),
        case("group(addrs=0, mutex_ids=[[0, 1], <<[2, 3]|2>>])"),
    ],
    "group-empty-slot": case("group(addrs=0, mutex_ids=[[<<0|>>]])"),
    "group-auto-ids": case("group(addrs=0, depth=2<<|, mutex_ids='auto'>>)", auto_mutex=False),
    "group-named-ids": case("group(addrs=0, <<depth=1|mutex_ids=[0]>>)", auto_mutex=False),
    "group-auto-overlap": [
        case(
            "group(addrs=0, mutex_ids=[0, 1])",
            "group(addrs=<<2048|1024>>, depth=1, mutex_ids='auto')",
        ),
        case(
            "group(addrs=0, depth=1, mutex_ids=<<[0]|'auto'>>)", "group(addrs=1024, mutex_ids=[0])"
        ),
    ],
    "empty-event-ids": case("group(addrs=0, mutex_ids=[0], fwd_ids=[<<0|>>])"),
    "chosen-mutex-counts": [
        *merges("mutex_ids=[<<1|[1, 2]>>]"),
        """
            n=INT64
            kind = pl.TileType(shape=[8, 64], dtype=pl.DT_FP32)
            g = pl.make_tile_group(type=kind, addrs=0, mutex_ids=<<"auto"|[0]>>, depth=1)
            h = pl.make_tile_group(type=kind, addrs=4096, mutex_ids=[[1, 2]])
            pl.expands(g[0] if n > 0 else h[0], 0.0)
        """,
    ],
    "reinterpret-slot": [
        f"""
            n=INT64
            kind = pl.TileType(shape=[8, 64], dtype=pl.DT_FP32)
            g = pl.make_tile_group(type=kind, addrs=0, mutex_ids=[0, 1])
            pl.reinterpret({source}, shape=[16, 32])
        """
        for source in ("g[<<1|n>>]", "g<<|.next()>>")
    ],
    "merged-bare-tile": merges("<<mutex_ids=[1]|depth=1>>"),
}

test_rule = rule_tests("group", CASES)


@pytest.mark.usefixtures("rules_apply")
@pytest.mark.parametrize("header", ["for i in pl.range(n):", "if n > 0:"])
def test_a_name_may_be_reused_for_a_tile_with_other_ids(header):
    load = "pl.load(t, x, [0, 0])"
    first, second = "t = group(addrs=0, depth=1)[0]", "t = group(addrs=4096, mutex_ids=[1])[0]"

    assert broken_rules(case(first, load, header, f"    {second}", f"    {load}")) == []
