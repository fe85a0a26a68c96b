"""A name or keyword that does not exist is told as such, with what was meant."""

import enum
import pickle

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab.language
from helpers.harness import Tensor, run
from tilelab import errors
from tilelab.language import spellings

MEANT = {
    "pl.greater": "pl.gt(out, lhs, rhs)",
    "pl.where": "pl.select(",
    "pl.reduce_sum": "pl.sum(",
    "pl.ReduceMax": "pl.maximum(out, src, tmp, dim=)",
    "pl.program_id": "pl.get_block_idx()",
    "pl.TADD": "pl.add(",
    "pl.zeros": "pl.expands(tile, 0)",
    "pl.float32": "pl.DT_FP32",
    "pl.uint16_t": "pl.DT_UINT16",
    "pl.DT_HALF": "pl.DT_FP16",
    "pl.sync_all": "pl.system.sync_all()",
    "pl.sin": "in SIMT code, there is pl.simt.sin(value)",
    "pl.fillpad_expand": "pl.fillpad(",
    "pl.mkae_tile": "pl.make_tile(",
    "pl.reduce_mean": "pl.sum(",
    "pl.load_tensor": "pl.load(",
    "pl.xyzzy": "dir(pl)",
    "vf.sum": "vf.reduce_sum(src, preg)",
    "vf.copy": "vf.move(",
    "pl.system.barrier": "pl.system.bar_all()",
    "pl.system.SetFlag": "pl.system.sync_src(set_pipe=, wait_pipe=, event_id=)",
    "pl.simt.threadIdx": "pl.simt.thread_idx()",
    "pl.simt.__shfl_xor_sync": "pl.simt.warp_shfl_xor(",
    "pl.simt.expf": "pl.simt.exp(",
    "pl.MemorySpace.UB": "pl.MemorySpace.Vec",
    "pl.PipeType.PIPE_MTE2": "pl.PipeType.MTE2",
    "pl.QuantMode.Other": "it has SYM, ASYM",
}


@pytest.mark.parametrize("name", MEANT)
def test_in_a_kernel(name):
    with pytest.raises(errors.NameNotFound) as caught:
        run(f"{name}(t)", t=np.zeros((1, 8), np.float32), vf=pl.Vf)

    assert caught.value.message == f"there is no such name as `{name}`"
    assert MEANT[name] in caught.value.hint
    assert caught.value.span.text == f"{name}(t)"


@pytest.mark.parametrize("name", MEANT)
def test_outside_a_kernel(name):
    with pytest.raises(AttributeError, match="no such name") as caught:
        eval(name, {"pl": tilelab.language, "vf": pl.Vf})

    assert MEANT[name] in str(pickle.loads(pickle.dumps(caught.value)))
    assert not isinstance(caught.value, errors.NotSupported)


@pytest.mark.parametrize(("name", "instead"), [("kernel", "pl.jit"), ("MemRef", "pl.make_tile")])
def test_only_a_real_name_is_not_supported(name, instead):
    with pytest.raises(errors.NotSupported, match=instead):
        run(f"pl.{name}(1)", x=Tensor(np.zeros(1, np.int32)))
    with pytest.raises(errors.NotSupported, match=instead):
        getattr(tilelab.language, name)

    assert not hasattr(pl, name)


def test_every_suggested_name_exists():
    enums = [value for value in vars(pl).values() if isinstance(value, enum.EnumMeta)]
    names = {name for owner in (pl, pl.system, pl.Vf, pl.simt, *enums) for name in dir(owner)}

    assert {*spellings.SYNONYMS, *spellings.DTYPES} - names == set()


def test_inline_is_deprecated_and_changes_nothing():
    with pytest.deprecated_call():
        assert pl.inline(run) is run


@pl.vector_function
def with_mask(t):
    pl.Vf.abs(pl.Vf.load_align(t, 0), mask=pl.Vf.create_mask())


@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ("pl.load(t, x, [0, 0], is_transpose=True)", "use `order`: order=[1, 0]"),
        ('pl.load(t, x, [0, 0], layout="dn")', "use `order`"),
        ("pl.TileType([8, 8], pl.DT_FP32, blayout=2, slayout=1)", "use `layout`"),
        ("pl.load_tile(t, x, [0, 0], tile_dims=[0, 1])", "use `order`"),
        ("pl.store(x, t, [0, 0], pre_quant_scalar=1)", "use `scale`"),
        ("pl.store_tile(x, t, [0, 0], fp_tile=t)", "use `scale`"),
        ("pl.move(t, t, fp_tile=t)", "use `scale`"),
        ("pl.sum(t, t, t, axis=1)", "use `dim`"),
        ("with_mask(t)", "use `preg`"),
        ("pl.neg(t, t, is_transpose=True)", "it takes out, src"),
        ("pl.get_block_idx(axis=0)", "it takes no arguments"),
    ],
)
def test_a_keyword_is_told_its_successor(code, hint):
    square = np.zeros((8, 8), np.float32)

    with pytest.raises(errors.InvalidArgument, match="unexpected keyword") as caught:
        run(code, t=square, x=Tensor(square), with_mask=with_mask)

    assert caught.value.hint.startswith(hint)
