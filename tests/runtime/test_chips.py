import copy
import pickle

import numpy as np
import pypto_pro.language as pl
import pytest
from pypto_pro.runtime.platform import get_platform_info

import tilelab
from tilelab.compat.platform import chip

CORES = {
    "950PR_9589": (32, 64),
    "950PR_9579": (28, 56),
    "950DT_9572": (28, 56),
    "950DT_9581": (32, 64),
    "950DT_9582": (32, 64),
}


@pytest.fixture(autouse=True)
def default_chip(monkeypatch):
    monkeypatch.delenv("TILELAB_DEVICE", raising=False)


@pytest.mark.parametrize("name", CORES)
def test_the_chip_decides_the_core_counts(name):
    cube, vector = CORES[name]
    with tilelab.options(device=name):
        info = get_platform_info()
        assert chip() == (name, cube, vector, 128 * 2**20)

    assert (info.core_num, info.cube_core_num, info.vector_core_num) == (cube, cube, vector)


def test_options_override_the_variable(monkeypatch):
    assert tilelab.settings().device == "950PR_9589"
    monkeypatch.setenv("TILELAB_DEVICE", "950dt_9572")
    with tilelab.options(device="950PR_9579"):
        assert tilelab.settings().device == "950PR_9579"
    assert tilelab.settings().device == "950DT_9572"


def test_an_unknown_chip_is_told_the_known_ones():
    with pytest.raises(ValueError, match="910B") as refused:
        tilelab.options(device="910B")

    assert all(name in str(refused.value) for name in CORES)


def test_settings_unpack_as_four_items_and_keep_their_device():
    with tilelab.options(device="950DT_9581", check="off"):
        settings = tilelab.settings()
    check, _, _, _ = settings

    assert check == "off" and "device='950DT_9581'" in repr(settings)
    copies = [pickle.loads(pickle.dumps(settings)), copy.copy(settings), settings._replace(api="")]
    assert [each.device for each in copies] == ["950DT_9581"] * 3


def test_a_barrier_gathers_no_more_blocks_than_the_chip_has_cores():
    @pl.jit()
    def meet(out: pl.Tensor[[1], pl.DT_INT64]):
        with pl.section_vector():
            pl.system.sync_all(core_type=pl.SyncCoreType.AIV_ONLY)
            if pl.get_block_idx() == 0:
                out[0] = pl.get_block_num()

    out = np.zeros(1, np.int64)
    meet[64](out)
    with tilelab.options(device="950PR_9579"):
        meet[56](out)
        with pytest.raises(RuntimeError, match="950PR_9579 runs no more than 56"):
            meet[57](out)

    assert out[0] == 56
