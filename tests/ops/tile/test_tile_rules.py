"""What the verifier refuses, with the author's line and names, before anything is written."""

import numpy as np
import pytest

from helpers.harness import define
from tilelab import errors

KERNEL = """
@pl.jit({options})
def kernel(out: pl.Tensor[[8, 64], pl.DT_FP32], n: pl.DT_INT64):
    with pl.section_vector():
        a, b, m = tile(0x0), tile(0x1000), tile(0x2000, [8, 32], pl.DT_UINT8)
        pl.load(a, out, [0, 0])
        pl.gt(m, a, 0)
        pl.select(a, m, a, 7, a)
        {early_store}
        {setup}
        {line}

def tile(addr, shape=(8, 64), dtype=pl.DT_FP32, space=pl.MemorySpace.Vec, layout=None, valid=None):
    tile_type = pl.TileType(shape, dtype, space, valid, layout)
    return pl.make_tile_group(type=tile_type, addrs=addr, mutex_ids=[0]).next()
"""

F32 = "pl.TileType(shape=[8, 64], dtype=pl.DT_FP32)"
L1 = "t = tile(0, [8, 64], pl.DT_FP32, pl.MemorySpace.Mat)"
COLUMN_MAJOR = "t = tile(0x4000, [8, 64], pl.DT_FP32, pl.MemorySpace.Vec, pl.DN)"
NARROW = "t = tile(0x4000, [8, 64], pl.DT_FP32, pl.MemorySpace.Vec, None, [8, 60])"
GROUP = f"g = pl.make_tile_group(type={F32}, addrs=0x4000, mutex_ids=[1, 2])"


def launch(setup, line, *, early_store=True, options="", n=0):
    store = "pl.store(out, a, [0, 0])" if early_store else "pass"
    kernel = define(
        KERNEL.format(options=options, early_store=store, setup=setup or "pass", line=line)
    )
    out = np.zeros((8, 64), np.float32)
    with pytest.raises(errors.PyptoProError) as caught:
        kernel(out, n)
    assert not out.any()
    return caught.value


