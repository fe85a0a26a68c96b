import json
import sys

import ml_dtypes
import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.twins import build

INF, NAN = np.inf, np.nan
LOAD, STORE = "pl.load(a, x, [0, 0])", "pl.store(y, b, [0, 0])"
BARRIER = "pl.system.bar_all()"


@pl.jit()
def roll_call(seen: pl.Tensor[[64, 32], pl.DT_INT32]):
    with pl.section_vector():
        seen[pl.get_block_idx(), 0] = pl.get_block_num()


@pl.jit()
def increment(x: pl.Tensor[[1, 32], pl.DT_INT32], y: pl.Tensor[[1, 32], pl.DT_INT32]):
    with pl.section_vector():
        y[0, 0] = x[0, 0] + 1


def listed(report):
    return [f"{each.name}={each.choice}" for each in report.assumptions]


def blocks_of_a_plain_call():
    seen = np.zeros((64, 32), np.int32)
    roll_call(seen)
    return seen[0, 0]


def test_a_plain_call_is_listed_by_each_check_and_is_no_finding():
    for _ in range(2):
        report = tilelab.check(roll_call, np.zeros((64, 32), np.int32))
        assert not report
        assert listed(report) == ["plain-call=one-block"]
    assert report.assumptions[0].place.file == __file__
    assert report.assumptions[0].kernel == "roll_call"


@pytest.mark.parametrize("device, blocks", [("950PR_9589", 64), ("950PR_9579", 56)])
def test_all_cores_fills_the_chip(device, blocks):
    with tilelab.options(device=device, assume={"plain-call": "all-cores"}):
        assert blocks_of_a_plain_call() == blocks


def test_a_plain_call_is_listed_only_where_more_blocks_would_show():
    x, y, seen = (np.zeros((rows, 32), np.int32) for rows in (1, 1, 64))
    assert listed(tilelab.check(increment, x, y)) == []
    assert listed(tilelab.check(increment, x, x)) == ["plain-call=one-block"]
    assert listed(tilelab.check(roll_call[1], seen)) == []
    with tilelab.options(api="2026-08"):
        assert listed(tilelab.check(roll_call, seen)) == []


def test_no_python_runs_to_note_an_assumption_again():
    seen, calls = np.zeros((64, 32), np.int32), []
    roll_call(seen)
    sys.setprofile(lambda frame, event, _: calls.append(frame) if event == "call" else None)
    try:
        roll_call(seen)
    finally:
        sys.setprofile(None)
    assert calls == []


def run_tile_op(source, target, call, value, **assume):
    """The call's result for one value in the last element, among ones, and what it assumed."""
    tiles = f"a=Vec.{source}[3,96] b=Vec.{target}[3,96]"
    lines = [LOAD, BARRIER, call, BARRIER, STORE]
    kernel, (x, y) = build(f"x=GM.{source}[3,96] y=GM.{target}[3,96] {tiles}\n" + "\n".join(lines))
    x[:], x[-1, -1] = 1, value
    with tilelab.options(assume={name.replace("_", "-"): c for name, c in assume.items()}):
        report = tilelab.check(kernel[1], x, y)
    return y[-1, -1], [each.name for each in report.assumptions]


CAST = "pl.cast(b, a, mode=pl.RoundMode.CAST_RINT)"
BF16_MAX = float(ml_dtypes.finfo(ml_dtypes.bfloat16).max)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize(
    "source, target, name, harmless, contested",
    [
        ("FP32", "FP16", "cast-saturation", [65504, -65519], [65520, -1e6, INF, NAN]),
        ("FP32", "BF16", "cast-saturation", [BF16_MAX], [3.4e38, -INF, NAN]),
        ("FP16", "INT8", "cast-to-integer", [127.25, -128, NAN], [127.5, -129]),
        ("FP16", "UINT8", "cast-to-integer", [255, -0.25], [256, -1]),
        ("FP16", "INT16", "cast-to-integer", [32752, -32768], [32768]),
        ("FP32", "INT16", "cast-to-integer", [32767, -32768], [32768, -32769]),
        ("INT32", "INT16", "cast-to-integer", [32767, -32768], [32768, -32769]),
        ("INT64", "INT32", "cast-to-integer", [2**31 - 1, -(2**31)], [2**31, -(2**31) - 1]),
        ("FP32", "FP8E4M3FN", "cast-to-fp8", [464, NAN], [465, -INF]),
        ("FP32", "FP8E5M2", "cast-to-fp8", [57344], [61440]),
        ("FP32", "INT32", None, [1e20, NAN], []),
    ],
)
def test_a_cast_is_listed_only_for_values_on_which_the_choices_differ(
    source, target, name, harmless, contested
):
    for value in harmless:
        assert run_tile_op(source, target, CAST, value)[1] == [], value
    for value in contested:
        assert run_tile_op(source, target, CAST, value)[1] == [name], value


