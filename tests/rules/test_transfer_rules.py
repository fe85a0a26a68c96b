import pytest

import tilelab
from helpers.twins import broken_rules, rule_tests

CASES = {
    "transfer-dtype": [
        """
        x=GM.<<UINT8|BOOL>>[8,64] a=Vec.UINT8[8,64]
        pl.load(a, x, [0, 0])
        """,
        """
        x=GM.UINT8[8,64] a=Vec.<<INT8|BOOL>>[8,64]
        pl.store_tile(x, a, [0, 0])
        """,
    ],
    "transfer-width": """
        x=GM.<<INT32|INT16>>[8,64] a=Vec.FP32[8,64]
        pl.load(a, x, [0, 0])
    """,
    "transfer-tensor-layout": """
        x=GM.FP16[16,16](pl.NZ) a=Vec.FP16[16,16](layout=pl.<<NZ|ND>>)
        pl.load(a, x, [0, 0])
    """,
    "load-vec-layout": [
        """
        x=GM.FP32[8,8] a=Vec.FP32[8,8]
        pl.load(a, x, [0, 0], order=<<[0, 1]|[1, 0]>>)
        """,
        """
        x=GM.FP32[8,1] a=Vec.FP32[8,<<1|8>>](layout=pl.DN)
        pl.load(a, x, [0, 0])
        """,
    ],
    "store-vec-layout": """
        x=GM.FP32[8,8] a=Vec.FP32[8,<<1|8>>](layout=pl.DN)
        pl.store(x, a, [0, 0])
    """,
    "load-l1-layout": """
        x=GM.FP16[16,16] a=Mat.FP16[16,16](layout=pl.ZN)
        pl.load(a, x, [0, 0]<<, order=[1, 0]|>>)
    """,
    "load-l1-dtype": """
        x=GM.INT64[16,16] a=Mat.INT64[16,16](layout=pl.<<ND|NZ>>)
        pl.load(a, x, [0, 0])
    """,
    "load-l1-same-dtype": """
        x=GM.<<INT64|UINT64>>[1,16] a=Mat.INT64[1,16](layout=pl.ND)
        pl.load(a, x, [0, 0])
    """,
    "load-l1-fractal": """
        x=GM.FP16[16,16] a=Mat.FP16[16,16](fractal=<<512|1024>>)
        pl.load(a, x, [0, 0])
    """,
    "load-l1-rows": """
        x=GM.INT8[16,16416] a=Mat.INT8[<<16384|16416>>,16](layout=pl.ZN)
        pl.load(a, x, [0, 0], order=[1, 0])
    """,
    "load-l1-cache-mode": """
        x=GM.FP16[16,16] a=Mat.FP16[16,16]
        <<pass|pl.load(a, x, [0, 0], l2_cache_mode=pl.TLoadL2Hint.NotAllocDrop)>>
    """,
    "load-64-bit-pad": """
        x=GM.INT64[8,8] a=Vec.INT64[8,8](pad=pl.TilePad.<<zero|max>>)
        pl.load(a, x, [0, 0])
    """,
    "transfer-nz-tile": """
        x=GM.FP16[32,16](pl.NZ) a=Vec.FP16[<<16|17>>,16](layout=pl.NZ)
        pl.load(a, x, [0, 0])
    """,
    "transfer-vector-tile": """
        x=GM.FP32[64] a=Vec.FP32[<<1|2>>,32]
        pl.load(a, x, [0])
    """,
    "transfer-tensor-rank": """
        x=GM.FP32[<<1,|>>64] a=Vec.FP32[1,64]
        pl.load(a, x, [<<0, |>>0])
    """,
    "transfer-offset-count": """
        x=GM.FP32[8,64] a=Vec.FP32[8,64]
        pl.load(a, x, [0<<, 0|>>])
    """,
    "transfer-offset-range": [
        """
        x=GM.FP32[8,64] a=Vec.FP32[1,64]
        pl.load(a, x, [<<7|8>>, 0])
        """,
        """
        x=GM.FP32[pl.DYNAMIC,64] a=Vec.FP32[1,64]
        pl.store(x, a, [<<0|-1>>, 0])
        """,
        """
        x=GM.FP32[17,3,64] a=Vec.FP32[8,64]
        pl.load_tile(a, x, [<<2|3>>, 2, 0], order=[0, 2])
        """,
    ],
    "transfer-order": """
        x=GM.FP32[8,64] a=Vec.FP32[8,64]
        pl.load(a, x, [0, 0], order=[<<0|1>>, 1])
    """,
    "store-order": """
        x=GM.FP32[8,8] a=Vec.FP32[8,8]
        pl.store(x, a, [0, 0], order=<<[0, 1]|[1, 0]>>)
    """,
    "store-atomic-dtype": """
        x=GM.<<INT32|UINT32>>[8,8] a=Vec.<<INT32|UINT32>>[8,8]
        pl.store(x, a, [0, 0], atomic=pl.AtomicType.AtomicAdd)
    """,
    "load-merged-axes": """
        x=GM.FP16[4,4,16] a=Mat.FP16[16,16]
        pl.load(a, x, [0, <<0|1>>, 0], order=[0, 1, 2])
    """,
    "load-merged-layout": """
        x=GM.FP16[4,4,16] a=Mat.FP16[16,16](layout=pl.<<NZ|ZN>>)
        pl.load(a, x, [0, 0, 0], order=[0, 1, 2])
    """,
    "load-merged-dtype": """
        x=GM.<<FP16|INT16>>[4,4,16] a=Mat.FP16[16,16]
        pl.load(a, x, [0, 0, 0], order=[0, 1, 2])
    """,
    "load-scales-dtype": """
        x=GM.<<FP8E8M0|UINT8>>[16,1,2] a=Mat.FP8E8M0[16,2](layout=pl.ZZ)
        pl.load(a, x, [0, 0, 0])
    """,
    "load-scales-rank": """
        x=GM.FP8E8M0[16,<<1,|>>2] a=Mat.FP8E8M0[16,2](layout=pl.ZZ)
        pl.load(a, x, [0, <<0, |>>0])
    """,
    "load-scales-phase": """
        x=GM.FP8E8M0[16,1,2] a=Mat.FP8E8M0[16,2](layout=pl.ZZ) n=INT64
        pl.load(a, x, [0, 0, <<0|n - 1>>])
    """,
}

