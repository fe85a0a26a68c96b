"""Slips in a kernel's Python are told in the author's terms, not in those of the front end."""

import numpy as np
import pytest

from helpers.harness import Tensor, run
from tilelab import errors


@pytest.mark.parametrize(
    "line, error, message",
    [
        ("pl.min(*n)", errors.InvalidType, "a run-time scalar cannot be unpacked"),
        ("pl.load(t, x, [*0])", errors.InvalidType, "0 cannot be unpacked"),
        ("pl.add(**t)", errors.InvalidType, "`**` takes a dict, not a tile"),
        ("pl.add(**[1, 2])", errors.InvalidType, "`**` takes a dict, not a list of 2"),
        ("[0, 0] * n", errors.InvalidType, "`*` takes scalars, not a list of 2"),
        ("t + [0, 0]", errors.InvalidType, "`+` takes scalars, not a tile"),
        ("x.shape[2]", errors.OutOfRange, "index 2 is outside a tuple of 2"),
        ("t.shape[-3]", errors.OutOfRange, "index -3 is outside a tuple of 2"),
        ("pl.ssbuf_store(n, 0, 0)", errors.InvalidArgument, "`ssbuf_store`: too many positional"),
        ("pl.struct_array()", errors.InvalidArgument, "`struct_array`: missing a required"),
        ("pl.TileType([8, 8])", errors.InvalidArgument, "`TileType`: missing a required"),
        ("pl.abs(t, t, function=1)", errors.InvalidArgument, "pl.abs"),
    ],
)
def test_a_slip_names_its_cause_and_its_line(line, error, message):
    ones = np.ones((8, 8), np.float32)

    with pytest.raises(error) as raised:
        run(line, t=ones, x=Tensor(ones), n=np.int32(2))

    assert message in raised.value.message
    assert raised.value.place.text == line
