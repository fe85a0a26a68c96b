import gc
import inspect
import os
import pickle
import signal
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from tilelab import _engine, errors

ROW = pl.TileType(shape=[1, 8], dtype=pl.DT_INT32, target_memory=pl.MemorySpace.Vec)


def copy_rows(
    x: pl.Tensor[[pl.DYNAMIC, 8], pl.DT_INT32],
    out: pl.Tensor[[pl.DYNAMIC, 8], pl.DT_INT32],
    first: pl.DT_INT64 = 0,
):
    """Each block copies one row."""
    tiles = pl.make_tile_group(type=ROW, addrs=0, mutex_ids=[0])
    with pl.section_vector():
        pl.load(tiles[0], x, [first + pl.get_block_idx(), 0])
        pl.store(out, tiles[0], [first + pl.get_block_idx(), 0])


def copy_last_row(
    x: pl.Tensor[[pl.STATIC, pl.DYNAMIC], pl.DT_INT32], out: pl.Tensor[[1, 8], pl.DT_INT32]
):
    tiles = pl.make_tile_group(type=ROW, addrs=0, mutex_ids=[0])
    with pl.section_vector():
        pl.load(tiles[0], x, [x.shape[0] - 1, 0])
        pl.store(out, tiles[0], [0, 0])


@pl.jit
def reload(x: pl.Tensor[[1, 8], pl.DT_INT32], times: pl.DT_INT64):
    tiles = pl.make_tile_group(type=ROW, addrs=0, mutex_ids=[0])
    with pl.section_vector():
        for _ in pl.range(times):
            pl.load(tiles[0], x, [0, 0])


def ramp(rows=4, cols=8):
    return np.arange(1, rows * cols + 1, dtype=np.int32).reshape(rows, cols)


def copied_rows(launch, *args, **kwargs):
    x, out = ramp(), np.zeros((4, 8), np.int32)
    assert launch(x, out, *args, **kwargs) is None
    return np.flatnonzero((out == x).all(axis=1)).tolist()


def last_row(kernel, x):
    out = np.zeros((1, 8), np.int32)
    kernel(x, out)
    return out[0].tolist()


@pytest.fixture
def kernel():
    return pl.jit(copy_rows)


def test_plain_call_runs_one_block(kernel):
    assert copied_rows(kernel) == [0]


@pytest.mark.parametrize(
    "key", [3, (3,), (None, 3), (object(), 3), np.int32(3), (None, np.int8(3))]
)
def test_subscript_gives_the_block_count(kernel, key):
    assert copied_rows(kernel[key]) == [0, 1, 2]


def test_configured_kernels_are_independent():
    kernel = pl.jit(copy_rows)
    two, three = kernel[2], kernel[3]
    del kernel
    gc.collect()

    assert (copied_rows(two), copied_rows(three)) == ([0, 1], [0, 1, 2])


@pytest.mark.parametrize("key", [0, -1, 2**63, 2.0, True, None, "2", (None, None), (2, None)])
def test_bad_block_count_is_refused(kernel, key):
    with pytest.raises(errors.PyptoProError, match="block_dim"):
        copied_rows(kernel[key])


@pytest.mark.parametrize("key", [(), (2, {"a": 1}), (None, 2, {"a": 1}), (None, 2, 2)])
def test_surplus_launch_items_are_refused_by_the_subscript(kernel, key):
    with pytest.raises(ValueError, match="stream, block_dim"):
        kernel[key]


def test_keywords_and_defaults(kernel):
    assert copied_rows(kernel, 2) == [2]
    assert copied_rows(kernel[2], first=1) == [1, 2]
    assert copied_rows(lambda x, out: kernel(first=3, out=out, x=x)) == [3]
    assert copied_rows(kernel) == [0]


@pytest.mark.parametrize(
    "count, keywords, cause",
    [(1, {}, "'out'"), (4, {}, "too many"), (2, {"last": 1}, "'last'"), (3, {"x": 1}, "'x'")],
)
def test_call_that_does_not_fit_the_parameters_is_refused(kernel, count, keywords, cause):
    with pytest.raises(TypeError, match=f"copy_rows.*{cause}") as caught:
        kernel(*[ramp(), ramp(), 0, 0][:count], **keywords)

    assert isinstance(caught.value, errors.InvalidArgument)


def test_many_parameters(tmp_path):
    scalars = [f"n{i}" for i in range(40)]
    source = inspect.getsource(copy_rows).replace(
        "first: pl.DT_INT64 = 0", ", ".join(f"{name}: pl.DT_INT64" for name in scalars)
    )
    path = tmp_path / "many.py"
    path.write_text(source.replace("first", "n39 - n17"))
    names = {"pl": pl, "ROW": ROW}
    exec(compile(path.read_text(), path, "exec"), names)

    assert copied_rows(pl.jit(names["copy_rows"]), *[0] * 17, 5, *[0] * 21, 7) == [2]


def test_dynamic_dimensions_share_a_program(kernel):
    assert len(kernel._compiled_by_signature) == 0
    for rows in (1, 5):
        kernel(ramp(rows), ramp(rows))

    assert len(kernel._compiled_by_signature) == 1


def test_static_dimensions_get_a_program_each():
    kernel = pl.jit(copy_last_row)
    for cols in (8, 16):
        for rows in range(1, 41):
            x = ramp(rows, cols)
            assert last_row(kernel, x) == x[-1, :8].tolist()

    assert len(kernel._compiled_by_signature) == 40


