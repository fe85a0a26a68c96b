"""An oracle for conversions: it lists a format's values, and picks between two neighbours."""

from functools import cache

import ml_dtypes
import numpy as np

HOST = {
    **{f"{u}INT{n}": f"{u.lower()}int{n}" for u in ("", "U") for n in (8, 16, 32, 64)},
    "FP16": np.float16,
    "BF16": ml_dtypes.bfloat16,
    "FP32": np.float32,
    "FP8E4M3FN": ml_dtypes.float8_e4m3fn,
    "FP8E5M2": ml_dtypes.float8_e5m2,
    "FP4E2M1": ml_dtypes.float4_e2m1fn,
}


def bits_of(name):
    return 4 if name.startswith("FP4") else 8 * np.dtype(HOST.get(name, np.uint8)).itemsize


def code_dtype(name):
    return np.dtype(f"u{max(bits_of(name) // 8, 1)}")


def hifloat8(code):
    """After "Ascend HiFloat8 Format for Deep Learning" (arXiv:2409.16626)."""
    sign, rest = (-1) ** (code >> 7), f"{code:08b}"[1:]
    if rest == "0000000":
        return 0.0 if sign > 0 else np.nan
    if rest == "1101111":
        return sign * np.inf
    if rest.startswith("0000"):
        return sign * 2.0 ** (int(rest, 2) - 23)
    widths = {"11": 4, "10": 3, "01": 2, "001": 1, "0001": 0}
    prefix = next(prefix for prefix in widths if rest.startswith(prefix))
    field, fraction = rest[len(prefix) :][: widths[prefix]], rest[len(prefix) + widths[prefix] :]
    exponent = (-1) ** int(field[0]) * int("1" + field[1:], 2) if field else 0
    return sign * 2.0**exponent * (1 + int(fraction, 2) / 2 ** len(fraction))


def decode(codes, name):
    """The values as float64, which is exact but for 64-bit integers."""
    if name == "HF8":
        return np.array([hifloat8(code) for code in range(256)])[codes]
    if name == "FP4E1M2":
        return (codes & 7) / 4 * np.where(codes & 8, -1, 1)
    with np.errstate(invalid="ignore"):
        return codes.view(HOST[name]).astype(np.float64)


@cache
def ladder(name):
    """The finite magnitudes in order, and then the one that the next code would have had."""
    values = decode(np.arange(2 ** (bits_of(name) - 1), dtype=code_dtype(name)), name)
    values = np.sort(values[np.isfinite(values)])
    return np.append(values, 49152 if name == "HF8" else 2 * values[-1] - values[-2])


def takes_upper(mode, below, above, lower_is_odd, negative):
    """For magnitudes that lie `below` over their lower neighbour and `above` under the upper."""
    return (below > 0) & {
        "RINT": (below > above) | ((below == above) & lower_is_odd),
        "ROUND": below >= above,
        "FLOOR": negative,
        "CEIL": ~negative,
        "TRUNC": False,
        "ODD": ~lower_is_odd,
    }[mode]


def to_whole(values, mode):
    size = np.where(np.isfinite(values), np.abs(values), 0)
    lower = np.floor(size)
    up = takes_upper(mode, size - lower, lower + 1 - size, lower % 2 == 1, values < 0)
    return np.where(np.isfinite(values), np.copysign(lower + up, values), values)


def to_small_float(values, name, mode):
    steps, size = ladder(name), np.abs(np.where(np.isnan(values), 0, values))
    lower = np.minimum(np.searchsorted(steps, size, "right") - 1, len(steps) - 2)
    up = takes_upper(mode, size - steps[lower], steps[lower + 1] - size, lower % 2 == 1, values < 0)
    beyond = steps[-2] if name.startswith("FP4") else np.nan if name == "FP8E4M3FN" else np.inf
    result = np.append(steps[:-1], beyond)[lower + (up | np.isinf(values))]
    result = np.copysign(result, values)
    if name == "HF8":
        result += 0.0  # It has no -0.
    return np.where(np.isnan(values), 0 if name.startswith("FP4") else np.nan, result)


def integers_to_fp32(values, mode):
    size = np.abs(values).astype(f"u{values.itemsize}").astype(np.uint64)
    unit = np.uint64(1) << sum((size >> np.uint64(n) > 0).astype(np.uint64) for n in range(24, 64))
    below = size % unit
    up = takes_upper(mode, below, unit - below, size // unit % 2 == 1, values < 0)
    return np.sign(values) * (size - below + unit * up).astype(np.float64)


def saturate(values, name):
    info = np.iinfo(HOST[name])
    if values.dtype.kind in "iu":
        return np.clip(values.astype(np.int64), info.min, info.max).astype(info.dtype)
    fits = (values >= info.min) & (values < info.max + 1.0)
    result = np.where(fits, values, 0).astype(info.dtype)
    result[values < info.min], result[values >= info.max + 1.0] = info.min, info.max
    return result


def wrap(values, name, one_row):
    """The low bits. An infinity gives a limit: in a tile of one row, that of a wider integer."""
    if values.dtype.kind in "iu":
        return values.astype(HOST[name])
    low = np.fmod(np.where(np.isfinite(values), values, 0), 2**16).astype(np.int64)
    limits = np.where(values > 0, -1, 0) if one_row else saturate(values, name)
    return np.where(np.isinf(values), limits, low).astype(HOST[name])


WRAPPING = {
    *(("FP16", target) for target in ["INT8", "UINT8", "INT16"]),
    *((source, "INT16") for source in ["FP32", "INT32"]),
    ("INT64", "INT32"),
}


def convert(codes, source, target, mode, one_row=False):
    """What a tile's cast must give: integers in their dtype, and floats as float64."""
    values = codes.view(HOST[source]) if "INT" in source else decode(codes, source)
    if "INT" in target:
        whole = values if "INT" in source else to_whole(values, mode)
        if (source, target) in WRAPPING:
            return wrap(whole, target, one_row)
        return saturate(whole, target)
    if target in ("FP16", "BF16"):
        largest = ladder(target)[-2]
        clipped = np.clip(values.astype(np.float64), -largest, largest)
        if source == "FP32":
            values = np.where(np.isinf(values), values, clipped)
        elif source == "BF16":
            values = np.nan_to_num(clipped)
    if target != "FP32":
        return to_small_float(values.astype(np.float64), target, mode)
    if "INT" in source:
        return integers_to_fp32(values, mode)
    return to_whole(values, mode) if source == target else values
