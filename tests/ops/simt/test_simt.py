"""SIMT functions and kernels: launches, indices, elements, barriers and atomics."""

import ml_dtypes
import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.harness import define, run
from helpers.threads import findings, launch, simt_kernel
from tilelab import errors


def ints(*shape):
    return np.zeros(shape, np.int32)


@pl.simt.function
def halved(value: pl.DT_UINT8) -> pl.DT_INT32:
    if value < 4:
        return -1
    return value / 2


@pl.vector_function(mode="simt", max_threads=64)
def mirror(data, step):
    t = pl.simt.linear_thread_idx()
    own = data[0, t]
    pl.simt.syncthreads()
    data[0, 63 - t] = own + halved(t * step)


@pytest.mark.parametrize(
    "call",
    ["f[64](a, 5)", "f[8, 4, 2](a, 5)", "pl.simt.launch(f, threads=(16, 4), args=(a, 5))"],
)
def test_launch_keeps_each_threads_variables_over_a_barrier(call):
    a = np.arange(64, dtype=np.int32).reshape(1, 64) ** 2
    wrapped = np.arange(64) * 5 % 256
    added = np.where(wrapped < 4, -1, wrapped // 2)

    got = run(f"for _ in pl.range(2):\n    {call}", f=mirror, a=a.copy())

    np.testing.assert_array_equal(got.a[0], a[0] + added + added[::-1])


def test_indices_count_x_fastest():
    out = ints(12, 24, 12)
    code = """
        g = s.this_grid()
        values = (s.thread_idx(), s.block_idx(), s.block_dim(), s.grid_dim())
        for i in pl.range(4):
            out[g.block_rank(), t, 3 * i] = values[i][0]
            _, y, _ = values[i]
            out[g.block_rank(), t, 3 * i + 1] = y
            out[g.block_rank(), t, 3 * i + 2] = values[i].z
    """
    launch(code, (4, 3, 2), (2, 3, 2), out=out)

    for block, thread in np.ndindex(12, 24):
        places = (
            np.unravel_index(thread, (2, 3, 4))[::-1] + np.unravel_index(block, (2, 3, 2))[::-1]
        )
        assert out[block, thread].tolist() == [*places, 4, 3, 2, 2, 3, 2]


def test_one_kernel_takes_several_grids_and_an_early_return():
    code = "i = s.this_grid().thread_rank()\nif i >= 90:\n    return\nout[i] = s.this_grid().size()"
    kernel, (out,) = simt_kernel(code, out=ints(90))
    for grid, block in [(3, 32), (4, 32), (1, 2048)]:
        kernel[None, grid, block](out)
        assert set(out) == {grid * block}


def test_tree_sum_with_a_barrier_in_a_loop():
    x = np.random.default_rng(0).integers(-99, 99, 256, np.int32)
    total = x.sum()
    code = """
        half = 128
        while half > 0:
            if t < half:
                x[t] += x[t + half]
            s.this_thread_block().sync()
            half //= 2
    """
    launch(code, 256, x=x)

    assert x[0] == total


@pytest.mark.parametrize(
    ("sync", "expected"), [("g.sync()", set()), ("pass", {"core-race", "simt-race"})]
)
def test_grid_barrier_orders_blocks(sync, expected):
    a, b = ints(120), ints(120)
    code = f"""
        g = s.this_grid()
        i = g.thread_rank()
        for turn in pl.range(2):
            a[i] = i + turn
            {sync}
            b[i] += a[119 - i]
            {sync}
    """

    assert {f.code for f in findings(code, 40, 3, a=a, b=b)} == expected
    assert expected or b.tolist() == [2 * i + 1 for i in range(119, -1, -1)]


def test_race_between_blocks_advises_what_a_thread_can_call():
    (finding,) = findings("a[0] = s.block_idx().x", 1, 2, a=ints(1))

    assert finding.code == "core-race"
    assert "pl.simt.this_grid().sync()" in str(finding)
    assert "pl.system" not in str(finding)


UPDATES = {
    "add": np.add,
    "sub": np.subtract,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "exch": lambda _, value: value,
    "inc": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "dec": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
}


@pytest.mark.parametrize("form", ["a, [t]", "a[t]"])
@pytest.mark.parametrize("name", UPDATES)
def test_atomic_updates_and_returns_the_old_value(name, form):
    a, v = np.random.default_rng(1).integers(0, 6, (2, 32), np.uint32)
    before, old = a.copy(), np.zeros_like(a)

    launch(f"old[t] = s.atomic_{name}({form}, v[t])", a=a, v=v, old=old)

    np.testing.assert_array_equal(old, before)
    np.testing.assert_array_equal(a, UPDATES[name](before, v))


@pytest.mark.parametrize("dtype", [np.int64, np.float32, np.float16, ml_dtypes.bfloat16])
def test_atomics_of_all_blocks_add_up(dtype):
    total = np.zeros(1, dtype)

    launch("s.atomic_add(total[0], 1)", 50, 5, total=total)

    assert total[0] == 250


def test_lock_of_atomics_and_a_fence_is_no_race():
    count = ints(1)
    code = """
        while s.atomic_cas(lock, [0], 0, 1) != 0:
            pass
        for _ in pl.range(200):
            count[0] += 1
        s.threadfence_block()
        s.atomic_exch(lock, [0], 0)
    """
    launch(code, 8, lock=ints(1), count=count)

    assert count[0] == 1600


@pytest.mark.parametrize(("fence", "expected"), [("s.threadfence()", []), ("pass", ["core-race"])])
def test_last_block_may_read_what_the_others_have_fenced(fence, expected):
    total = ints(1)
    code = f"""
        parts[s.block_idx().x] = s.block_idx().x + 1
        {fence}
        if s.atomic_add(done, [0], 1) == 4:
            for i in pl.range(5):
                total[0] += parts[i]
    """
    found = findings(code, 1, 5, parts=ints(5), done=ints(1), total=total)

    assert ([f.code for f in found], total[0]) == (expected, 15)


def test_block_may_poll_for_a_later_one():
    flag = ints(1)
    code = """
        if s.block_idx().x == 2:
            s.atomic_exch(flag, [0], 1)
        while s.atomic_add(flag, [0], 0) == 0:
            pass
        s.atomic_add(flag, [0], 1)
    """
    launch(code, 1, 3, flag=flag)

    assert flag[0] == 4


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("a[0] += 1", ["simt-race"]),
        ("a[0] = t", ["simt-race"]),
        ("a[0] = 7", []),
        ("b[t] = a[t ^ 1]\na[t] = 1", ["simt-race", "simt-race"]),
        ("s.atomic_add(a[0], 1)\nb[t] = a[0]", ["simt-race", "simt-race"]),
        ("s.atomic_add(a[0], 1)\ns.syncthreads()\nb[t] = a[0]", []),
        ("a[t] = t\ns.coalesced_threads().sync()\nb[t] = a[t ^ 1]", []),
        ("a[t] = t\ns.coalesced_threads().sync()\nb[t] = a[t ^ 32]", ["simt-race"]),
    ],
)
def test_races_between_threads(code, expected):
    assert [f.code for f in findings(code, 64, a=ints(64), b=ints(64))] == expected


