"""The HiFloat8 format, which torch lacks. Its tensors are uint8 tensors of its codes."""

from __future__ import annotations

import functools
import math

import torch

_SIGN = 0x80  # Alone, it is the NaN: there is no negative zero.
_INFINITY = 0x6F
# A prefix code after the sign gives the exponent's width: prefix, its length, the width.
_FIELDS = ((0b11, 2, 4), (0b10, 2, 3), (0b01, 2, 2), (0b001, 3, 1), (0b0001, 4, 0))


def _magnitude(code: int) -> float:
    """The value of a 7-bit code, with the infinity's read as a number."""
    for prefix, length, width in _FIELDS:
        if code >> (7 - length) != prefix:
            continue
        fraction_bits = 7 - length - width
        field, fraction = divmod(code % (1 << (7 - length)), 1 << fraction_bits)
        exponent = 0
        if width:
            # Sign and magnitude, whose leading 1 is left out.
            negative, rest = divmod(field, 1 << (width - 1))
            exponent = ((1 << (width - 1)) + rest) * (-1 if negative else 1)
        return math.ldexp(1 + fraction / (1 << fraction_bits), exponent)
    return math.ldexp(1, code - 23) if code else 0.0


@functools.cache
def _magnitudes() -> torch.Tensor:
    return torch.tensor([_magnitude(code) for code in range(128)], dtype=torch.float64)


def decode(codes: torch.Tensor) -> torch.Tensor:
    values = torch.cat([_magnitudes(), -_magnitudes()]).float()
    values[_INFINITY], values[_SIGN | _INFINITY], values[_SIGN] = math.inf, -math.inf, math.nan
    return values[codes.long()]


def encode(values: torch.Tensor) -> torch.Tensor:
    """The nearest codes, with ties away from zero."""
    ascending, order = _magnitudes().sort()
    midpoints = (ascending[:-1] + ascending[1:]) / 2
    codes = order[torch.bucketize(values.double().abs().contiguous(), midpoints, right=True)]
    codes = torch.where((values < 0) & (codes != 0), codes | _SIGN, codes)
    return torch.where(values.isnan(), _SIGN, codes).to(torch.uint8)
