"""Scalar atomics: their arithmetic, polls, and the order that they give."""

import numpy as np
import pytest

import tilelab
from helpers.checking import NAMES
from helpers.harness import define
from tilelab import errors

DTYPES = {"INT32": "i4", "UINT32": "u4", "INT64": "i8", "UINT64": "u8", "FP32": "f4"}
UPDATES = {
    "add": np.add,
    "sub": np.subtract,
    "max": np.maximum,
    "min": np.minimum,
    "exch": lambda old, value: value,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "inc": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "dec": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
}


def kernel_of(body, dtype="INT32"):
    tensor = f"pl.Tensor[[pl.DYNAMIC], pl.DT_{dtype}]"
    lines = "".join(f"        {line}\n" for line in body.split("\n"))
    return define(
        f"@pl.jit()\ndef kernel(x: {tensor}, y: {tensor}):\n    with pl.section_vector():\n"
        f"        me, last = pl.get_block_idx(), pl.get_block_num() - 1\n{lines}",
        **NAMES,
    )


def launch(body, blocks):
    x, y = np.zeros(256, np.int32), np.zeros(16 * 256, np.int32)
    report = tilelab.check(kernel_of(body)[blocks], x, y)
    return x, y, [finding.code for finding in report]


def pairs(dtype):
    dtype = np.dtype(DTYPES[dtype])
    if dtype.kind == "f":
        edges = [0, 1, -2.5, 1e8, np.inf, np.nan]
    else:
        edges = [0, 1, 5, np.iinfo(dtype).min, np.iinfo(dtype).max - 1, np.iinfo(dtype).max]
    return [grid.ravel().copy() for grid in np.meshgrid(*2 * [np.array(edges, dtype)])]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("op", UPDATES)
def test_update_matches_numpy_and_returns_the_old_value(op, dtype):
    old, values = pairs(dtype)
    x, y = old.copy(), values.copy()
    kernel = kernel_of(f"for i in pl.range(36):\n    y[i] = pl.atomic_{op}(x, i, y[i])", dtype)
    if (op in ("and", "or", "xor") and dtype == "FP32") or (
        op in ("inc", "dec") and dtype[0] != "U"
    ):
        with pytest.raises(errors.InvalidType, match=dtype):
            kernel(x, y)
        return

    kernel(x, y)

    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(x, UPDATES[op](old, values))
    np.testing.assert_array_equal(y, old)


def test_a_nan_that_an_atomic_computes_has_the_devices_bits():
    x, y = np.float32([np.inf]), np.float32([-np.inf])

    kernel_of("pl.atomic_add(x, 0, y[0])", "FP32")(x, y)

    assert x.view(np.uint32)[0] == 0x7FFFFFFF


@pytest.mark.parametrize("dtype", DTYPES)
def test_cas_load_and_store(dtype):
    x, y = np.array([3, 4, 0], DTYPES[dtype]), np.zeros(2, DTYPES[dtype])
    body = "for i in pl.range(2):\n    y[i] = pl.atomic_cas(x, i, 3, 9)\n"

    kernel_of(body + "pl.atomic_store(x, 2, pl.atomic_load(x, 0))", dtype)(x, y)

    assert (x.tolist(), y.tolist()) == ([9, 4, 9], [3, 4])


@pytest.mark.parametrize("threads", [1, 4])
def test_floats_add_up_in_block_order(threads):
    x, y = np.zeros(1, np.float32), np.random.default_rng(0).standard_normal(300, np.float32)

    with tilelab.options(threads=threads):
        kernel_of("pl.atomic_add(x, 0, y[me])", "FP32")[300](x, y)

    assert x[0] == np.cumsum(y)[-1]


def test_stray_atomic_is_dropped_and_reported():
    x, y, codes = launch("y[0] = pl.atomic_add(x, 256, 1)", 1)

    assert (x.any(), y[0], codes) == (False, -1, ["out-of-bounds"])


@pytest.mark.parametrize("pause", ["pass", "spins += 1", "pl.atomic_add(x, 1, 1)"])
@pytest.mark.parametrize("blocks", [2, 200])
def test_first_block_can_wait_for_all_the_others(blocks, pause):
    body = f"""\
y[16 * me] = me
pl.system.dcci(y)
pl.atomic_add(x, 0, 1)
if me == 0:
    spins = 0
    while pl.atomic_load(x, 0) <= last:
        {pause}
    for i in pl.range(1, last + 1):
        y[0] = y[0] + y[16 * i]"""
    _, y, codes = launch(body, blocks)

    assert (y[0], codes) == (sum(range(blocks)), [])


@pytest.mark.parametrize("early, expected", [(False, []), (True, ["core-race"])])
def test_flag_orders_only_the_writes_before_it(early, expected):
    steps = [
        "    y[16 * me] = y[16 * me + 16] + 1; pl.system.dcci(y)",
        "    pl.atomic_store(x, me, 1)",
    ]
    body = "while me < last and pl.atomic_load(x, me + 1) == 0:\n    pass\nif True:\n"
    body += "\n".join(steps[::-1] if early else steps) + "\nif me == 0:\n    y[1] = y[16 * last]"

    _, y, codes = launch(body, 20)

    assert (y[0], y[1], sorted(set(codes))) == (20, 1, expected)


@pytest.mark.parametrize("locked, expected", [(True, []), (False, ["core-race"])])
def test_spin_lock_guards_a_plain_counter(locked, expected):
    body = f"""\
for i in pl.range(3):
    while pl.atomic_cas(x, {0 if locked else "me"}, 0, 1) != 0:
        pass
    for k in pl.range(200):
        y[0] = y[0] + 1
    pl.system.dcci(y)
    pl.atomic_store(x, {0 if locked else "me"}, 0)"""
    _, y, codes = launch(body, 70)

    assert (y[0], sorted(set(codes))) == (70 * 600, expected)


BARRIER = "pl.atomic_add(x, 0, 1)\nwhile pl.atomic_load(x, 0) + pl.atomic_load(x, 1) <= last{}:\n"


@pytest.mark.parametrize("check", ["off", "error"])
@pytest.mark.parametrize(
    "blocks, surplus, message",
    [(64, 0, None), (2, 1, "core 0 waits .* `x`, which it polls; .* core 1"), (70, 0, "6 more b")],
)
def test_barrier_that_cannot_fill_is_a_deadlock(blocks, surplus, message, check):
    kernel = kernel_of(BARRIER.format(f" + {surplus}") + "    pl.system.nop(10)")[blocks]
    x = np.zeros(2, np.int32)

    with tilelab.options(check=check):
        if message is None:
            kernel(x, x.copy())
        else:
            with pytest.raises(errors.Deadlock, match=message):
                kernel(x, x.copy())

    assert x[0] == min(blocks, 64)


def test_poll_that_gives_up_is_no_deadlock():
    body = "for i in pl.range(5000):\n    if pl.atomic_load(x, 0) != 0:\n        return\ny[0] = 7"

    assert launch(body, 1)[1][0] == 7
