"""printf, pto_assert, dump_data and trap."""

import ctypes
import re

import ml_dtypes
import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.harness import (
    NUMBERS,
    PL_DTYPES,
    Tensor,
    Tile,
    define,
    despite,
    edge_values,
    noise,
    run,
)
from tilelab.errors import (
    InvalidArgument,
    InvalidShape,
    InvalidTile,
    InvalidType,
    OutOfRange,
    RuntimeFailure,
)

FIELDS = ["", "7", "-7", "07", "+", " ", "#", "+09.3", "-#12.0", ".0", "#010", "-07", ".12"]


def c_printf(field, letter, value):
    """Python's % differs from C's for precise integers and for zero."""
    if letter == "f":
        text = f"%{field}f" % value
        return text if np.isfinite(value) else f"%{re.sub(r'(?<![0-9.])0', '', field)}f" % value
    buffer = ctypes.create_string_buffer(99)
    snprintf = ctypes.CDLL(None).snprintf
    snprintf.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p]
    snprintf(buffer, 99, f"%{field}ll{letter}".encode(), ctypes.c_uint64(int(value)))
    return buffer.value.decode()


@pytest.mark.parametrize(
    "letter, values",
    [
        ("d", [np.int8(-128), np.int64(-(2**63)), np.int32(0), np.int16(42), np.bool_(True)]),
        ("i", [np.int32(-7)]),
        ("u", [np.uint64(2**64 - 1), np.uint8(0), np.int64(5)]),
        ("x", [np.uint32(0xBEEF), np.uint16(0), np.uint64(2**63)]),
        ("f", list(np.float32([3.14, -0.0, 2.5, 3.4e38, 1e-8, -np.inf, np.nan]))),
    ],
)
def test_printf_formats_as_c_does(capsys, letter, values):
    text = "".join(f"<%{field}{letter}>" for field in FIELDS)
    for value in values:
        run(f"pl.printf(text{', x' * len(FIELDS)})", text=text, x=value)

        expected = "".join(f"<{c_printf(field, letter, value)}>" for field in FIELDS)
        assert capsys.readouterr().out == expected


def test_printf_shows_literals_pointers_and_its_line(capsys):
    @pl.jit()
    def kernel(p: pl.Ptr[pl.DT_INT32]):
        with pl.section_vector():
            pl.printf("é %d %f %p\n", 3, 0.5, pl.addptr(p, 2), loc=True)

    array = np.zeros(4, np.int32)
    kernel(array)

    line = test_printf_shows_literals_pointers_and_its_line.__code__.co_firstlineno + 4
    expected = f"[{__file__}:{line}] é 3 0.500000 {array.ctypes.data + 8:#x}\n"
    assert capsys.readouterr().out == expected


def test_blocks_print_in_order(capsys):
    @pl.jit()
    def kernel(n: pl.DT_INT32):
        with pl.section_vector():
            pl.printf("%d ", pl.get_block_idx() * n)

    with tilelab.options(threads=4):
        kernel[50](2)

    assert capsys.readouterr().out.split() == [str(2 * block) for block in range(50)]


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ("x == 2", ""),
        ("x  >  0x5", "Assertion failed: x  >  0x5\n"),
        ("False, 'é: %d', x", "Assertion failed: False\né: 2\n"),
        ("x > 5 or\n x < 0, 'bad\\n'", "Assertion failed: x > 5 or x < 0\nbad\n"),
        ("format_str='é', condition=x < 0", "Assertion failed: x < 0\né\n"),
        ("x < 0, None, x", "Assertion failed: x < 0\n"),
    ],
)
@despite("ignored-argument")
def test_a_failed_assertion_prints_and_carries_on(capsys, arguments, expected):
    run(f"pl.pto_assert({arguments})\npl.printf('next')", x=np.int32(2))

    assert capsys.readouterr().out == expected + "next"


def test_trap_stops_the_launch_at_its_line(capsys):
    code = "if x > 0:\n    pl.trap()\npl.printf('passed')"

    run(code, x=np.int32(0))
    with pytest.raises(RuntimeFailure, match=r"(?s)stopped itself.*pl\.trap\(\)"):
        run(code, x=np.int32(1))

    assert capsys.readouterr().out == "passed"


def lines_of(array):
    whole = array.dtype.kind in "iub"
    return [" ".join(str(int(x)) if whole else f"{float(x):f}" for x in row) for row in array]


