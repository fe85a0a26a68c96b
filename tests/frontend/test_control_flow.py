"""Kernel code gives what the same lines give in Python."""

import textwrap
from types import SimpleNamespace

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.harness import Tensor, run
from tilelab import errors

# Select is a way to see a scalar: no element equals 1, so each becomes `result`.
REVEAL = "\npl.eq(mask, seen, 1)\npl.select(seen, mask, seen, result, seen)"


def on_device(code, dtype=np.int64, **names):
    tiles = {"mask": np.zeros((1, 32), np.uint8), "seen": np.zeros((1, 16), dtype)}
    return run(textwrap.dedent(code) + REVEAL, **tiles, **names).seen[0, 0]


def in_python(code, **names):
    names["pl"] = SimpleNamespace(range=range, min=min, max=max)
    exec(textwrap.dedent(code), names)
    return names["result"]


def first_multiple(limit, factor=3):
    for i in pl.range(1, limit):
        if i % factor == 0:
            return i, True
    return -1, False


PROGRAMS = {
    "arithmetic": "result = (n + 3) * (n - 9) + n // 2 + n % 3 - -n",
    "bitwise": "result = (~n ^ 5 | n & 6) + (n << 3 >> 1)",
    "comparisons": "result = (n < 3) + 2 * (n <= 3) + 4 * (n > 3) + 8 * (n >= 3)",
    "equality": "result = (n == 3) + 2 * (n != 3)",
    "min and max": "result = pl.min(n, 4) * 100 + pl.max(n, 2) * 10 + min(n, 1) + max(3, n)",
    "membership": "result = (n in (1, 7)) + 2 * (n not in [0, 3])",
    "in a range": """
        result = 0
        for i in pl.range(-4, 9):
            result = 2 * result + (i in pl.range(-2, n, 3))
            result = 2 * result + (i not in pl.range(n, -3, -2))
    """,
    "logic": "result = 10 if n > 0 and 12 // n > 2 or not n else 20",
    "table": "result = (5, 6, 7)[n % 3] + [(1, 2), (3, n)][n % 2][1]",
    "elif": """
        if n < 1:
            result = 1
        elif n < 4:
            result = n * 2
        else:
            result = 0
            result -= n
    """,
    "swap in a loop": """
        a, b = 0, 1
        for i in pl.range(n):
            a, b = b, a + b
        result = a
    """,
    "value of the turn before": """
        last = before = -1
        for i in pl.range(2, n, 2):
            before = last
            last = i
        result = 100 * before + last
    """,
    "counting down": """
        result = 0
        for i in pl.range(n, -2, -3):
            result = result * 10 + i
    """,
    "counter after the loop": """
        i = 50
        for i in pl.range(n):
            pass
        result = i
    """,
    "counter and bound assigned in the loop": """
        result = 0
        for i in pl.range(n):
            i = i * 2
            n = 0
            result += i
    """,
    "nested with break and continue": """
        result = 0
        for i in pl.range(n):
            if i == 1:
                continue
            for j in pl.range(10):
                if j > i:
                    break
                result += j
            result += 1000 * j
    """,
    "while": """
        result = 0
        while n > 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            result += 1
    """,
    "while true": """
        while True:
            n += 4
            if n > 9:
                result = n
                break
    """,
    "name reused for unlike things": """
        if n > 2:
            kind = "big"
            result = len(kind)
        else:
            kind = (1, 2)
            result = kind[1]
    """,
    "dead branch is not compiled": """
        result = n
        if 2 < 1:
            assert undefined
    """,
    "comprehension has a variable of its own": """
        k, result = 2, 0
        for i in pl.range(n):
            result += [k for k in (5, 6)][1] + (1, 2, 3)[:k][-1]
    """,
    "list chosen at run time": "result = (([1] if n else [2]) + [3])[0]",
    "compile-time python": "result = n + {'a': 4}['a'] + sum([k * k for k in range(4)]) + 2**3",
}


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("n", [0, 1, 3, 7])
def test_same_as_python(name, n):
    assert on_device(PROGRAMS[name], n=np.int64(n)) == in_python(PROGRAMS[name], n=n)


