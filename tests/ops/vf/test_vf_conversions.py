"""Casts, reductions, permutes and masks of registers, and the special registers."""

import ml_dtypes
import numpy as np
import pypto_pro.language as pl
import pytest

from helpers.harness import BF16, PL_DTYPES, Tensor, assert_same_bits, define, noise, run
from tilelab import errors

E4M3, E5M2 = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2
F16, F32 = np.float16, np.float32
ALL = np.ones(256, bool)
SOME = np.random.default_rng(1).random(256) < 0.7


def register(values, dtype):
    return np.resize(np.array(values, dtype), 256 // np.dtype(dtype).itemsize)


def evaluate(code, out, a=None, b=None, bits=ALL, before="pass"):
    """The register `r` after `code`, which sees `a`, `b` and the mask `m` of these 256 bits."""
    a = register(0, F32) if a is None else a
    function = define(
        f"""
        @pl.vector_function
        def kernel(out, first, second, flags):
            every = vf.create_mask(dtype=pl.DT_UINT8)
            m = vf.ne(vf.load_align(flags), 0, every)
            a = vf.bit_cast(vf.load_align(first), dtype=SOURCE)
            b = vf.bit_cast(vf.load_align(second), dtype=SOURCE)
            {code}
            vf.store_align(out, vf.bit_cast(r, dtype=pl.DT_UINT8), every)
        """,
        SOURCE=PL_DTYPES[a.dtype],
        OUT=PL_DTYPES[np.dtype(out)],
    )
    rows = {"out": np.full(256, 0xEE, np.uint8), "x": a, "y": a if b is None else b, "bits": bits}
    tiles = {name: row.view(np.uint8)[None] for name, row in rows.items()}
    return run(f"{before}\nf(out, x, y, bits)", f=function, **tiles).out[0].view(out)


def mask_after(code, **operands):
    code += "; r = vf.full(1, k, dtype=pl.DT_UINT8)"
    return evaluate(code, np.uint8, **operands).astype(bool)


def sample(dtype):
    values = np.random.default_rng(2).uniform(0, 100, 256 // np.dtype(dtype).itemsize)
    return values.astype(dtype)


@pytest.mark.parametrize(
    ("source", "target", "layout"),
    [
        (F32, F16, 0),
        (F32, BF16, 1),
        (F32, E4M3, 3),
        (F32, E5M2, 2),
        (F32, np.int32, 0),
        (F32, np.int64, 1),
        (F16, F32, 1),
        (F16, BF16, 0),
        (F16, np.int8, 1),
        (BF16, F32, 0),
        (E4M3, F32, 2),
        (np.uint8, np.uint32, 3),
        (np.int64, F32, 1),
    ],
)
def test_astype_places_lanes_by_layout_and_masks_at_the_source(source, target, layout):
    a, expected = sample(source), register(0, target)
    slots = min(a.size, expected.size)
    read, written = (
        slice(layout if size > slots else 0, None, size // slots)
        for size in (a.size, expected.size)
    )
    values = np.where(SOME[:: a.itemsize], a.astype(F32), 0)[read]
    expected[written] = np.rint(values) if expected.dtype.kind in "iu" else values
    name = ["ZERO", "ONE", "TWO", "THREE"][layout]

    got = evaluate(
        f"r = vf.astype(a, m, dtype=OUT, layout=pl.CastLayout.{name})", target, a, a, SOME
    )

    assert_same_bits(got, expected)


@pytest.mark.parametrize(
    ("name", "wide", "values"),
    [
        ("HF8", F16, [1.125, -3, 0, 96]),
        ("HF8", F32, [1.125, -3, 0, 96]),
        ("FP8E8M0", BF16, [1, 0.25, 2.0**100, 8]),
        ("FP4E2M1", BF16, [0.5, -6, 3, 0]),
        ("FP4E1M2", BF16, [0.25, -1.75, 1, 0]),
    ],
)
def test_small_floats_keep_the_values_that_they_hold(name, wide, values):
    a = register(values, wide)

    got = evaluate(f"r = vf.astype(vf.astype(a, m, pl.DT_{name}), m, OUT)", wide, a)

    assert_same_bits(got, a)


def test_four_bit_elements_move_in_pairs():
    a = register([1, -2, 7, -8, 20, 0], F16)
    narrow = "r = vf.astype(a, m, dtype=pl.DT_INT4, layout=pl.CastLayout.TWO)"
    widen = "; r = vf.astype(r, m, dtype=OUT, layout=pl.CastLayout.TWO)"

    assert evaluate(narrow, np.uint32, a)[:3].tolist() == [0xE10000, 0x870000, 0x070000]
    assert_same_bits(evaluate(narrow + widen, F16, a), np.minimum(a, 7))


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("RINT", [2, -2, 4, 0]),
        ("ROUND", [3, -3, 4, 0]),
        ("FLOOR", [2, -3, 3, 0]),
        ("CEIL", [3, -2, 4, 1]),
        ("TRUNC", [2, -2, 3, 0]),
    ],
)
def test_rounding_modes(mode, expected):
    a, option = register([2.5, -2.5, 3.75, 0.25], F16), f"round_mode=pl.VFRoundMode.CAST_{mode}"

    assert evaluate(f"r = vf.astype(a, m, OUT, {option})", np.int16, a)[:4].tolist() == expected
    assert evaluate(f"r = vf.truncate(a, m, {option})", F16, a)[:4].tolist() == expected


@pytest.mark.parametrize(("api", "whole", "byte"), [("2026-08", 3, 255), ("2026-12", 4, 1)])
def test_defaults_of_each_release(monkeypatch, api, whole, byte):
    monkeypatch.setenv("TILELAB_API", api)
    unsaturated = "r = vf.astype(a, m, OUT, saturate=pl.SaturateMode.OFF)"

    assert evaluate("r = vf.truncate(a, m)", F32, register(3.5, F32))[0] == whole
    assert evaluate(unsaturated, np.uint8, register(257, F16))[0] == byte


def flag_on(mode):
    return f"pl.set_saturation_flag(mode=pl.SaturationFlagMode.{mode}, enable=True)"


def flag_off(mode):
    return f"pl.set_saturation_flag(mode=pl.SaturationFlagMode.{mode}, enable=False)"


@pytest.mark.parametrize(
    ("before", "option", "target", "expected"),
    [
        ("pass", "", np.int16, [32767, 0]),
        (flag_off("CAST"), "", np.int16, [70000 - 65536, 0]),
        (flag_off("CAST"), "saturate=pl.SaturateMode.ON", np.int16, [32767, 0]),
        ("pl.set_ctrl_spr(60, 60, 0)", "", np.int16, [70000 - 65536, 0]),
        ("pass", "", F16, [np.inf, np.nan]),
        (flag_on("FLOAT"), "", F16, [65504, 0]),
        ("pl.reset_ctrl_spr(48, 48)", "", F16, [65504, 0]),
        ("pass", "", E4M3, [np.nan, np.nan]),
        (flag_on("FLOAT"), "", E4M3, [448, 0]),
        (f"{flag_on('FLOAT')}; {flag_off('FLOAT8')}", "", E4M3, [448, np.nan]),
    ],
)
def test_saturation(before, option, target, expected):
    a = register([70000, np.nan], F32)

    got = evaluate(f"r = vf.astype(a, m, OUT, {option})", target, a, before=before)

    np.testing.assert_array_equal(got[:: got.size // 64][:2].astype(F32), expected)


@pytest.mark.parametrize(
    ("call", "plain", "saturated"),
    [
        ("add(a, a, m)", [np.inf, -np.inf, np.nan, 2], [65504, -65504, 0, 2]),
        ("exp(a, m)", [np.inf, 0, np.nan, np.e], [65504, 0, 0, np.e]),
        ("mul_add_dst_acc(a, a, a, m)", [np.inf, np.inf, np.nan, 2], [65504, 65504, 0, 2]),
        ("pair_reduce_sum(a, m)", [0, np.nan], [0, 0]),
        ("move(a)", [60000, -60000, np.nan, 1], [60000, -60000, np.nan, 1]),
        ("not_(vf.not_(a, m), m)", [60000, -60000, np.nan, 1], [60000, -60000, np.nan, 1]),
    ],
)
def test_the_float_flag_saturates_fp16_arithmetic(call, plain, saturated):
    a = register([60000, -60000, np.nan, 1], F16)

    for before, expected in [("pass", plain), (flag_on("FLOAT"), saturated)]:
        got = evaluate(f"r = vf.{call}", F16, a, before=before)
        np.testing.assert_array_equal(got[: len(expected)], F16(expected))


@pytest.mark.parametrize("dtype", [np.int16, np.uint16, np.int32, np.uint32])
@pytest.mark.parametrize(
    ("name", "exact"), [("add", np.add), ("sub", np.subtract), ("mul", np.multiply)]
)
def test_the_int_flag_saturates_integer_arithmetic(name, exact, dtype):
    limits = np.iinfo(dtype)
    edges = np.array([limits.min, limits.max, 3, limits.max // 2], dtype)
    a, b = register(edges.repeat(4), dtype), register(np.tile(edges, 4), dtype)
    expected = exact(a.astype(object), b.astype(object)).clip(limits.min, limits.max)

    got = evaluate(f"r = vf.{name}(a, b, m)", dtype, a, b, before=flag_on("INT"))

    assert got.tolist() == expected.tolist()


@pytest.mark.parametrize("dtype", [F16, F32])
@pytest.mark.parametrize(("datablock", "sums"), [(False, 1), (True, 8)])
def test_negative_zeros_sum_to_a_negative_zero(dtype, datablock, sums):
    a = register(-0.0, dtype)

    got = evaluate(f"r = vf.reduce_sum(a, m, datablock={datablock})", dtype, a)

    assert_same_bits(got[:sums], a[:sums])


def test_muls_cast_takes_ties_away():
    code = "r = vf.muls_cast(a, 0.5, m, dtype=OUT, layout=pl.CastLayout.ONE)"
    expected = register(0, F16)
    expected[1::2] = 2050 * SOME[::4]

    assert_same_bits(evaluate(code, F16, register(4098, F32), bits=SOME), expected)


@pytest.mark.parametrize("dtype", [F16, F32, np.int16, np.uint32, np.int64])
@pytest.mark.parametrize("results", [1, 8])
def test_sum_is_a_tree_of_neighbours(dtype, results):
    wide = np.int32 if dtype is np.int16 else dtype
    a = sample(dtype) if dtype in (F16, F32) else noise(dtype, 1, sample(dtype).size)[0]
    sums = np.where(SOME[:: a.itemsize], a, 0).astype(wide)
    while sums.size > results:
        sums = sums[::2] + sums[1::2]
    expected = register(0, wide)
    expected[:results] = sums

    got = evaluate(f"r = vf.reduce_sum(a, m, datablock={results > 1})", wide, a, bits=SOME)

    assert_same_bits(got, expected)


@pytest.mark.parametrize("dtype", [F16, F32])
def test_pair_sums(dtype):
    a = sample(dtype)
    active = np.where(SOME[:: a.itemsize], a, 0)
    expected = np.append(active[::2] + active[1::2], np.zeros(a.size // 2, dtype))

    assert_same_bits(evaluate("r = vf.pair_reduce_sum(a, m)", dtype, a, bits=SOME), expected)


@pytest.mark.parametrize("dtype", [F16, F32, np.uint16, np.int32, np.int64])
@pytest.mark.parametrize("name", ["max", "min"])
def test_extreme_and_its_index(dtype, name):
    a = sample(dtype)
    active = np.ma.array(a, mask=~SOME[:: a.itemsize])
    whole, blocks = register(0, dtype), register(0, dtype)
    whole[0] = getattr(active, name)()
    whole.view(f"u{a.itemsize}")[1] = getattr(active, f"arg{name}")()
    blocks[:8] = getattr(a.reshape(8, -1), name)(axis=1)

    assert_same_bits(evaluate(f"r = vf.reduce_{name}(a, m)", dtype, a, bits=SOME), whole)
    assert_same_bits(evaluate(f"r = vf.reduce_{name}(a, m, datablock=True)", dtype, a), blocks)


@pytest.mark.parametrize(
    ("values", "bits", "value", "index"),
    [([1, 9, -np.nan], ALL, np.nan, 2), ([-0.0, 0.0], ALL, 0, 1), ([1], ~ALL, -np.inf, 0)],
)
def test_maximum_of_special_values(values, bits, value, index):
    got = evaluate("r = vf.reduce_max(a, m)", F32, register(values, F32), bits=bits)

    np.testing.assert_equal((got[0], got.view(np.uint32)[1]), (F32(value), index))


@pytest.mark.parametrize("dtype", [np.uint8, F16, F32, np.int64])
@pytest.mark.parametrize(("side", "targets"), [(0, "r, s"), (1, "s, r")])
def test_interleave_and_back(dtype, side, targets):
    both = noise(dtype, 2, sample(dtype).size)

    woven = evaluate(f"{targets} = vf.interleave(a, b)", dtype, *both)
    parted = evaluate(f"{targets} = vf.de_interleave(a, b)", dtype, *both)

    assert_same_bits(woven, both.T.reshape(2, -1)[side])
    assert_same_bits(parted, both.ravel()[side::2].copy())


@pytest.mark.parametrize(("narrow", "wide"), [("i1", "i2"), ("u2", "u4"), ("i4", "i8")])
def test_pack_and_unpack(narrow, wide):
    a = noise(np.uint8, 1, 256)[0]
    low = a.view(wide).astype(narrow)

    packed = evaluate("r = vf.pack(a, dtype=OUT, part=pl.PackPart.UPPER)", narrow, a.view(wide))
    unpacked = evaluate("r = vf.unpack(a, OUT, pl.PackPart.UPPER)", wide, a.view(narrow))

    assert_same_bits(packed, np.append(0 * low, low))
    assert_same_bits(unpacked, a[128:].view(narrow).astype(wide))


BIT = np.arange(256)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("k = vf.update_mask(0)", ~ALL),
        ("k = vf.update_mask(2.9)", (BIT == 0) | (BIT == 4)),
        ("k = vf.update_mask(2, dtype=pl.DT_FP8E5M2)", (BIT == 0) | (BIT == 4)),
        ("k = vf.update_mask(-1)", BIT % 4 == 0),
        ("k = vf.update_mask(17)", (BIT % 4 == 0) & (BIT < 68)),
        ("k = vf.update_mask(999, dtype=pl.DT_FP16)", BIT % 2 == 0),
        ("k = vf.pack(m)", np.append(SOME[::2], ~ALL[:128])),
        ("k = vf.unpack(m, part=pl.PackPart.UPPER)", SOME[128:].repeat(2) & (BIT % 2 == 0)),
        ("k, j = vf.interleave(m, every)", SOME[:128].repeat(2) | (BIT % 2 == 1)),
        (
            "j, k = vf.de_interleave(m, every, dtype=pl.DT_FP32)",
            np.append(SOME.reshape(-1, 4)[1::2], ALL[:128]),
        ),
        ("k = vf.mask_gen_with_reg_tensor(a, offset=1)", SOME[64:128].repeat(4)),
        ("k = vf.get_mask_spr()", BIT // 4 == 1),
        ("k = vf.get_mask_spr(width=pl.MaskWidth.B16)", np.isin(BIT // 2, [1, 64])),
    ],
)
def test_masks(code, expected):
    a = register(np.packbits(SOME, bitorder="little").view(np.uint32), np.uint32)

    got = mask_after(code, a=a, bits=SOME, before="pl.set_vec_mask(1, 2)")

    np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize(
    ("source", "target", "step"),
    [
        (np.int16, np.int8, (1, 2)),
        (np.int32, np.int8, (1, 4)),
        (np.uint32, np.int8, (1, 4)),
        (np.uint16, np.int8, (2, 4)),
        (np.int8, np.uint8, (2, 2)),
        (np.uint8, np.int8, (2, 2)),
        (np.uint8, np.int16, (2, 1)),
        (np.uint8, np.int32, (4, 1)),
        (np.uint16, np.int32, (2, 1)),
    ],
)
def test_integer_cast_by_way_of_floats_saturates(source, target, step):
    a = register(np.array([3, -7, 127, 128, -129, 200, 1000, 70000, 5]).astype(source), source)
    expected = np.zeros_like(register(0, target))
    limits = np.iinfo(target)
    values = a.view(np.int32) if source == np.uint32 else a  # No instruction makes it a float.
    expected[:: step[1]] = values[:: step[0]].astype(np.int64).clip(limits.min, limits.max)

    assert_same_bits(evaluate("r = vf.astype(a, m, dtype=OUT)", target, a), expected)


@pytest.mark.parametrize(
    ("source", "target"), [(np.int32, np.uint32), (np.uint32, np.int32), (np.uint16, np.int16)]
)
def test_cast_to_the_other_sign_keeps_the_bits_of_every_lane(source, target):
    a = register(np.array([-1, 5, -(2**15)]).astype(source), source)

    got = evaluate("r = vf.astype(a, m, dtype=OUT)", target, a, bits=SOME)

    assert_same_bits(got, a.view(target))


def test_count_in_the_mask_register_is_read_as_bits():
    counting = "pl.set_mask_count(); pl.set_vec_mask(0, 16)"

    with pytest.warns(errors.FindingWarning, match="holds a count"):
        got = mask_after("k = vf.get_mask_spr()", before=counting)

    np.testing.assert_array_equal(got, BIT // 4 == 4)


@pytest.mark.parametrize(("out", "value", "expected"), [(np.uint8, 300, 255), (np.int16, 2**16, 0)])
def test_without_the_global_flags_only_a_cast_to_a_quarter_saturates(out, value, expected):
    code, before = "r = vf.astype(a, m, dtype=OUT)", "pl.set_ctrl_spr(60, 60, 0)"

    assert evaluate(code, out, register(value, np.int32), before=before)[0] == expected


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint32])
def test_squeeze_and_unsqueeze(dtype):
    a = sample(dtype)
    active = SOME[:: a.itemsize]

    squeezed = evaluate("r = vf.squeeze(a, m)", dtype, a, bits=SOME)
    counted = evaluate("r = vf.unsqueeze(m, dtype=OUT)", dtype, bits=SOME)

    assert_same_bits(squeezed, np.append(a[active], 0 * a[~active]))
    assert_same_bits(counted, (active.cumsum() - active).astype(dtype))


@pytest.mark.parametrize("dtype", [np.int8, F16, F32, np.int32, np.int64])
def test_arange(dtype):
    expected = (np.arange(sample(dtype).size) - 3).astype(dtype)
    falling = "r = vf.arange(-3, dtype=OUT, index_order=pl.IndexOrder.DECREASE_ORDER)"

    assert_same_bits(evaluate("r = vf.arange(-3, OUT)", dtype), expected)
    assert_same_bits(evaluate(falling, dtype), expected[::-1].copy())


def test_histograms_add_to_their_bins():
    a = noise(np.uint8, 1, 256)[0]
    counts, start = np.bincount(a[SOME], minlength=256), "r = vf.arange(0, OUT); "
    upper = start + "r = vf.histograms(a, m, bin_type=pl.BinType.BIN1)"
    lower = start + "r = vf.histogram_acc(r, a, m, hist_type=pl.HistType.FREQUENCY)"

    for code, added in [(upper, counts.cumsum()[128:]), (lower, counts[:128])]:
        np.testing.assert_array_equal(evaluate(code, np.uint16, a, bits=SOME), BIT[:128] + added)


@pl.vector_function
def squeeze_five():
    lanes = pl.Vf.arange(0, pl.DT_INT32)
    pl.Vf.squeeze(lanes, pl.Vf.update_mask(9), gather_mode=pl.SqueezeMode.STORE_REG)
    pl.Vf.clear_spr()
    pl.Vf.squeeze(lanes, pl.Vf.update_mask(5))  # tilelab: ignore[squeeze-stream]
    pl.Vf.squeeze(lanes, pl.Vf.update_mask(7), gather_mode=pl.SqueezeMode.NO_STORE_REG)


def test_special_registers_read_back():
    code = """
        out[0, 0] = pl.get_ctrl_spr(0, 63)
        pl.set_ctrl_spr(6, 10, 0xFF)
        pl.reset_ctrl_spr(7, 8)
        out[0, 1] = pl.get_ctrl_spr(3, 11)
        pl.set_saturation_flag(mode=pl.SaturationFlagMode.INT, enable=True)
        out[0, 2] = pl.get_ctrl_spr(53, 53)
        if pl.get_saturation_flag(mode=pl.SaturationFlagMode.CAST):
            out[0, 3] = 1
        f()
        pl.system.bar_all()
        out[0, 4] = pl.get_spr()
    """

    got = run(code, f=squeeze_five, out=Tensor(np.zeros((1, 5), np.int64)))

    assert got.out.tolist() == [[0x1001000000000008, 0b011001001, 1, 1, 20]]


@pytest.mark.parametrize(
    ("code", "before", "words"),
    [
        ("r = vf.astype(a, m, pl.DT_UINT8)", "pass", "no cast from DT_FP32 to DT_UINT8"),
        ("r = vf.astype(a, m, OUT, pl.CastLayout.TWO)", "pass", "only layout ZERO or ONE"),
        ("r = vf.truncate(a, m, round_mode=pl.VFRoundMode.CAST_ODD)", "pass", "with CAST_ODD"),
        ("r = vf.reduce_sum(a, m, merge_mode=pl.MergeMode.MERGING)", "pass", "only MergeMode.ZER"),
        ("r, s = vf.interleave(a, m)", "pass", "two registers or two masks"),
        ("r, _ = vf.squeeze(a, vf.create_mask())", "pass", "result"),
        ("r = vf.unpack(a, dtype=OUT)", "pass", "twice as wide"),
        ("r = vf.mask_gen_with_reg_tensor(a, offset=32)", "pass", "0..31"),
        ("r = a; pl.get_spr()", "pass", "vector function"),
        ("r = a", "pl.set_ctrl_spr(59, 61, 0)", "bit 61 of CTRL is not writable"),
        ("r = a", "pl.get_ctrl_spr(9, 8)", "9..63"),
    ],
)
def test_refused(code, before, words):
    with pytest.raises(errors.PyptoProError, match=words):
        evaluate(code, F16, before=before)
