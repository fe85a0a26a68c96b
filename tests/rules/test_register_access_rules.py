import pytest

from helpers.twins import broken_rules, rule_tests
from helpers.vf_twins import case

BLOCKS = "data_copy_mode=Copy.DATA_BLOCK_COPY"
OPEN = "r = vf.unalign_reg_for_store()"
APPEND = "vf.store_unalign(t, x, r, 3, post_update=True)"
POST = "vf.store_unalign_post(t, r, 0, post_update=True)"
IN_LOOP = "for i in pl.range(2):;     a = vf.create_addr_reg(64);    "
INDEX = "i = vf.arange(0, dtype=DT_<<UINT32|INT32>>)"

STREAM = "r = vf.{}(); {}vf.store_unalign_post(t, r, 0, post_update=True)"
APPEND = "vf.store_unalign(t, y, r, 3, post_update=True); "

CASES = {
    "vf-dist-width": [
        case("z = vf.load_align(t, 0, dist=Load.BRC)", "<<INT32|INT64>>"),
        case("z = vf.load_align(t, 0, dist=Load.E2B)", "<<INT16|INT8>>"),
        case("vf.store_align(t, x, m, dist=Store.FIRST_ELEMENT<<_B32|>>)", "INT64"),
        case("vf.store_align(t, x, y, m, dist=Store.INTLV)", "<<INT32|INT64>>"),
    ],
    "vf-post-without-stream": [
        case(STREAM.format("unalign_reg_for_store", f"<<{APPEND}|>>")),
        case(
            f"r = vf.unalign_reg_for_store(); {APPEND}"
            "vf.<<store_unalign_post(t, r, 0, post_update=True)|squeeze_store_unalign_post(t, r)>>"
        ),
    ],
    "vf-stream-register": [
        case(STREAM.format("<<unalign_reg_for_store|load_unalign_init>>", APPEND)),
        case("r = vf.<<load_unalign_init|unalign_reg_for_store>>(); vf.load_unalign_pre(r, t)"),
    ],
    "vf-stream-width": case(
        STREAM.format("unalign_reg_for_store", APPEND), "FP32", "<<FP32|FP16>>"
    ),
    "vf-gather-dtype": case("z = vf.gather(t, y, m)", "<<UINT8|FP8E5M2>>", "UINT16"),
    "vf-mask-dist": case("vf.store_align(t, m, dist=Store.<<PACK|PACK4>>)"),
    "vf-block-load": case(f"z = vf.load_align(t, <<m|0>>, {BLOCKS}, block_stride=1)"),
    "vf-load-offset": [
        case("z = vf.load_align(t<<, 0|>>, dist=Load.BRC)"),
        case("z = vf.load_align(t<<|, block_stride=1>>)"),
    ],
    "vf-pair-load-results": case(
        "<<p, q|p>> = vf.load_align(t, 0, <<dist=Load.DINTLV_B32|Load.DINTLV_B32>>)"
    ),
    "vf-pair-load-dist": case("p, q = vf.load_align(t, 0<<, dist=Load.DINTLV_B32|>>)"),
    "vf-pair-load-options": case(
        "p, q = vf.load_align(t, 0, dist=Load.DINTLV_B32<<|, block_stride=1>>)"
    ),
    "vf-pair-store-dist": case("vf.store_align(t, x, <<y, |>>m, dist=Store.INTLV)"),
    "vf-pair-store-options": [
        case("vf.store_align(t, x, y, m<<, dist=Store.INTLV|>>)"),
        case("vf.store_align(t, x, y, m<<|, 64>>, dist=Store.INTLV)"),
        case("vf.store_align(t, x, y, m, dist=Store.INTLV<<|, post_update=True>>)"),
    ],
    "vf-constant-strides": [
        case(f"z = vf.load_align(t, m, {BLOCKS}, block_stride=<<1|n>>)"),
        case(f"vf.store_align(t, x, m, <<n, |>>{BLOCKS}<<|, block_stride=n>>)"),
    ],
    "vf-block-store-dtype": case(
        f"vf.store_align(t, x, m, {BLOCKS}, block_stride=1)", "<<INT32|INT64>>"
    ),
    "vf-address-register-store": case(
        f"{IN_LOOP} vf.store_align(t, x, m, a<<|, post_update=True>>)"
    ),
    "vf-address-register-post": case(
        f"{OPEN}; {IN_LOOP} vf.store_unalign(t, x, r, a, post_update=True)"
        ";     vf.store_unalign_post(t, r, a<<|, post_update=True>>)"
    ),
    "vf-store-dtype": case("vf.store(t, y)", "FP32", "<<FP32|INT32>>"),
    "vf-store-count": case("if n == 0:;     vf.store(t, x, <<64|65>>)"),
    "vf-removed-load-options": case("z = vf.load(t, 3<<|, post_update=True>>)"),
    "vf-removed-store-options": case("vf.store(t, x, 3<<|, post_update=True>>)"),
    "vf-stream-advances": case(
        f"{OPEN}; vf.store_unalign(t, x, r, 3<<, post_update=True|>>); {POST}"
    ),
    "vf-stream-stride": [
        case(f"{OPEN}; {APPEND}; vf.store_unalign_post(t, r<<, 0|>>)"),
        case(f"{OPEN}; vf.store_unalign(t, x, r<<, 3|>>, post_update=True); {POST}"),
    ],
    "vf-mask-stream-stride": case(f"{OPEN}; vf.store_unalign(t, m, r<<|, 3>>); {POST}"),
    "vf-mask-stream-dtype": case(f"{OPEN}; vf.store_unalign(t, m, r); {POST}", "<<UINT16|UINT8>>"),
    "vf-stream-post": [
        case(f"{OPEN}; {APPEND}<<; {POST}|>>"),
        case(f"{OPEN}; {APPEND}; {POST}; {APPEND}<<; {POST}|>>"),
        case(f"{OPEN}; for i in pl.range(3):;     {APPEND}<<; {POST}|>>"),
        case(f"{OPEN}; vf.store_unalign(t, x, r, <<0|n>>, post_update=True)"),
        case(f"{OPEN}; {APPEND}; {APPEND.replace('3', '0')}<<; {POST}|>>"),
    ],
    "vf-index-width": case("i = vf.arange(0, dtype=DT_<<UINT32|UINT16>>); vf.scatter(t, x, i, m)"),
    "vf-index-unsigned": [
        case(f"{INDEX}; vf.scatter(t, x, i, m)"),
        case(f"{INDEX}; z = vf.gather(t, i, m)"),
    ],
    "vf-gather-wide-index": case(
        "i = vf.full(0, m, dtype=DT_<<UINT32|UINT64>>); z = vf.gather(t, i, m)", "INT64"
    ),
    "vf-gather-register-dtype": case("z = vf.gather(x, y)", "<<INT32|INT64>>"),
    "vf-gather-mode": case(
        "i = vf.full(0, m, dtype=DT_UINT32); "
        "z = vf.gather(t, i, m, data_copy_mode=Copy.DATA_BLOCK_<<LOAD|COPY>>)"
    ),
    "vf-scatter-dtype": case(
        "i = vf.arange(0, dtype=DT_UINT16); vf.scatter(t, x, i, m)", "<<UINT8|HF8>>"
    ),
}

test_rules = rule_tests("register_access", CASES)


@pytest.mark.usefixtures("rules_apply")
@pytest.mark.parametrize(("source", "broken"), [("x", []), ("kept", ["vf-stream-post"])])
def test_squeeze_store_needs_its_post_for_what_was_squeezed(source, broken):
    store = f"vf.squeeze_store_unalign(t, {source}, r)"
    lines = f"{OPEN}; if n > 1:;     kept = vf.squeeze(x, m);     {store}"

    assert broken_rules(case(lines)) == broken
