"""What only tunes the device is accepted, and changes no result."""

import itertools

import numpy as np
import pypto_pro.language as pl
import pytest

from helpers.checking import findings
from tilelab import errors

ROW = pl.TileType(shape=[1, 8], dtype=pl.DT_FP32)


@pytest.mark.parametrize(
    "load_hint, store_hint, scope",
    list(zip(pl.TLoadL2Hint, itertools.cycle(pl.TStoreL2Hint), itertools.cycle(pl.MemDsb))),
)
def test_hints_and_markers_leave_a_copy_as_it_is(load_hint, store_hint, scope):
    @pl.jit(sk_cap=pl.SkCap.CAP_16_BLOCKDIM_SCALE_UP, schedmode=1, sanitizer=True)
    def copy(
        x: pl.Tensor[[2, 8], pl.DT_FP32, pl.Input],
        out: pl.Tensor[[2, 8], pl.DT_FP32, pl.Output, pl.ND],
    ):
        tiles = pl.make_tile_group(type=ROW, addrs=0, mutex_ids="auto", depth=2)
        with pl.section_vector():
            pl.system.wait_pre_task_end(force=False)
            a, b = tiles.next(), tiles.next()
            pl.load(a, pl.tensor_view(x, 8, [1, 8]), [0, 0], l2_cache_mode=load_hint)
            pl.load_tile(b, x, [0, 0], l2_cache_mode=load_hint)
            pl.store(out, a, [1, 0], l2_cache_mode=store_hint)
            pl.store_tile(out, b, [0, 0], l2_cache_mode=store_hint)
            pl.system.dsb(scope=scope)
            pl.system.set_next_task_start()

    x, out = np.arange(16, dtype=np.float32).reshape(2, 8), np.zeros((2, 8), np.float32)
    copy(x, out)

    assert out.tolist() == x.tolist()


@pytest.mark.parametrize("section, most", [("vector", 7), ("cube", 15)])
def test_icache_preload_takes_the_lengths_of_its_core(section, most):
    def launch(length):
        x, y = np.zeros((2, 64, 64), np.float32)
        code = {"vector": None, section: f"pl.system.icache_preload({length}); y[0, 0] = 3.0"}
        assert not findings(**code, arguments=(x, y))
        return y[0, 0]

    assert launch(0) == launch(most) == launch("me + 1") == 3
    for length in (-1, most + 1):
        with pytest.raises(errors.OutOfRange, match=f"prefetch_len.*0..{most}"):
            launch(length)


def test_each_fusion_capability_has_the_value_in_its_name():
    members = pl.SkCap.__members__

    assert [member.value for member in members.values()] == [0, 1, 2, 4, 8, 16]
    assert all(name.startswith(f"CAP_{member.value}_") for name, member in members.items())