@pytest.mark.parametrize(
    "choice, results",
    [("finite", [65504, INF, NAN]), ("all", [65504, 65504, 0]), ("none", [INF, INF, NAN])],
)
def test_the_choices_of_cast_saturation(choice, results):
    got = [run_tile_op("FP32", "FP16", CAST, v, cast_saturation=choice)[0] for v in (1e6, INF, NAN)]
    np.testing.assert_array_equal(got, results)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("call", ["pl.mul(b, a, a)", "pl.exp(b, a)", "pl.mul(b, a, 300.0)"])
def test_fp16_overflow(call):
    assert run_tile_op("FP16", "FP16", call, 2)[1] == []
    assert run_tile_op("FP16", "FP16", call, 300) == (INF, ["fp16-overflow"])
    saturated = run_tile_op("FP16", "FP16", call, 300, fp16_overflow="saturate")
    assert saturated == (65504, ["fp16-overflow"])


def run_function(source, body, values, before="pass", **assume):
    """Lane 0 of `result`, an FP16 register. `r` has the values, and `one` is a mask of lane 0."""
    kernel, (x, y) = build(f"""
        x=GM.{source}[1,128] y=GM.FP16[1,128] a=Vec.{source}[1,128] b=Vec.FP16[1,128]
        {before}; {LOAD}; {BARRIER}; f(a, b); {BARRIER}; {STORE}
        module:
        @pl.vector_function
        def f(a, b):
            every = vf.create_mask(dtype=pl.DT_FP16)
            one = vf.create_mask(pl.MaskPattern.VL1, dtype=pl.DT_{source})
            r = vf.load_align(a, 0)
            result = {body}
            vf.store_align(b, result, every)
    """)
    x[0, : len(values)] = values
    with tilelab.options(assume={name.replace("_", "-"): c for name, c in assume.items()}):
        report = tilelab.check(kernel[1], x, y)
    return y[0, 0], [each.name for each in report.assumptions]


@pytest.mark.parametrize(
    "source, body, large",
    [("FP16", "vf.add(r, r, one)", 60000), ("FP32", "vf.astype(r, one, dtype=pl.DT_FP16)", 1e6)],
)
def test_ctrl_entry_matters_for_active_lanes_until_the_kernel_sets_the_bit(source, body, large):
    assert run_function(source, body, [large]) == (INF, ["ctrl-entry"])
    assert run_function(source, body, [large], ctrl_entry="saturate") == (65504, ["ctrl-entry"])
    assert run_function(source, body, [1, large])[1] == []
    setting = "pl.set_ctrl_spr(48, 48, 1)"
    assert run_function(source, body, [large], setting, ctrl_entry="saturate") == (INF, [])


def test_a_nan_in_a_registers_ne():
    one, two = (f"vf.full({value}, every, dtype=pl.DT_FP16)" for value in (1.0, 2.0))
    body = f"vf.select({one}, {two}, vf.ne(r, 0.0, one))"
    assert run_function("FP16", body, [5, NAN]) == (1, [])
    assert run_function("FP16", body, [NAN]) == (1, ["ne-nan"])
    assert run_function("FP16", body, [NAN], ne_nan="false") == (2, ["ne-nan"])


def test_an_exact_sum_of_a_register_is_not_listed():
    assert run_function("FP16", "vf.reduce_sum(r, every)", [1, 2, 3]) == (6, [])


