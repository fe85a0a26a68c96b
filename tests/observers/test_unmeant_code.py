"""Kernels that build and run, but not as their authors mean them to."""

import pytest

import tilelab
from helpers.twins import launch, twin
from helpers.vf_twins import case

pytestmark = pytest.mark.usefixtures("rules_apply")


def lock(call, pipe, mutex_id=0):
    return f"pl.system.mutex_{call}(pipe=pl.PipeType.{pipe}, mutex_id={mutex_id})"


def event(call, mode, event_id=0):
    options = f"event_id={event_id}, sync_mode=pl.CrossCoreSyncMode.{mode}"
    return f"pl.system.{call}_cross_core(pipe=pl.PipeType.V, {options})"


def lines(*parts):
    return "\n".join(parts)


def swapped(first, second):
    return f"<<{first}\n{second}|{second}\n{first}>>"


NESTED = lines(
    "n=INT64",
    lock("lock", "MTE2"),
    swapped(lock("unlock", "MTE2"), lock("lock", "V")),
    lock("unlock", "V"),
)
CASES = {
    "coarse mask": (
        "suspicious",
        case("k = vf.update_mask(9<<, dtype=DT_FP16|>>); z = vf.add(x, y, k)", "FP16"),
    ),
    "coarse mask on dense lanes": (
        "suspicious",
        case(
            "h = vf.load_align(t, 0<<, dist=Load.UNPK|>>); z = vf.abs(h, vf.create_mask())", "FP16"
        ),
    ),
    "coarse mask on a store": (
        "suspicious",
        case("vf.store_align(t, x, vf.create_mask(<<dtype=DT_FP16|>>))", "FP16"),
    ),
    "odd lanes": (
        "suspicious",
        case(
            "z = vf.astype(x, vf.create_mask(), dtype=DT_FP32, layout=Layout.<<ZERO|ONE>>)", "FP16"
        ),
    ),
    "fraction": ("suspicious", case("z = vf.adds(x, <<2.0|1.5>>, m)", "INT32")),
    "compared fraction": ("suspicious", case("z = vf.gt(x, <<1|0.5>>, m)", "INT32")),
    "negative count": ("suspicious", case("k = vf.update_mask(n - <<1|2>>)")),
    "count as bits": (
        "suspicious",
        """
            t=Vec.FP32[1,64]
            pl.set_mask_<<norm|count>>()
            read(t)
            module:
            @pl.vector_function
            def read(t):
                k = vf.get_mask_spr()
        """,
    ),
    "rows end to end": (
        "valid-shape",
        """
            a=Vec.FP32[2,128] b=Vec.FP32[2,<<64|128>>]
            pl.set_validshape(b, [2, 64])
            pl.gathermask(b, a, pattern_mode=1)
        """,
    ),
    "rows of column indices": (
        "valid-shape",
        "a=Vec.FP32[8,64] w=Vec.FP32[8,64] i=Vec.INT32[<<1|8>>,64]\npl.argmax(i, a, w, dim=1)",
    ),
    "nested locks": ("unpaired-lock", NESTED),
    "automatic lock within another": (
        "unpaired-lock",
        lines(
            "n=INT64",
            "kind = pl.TileType(shape=[1, 64], dtype=pl.DT_FP32)",
            "t = pl.make_tile_group(type=kind, addrs=0, mutex_ids=[0])[0]",
            lock("lock", "MTE2"),
            swapped(lock("unlock", "MTE2"), "pl.expands(t, 1.0)"),
        ),
    ),
    "one id in two modes": (
        "lost-signal",
        lines(
            "n=INT64",
            event("set", "INTER_BLOCK"),
            swapped(event("wait", "INTER_BLOCK"), event("set", "INTER_SUBBLOCK")),
            event("wait", "INTER_SUBBLOCK"),
        ),
    ),
}


def codes(text):
    return [finding.code for finding in launch(text)]


@pytest.mark.parametrize(("code", "text"), CASES.values(), ids=CASES)
def test_only_the_unmeant_twin_has_the_finding(code, text):
    assert codes(twin(text, broken=False)) == []
    assert codes(twin(text, broken=True)) == [code]


def test_a_suspicion_can_be_silenced():
    text = twin(CASES["fraction"][1], broken=True)
    assert codes(text + "  # tilelab: ignore[suspicious]") == []
    with tilelab.options(ignore=["suspicious"]):
        assert codes(text) == []


def test_scales_at_a_wrong_constant_address_are_one_finding():
    text = (
        "l=Left.FP8E5M2[32,64] r=Right.FP8E5M2[64,32] c=Acc.FP32[32,32] "
        "a=ScaleLeft.FP8E8M0[32,2](addr=64) b=ScaleRight.FP8E8M0[2,32]\n"
        "pl.matmul_mx(c, l, r, a, b)"
    )
    assert codes(text) == ["will-not-build"]
    with tilelab.options(ignore=["will-not-build"]):
        assert codes(text) == ["scale-address"]