@pytest.mark.parametrize(("pitch", "expected"), [(16, ["ignored-stride"]), (8, [])])
@pytest.mark.parametrize("access", ["view[1, t] += 1", "pl.simt.atomic_add(view, [1, t], 1)"])
def test_index_goes_by_a_views_shape(access, pitch, expected):
    kernel = define(f"""
        @pl.vector_function(mode="simt", max_threads=8)
        def count(view):
            t = pl.simt.linear_thread_idx()
            {access}

        @pl.jit()
        def kernel(x: pl.Ptr[pl.DT_INT32]):
            with pl.section_vector():
                count[8](pl.make_tensor(x, [2, 8], [{pitch}, 1]))
    """)
    x = np.zeros(32, np.int32)

    report = tilelab.check(kernel[1], x)

    assert [finding.code for finding in report] == expected
    assert np.flatnonzero(x).tolist() == list(range(8, 16))


def test_stray_index_reads_poison_and_writes_nothing():
    a, b = ints(2, 32), ints(32)

    found = findings("b[t] = a[0, t + 1]\ns.syncthreads()\na[0, t + 31] = 5", a=a, b=b)

    assert [f.code for f in found] == ["out-of-bounds"] * 2
    assert (b[31], a[0, 31], a.sum()) == (-1, 5, 5)