@pytest.mark.parametrize(
    "dtype", [*NUMBERS, np.bool_, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]
)
def test_dump_shows_every_dtype(capsys, dtype):
    if dtype in NUMBERS:
        x = np.resize(edge_values(dtype), (2, 32))
    else:
        x = noise(np.uint8, 8, 32) > 99 if dtype is np.bool_ else noise(dtype, 8, 32)

    run("pl.dump_data(t)\npl.dump_data(x)", t=x, x=Tensor(x))

    lines = capsys.readouterr().out.splitlines()
    assert lines[1 : 1 + len(x)] == lines[-len(x) :] == lines_of(x)


@pytest.mark.parametrize(
    "dtype, expected",
    [("INT4", "2 -1 7"), ("UINT4", "2 15 7"), ("FP4E2M1", "1.000000 -6.000000 6.000000")],
)
def test_dump_unpacks_4_bit_elements(capsys, dtype, expected):
    x = np.zeros((2, 32), np.uint8)
    x[1, 1:3] = [0x21, 0x7F]
    code = f"""
        n = pl.make_tile(pl.TileType(shape=[2, 64], dtype=pl.DT_{dtype}), addr=0)
        pl.dump_data(n, [1, 3], [1, 3])
        pl.dump_data(pl.make_tensor(x, [2, 64], dtype=pl.DT_{dtype}), [1, 3], [1, 3])
    """

    run(code, t=x, x=Tensor(x))

    lines = capsys.readouterr().out.splitlines()
    assert lines[1] == lines[-1] == expected


RAMP = np.arange(64, dtype=np.int32).reshape(8, 8)


def test_a_window_of_a_tile_shows_its_valid_part(capsys):
    run("pl.dump_data(t, [i, 1], [4, 2], flag='a %s')", t=Tile(RAMP, (5, 7)), i=np.int32(3))

    assert capsys.readouterr().out.splitlines() == [
        "=== [flag] a %s ===",
        "=== [dump_tile] dtype: int32, shape=[8,8], offsets=[3,1], valid=[2,2], Layout: ND ===",
        "25 26",
        "33 34",
    ]


@pytest.mark.parametrize("logical, expected", [(True, RAMP[:2, :3]), (False, RAMP[:2, :3].T)])
def test_a_column_major_tile_is_dumped_in_either_order(capsys, logical, expected):
    run(f"pl.dump_data(t, logical_order={logical})", t=Tile(RAMP, (2, 3), "layout=pl.DN"))

    assert capsys.readouterr().out.splitlines()[1:] == lines_of(expected)


def test_a_tensor_is_dumped_batch_by_batch(capsys):
    code = "pl.dump_data(x, [2, 1, 0], [2, 2, 3])\npl.dump_data(v, [60], [4])"

    run(code, x=Tensor(RAMP.reshape(4, 4, 4)), v=Tensor(RAMP.ravel()))

    assert capsys.readouterr().out.splitlines() == [
        "=== [dump_tensor] dtype: int32, Layout: ND, offsets=[2,1,0], shape=[1,1,2,2,3] ===",
        *["  Batch [0, 0, 2]:", "36 37 38", "40 41 42"],
        *["  Batch [0, 0, 3]:", "52 53 54", "56 57 58"],
        "=== [dump_tensor] dtype: int32, Layout: ND, offsets=[60], shape=[1,1,1,1,4] ===",
        *["  Batch [0, 0, 0]:", "60 61 62 63"],
    ]


def test_a_large_tensor_is_dumped_whole(capsys):
    x = np.arange(6000, dtype=np.int32).reshape(3, 2000)

    run("pl.dump_data(x)", x=Tensor(x))

    assert capsys.readouterr().out.splitlines()[2:] == lines_of(x)


@pytest.mark.parametrize("data", [RAMP, Tensor(RAMP)])
@pytest.mark.parametrize("row, shown", [(7, ["56 57"]), (8, []), (-1, []), (2**63 - 1, [])])
def test_a_window_that_strays_is_clipped(capsys, data, row, shown):
    with pytest.warns(Warning, match="out of bounds of `x`"):
        run("pl.dump_data(x, [row, 0], [2**62, 2])", x=data, row=np.int64(row))

    assert [line for line in capsys.readouterr().out.splitlines() if line[0].isdigit()] == shown


def test_a_dump_ends_where_the_argument_does(capsys):
    with pytest.warns(Warning, match="the dump ends there"):
        run("pl.dump_data(pl.make_tensor(x, [2**40]))", x=Tensor(RAMP[0, :3].copy()))

    assert capsys.readouterr().out.endswith("\n0 1 2 ...\n")