@pytest.mark.parametrize("x", [None, 3, np.zeros((), np.int32), ramp().ravel(), ramp()[None]])
def test_bad_argument_for_a_static_tensor_is_named(x):
    kernel = pl.jit(copy_last_row)
    last_row(kernel, ramp())

    with pytest.raises(errors.PyptoProError, match="`x`"):
        last_row(kernel, x)
    assert len(kernel._compiled_by_signature) == 1


def test_clearing_the_cache_compiles_again(kernel, monkeypatch):
    copied_rows(kernel)
    monkeypatch.setitem(globals(), "ROW", "no tile type")
    assert copied_rows(kernel) == [0]

    kernel._compiled_by_signature.clear()
    kernel._kernel_def_by_static_signature.clear()
    with pytest.raises(errors.ParserSyntaxError):
        copied_rows(kernel)
    monkeypatch.undo()
    assert copied_rows(kernel) == [0]


@pytest.mark.parametrize("function, extra", [(copy_rows, (0,)), (copy_last_row, ())])
def test_compiled_kernel_is_launched_without_a_python_frame(function, extra):
    kernel, args = pl.jit(function), (ramp(), ramp(1), *extra)
    kernel(*args)
    events = []

    sys.setprofile(lambda frame, event, _: events.append(event))
    kernel(*args)
    kernel[None, 1](*args)
    sys.setprofile(None)

    assert "call" not in events


@pytest.mark.parametrize("arch", [None, "3510"])
def test_device_options_are_accepted(arch):
    options = {"compile_timeout": 9, "sanitizer": True, "schedmode": 1, "mode": "simd"}
    options["sk_cap"] = pl.SkCap.CAP_1_EARLY_START_WAIT | pl.SkCap.CAP_4_DISABLE_DCCI_ALL

    assert copied_rows(pl.jit(arch=arch, **options)(copy_rows)) == [0]


@pytest.mark.parametrize(
    "option, value, error",
    [
        ("pipeline", object(), errors.InvalidType),
        ("mode", "simt", errors.InvalidArgument),
        ("sk_cap", 1, errors.InvalidType),
        ("schedmode", 2, errors.InvalidVal),
        ("mode", "fast", errors.InvalidVal),
        ("max_threads", 32, errors.InvalidArgument),
        ("arch", "a3", errors.NotSupported),
        ("arch", 3510, errors.InvalidType),
    ],
)
def test_unusable_option_is_refused_at_each_launch_and_not_before(option, value, error):
    kernel = pl.jit(**{option: value})(copy_rows)

    for _ in range(2):
        with pytest.raises(error, match=option) as caught:
            copied_rows(kernel)
        assert isinstance(caught.value, errors.ParserSyntaxError)


def test_jit_passes_other_callables_through():
    def host_code(rows):
        return rows

    assert pl.jit(host_code) is host_code
    assert pl.jit()(len) is len
    with pytest.raises(TypeError, match="by name"):
        pl.jit("a5")


def test_stacked_jit_merges_its_options():
    kernel = pl.jit(arch="3510")(pl.jit(name="inner")(copy_rows))

    assert (kernel.func_name, copied_rows(kernel)) == ("inner", [0])


def test_kernel_looks_like_its_function(kernel):
    assert (kernel.__name__, kernel.__doc__) == ("copy_rows", "Each block copies one row.")
    assert inspect.signature(kernel) == inspect.signature(copy_rows)
    assert pickle.loads(pickle.dumps(reload)) is reload


def test_unused_kernel_is_freed():
    kernel = pl.jit(copy_rows)
    copied_rows(kernel[2])
    reference = weakref.ref(kernel)
    del kernel
    gc.collect()

    assert reference() is None


def test_written_ir_runs_without_the_kernel(kernel, tmp_path):
    kernel.write_ir(tmp_path / "copy.tlir")
    text = (tmp_path / "copy.tlir").read_text(encoding="utf-8")
    program = _engine.Program(text)

    assert text == kernel.ir(ramp(), out=ramp())
    assert copied_rows(lambda x, out: program.launch(2, (x, out, 1))) == [1, 2]


def test_ir_of_a_specialised_kernel_needs_the_arguments():
    kernel = pl.jit(copy_last_row)
    program = _engine.Program(kernel.ir(ramp(3), ramp(1)))

    assert last_row(lambda *args: program.launch(1, args), ramp(3)) == list(range(17, 25))
    with pytest.raises(TypeError, match="'x'"):
        kernel.ir()


def test_threads_share_one_compilation(kernel):
    start = threading.Barrier(4)

    def launch_often(first):
        start.wait()
        return [copied_rows(kernel, first) for _ in range(50)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(launch_often, range(4))) == [[[row]] * 50 for row in range(4)]
    assert len(kernel._compiled_by_signature) == 1


@pytest.mark.parametrize("blocks", [1, 4])
def test_other_threads_run_during_a_launch_and_ctrl_c_ends_it(kernel, blocks):
    x = ramp(1)
    reload(x, 1)
    results = []

    def launch_then_interrupt():
        try:
            results.append(copied_rows(kernel[4]))
        finally:
            os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.02, launch_then_interrupt)
    try:
        with tilelab.options(threads=2), pytest.raises(KeyboardInterrupt):
            timer.start()
            reload[blocks](x, 2**62)
    finally:
        signal.signal(signal.SIGINT, previous)
    timer.join()

    assert results == [[0, 1, 2, 3]]
    assert copied_rows(kernel[2]) == [0, 1]