@pl.vector_function(mode="simt", max_threads=64)
def add_one(data, count):
    t = pl.simt.linear_thread_idx()
    own = data[0, t]
    pl.simt.syncthreads()
    data[0, t] = own + 1 if t < count else 0


@pytest.mark.parametrize(
    ("options", "width", "count", "expected"),
    [
        ("", 64, 64, set()),
        ("auto_mutex=False", 64, 64, {"pipe-race"}),
        ("", 32, 32, set()),
        ("", 32, 33, {"unwritten"}),
    ],
)
def test_threads_are_pipe_v_to_the_checker(options, width, count, expected):
    source = f"""
        @pl.jit({options})
        def kernel(x: pl.Tensor[[1, 64], pl.DT_INT32]):
            tile_type = pl.TileType([1, 64], pl.DT_INT32, valid_shape=[-1, -1])
            tile = pl.make_tile_group(type=tile_type, addrs=0, mutex_ids=[0]).current()
            with pl.section_vector():
                pl.set_validshape(tile, [1, {width}])
                pl.load(tile, x, [0, 0])
                f[64](tile, {count})
                pl.set_validshape(tile, [1, 64])
                pl.store(x, tile, [0, 0])
    """
    assert {f.code for f in tilelab.check(define(source, f=add_one), ints(1, 64))} == expected


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("if t != 37:\n    s.syncthreads()", "thread 37 does not reach it: it ends"),
        ("if t < 9:\n    s.syncthreads()\nelse:\n    s.syncthreads()", "thread 9 .* on line 7"),
        ("g = s.tiled_partition(s.this_thread_block(), 8)\nif t != 13:\n    g.sync()", "thread 13"),
    ],
)
def test_barrier_names_a_thread_that_does_not_reach_it(code, words):
    with pytest.raises(errors.Deadlock, match=words):
        launch(code, 64, a=ints(1))


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("f[65](a, 1)", "65 threads, but max_threads is 64"),
        ("f[0](a, 1)", "threads is 0"),
        ("f[True](a, 1)", "must be an integer"),
        ("f[1, 1, 1, 1](a, 1)", "1 to 3 axes"),
        ("f[pl.get_block_num()](a, 1)", "constant"),
        ("f[64](a)", "missing a required argument"),
        ("f(a, 1)", "launched, not called"),
        ("g[4](1)", "cannot be launched"),
        ("g(1)", "only SIMT code"),
        ("pl.simt.syncthreads()", "only SIMT code"),
        ("pl.simt.thread_idx()", "only SIMT code"),
        ("pl.simt.atomic_add(a[0, 0], 1)", "only SIMT code"),
        ("pl.simt.launch(f, args=(a, 1))", "threads"),
    ],
)
def test_bad_launch_is_refused(code, words):
    with pytest.raises(errors.PyptoProError, match=words):
        run(code, f=mirror, g=halved, a=ints(1, 64))


@pytest.mark.parametrize(
    ("code", "grid", "words"),
    [
        ("a[4] = 0", 1, r"must be in 0\.\.3"),
        ("a[0, 0] = 0", 1, "1 dimensions"),
        ("s.atomic_add(a[0], 1.5)", 1, "holds"),
        ("s.atomic_inc(a[0], 1)", 1, "UINT32"),
        ("pl.system.bar_all()", 1, "a SIMT thread cannot run"),
        ("f[64](a, 1)", 1, "only a kernel's own code"),
        ("pass", (256, 256), "at most 65535"),
        ("pass", 0, "at least 1"),
        ("pass", True, "must be an integer"),
        ("s.this_grid().sync()", 500, "would hang"),
    ],
)
def test_bad_kernel_is_refused(code, grid, words):
    with pytest.raises(errors.PyptoProError, match=words):
        launch(code, 1, grid, a=ints(4), f=pl.simt.function(set_first, max_threads=64))


def set_first(a, b):
    a[0] = b


def test_kernel_needs_a_grid_and_a_block():
    kernel, arrays = simt_kernel("pass", a=ints(1))
    with pytest.raises(errors.InvalidArgument, match=r"kernel\[grid, block\]"):
        kernel(*arrays)
    with pytest.raises(errors.InvalidArgument, match=r"kernel\[grid, block\]"):
        kernel[4](*arrays)