@pytest.mark.parametrize(("n", "expected"), [(3, -1), (9, 1003)])
def test_helper_returns_early_from_a_loop(n, expected):
    code = "value, found = helper(n)\nresult = value + 1000 * found"

    assert on_device(code, n=np.int64(n), helper=first_multiple) == expected


@pytest.mark.parametrize(
    ("code", "names", "expected"),
    [
        ("a + b", {"a": np.int32(2**31 - 1), "b": np.int32(1)}, -(2**31)),
        ("a + 1", {"a": np.int32(2**31 - 1)}, 2**31),
        ("a + a", {"a": np.int8(100)}, 200),
        ("a - b", {"a": np.uint32(1), "b": np.uint32(2)}, 2**32 - 1),
        ("a // -1", {"a": np.int64(-(2**63))}, -(2**63)),
        ("a // 2**62", {"a": np.uint64(2**64 - 1)}, 3),
        ("-7 // 2 * 10 + -7 % 2", {}, -39),
        ("pl.ceildiv(a, 4) * 10 + pl.ceildiv(-a, 4)", {"a": np.int64(9)}, 28),
        ("pl.astype(a, pl.DT_INT8)", {"a": np.int64(200)}, -56),
        ("pl.astype(a, pl.DT_INT32)", {"a": np.float32(-2.9)}, -2),
        ("pl.scalar_abs(a) + pl.const(5, pl.DT_INT8)", {"a": np.int16(-3)}, 8),
        ("a or 5", {"a": np.int64(0)}, 1),
        ("a != a", {"a": np.float32("nan")}, 1),
    ],
)
def test_integer_rules(code, names, expected):
    assert on_device(f"result = {code}", **names) == expected


@pytest.mark.parametrize(
    ("code", "names", "expected"),
    [
        ("a / 3", {"a": np.int32(1)}, np.float32(1) / np.float32(3)),
        ("a + 0.1", {"a": np.float32(0.2)}, np.float32(0.2) + np.float32(0.1)),
        ("a * a", {"a": np.float16(0.1)}, np.float16(0.1) * np.float16(0.1)),
        ("a // 2 * 10 + a % 2", {"a": np.float32(-7.5)}, -39.5),
        ("pl.floor(a) * 10 + pl.ceil(a)", {"a": np.float32(-1.5)}, -21),
        ("max(a, 0) + pl.min(1, 2.5) / 2", {"a": np.float32(-3)}, 0.5),
        ("0.5 if a else a", {"a": np.int32(1)}, 0.5),
    ],
)
def test_float_rules(code, names, expected):
    assert on_device(f"result = {code}", np.float32, **names) == expected


@pytest.mark.parametrize("n", [0, 1])
def test_tile_chosen_at_run_time_shares_its_valid_shape_with_the_original(n):
    got = run(
        """
        chosen = a
        if n:
            chosen = b
        pl.set_validshape(chosen, [1, 8])
        pl.eq(mask, b, 0)
        pl.select(b, mask, b, b.valid_shape[0], b)
        """,
        **{name: np.ones((2, 8), np.int32) for name in ("a", "b", "mask")},
        n=np.int64(n),
    )

    assert got.b[0, 0] == (1 if n else 2)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("for i in range(3): pass", "pl.range"),
        ("for i in pl.range(0, 3, 0): pass", "must not be 0"),
        ("for i in pl.range(0, 3, n - 1): pass", "step of pl.range is 0"),
        ("for i in pl.range(1.5): pass", "an integer"),
        ("for i in pl.range(3): pass\nelse: pass", "`else`"),
        ("result = 0 < n < 5", "chained comparison"),
        ("result = n**2", "constants only"),
        ("result = [n for _ in range(2)]", "constants only"),
        ("result = round(n)", "while the kernel compiles"),
        ("result = n << 64", "shift by 64"),
        ("result = (1, 2)[n + 1]", "index 2 is out of bounds"),
        ("result = seen > 0", "pl.gt(mask, a, b)"),
        ("result = missing", "`missing` is not defined"),
        ("result = 1 // 0", "ZeroDivisionError"),
        ("pl.selct(seen)", "did you mean `select`?"),
        ("for i in pl.range(3): sum = sum + i", "assign it before the loop"),
        ("result = (seen if n else seen) is seen", "two run-time values"),
        ("t = pl.TileType([8, 8], float)", "pl.DT_FP32"),
        ("assert n", "`assert`"),
        ("return n", "returns no value"),
        ("result = seen if n else 0", "a tile on one path and 0 on another"),
        ("t = seen if n else mask\npl.eq(mask, t, 0)", "one type"),
        ("for i in pl.range(n - 1): t = seen\npl.eq(mask, t, 0)", "`t` has no value here"),
    ],
)
def test_refused(code, words):
    with pytest.raises(errors.PyptoProError) as caught:
        run(code, mask=np.zeros((1, 32), np.uint8), seen=np.zeros((1, 16), np.int64), n=np.int64(1))

    assert words in str(caught.value)
    assert caught.value.span.text in code.split("\n")


