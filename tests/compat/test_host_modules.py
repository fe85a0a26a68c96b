"""The names of `pypto_pro` that host code uses, and compiling without a launch."""

import copy
import importlib
import pickle

import numpy as np
import pypto_pro
import pypto_pro.language as pl
import pytest
import torch
from pypto_pro import ir
from pypto_pro._errors import InvalidShape, InvalidType, InvalidVal, NotSupported
from pypto_pro.runtime.jit import get_current_arch
from pypto_pro.runtime.platform import NpuArch, get_memory_limit, get_platform_info, normalize_arch
from pypto_pro.runtime.sanitizer_replay import SanitizerReplayError
from pypto_pro.runtime.tilingkey import TilingKeyField

import tilelab

CELLS = pl.Tensor[[pl.STATIC], pl.DT_INT64]


class Key:
    Step = TilingKeyField(bits=2, values=[5, 7, 9])
    Twice = TilingKeyField(bits=1, values=[0, 1])

    def is_valid(self, key):
        return key != (9, 1)


@pl.jit(arch=NpuArch.DAV_3510)
def put(out: CELLS, *, value: pl.DT_INT64 = 3):
    with pl.section_vector():
        if pl.get_block_idx() == 0:
            out[0] = value * pl.get_block_num()


@pl.jit(tiling_key=Key, datatype={"raw": "item"})
def put_keyed(raw: pl.Ptr[pl.DT_UINT8]):
    with pl.section_vector():
        if pl.get_block_idx() == 0:
            pl.make_tensor(raw, [1], dtype=item)[0] = Step * pl.get_block_num() + Twice  # noqa: F821


@pl.jit(mode="simt", max_threads=64)
def count_threads(out: pl.Tensor[[4], pl.DT_INT64]):
    pl.simt.atomic_add(out, [0], pl.simt.cast(pl.simt.grid_dim().x, pl.DT_INT64))


@pl.jit(mode="aicpu_kernel", max_threads=32)
def put_from_cpu(out: CELLS):
    out[0] = 11


KEY, DTYPES = {"Step": 7, "Twice": 1}, {"raw": pl.DT_INT64}


def test_architectures_print_as_their_numbers():
    assert get_platform_info(force_refresh=True).arch is get_current_arch() is NpuArch.DAV_3510
    assert (str(put.arch), f"{NpuArch.DAV_9201}") == ("3510", "9201")
    assert normalize_arch(" 3510 ") is NpuArch(3510)
    with pytest.warns(DeprecationWarning, match="a5"):
        assert normalize_arch("A5") is NpuArch.DAV_3510
    with pytest.raises(InvalidVal, match="a3"):
        normalize_arch("a3")
    with tilelab.options(api="2026-08"):
        assert get_platform_info().arch == "a5"


def test_another_architecture_is_refused_at_the_launch():
    with pytest.raises(NotSupported, match="9201"):
        pl.jit(arch=NpuArch.DAV_9201)(put_from_cpu)(np.zeros(1, np.int64))


def test_buffer_sizes_are_the_chips():
    kib = {"Vec": 248, "Mat": 512, "Left": 64, "Right": 64, "Acc": 256, "Bias": 4, "DDR": 0}

    assert {space: get_memory_limit(get_current_arch(), space) / 1024 for space in kib} == kib
    assert get_memory_limit("3510", "ScaleLeft") == 4096
    assert get_memory_limit(NpuArch.DAV_2201, "Vec") == 0


def test_the_package_and_its_ir_module_have_the_languages_constants():
    assert pypto_pro.DT_BF16 is ir.BF16 is pl.DT_BF16 and pypto_pro.DataType is ir.DataType
    assert ir.MemorySpace is pl.MemorySpace and ir.RoundMode is pl.RoundMode
    assert pypto_pro.runtime.jit is importlib.import_module("pypto_pro.runtime.jit").jit is pl.jit
    with pytest.raises(AttributeError, match="IRBuilder is not supported"):
        ir.IRBuilder()


def test_compiling_runs_nothing_and_serves_the_launch():
    out = np.zeros(5, np.int64)
    args = put._normalize_launch_args((), {"out": out})
    compiled = put._ensure_compiled(args)
    programs = len(put._compiled_by_signature)

    assert args[0] is out and args[1:] == (3,) and not out.any()
    assert (compiled.kernel_name, compiled.is_aiv_only) == ("put", True)
    assert put._ensure_compiled((torch.empty(5, dtype=torch.int64, device="meta"), 1)) is compiled
    put(out)
    assert out[0] == 3 and len(put._compiled_by_signature) == programs
    assert put._ensure_compiled((np.zeros(6, np.int64), 1)) is not compiled