@pytest.mark.parametrize(
    ("setup", "line", "kind", "words"),
    [
        (L1, "pl.gt(m, t, 0)", "InvalidTile", "`t` is in memory space Mat"),
        (L1, "pl.gt(m, a, t)", "InvalidTile", "rhs must be in MemorySpace.Vec"),
        (L1, "pl.gt(t, a, b)", "InvalidTile", "out must be in MemorySpace.Vec"),
        (L1, "pl.select(a, t, a, b, b)", "InvalidTile", "mask must be in"),
        (L1, "pl.select(a, m, a, b, t)", "InvalidTile", "tmp must be in"),
        (COLUMN_MAJOR, "pl.gt(m, t, 0)", "InvalidFormat", "`t` has layout DN"),
        (COLUMN_MAJOR, "pl.gt(t, a, 0)", "InvalidFormat", "out must be row-major"),
        (
            "t = tile(0x4000, [8, 64], pl.DT_INT32)",
            "pl.gt(m, a, t)",
            "InvalidType",
            "`t` is DT_INT32",
        ),
        ("t = tile(0x4000, [8, 64], pl.DT_HF8)", "pl.gt(m, t, t)", "InvalidType", "dtype DT_HF8"),
        ("t = tile(0x4000, [8, 64], pl.DT_BOOL)", "pl.eq(m, t, 0)", "InvalidType", "dtype DT_BOOL"),
        ("t = tile(0x4000, [8, 128])", "pl.gt(m, a, t)", "InvalidShape", "`t` is [8, 128]"),
        ("t = tile(0x4000, [4, 64])", "pl.select(t, m, a, b, b)", "InvalidShape", "one shape"),
        (NARROW, "pl.gt(m, a, t)", "InvalidShape", "that of `t` is [8, 60]"),
        (NARROW, "pl.select(t, m, a, 0, b)", "InvalidShape", "valid shape of `t`"),
        (
            "t = tile(0x4000, [7, 32], pl.DT_UINT8)",
            "pl.gt(t, a, b)",
            "InvalidShape",
            "`t` is too small",
        ),
        (
            "t = tile(0x4000, [2, 8])",
            "pl.select(a, t, a, b, b)",
            "InvalidShape",
            "need 8 rows of 8",
        ),
        ("t = tile(0x4000, [8, 264])", "pl.gt(m, t, 0)", "InvalidShape", "need 8 rows of 33 bytes"),
        ("pl.set_validshape(a, [3, 64])", "pl.gt(m, a, b)", "InvalidShape", "`a` is [3, 64]"),
        ("", "pl.gt(m, 0, a)", "InvalidType", "`lhs` must be a tile, not 0"),
        ("", "pl.gt(m, a, out)", "InvalidType", "not a tensor (`out`)"),
        ("", "pl.gt(m, a, '1')", "InvalidType", "a scalar or a tile"),
        ("", "pl.gt(m, a, 2**64)", "OutOfRange", "64 bits"),
        ("", "pl.gt(m, a)", "InvalidArgument", "`rhs` is missing"),
        ("", "pl.select(a, m, a, b)", "InvalidArgument", "`tmp` is missing"),
        ("", "pl.gt(m, a, b, mode=1)", "InvalidArgument", "unexpected keyword argument `mode`"),
        (GROUP, "pl.gt(m, g, 0)", "InvalidType", ".next()"),
        (GROUP, "t = g[2]", "OutOfRange", "must be in 0..1"),
        ("", f"t = pl.make_tile({F32}, addr=0x4010)", "InvalidArgument", "0x4010 is not aligned"),
        ("", f"t = pl.make_tile({F32}, addr=248 * 1024 - 2016)", "OutOfRange", "outside the Vec"),
        ("", f"t = pl.make_tile({F32}, addr=-32)", "OutOfRange", "-0x20"),
        ("", f"t = pl.make_tile({F32}, addr=2**63 - 32)", "OutOfRange", "outside the Vec"),
        ("", f"t = pl.make_tile({F32}, addr=n)", "InvalidType", "a constant integer"),
        (
            "",
            f"g = pl.make_tile_group(type={F32}, addrs=0x3D800, depth=2)",
            "OutOfRange",
            "0x3e000",
        ),
        ("", f"g = pl.make_tile_group(type={F32}, addrs=0, mutex_ids=[32])", "OutOfRange", "0..31"),
        ("", f"g = pl.make_tile_group(type={F32}, addrs=0)", "InvalidArgument", "needs a depth"),
        ("", f"g = pl.make_tile_group(type={F32}, addrs=[0], depth=2)", "InvalidShape", "2 items"),
        (
            "",
            "t = pl.TileType(shape=[8, 4], dtype=pl.DT_FP32)",
            "InvalidShape",
            "declare 8 columns",
        ),
        ("", "t = pl.TileType(shape=[4, 1], dtype=pl.DT_FP32)", "InvalidShape", "declare 8 rows"),
        ("", "t = pl.TileType(shape=[2, 8, 8], dtype=pl.DT_FP32)", "InvalidShape", "must be 2D"),
        ("", "t = pl.TileType(shape=[0, 8], dtype=pl.DT_FP32)", "OutOfRange", "is 0"),
        ("", "t = pl.TileType(shape=[512, 128], dtype=pl.DT_FP32)", "OutOfRange", "262144 bytes"),
        ("", "pl.set_validshape(a, [9, 64])", "OutOfRange", "must be in 1..8"),
        ("", "pl.load(a, out, [0])", "InvalidShape", "2 dimensions"),
        ("", "pl.load(a, out, [0, 0.5])", "InvalidType", "an integer"),
        ("", "pl.load(m, out, [0, 0])", "InvalidType", "one width"),
        ("", "pl.load(out, a, [0, 0])", "InvalidType", "`dst_tile` must be a tile"),
        (
            "",
            "pl.store(out, a, [0, 0], order=[1, 0])",
            "InvalidArgument",
            "order must be ascending",
        ),
    ],
)
def test_refused_before_the_launch(setup, line, kind, words):
    error = launch(setup, line)

    assert isinstance(error, getattr(errors, kind))
    assert isinstance(error, errors.ParserSyntaxError)
    assert words in str(error)
    assert (error.span.line, error.span.text) == (10, line)


@pytest.mark.parametrize(
    ("setup", "line", "n", "words"),
    [
        ("pl.set_validshape(a, [n, 64])", "pl.gt(m, a, b)", 3, "valid shape of `a` is [3, 64]"),
        (
            "t = tile(0x4000, [16, 64]); pl.set_validshape(t, [n, 8])",
            "pl.gt(m, t, 0)",
            9,
            "too small",
        ),
        (GROUP, "t = g[n]", 2, "index 2 is outside `g`"),
        (GROUP, "t = g[n]", -1, "index -1 is outside `g`"),
        ("", "k = 8 // n", 0, "division by zero"),
    ],
)
def test_refused_when_only_the_run_can_tell(setup, line, n, words):
    error = launch(setup, line, early_store=False, n=n)

    assert words in str(error)
    assert (error.span.text, error.core) == (line, "vector core 0")


@pytest.mark.parametrize("arch", ["a2", "a3", "A3"])
def test_older_chips_are_refused(arch):
    error = launch("", "pass", options=f"arch={arch!r}")

    assert isinstance(error, errors.NotSupported)
    assert "A2 and A3" in error.message


def test_error_in_a_helper_shows_its_caller():
    error = launch("", "t = tile(0x4001)")

    assert error.span.text.startswith("return pl.make_tile_group")
    assert error.span.caller.text == "t = tile(0x4001)"
    assert "called from" in str(error)


def test_vector_op_in_a_cube_section_is_refused():
    kernel = define(f"""
        @pl.jit()
        def kernel(x: pl.Tensor[[8, 64], pl.DT_FP32]):
            t = pl.make_tile({F32}, addr=0)
            with pl.section_cube():
                pl.gt(t, t, 0)
    """)

    with pytest.raises(errors.InvalidOperation, match="section_vector"):
        kernel(np.zeros((8, 64), np.float32))
