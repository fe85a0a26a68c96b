"""pl.quant and pl.dequant."""

import numpy as np
import pytest

from helpers.harness import assert_same_bits, despite, run

SHAPE = (11, 32)
ASYM = "pl.quant(out, src, scale, mode=pl.QuantMode.ASYM, offset=offset)"


def factors(rng):
    scale = rng.uniform(0.1, 3, (SHAPE[0], 1)).astype(np.float32)
    offset = rng.uniform(0, 200, (SHAPE[0], 1)).astype(np.float32)
    scale[:2], offset[:2] = 0.5, 3
    return {"scale": scale, "offset": offset}


@pytest.mark.parametrize("cols", [32, 27])
@pytest.mark.parametrize(
    "code, dtype",
    [
        ("pl.quant(out, src, scale)", np.int8),
        pytest.param(
            "pl.quant(out, src, scale, offset=offset)", np.int8, marks=despite("ignored-argument")
        ),
        (ASYM, np.uint8),
    ],
)
def test_quant_rounds_ties_to_even_and_saturates(isa, code, dtype, cols):
    rng = np.random.default_rng(0)
    src, columns = rng.integers(-300, 300, SHAPE).astype(np.float32), factors(rng)
    src[2, :4] = np.inf, -np.inf, np.nan, 1e30
    narrow = f"pl.set_validshape(src, [11, {cols}])\npl.set_validshape(out, [11, {cols}])\n"

    out = run(narrow + code, out=np.zeros(SHAPE, dtype), src=src, **columns).out

    scaled = src * columns["scale"] + (columns["offset"] if code == ASYM else 0)
    wanted = np.clip(np.rint(np.nan_to_num(scaled)), np.iinfo(dtype).min, np.iinfo(dtype).max)
    wanted[:, cols:] = 0
    assert_same_bits(out, wanted.astype(dtype))


@pytest.mark.parametrize("dtype", [np.int8, np.int16])
def test_dequant_subtracts_and_then_scales(isa, dtype):
    rng = np.random.default_rng(1)
    src, columns = (
        rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, SHAPE, dtype),
        factors(rng),
    )

    out = run(
        "pl.dequant(out, src, scale, offset)", out=np.zeros(SHAPE, np.float32), src=src, **columns
    ).out

    assert_same_bits(out, (src.astype(np.float32) - columns["offset"]) * columns["scale"])


@pytest.mark.parametrize(
    "code, dtype, error, message",
    [
        ("pl.quant(out, src, scale)", np.uint8, TypeError, "QuantMode.SYM gives DT_INT8"),
        (ASYM, np.int8, TypeError, "QuantMode.ASYM gives DT_UINT8"),
        (ASYM.replace(", offset=offset", ""), np.uint8, ValueError, "needs an offset"),
        ("pl.quant(out, src, src)", np.int8, ValueError, r"must be \[11, 1\]"),
        ("pl.set_validshape(offset, [8, 1])\n" + ASYM, np.uint8, ValueError, r"must be \[11, 1\]"),
    ],
)
def test_wrong_operands_are_refused(code, dtype, error, message):
    columns = factors(np.random.default_rng(2))

    with pytest.raises(error, match=message):
        run(code, out=np.zeros(SHAPE, dtype), src=np.zeros(SHAPE, np.float32), **columns)