def test_compiling_refuses_what_a_launch_would():
    @pl.jit()
    def crowded(out: pl.Tensor[[1], pl.DT_INT64]):
        pl.make_tile(pl.TileType(shape=[1, 8], dtype=pl.DT_FP32), addr=1 << 20)

    with pytest.raises(InvalidType, match="`out` has dtype DT_FP32"):
        put._ensure_compiled((np.zeros(5, np.float32), 1))
    with pytest.raises(InvalidShape, match="`out`"):
        count_threads._ensure_compiled((np.zeros(5, np.int64),))
    definition = crowded.to_kernel_def()
    with pytest.raises(ValueError, match="addr=1 << 20"):
        definition.parse_target_program(ir.SectionKind.Vector)


def test_a_specialised_kernel_compiles_for_a_key_without_arguments():
    compiled = put_keyed._compile_for_key(KEY, DTYPES)
    definition = put_keyed.to_kernel_def(KEY, {"item": pl.DT_INT64})

    assert put_keyed._ensure_compiled((None,), concrete_key=KEY, dtype_key=DTYPES) is compiled
    assert definition.parse_target_program(ir.SectionKind.Vector) == (compiled, True)
    assert definition.parse_target_program(ir.SectionKind.Cube) == (compiled, False)
    with pytest.raises(InvalidVal, match="is_valid"):
        put_keyed._compile_for_key({"Step": 9, "Twice": 1}, DTYPES)


def test_a_keys_schema_lists_and_packs_its_keys():
    schema = put_keyed.tilingkey_schema

    assert (schema.field_names(), put_keyed.datatype_schema) == (["Step", "Twice"], {"raw": "item"})
    assert schema.enumerate_valid() == [(5, 0), (5, 1), (7, 0), (7, 1), (9, 0)]
    assert schema.pack(KEY) == 0b1_01
    assert put.tilingkey_schema is put.datatype_schema is None


@pytest.mark.parametrize("kind", [NotSupported, ValueError])
def test_a_specialised_kernel_cannot_be_called_plainly(kind):
    with pytest.raises(kind, match="without brackets") as refused:
        put_keyed(None)

    assert pickle.loads(pickle.dumps(refused.value)).code == "invalid-argument"


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
@pytest.mark.parametrize(
    "kernel, subscript, expected",
    [
        (put, 2, 6),
        (put, (None, 3), 9),
        (put_keyed, (None, 2, KEY, DTYPES), 15),
        (count_threads, ((3, 2), (4, 5)), 3 * 6 * 20),
        (put_from_cpu, None, 11),
    ],
)
def test_a_kernel_with_its_brackets_pickles(clone, kernel, subscript, expected):
    out = np.zeros(4, np.int64)
    clone(kernel[subscript])(out)

    assert out[0] == expected


def test_findings_that_raise_are_the_sanitizers_error():
    @pl.jit(sanitizer=True)
    def stray(out: pl.Tensor[[1], pl.DT_INT64], index: pl.DT_INT64):
        with pl.section_vector():
            out[index] = 1

    with tilelab.options(check="error"), pytest.raises(SanitizerReplayError) as raised:
        stray(np.zeros(1, np.int64), 1)

    assert [finding.code for finding in raised.value.findings] == ["out-of-bounds"]


@pytest.mark.parametrize("bits", [0x80000000, 0x7FC12345, 0x00000001])
def test_a_float_argument_keeps_its_bits(bits):
    @pl.jit()
    def keep(out: pl.Tensor[[1], pl.DT_FP32], value: pl.DT_FP32):
        with pl.section_vector():
            out[0] = value

    out = np.zeros(1, np.float32)
    keep(out, float(np.uint32(bits).view(np.float32)))

    assert out.view(np.uint32)[0] == bits


@pytest.mark.parametrize("dtype", [pl.DT_FP8E4M3FN, pl.DT_FP8E8M0, pl.DT_FP4E2M1])
def test_int8_carries_the_dtypes_that_the_devices_launcher_does_not_check(dtype):
    @pl.jit()
    def first_byte(x: pl.Tensor[[pl.DYNAMIC], dtype], out: pl.Tensor[[1], pl.DT_INT64]):
        with pl.section_vector():
            out[0] = pl.make_tensor(x, [1], dtype=pl.DT_UINT8)[0]

    out = np.zeros(1, np.int64)
    first_byte(np.full(4, -2, np.int8), out)

    assert out[0] == 254
