"""The rules of SIMT launches, and of the calls of their threads."""

import pytest

import tilelab
from helpers.twins import broken_rules, rule_tests

SCALARS = "i=INT32 u=UINT32 n=INT64 v=FP32 s=INT16 x=GM.INT32[8,64] a=Vec.INT32[8,64]"
FUNCTION = """
module:
@pl.vector_function(mode="simt", max_threads=64)
def g(value):
    pl.simt.nop(1)"""


def thread(body, names=SCALARS):
    return f"{names}\nsimt:\n{body}"


def call(text):
    """No parameter can be FP16, so `h` is made in the thread."""
    return thread(f"h = pl.simt.cast(v, pl.DT_FP16)\npl.simt.{text}")


CASES = {
    "simt-only": "n=INT32\n<<simt|vector>>:\nlane = pl.simt.lane_id()",
    "simt-tile-call": [thread("<<pass|pl.add(a, a, a)>>"), thread("<<pass|pl.system.bar_all()>>")],
    "simt-other-call": [
        thread("x[0, 0] = <<pl.simt.block_idx().x|pl.get_block_idx()>>"),
        thread("x[0, 0] = <<|pl.>>min(i, i)"),
        thread("x[0, 0] = pl.<<simt.cast|astype>>(v, pl.DT_INT32)"),
        thread("x[0, 0] = <<1|pl.const(1, pl.DT_INT32)>>"),
        thread("for k in pl.range(2):\n    <<pass|pl.printf('')>>"),
    ],
    "simt-launch-place": "n=INT32\n<<vector|simt>>:\ng[32](n)" + FUNCTION,
    "simt-launch-axes": "n=INT32\ng[2, 2, 2<<|, 2>>](n)" + FUNCTION,
    "simt-launch-size": [
        "n=INT32\ng[32, <<2|3>>](n)" + FUNCTION,
        "n=INT32\ng[<<1|0>>](n)" + FUNCTION,
    ],
    "simt-launch-tile": "a=Vec.FP32[16,64](layout=pl.<<ND|NZ>>)\ng[32](a)" + FUNCTION,
    "simt-cache-room": [
        "a=Vec.FP32[8,32](addr=<<0x35C00|0x35C20>>)\ng[32](a)" + FUNCTION,
        "a=Vec.FP32[8,32] b=Vec.FP32[8,32](addr=0x38000)\npl.expands(<<a|b>>, 0.0)\ng[32](a)"
        + FUNCTION,
    ],
    "simt-element-index": thread("y = <<x[0, 0]|pl.getval(x, 0)>>"),
    "simt-element-layout": thread("y = x[0, 0]", "x=GM.FP32[16,64](pl.<<ND|NZ>>)"),
    "simt-static-shape": thread("y = x[0, 0]", "x=GM.FP32[<<8|pl.DYNAMIC>>,64]"),
    "simt-index-range": call("atomic_add(x, [<<7|8>>, 0], 1)"),
    "simt-atomic-tile-dtype": thread(
        "pl.simt.atomic_add(t, [0, 0], 1)", "t=<<GM|Vec>>.INT64[8,64]"
    ),
    "simt-atomic-kind": call("atomic_add(x, [0, 0], <<1|1.0>>)"),
    "simt-atomic-operand": [
        call("atomic_add(x, [0, 0], <<i|u>>)"),
        call("atomic_add(x, [0, 0], i + <<i|1>>)"),
        call("atomic_cas(x, [0, 0], <<i|n>>, 1)"),
        thread("pl.simt.atomic_inc(c, [0], <<u|n>>)", "c=GM.UINT32[8] u=UINT32 n=INT64"),
    ],
    "simt-cast-pair": call("cast(<<i|s>>, pl.DT_FP32)"),
    "simt-cast-mode": call("cast(h, pl.DT_INT32<<, mode=pl.RoundMode.CAST_RINT|>>)"),
    "simt-bitcast-pair": call("bitcast(v, pl.DT_<<INT32|INT16>>)"),
    "simt-math-dtype": call("tan(<<v|h>>)"),
    "simt-math-same-dtype": call("max(v, <<v|h>>)"),
    "simt-math-literal": [
        call("max(<<v|h>>, 0.0)"),
        call("max(<<n|i>>, 0)"),
        call("max(i, <<pl.simt.cast(0, pl.DT_INT32)|0>>)"),
        call("pow(v, <<2.0|2>>)"),
    ],
    "simt-round-dtype": call("rint(v, dtype=pl.DT_<<INT64|INT32>>)"),
    "simt-warp-dtype": call("warp_shfl(<<i|s>>, 0)"),
    "simt-reduce-dtype": call("warp_reduce_max(<<i|n>>)"),
    "simt-vote-dtype": [call("warp_any(<<i|u>>)"), call("warp_ballot(n<< == 1|>>)")],
    "simt-shuffle-dtype": [
        call("warp_shfl(v, <<i|u>>)"),
        call("warp_shfl_down(v, <<u|i>>)"),
        call("warp_shfl_xor(v, <<i|n>>)"),
        call("warp_shfl_up(v, 1, <<i|u>>)"),
    ],
    "simt-shuffle-width": [
        thread("if n == 0:\n    pl.simt.warp_shfl(v, 0, <<8|12>>)"),
        thread("if n == 0:\n    pl.simt.warp_shfl_xor(v, <<7|8>>, 8)"),
    ],
    "simt-shuffle-lane": call("warp_shfl(v, <<31|32>>)"),
    "simt-partition-size": call("tiled_partition(pl.simt.this_thread_block(), <<8|12>>)"),
}

test_rule = rule_tests("simt", CASES)

WORDS = "INT32 UINT32"
LONGS = "INT64 UINT64"
DTYPES = f"INT8 UINT16 {WORDS} {LONGS} FP16 BF16 FP32".split()


@pytest.mark.usefixtures("rules_apply")
@pytest.mark.parametrize(
    "space, text, expected",
    [
        ("GM", "warp_reduce_add(e)", f"{WORDS} FP16 FP32"),
        ("GM", "warp_shfl(e, 0)", f"{WORDS} {LONGS} FP16 BF16 FP32"),
        ("GM", "warp_all(e)", "INT32"),
        ("GM", "atomic_add(t, [0, 1], e)", f"{WORDS} {LONGS} FP16 BF16 FP32"),
        ("Vec", "atomic_max(t, [0, 1], e)", f"{WORDS} FP16 BF16 FP32"),
        ("Vec", "atomic_exch(t, [0, 1], e)", f"{WORDS} FP32"),
        ("GM", "atomic_xor(t, [0, 1], e)", f"{WORDS} {LONGS}"),
        ("GM", "atomic_dec(t, [0, 1], e)", "UINT32 UINT64"),
        ("GM", "abs(e)", "INT32 INT64 FP16 BF16 FP32"),
        ("GM", "isfinite(e)", "FP16 FP32"),
        ("GM", "rcp(e)", "FP16 BF16"),
        ("GM", "popcount(e)", "UINT32 UINT64"),
    ],
)
def test_dtypes_that_build(space, text, expected):
    def builds(dtype):
        try:
            return not broken_rules(
                thread(f"e = t[0, 0]\npl.simt.{text}", f"t={space}.{dtype}[8,64]")
            )
        except tilelab.PyptoProError:
            return False

    assert [dtype for dtype in DTYPES if builds(dtype)] == expected.split()
