import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.twins import broken_rules, build, rule_tests

pytestmark = pytest.mark.usefixtures("rules_apply")


def with_brackets(section, brackets, jit="{}"):
    module = f"import numpy\nJIT = {jit}\nBRACKETS = {brackets}"
    return f"x=GM.FP32[8,64]\n{section}:\npass\nmodule:\n{module}"


CASES = {
    "block-dim-fits": [
        with_brackets("vector", "<<64|65>>"),
        with_brackets("cube", "<<32|33>>"),
        with_brackets("kernel", "<<32|33>>"),
    ],
    "block-dim-int": with_brackets("vector", "<<2|numpy.int64(2)>>"),
    "launch-stream": with_brackets(
        "vector", "(<<None, |>>1, {'x': pl.DT_FP32})", "{'datatype': {'x': 'T'}}"
    ),
    "stream-type": with_brackets("vector", "(<<None|4>>, 8)"),
    "argument-extent": """
        x=GM.FP32[pl.DYNAMIC,64]
        pass
        module:
        WRAP = lambda kernel: lambda x: kernel(x[: <<1|0>>])
    """,
    "argument-scalar": "n=<<INT32|BOOL>>\npass",
    "parameter-half": ["n=<<FP32|FP16>>\npass", "n=<<FP32|BF16>>\npass"],
}

test_rule = rule_tests("launch", CASES)


@pl.jit()
def roll_call(seen: pl.Tensor[[pl.DYNAMIC, 32], pl.DT_INT32]):
    with pl.section_vector():
        seen[pl.get_block_idx(), 0] = 1


def test_too_many_blocks_run_unless_check_is_error():
    seen = np.zeros((65, 32), np.int32)
    with tilelab.options(check="error"), pytest.raises(RuntimeError, match="cores for 64 blocks"):
        roll_call[65](seen)
    assert not seen.any()

    assert [f.rule for f in tilelab.check(roll_call[65], seen)] == ["block-dim-fits"]
    assert seen[:, 0].all()


def test_the_chip_decides_how_many_blocks_fit():
    with tilelab.options(device="950PR_9579"):
        assert broken_rules(with_brackets("vector", 56)) == []
        assert broken_rules(with_brackets("vector", 57)) == ["block-dim-fits"]


def test_a_simt_grid_may_have_more_blocks_than_cores():
    @pl.jit(mode="simt", max_threads=32)
    def mark(out: pl.Tensor[[100, 32], pl.DT_INT32]):
        out[pl.simt.block_idx().x, pl.simt.thread_idx().x] = 1

    out = np.zeros((100, 32), np.int32)
    assert not tilelab.check(mark[100, 32], out)
    assert out.all()


@pytest.mark.parametrize(
    "dtype, taken, refused",
    [
        ("FP32", [2.0, np.float64(2)], [2, True, np.float32(2)]),
        ("INT32", [2, True], [2.0, np.int32(2), np.int64(2)]),
        ("BOOL", [True], [1, np.True_]),
    ],
)
def test_a_scalar_needs_the_python_type_of_its_parameter(dtype, taken, refused):
    kernel, _ = build(f"n={dtype}\npass")
    for value in taken:
        assert not tilelab.check(kernel, value), value
    for value in refused:
        assert [f.rule for f in tilelab.check(kernel, value)] == ["argument-scalar"], value


def test_compiling_without_a_launch_reports_breaches():
    from pypto_pro import ir

    kernel, arguments = build(
        "n=INT64\npl.make_tile(pl.TileType([8, 64], pl.DT_FP32), addr=0, size=2048)"
    )
    for compile_it in (
        lambda: kernel._ensure_compiled(arguments),
        kernel._compile_for_key,
        lambda: kernel.to_kernel_def().parse_target_program(ir.SectionKind.Vector),
    ):
        assert [f.rule for f in tilelab.check(compile_it)] == ["make-tile-size"]
        with tilelab.options(check="error"), pytest.raises(tilelab.FindingError):
            compile_it()


@pytest.mark.parametrize(
    "array, codes", [(np.float16, []), (np.uint8, []), (np.float32, ["suspicious"])]
)
def test_an_array_that_contradicts_its_datatype_is_suspicious(array, codes):
    @pl.jit(datatype={"x": "T"})
    def kernel(x: pl.Ptr[pl.DT_UINT8]):
        with pl.section_vector():
            pass

    report = tilelab.check(kernel[None, 1, {"x": pl.DT_FP16}], np.zeros(64, array))

    assert [finding.code for finding in report] == codes