@pytest.mark.usefixtures("isa")
def test_row_sums_that_round_each_level():
    kernel, (x, y) = build(f"""
        x=GM.FP16[16,304] y=GM.FP16[16,1] a=Vec.FP16[16,304] t=Vec.FP16[16,304] b=Vec.FP16[16,1]
        {LOAD}; {BARRIER}; pl.sum(b, a, t); {BARRIER}; {STORE}
    """)
    x[:] = 1
    assert listed(tilelab.check(kernel[1], x, y)) == []

    x[:] = np.random.default_rng(0).normal(size=x.shape)
    with tilelab.options(assume={"row-sum": "fp16"}):
        assert listed(tilelab.check(kernel[1], x, y)) == ["row-sum=fp16"]
    lanes = np.pad(x, [(0, 0), (0, 384 - 304)])
    while lanes.shape[1] > 3:
        lanes = lanes[:, ::2] + lanes[:, 1::2]
    np.testing.assert_array_equal(y[:, 0], lanes[:, 0] + lanes[:, 1] + lanes[:, 2])


@pytest.mark.parametrize("dtype", ["FP16", "FP32"])
@pytest.mark.parametrize("factor", [0, 1])
def test_an_infinity_anywhere_in_a_factor_is_listed(dtype, factor):
    tiles = " ".join(
        f"{n}={space}.{dtype}[48,48]"
        for n, space in zip("mnlr", ["Mat", "Mat", "Left", "Right"], strict=True)
    )
    kernel, arguments = build(f"""
        x=GM.{dtype}[48,48] y=GM.{dtype}[48,48] {tiles} c=Acc.FP32[48,48]
        pl.load(m, x, [0, 0]); pl.load(n, y, [0, 0]); {BARRIER}
        pl.move(l, m); pl.move(r, n); {BARRIER}; pl.matmul(c, l, r)
    """)
    assert listed(tilelab.check(kernel[1], *arguments)) == []
    arguments[factor][40, 37] = INF
    assert listed(tilelab.check(kernel[1], *arguments)) == ["matmul-overflow=infinity"]


@pytest.mark.parametrize("threads", [1, 4])
def test_the_place_is_where_the_lowest_block_met_it(threads):
    @pl.jit()
    def kernel(out: pl.Tensor[[16, 32], pl.DT_INT64]):
        with pl.section_vector():
            if pl.get_block_idx() > 3:
                out[pl.get_block_idx(), 0] = pl.get_ctrl_spr(48, 50)
            elif pl.get_block_idx() == 3:
                out[3, 0] = pl.get_ctrl_spr(48, 48)

    with tilelab.options(threads=threads):
        (assumption,) = tilelab.check(kernel[16], np.zeros((16, 32), np.int64)).assumptions
    assert "out[3, 0]" in assumption.place.text


def test_options_override_the_environment_name_by_name(monkeypatch):
    monkeypatch.setenv("TILELAB_ASSUME", "ne-nan=false, plain-call = all-cores")
    with tilelab.options(assume={"ne-nan": "true"}):
        assert blocks_of_a_plain_call() == 64
        with tilelab.options(assume={"plain-call": "one-block"}):
            assert blocks_of_a_plain_call() == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, end):
    text = f"plain-call=all-cores\t# Zoë's, from 1.2{end}{end}# ne-nan=what{end} ne-nan = false "
    path = tmp_path / "a=b"
    path.write_bytes(("\ufeff" * (encoding == "utf-16-be") + text).encode(encoding))
    with tilelab.options(assume=path):
        assert blocks_of_a_plain_call() == 64


@pytest.mark.parametrize(
    "assume, message",
    [
        ({"plain": "one-block"}, '"plain", which is no assumption'),
        ({"cast-saturation": "on"}, "must be finite, all or none"),
        ({"ne-nan": "true,plain-call=all-cores"}, "no assumption or choice"),
        ("ne-nan=", "must be true or false"),
        ("ne-nan=true,plain-call", "not of the form name=choice"),
        ("missing.txt", "No such file"),
        (".", "Is a directory"),
        (sys.executable, "not text"),
        (3, "must be a dict"),
    ],
)
def test_bad_choices_are_refused(assume, message):
    with pytest.raises(tilelab.PyptoProError, match=message):
        tilelab.options(assume=assume)


def test_assumptions_survive_the_json(tmp_path):
    report = tilelab.check(roll_call, np.zeros((64, 32), np.int32))
    report.save(tmp_path / "report.json")
    assert tilelab.load_findings(tmp_path / "report.json") == report
    assert json.loads(report.to_json())["assumptions"][0]["choice"] == "one-block"