def cube_tile(space):
    options = f"shape=[16, 16], dtype=pl.DT_FP32, target_memory=pl.MemorySpace.{space}"
    return f"pl.make_tile(pl.TileType({options}), addr=0)"


def dump_in_cube(capsys, x, code, **names):
    """The lines of values that `code` prints, after `t` was loaded from `x` into L1."""
    kernel = define(
        f"""
        @pl.jit()
        def kernel(x: pl.Tensor[[pl.DYNAMIC, pl.DYNAMIC], KIND.dtype]):
            with pl.section_cube():
                t = pl.make_tile_group(type=KIND, addrs=0, mutex_ids=[0]).next()
                pl.load(t, x, [0, 0], order=[1, 0] if KIND.layout == pl.ZN else None)
                {code}
        """,
        **names,
    )
    assert not tilelab.check(kernel, x)
    return capsys.readouterr().out.splitlines()[1:]


@pytest.mark.parametrize("layout", [pl.NZ, pl.ZN])
@pytest.mark.parametrize("window", [(0, 0, 64, 64), (1, 3, 7, 9), (3, 1, 60, 62)])
def test_4_bit_fractals_in_l1_are_dumped_as_their_matrix(capsys, layout, window):
    packed, (row, col, rows, cols) = noise(np.uint8, 64, 32), window
    codes = np.stack([packed & 15, packed >> 4], -1).reshape(64, 64)
    matrix = codes.view(ml_dtypes.float4_e2m1fn).astype(np.float32)
    kind = pl.TileType([64, 64], pl.DT_FP4E2M1, pl.MemorySpace.Mat, layout=layout)

    lines = dump_in_cube(
        capsys, packed, f"pl.dump_data(t, {[row, col]}, {[rows, cols]})", KIND=kind
    )

    expected = (matrix.T if layout == pl.ZN else matrix)[row : row + rows, col : col + cols]
    np.testing.assert_array_equal(np.array([line.split() for line in lines], float), expected)


@pytest.mark.parametrize("space, dtype", [("Bias", np.int32), ("Scaling", np.uint64)])
def test_the_bias_and_scale_buffers_are_dumped(capsys, space, dtype):
    x = np.arange(64, dtype=dtype).reshape(1, 64)
    kind = pl.TileType([1, 64], PL_DTYPES[x.dtype], pl.MemorySpace.Mat, layout=pl.ND)
    far = pl.TileType([1, 64], kind.dtype, pl.MemorySpace[space])
    code = "u = pl.make_tile_group(type=FAR, addrs=0, mutex_ids=[1]).next(); pl.move(u, t); "

    lines = dump_in_cube(capsys, x, code + "pl.dump_data(u, [0, 16], [1, 3])", KIND=kind, FAR=far)

    assert lines == ["16 17 18"]


def test_a_4_bit_nz_tensor_has_strips_of_64_elements(capsys):
    @pl.jit()
    def kernel(x: pl.Tensor[[16, 128], pl.DT_FP4E2M1, pl.NZ]):
        with pl.section_vector():
            pl.dump_data(x, [2, 66], [1, 2])

    strips = np.zeros((2, 16, 32), np.uint8)
    strips[1, 2, 1] = 0x72  # The codes of 1 and 6.
    kernel(strips.reshape(16, 64))

    assert capsys.readouterr().out.splitlines()[-1] == "1.000000 6.000000"


@pytest.mark.parametrize(
    "code, error, message",
    [
        *[
            (f"pl.printf({text!r}, i)", InvalidArgument, "cannot contain")
            for text in ["%s", "%n", "%c", "%%", "%ld", "%*d", "%1$d", "%d%"]
        ],
        ("pl.printf('%99999999999d', i)", OutOfRange, "above 255"),
        ("pl.printf('%d %d', i)", InvalidArgument, "takes 2 values, not 1"),
        ("pl.printf('done', i)", InvalidArgument, "takes 0 values, not 1"),
        ("pl.printf('%d', 1.5)", InvalidType, "value 1 is DT_FP32"),
        ("pl.printf('%f', i)", InvalidType, "value 1 is DT_INT32"),
        ("pl.printf('%x', i)", InvalidType, "value 1 is DT_INT32"),
        ("pl.printf('%p', i)", InvalidType, "takes a pointer"),
        ("pl.printf('%d', t)", InvalidType, "not a tile"),
        ("pl.printf(i)", InvalidType, "must be a string"),
        ("pl.pto_assert(i)", InvalidType, "must be DT_BOOL"),
        ("pl.pto_assert()", InvalidArgument, "`condition` is missing"),
        ("pl.pto_assert(i > 0, '%s', i)", InvalidArgument, "cannot contain"),
        ("pl.dump_data(i)", InvalidType, "must be a tile"),
        ("pl.dump_data(t, [0, 0])", InvalidArgument, "together"),
        ("pl.dump_data(x, [0], [1])", InvalidShape, "2 items"),
        ("pl.dump_data(x, [0, 0], [0, 1])", OutOfRange, "an extent"),
        ("pl.dump_data(x, workspace=x)", InvalidArgument, "only for a tile in"),
        (f"pl.dump_data({cube_tile('Left')})", InvalidTile, "must be in MemorySpace"),
    ],
)
def test_what_is_forbidden_is_refused_before_anything_prints(capsys, code, error, message):
    with pytest.raises(error, match=message):
        run(f"pl.printf('started')\n{code}", i=np.int32(1), t=RAMP, x=Tensor(RAMP))

    assert capsys.readouterr().out == ""