test_rule = rule_tests("transfer", CASES)

WIDE = {"INT64", "UINT64"}
FP4 = {"FP4E2M1", "FP4E1M2"}
ATOMIC = {"INT8", "INT16", "INT32", "FP16", "BF16", "FP32"}
MOVABLE = {
    *WIDE,
    *FP4,
    *ATOMIC,
    "UINT8",
    "UINT16",
    "UINT32",
    "FP8E4M3FN",
    "FP8E5M2",
    "FP8E8M0",
    "HF8",
}
DTYPES = [*MOVABLE, "BOOL", "INT4"]

# By the tile's space, the way the tensor is walked, and the tile's layout.
LOADS = {
    ("Vec", "ND", "ND"): MOVABLE,
    ("Vec", "DN", "DN"): MOVABLE,
    ("Vec", "NZ", "NZ"): MOVABLE,
    ("Mat", "ND", "ND"): WIDE,
    ("Mat", "ND", "NZ"): MOVABLE - WIDE,
    ("Mat", "DN", "NZ"): MOVABLE - WIDE - FP4,
    ("Mat", "DN", "ZN"): MOVABLE,
    ("Mat", "NZ", "NZ"): MOVABLE,
}


def dtypes_that_build(space, walk, layout, call):
    def builds(dtype):
        tensor = f"x=GM.{dtype}[64,64](pl.{'NZ' if walk == 'NZ' else 'ND'})"
        try:
            return not broken_rules(
                f"{tensor} a={space}.{dtype}[64,64](layout=pl.{layout})\n{call}"
            )
        except tilelab.PyptoProError:
            return False

    return set(filter(builds, DTYPES))


@pytest.mark.usefixtures("rules_apply")
@pytest.mark.parametrize("layout", ["ND", "DN", "NZ", "ZN"])
@pytest.mark.parametrize("walk", ["ND", "DN", "NZ"])
@pytest.mark.parametrize("space", ["Vec", "Mat"])
def test_loads_by_layout_and_dtype(space, walk, layout):
    call = f"pl.load(a, x, [0, 0], order={[1, 0] if walk == 'DN' else [0, 1]})"

    assert dtypes_that_build(space, walk, layout, call) == LOADS.get((space, walk, layout), set())


@pytest.mark.usefixtures("rules_apply")
@pytest.mark.parametrize("layout", ["ND", "DN", "NZ", "ZN"])
@pytest.mark.parametrize("walk", ["ND", "NZ"])
def test_stores_by_layout_and_dtype(walk, layout):
    expected = MOVABLE if walk == layout else set()

    assert dtypes_that_build("Vec", walk, layout, "pl.store(x, a, [0, 0])") == expected


@pytest.mark.usefixtures("rules_apply")
def test_atomic_stores_by_dtype():
    call = "pl.store(x, a, [0, 0], atomic=pl.AtomicType.AtomicAdd)"

    assert dtypes_that_build("Vec", "ND", "ND", call) == ATOMIC
