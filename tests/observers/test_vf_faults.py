"""Faults of register accesses that give plausible numbers, each beside its mended twin."""

import pytest

from helpers.twins import launch, twin

KERNEL = """src=GM.FP32[4,64] dst=GM.FP32[4,64] n=INT64
kind = pl.TileType([4, 64], pl.DT_FP32)
t = pl.make_tile_group(type=kind, addrs=0, mutex_ids=[0]).next()
out = pl.make_tile_group(type=kind, addrs=1024, mutex_ids=[1]).next()
blank = pl.make_tile_group(type=kind, addrs=4096, mutex_ids=[2]).next()
pl.load(t, src, [0, 0])
pl.expands(out, 0.0)
f(t, out, blank, n)
pl.store(dst, out, [0, 0])
module:
U32, BLOCKS = pl.DT_UINT32, pl.DataCopyMode.DATA_BLOCK_COPY
@pl.vector_function
def f(t, out, blank, n):
    every = vf.create_mask()
    few = vf.update_mask(5)
    x = vf.arange(0, dtype=pl.DT_FP32)
    lanes = vf.arange(0, dtype=U32)
    junk = vf.load_align(blank, 0)
    half_junk = vf.select(x, junk, few)
    r = vf.unalign_reg_for_store()
    """
CLEAR, SQUEEZE = "vf.clear_spr()", "kept = vf.squeeze(x, few)"
TAKE, END = "vf.squeeze_store_unalign(out, kept, r)", "vf.squeeze_store_unalign_post(out, r)"
POST = "vf.store_unalign_post(out, r, 0, post_update=True)"
WRAPPED = "bits = vf.bit_cast(half_junk, dtype=U32); at = vf.and_(bits, lanes, every)"


def append(register, count):
    return f"vf.store_unalign(out, {register}, r, {count}, post_update=True)"


FAULTS = {
    "out-of-bounds": [
        "vf.store_align(blank, x, <<few|every>>, 248)",
        "for i in pl.range(<<4|5>>):;     vf.store_align(blank, x, every, 64 * i)",
        "vf.store_align(blank + <<0|-8>>, x, every)",
        "vf.store_align(t, x, <<few|every>>, 248)",
        "for i in pl.range(<<8|5>>):;     vf.store_align(t, x, every, 64 * i)",
        "vf.store_align(t + <<256|512>>, x, every)",
        "vf.store(blank + 250, x, <<6|7>>)",
        "vf.store_align(blank, x, every, data_copy_mode=BLOCKS, block_stride=<<4|5>>)",
        "at = vf.adds(lanes, <<192|193>>, every); vf.scatter(blank, x, at, every)",
        "at = vf.adds(lanes, 200, every); y = vf.gather(t, at, <<few|every>>)",
        "for i in pl.range(<<pl.max(n - 2, 0)|n - 2>>):;     pass",
    ],
    "scatter-conflict": [
        "at = vf.shift_right(lanes, <<0|1>>, every); vf.scatter(out, x, at, every)",
        "at = vf.full(3, every, dtype=U32); y = vf.mins(x, <<0.0|1.0>>, every); "
        "vf.scatter(out, y, at, every)",
        "at = vf.mins(lanes, 4, every); vf.scatter(out, x, at, <<few|every>>)",
    ],
    "unwritten": [
        f"{WRAPPED}; y = vf.gather(t, at, <<few|every>>)",
        f"{WRAPPED}; vf.scatter(out, zero, at, <<few|every>>)",
        "hit = vf.gt(half_junk, 0.0, <<few|every>>); vf.store_align(out, x, hit)",
        "hit = vf.gt(half_junk, 0.0, <<few|every>>); vf.scatter(out, x, lanes, hit)",
        "hit = vf.gt(half_junk, 0.0, <<few|every>>); "
        "y = vf.load_align(t, hit, data_copy_mode=BLOCKS, block_stride=1)",
        f"{append('half_junk', '<<5|6>>')}; {POST}",
        f"{append('half_junk', '<<5|6>>')}; {append('x', 1)}; {append('x', 20)}; {POST}",
        "<<y = vf.move(x); |>>y = vf.move(x, few); vf.store_align(out, y, every)",
    ],
    "squeeze-stream": [
        f"<<{CLEAR}; |>>{SQUEEZE}; {TAKE}; {END}",
        f"{CLEAR}; {SQUEEZE}; <<{TAKE}; {END}; |>>{SQUEEZE}",
        f"{CLEAR}; {SQUEEZE}; {TAKE}; {END}; <<{SQUEEZE}; |>>{TAKE}; {END}",
        f"{CLEAR}; {SQUEEZE}; {TAKE}; {END}; <<{CLEAR}; |>>{SQUEEZE}; "
        + f"{TAKE}; {END}".replace("out", "t"),
    ],
    "ignored-argument": [
        "vf.store_align(out, x, x, <<every|few>>, dist=pl.StoreDist.INTLV)",
        "none = vf.update_mask(<<1|0>>); "
        "vf.store_align(out, x, none, dist=pl.StoreDist.FIRST_ELEMENT)",
        "vf.store_align(out, x, every, 1, data_copy_mode=BLOCKS<<|, dist=pl.StoreDist.PACK>>)",
        "few = vf.and_(few, every, every<<|, mode=pl.MergeMode.MERGING>>)",
    ],
    "ignored-stride": [
        "vf.store_align(out, x, every, <<data_copy_mode=BLOCKS, |>>block_stride=2)",
        "y = vf.load_align(t, <<every, data_copy_mode=BLOCKS|0>>, block_stride=2)",
    ],
}


def codes(lines):
    body = f"zero = vf.muls(x, 0.0, every); {lines}".replace("; ", "\n    ")
    return [finding.code for finding in launch(KERNEL + body)]


@pytest.mark.usefixtures("rules_apply")
@pytest.mark.parametrize(
    ("code", "case"), [(code, case) for code, cases in FAULTS.items() for case in cases]
)
def test_fault_is_found_and_its_twin_is_clean(code, case):
    assert codes(twin(case, broken=False)) == []
    assert codes(twin(case, broken=True)) == [code]


def test_written_bytes_that_wait_beside_unwritten_ones_stay_written():
    lines = (
        "vf.store_unalign(blank, junk, r, 3, post_update=True); "
        "vf.store_unalign(blank, x, r, 2, post_update=True); "
        "vf.store_unalign_post(blank, r, 0, post_update=True); vf.mem_bar(); "
        "y = vf.load(blank + -2); vf.store(out, y, {})"
    )

    assert codes(lines.format(2)) == []
    assert codes(lines.format(3)) == ["unwritten"]


@pytest.mark.parametrize(("offset", "expected"), [(64, []), (128, ["out-of-bounds"])])
def test_store_may_walk_into_the_next_slot_of_its_group(offset, expected):
    text = f"""n=INT64
slots = pl.make_tile_group(type=pl.TileType([1, 64], pl.DT_FP32), addrs=0, mutex_ids=[0, 1])
f(slots[0])
module:
@pl.vector_function
def f(t):
    every = vf.create_mask()
    x = vf.full(1.0, every, dtype=pl.DT_FP32)
    vf.store_align(t + {offset}, x, every)
"""

    assert [finding.code for finding in launch(text)] == expected