def printing(call):
    return f'tilelab-ir 1\nkernel "k"\ncore vector\n{call}\n'


@pytest.mark.parametrize("op", ["printf", "pto_assert False,"])
@pytest.mark.parametrize(
    "arguments, words",
    [
        *((f'"{bad}", 1', "cannot contain") for bad in ("%n", "%s", "%c", "%*d", "%.*d", "%1$d")),
        *((f'"{bad}", 1', "cannot contain") for bad in ("%ld", "%hhn", "%Lf", "%'d", "%é", "%5")),
        ('"%d%", 1', "cannot contain"),
        ('"%256d", 1', "above 255"),
        ('"%.256f", 1.0', "above 255"),
        ('"%99999999999999999999d", 1', "above 255"),
        ('"%d %d", 1', "takes 2 values, not 1"),
        ('"%d", 1, 2', "takes 1 value, not 2"),
        ('"%p", 1', "takes a pointer"),
        ('"%d", "text"', "must be"),
        ('"%d", None', "must be"),
        ('"%d", [1]', "must be"),
        ('"a\\u0000%n"', "escape that is not valid"),
    ],
)
def test_unsafe_format_in_ir_is_refused(op, arguments, words):
    with pytest.raises(tilelab.PyptoProError, match=words):
        tilelab._engine.Program(printing(f"{op} {arguments}"))


def test_widest_fields_fit(capsys):
    big = float(np.finfo(np.float32).min)

    run("pl.printf('%+255.255f|%#0255.255x', x, -1)", x=np.float32(big))

    assert capsys.readouterr().out == f"{big:+.255f}|0x{2**64 - 1:0255x}"


def test_only_the_format_is_read_as_one(capsys):
    code = "pl.pto_assert(x %2 == 5)\npl.dump_data(t, flag='%n%s')\npl.printf('a\\0b\\udc80')"

    run(code, x=np.int32(1), t=np.zeros((1, 8), np.int32))
    tilelab._engine.Program(printing('printf "|\udcff%d", 4')).launch(1, ())

    out = capsys.readouterr().out
    assert out.startswith("Assertion failed: x %2 == 5\n=== [flag] %n%s ===\n")
    assert out.endswith("a\\0b\\udc80|\ufffd4")


@pytest.mark.parametrize(
    "call, message, hint",
    [
        ("a\x1fb", "the op `a\x1fb` is not supported", None),
        ('printf "%\x1f"', "pl.printf: the format cannot contain `%\x1f`", "it takes %d"),
    ],
)
def test_control_character_does_not_split_a_message(call, message, hint):
    with pytest.raises(tilelab.PyptoProError) as caught:
        tilelab._engine.Program(printing(call))

    assert caught.value.message == message
    assert (caught.value.hint and caught.value.hint[:11]) == hint


@pytest.mark.parametrize("dumped", ["t", "t, [0, 0], [1, 2]", "x"])
def test_a_dump_waits_for_every_pipe(capsys, dumped):
    code = f"""
        t = pl.make_tile(pl.TileType(shape=[8, 8], dtype=pl.DT_INT32), addr=0)
        pl.load(t, x, [0, 0])
        pl.dump_data({dumped})
        pl.store(y, t, [0, 0])
    """

    got = run(code, x=Tensor(RAMP), y=Tensor(np.zeros_like(RAMP)))

    assert np.array_equal(got.y, RAMP)
    assert "\n0 1" in capsys.readouterr().out
