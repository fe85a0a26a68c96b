"""Several devices are not modelled, and each way to ask for them says so."""

import numpy as np
import pypto_pro.language as pl
import pypto_pro.language.distribute as pld
import pytest
from pypto_pro.language.distribute import create_window

from tilelab import errors


def test_host_call_is_not_supported():
    with pytest.raises(errors.NotSupported, match="create_window is not supported"):
        create_window(None)


def test_window_parameter_is_refused_at_the_launch():
    @pl.jit()
    def kernel(win: pld.Window):
        pass

    with pytest.raises(errors.NotSupported, match="Window is not supported"):
        kernel(None)


def test_call_in_a_kernel_is_refused_at_its_line():
    @pl.jit()
    def kernel(x: pl.Ptr[pl.DT_FP32]):
        pld.remote_ptr(x, pld.ReduceOp.SUM)

    with pytest.raises(errors.NotSupported, match="remote_ptr is not supported") as caught:
        kernel(np.zeros(1, np.float32))

    assert caught.value.span.text.startswith("pld.remote_ptr")