@pytest.mark.parametrize("code", ["if n:\n    x = 7", "for x in pl.range(n):\n    pass"])
def test_scalar_that_no_path_assigned_is_reported(code):
    with pytest.warns(tilelab.FindingWarning, match="`x` has no value here"):
        assert on_device(f"{code}\nresult = x + 1", n=np.int64(0)) == 1


@pytest.mark.parametrize("api", ["2026-08", "2026-12"])
@pytest.mark.parametrize(("bias", "expected"), [(None, 0), (np.full(1, 5, np.int32), 5)])
def test_a_pointer_is_none_if_the_host_passed_none(api, bias, expected):
    @pl.jit()
    def kernel(out: pl.Tensor[[1], pl.DT_INT32], bias: pl.Ptr[pl.DT_INT32]):
        with pl.section_vector():
            if bias is not None:
                out[0] = pl.make_tensor(bias, [1])[0]

    out = np.zeros(1, np.int32)
    with tilelab.options(api=api):
        kernel(out, bias)

    assert out[0] == expected


OFFSET = 10


def offset():
    return OFFSET


def test_helper_does_not_see_the_locals_around_the_kernel():
    OFFSET = 1

    @pl.jit()
    def kernel(out: pl.Tensor[[1, 8], pl.DT_INT32]):
        tiles = pl.make_tile_group(type=pl.TileType([1, 8], out.dtype), addrs=0, mutex_ids=[0, 1])
        with pl.section_vector():
            pl.load(tiles[0], out, [0, 0])
            pl.ne(tiles[1], tiles[0], 0)
            pl.select(tiles[0], tiles[1], tiles[0], offset() + OFFSET, tiles[0])
            pl.store(out, tiles[0], [0, 0])

    out = np.zeros((1, 8), np.int32)
    kernel(out)

    assert (out == 11).all()


@pl.vector_function(mode="simt")
def difference(a, b):
    return a - b


@pl.vector_function(mode="simt", max_threads=1)
def subtract(out):
    out[0] = difference(b=1, a=10)


@pl.vector_function
def fill(t, value):
    every = pl.Vf.create_mask()
    pl.Vf.store_align(t, pl.Vf.full(value, every, dtype=pl.DT_INT32), every)


def test_vector_and_simt_functions_take_keywords():
    arrays = {"t": np.zeros((1, 64), np.int32), "out": Tensor(np.zeros(1, np.int32))}

    got = run("fill(value=3, t=t)\nsubtract[1](out)", fill=fill, subtract=subtract, **arrays)

    assert (got.t == 3).all()
    assert got.out[0] == 9
    with pytest.raises(errors.InvalidArgument, match="`fill`: missing a required argument"):
        run("fill(t=t)", fill=fill, **arrays)


@pytest.mark.parametrize("turns", [0, 3])
def test_an_endless_loop_leaves_the_values_of_its_breaks(turns):
    @pl.jit()
    def kernel(out: pl.Tensor[[2], pl.DT_INT64], limit: pl.DT_INT64):
        with pl.section_vector():
            found, count = None, 0
            while True:
                if count >= limit:
                    found = 10 * count
                    break
                count = count + 1
            out[0] = found
            out[1] = count

    out = np.zeros(2, np.int64)
    kernel(out, turns)

    assert out.tolist() == [10 * turns, turns]
