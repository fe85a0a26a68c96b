"""tilelab-exec, as used from a shell. TILELAB_EXEC names another build of it."""

import io
import os
import resource
import struct
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pypto_pro.language as pl
import pytest

ROOT = Path(__file__).parents[1]
EXEC = ROOT / os.environ.get("TILELAB_EXEC", "build/dev/tilelab-exec")
VEC = pl.MemorySpace.Vec
X = np.random.default_rng(0).standard_normal((4, 32), np.float32)


def copy_ir(dtype, example):
    @pl.jit(auto_mutex=True)
    def copy(x: pl.Tensor[[4, 32], dtype], out: pl.Tensor[[4, 32], dtype]):
        tile_type = pl.TileType(shape=[4, 32], dtype=dtype, target_memory=VEC)
        tiles = pl.make_tile_group(type=tile_type, addrs=0, mutex_ids=[0])
        with pl.section_vector():
            pl.load(tiles.current(), x, [0, 0])
            pl.store(out, tiles.current(), [0, 0])

    return copy.ir(example, example.copy())


def above_ir(dtype, example):
    @pl.jit(auto_mutex=True)
    def above(x: pl.Tensor[[1, 256], dtype], limit: dtype, bits: pl.Tensor[[1, 32], pl.DT_UINT8]):
        data_type = pl.TileType(shape=[1, 256], dtype=dtype, target_memory=VEC)
        mask_type = pl.TileType(shape=[1, 32], dtype=pl.DT_UINT8, target_memory=VEC)
        data = pl.make_tile_group(type=data_type, addrs=0, mutex_ids=[0])
        mask = pl.make_tile_group(type=mask_type, addrs=2048, mutex_ids=[1])
        with pl.section_vector():
            pl.load(data.current(), x, [0, 0])
            pl.gt(mask.current(), data.current(), limit)
            pl.store(bits, mask.current(), [0, 0])

    return above.ir(example, 0, np.zeros((1, 32), np.uint8))


@pl.jit(auto_mutex=True)
def spread(
    x: pl.Tensor[[4, 32], pl.DT_FP32],
    first: pl.Tensor[[4, 32], pl.DT_FP32],
    each: pl.Tensor[[pl.DYNAMIC, 32], pl.DT_FP32],
):
    """Block 0 copies x to `first`, and every block copies it to its own rows of `each`."""
    tile_type = pl.TileType(shape=[4, 32], dtype=pl.DT_FP32, target_memory=VEC)
    tiles = pl.make_tile_group(type=tile_type, addrs=0, mutex_ids=[0])
    with pl.section_vector():
        pl.load(tiles.current(), x, [0, 0])
        if pl.get_block_idx() == 0:
            pl.store(first, tiles.current(), [0, 0])
        pl.store(each, tiles.current(), [pl.get_block_idx() * 4, 0])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TILELAB_CHECK", raising=False)
    np.save("x.npy", X)
    Path("copy.tlir").write_text(copy_ir(pl.DT_FP32, X))
    Path("spread.tlir").write_text(spread.ir(X, X.copy(), X.copy()))


def run(line, status=0, **options):
    done = subprocess.run(
        [EXEC, *line.split()], capture_output=True, errors="replace", timeout=60, **options
    )
    assert done.returncode == status, done.stderr
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr
    return done


def folder_content():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def refusal(line, status=2, **options):
    """The error text of a command that must fail and leave every file as it was."""
    before = folder_content()
    done = run(line, status, **options)
    assert folder_content() == before
    assert done.stdout == ""
    return done.stderr


def assert_holds(path, expected):
    np.testing.assert_array_equal(np.load(path), expected, strict=True)


def npy_bytes(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(header, data=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


def with_fields(descr="'<f4'", order="False", shape="(4, 32)"):
    header = f"{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}}}\n"
    return with_header(header, X.tobytes())


def test_missing_output_of_4_bit_elements_is_created_as_bytes():
    @pl.jit()
    def copy(x: pl.Tensor[[4, 64], pl.DT_FP4E2M1], out: pl.Tensor[[4, 64], pl.DT_FP4E2M1]):
        tile_type = pl.TileType(shape=[4, 64], dtype=pl.DT_FP4E2M1)
        tile = pl.make_tile_group(type=tile_type, addrs=0, mutex_ids=[0]).next()
        with pl.section_vector():
            pl.load(tile, x, [0, 0])
            pl.store(out, tile, [0, 0])

    pairs = np.arange(128, dtype=np.uint8).reshape(4, 32)
    np.save("pairs.npy", pairs)
    copy.write_ir("pairs.tlir")

    run("pairs.tlir pairs.npy out.npy")

    assert_holds("out.npy", pairs)


def test_missing_output_is_created_and_inputs_are_left_alone():
    before = os.stat("x.npy")

    done = run("copy.tlir x.npy out.npy", umask=0o027)

    assert_holds("out.npy", X)
    assert done.stdout == done.stderr == ""
    assert os.stat("x.npy").st_ino == before.st_ino
    assert os.stat("out.npy").st_mode & 0o777 == 0o640


def test_dynamic_output_takes_its_shape_from_the_command_and_starts_as_zeros():
    assert "each.npy:64x128" in refusal("spread.tlir x.npy first.npy each.npy")

    run("spread.tlir x.npy first.npy each.npy:12x32 --block-dim 2 --threads=2 --isa baseline")

    assert_holds("each.npy", np.vstack([X, X, np.zeros_like(X)]))
    assert "another shape" in refusal("spread.tlir x.npy first.npy each.npy:8x32")


def test_existing_output_keeps_its_other_values_its_permissions_and_links_to_it():
    np.save("each.npy", np.ones((8, 32), np.float32))
    os.chmod("each.npy", 0o604)
    os.symlink("each.npy", "link.npy")

    run("spread.tlir x.npy first.npy link.npy")

    assert_holds("each.npy", np.vstack([X, np.ones_like(X)]))
    assert os.stat("each.npy").st_mode & 0o777 == 0o604
    assert os.path.islink("link.npy")


def test_file_named_twice_is_one_array():
    @pl.jit(auto_mutex=True)
    def halves(
        x: pl.Tensor[[4, 32], pl.DT_FP32],
        top: pl.Tensor[[8, 32], pl.DT_FP32],
        bottom: pl.Tensor[[8, 32], pl.DT_FP32],
    ):
        tile_type = pl.TileType(shape=[4, 32], dtype=pl.DT_FP32, target_memory=VEC)
        tiles = pl.make_tile_group(type=tile_type, addrs=0, mutex_ids=[0])
        with pl.section_vector():
            pl.load(tiles.current(), x, [0, 0])
            pl.store(top, tiles.current(), [0, 0])
            pl.store(bottom, tiles.current(), [4, 0])

    twice = np.vstack([X, X])
    Path("halves.tlir").write_text(halves.ir(X, twice, twice))

    run("halves.tlir x.npy out.npy ./out.npy")

    assert_holds("out.npy", twice)


def test_finding_warns_or_fails_without_saving(monkeypatch):
    overrun = "spread.tlir x.npy first.npy each.npy:4x32 --block-dim 2"
    assert "out-of-bounds" in refusal(f"{overrun} --check error", status=1)
    monkeypatch.setenv("TILELAB_CHECK", "error")
    assert "test_exec.py" in refusal(overrun, status=1)

    assert "out-of-bounds" in run(f"{overrun} --check warn").stderr
    assert_holds("each.npy", X)


def test_no_output_is_saved_if_one_cannot_be():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    np.save("first.npy", np.ones_like(X))

    error = refusal("spread.tlir x.npy first.npy each.npy:64x32", preexec_fn=limit_file_size)

    assert "cannot write" in error and "each.npy" in error


@pytest.mark.parametrize(
    "dtype, values, word, limit",
    [
        (pl.DT_FP32, np.linspace(-1, 1, 256, dtype=np.float32), "-0.25", -0.25),
        (pl.DT_FP32, np.linspace(-9, 9, 256, dtype=np.float32), "3", 3),
        (pl.DT_INT32, np.arange(256, dtype=np.int32), "010", 10),
        (pl.DT_INT32, np.arange(256, dtype=np.int32), "0x10", 16),
        (pl.DT_INT64, np.arange(256) - 2**62, str(9 - 2**62), 9 - 2**62),
        (pl.DT_UINT64, ~np.arange(256, dtype=np.uint64), str(2**64 - 9), 2**64 - 9),
    ],
)
def test_scalar_arrives_exactly(dtype, values, word, limit):
    np.save("x.npy", values[None])
    Path("above.tlir").write_text(above_ir(dtype, values[None]))

    run(f"above.tlir x.npy {word} bits.npy")

    expected = [value > limit for value in values.tolist()]
    assert_holds("bits.npy", np.packbits([expected], axis=1, bitorder="little"))


@pytest.mark.parametrize("word, status", [("3x", 2), (str(2**64), 2), ("0.5", 1), (str(2**40), 1)])
def test_bad_scalar_is_refused_by_name(word, status):
    values = np.zeros((1, 256), np.int32)
    np.save("x.npy", values)
    Path("above.tlir").write_text(above_ir(pl.DT_INT32, values))

    assert "limit" in refusal(f"above.tlir x.npy {word} bits.npy", status)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(npy_bytes(X, (2, 0)), id="version 2"),
        pytest.param(npy_bytes(X, (3, 0)), id="version 3"),
        pytest.param(npy_bytes(np.asfortranarray(X)), id="fortran"),
        pytest.param(npy_bytes(np.asfortranarray(X.astype(">f4"))), id="big-endian fortran"),
        pytest.param(
            with_header('{"shape":(4L,32L,),"fortran_order":False,"descr":"<f4"}', X.tobytes()),
            id="another writer",
        ),
    ],
)
def test_every_spelling_of_an_array_is_read(content):
    Path("x.npy").write_bytes(content)
    Path("out.npy").write_bytes(content)

    run("copy.tlir x.npy out.npy")

    assert_holds("out.npy", X)


@pytest.mark.parametrize(
    "dtype, host_type",
    [
        (pl.DT_BF16, ml_dtypes.bfloat16),
        (pl.DT_FP8E4M3FN, ml_dtypes.float8_e4m3fn),
        (pl.DT_FP8E5M2, ml_dtypes.float8_e5m2),
        (pl.DT_HF8, np.uint8),
        (pl.DT_FP16, np.float16),
        (pl.DT_INT8, np.int8),
    ],
)
def test_narrow_types_keep_their_bits(dtype, host_type):
    values = np.abs(X * 30).astype(host_type)
    np.save("x.npy", values)
    Path("copy.tlir").write_text(copy_ir(dtype, values))

    run("copy.tlir x.npy out.npy")

    assert np.load("out.npy").view(host_type).tolist() == values.tolist()


BAD_FILES = {
    "empty": (b"", "not a .npy file"),
    "archive": (b"PK\x03\x04", ".npz"),
    "future": (b"\x93NUMPY\x04\x00\0\0\0\0", "version"),
    "no length": (b"\x93NUMPY\x02\x00\0\0", "cut off"),
    "huge header": (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{", "cut off"),
    "short data": (npy_bytes(X)[:-1], "cut off"),
    "two arrays": (npy_bytes(X) * 2, "too long"),
    "objects": (with_fields(descr="'|O'"), "not booleans, integers or real floats"),
    "records": (with_fields(descr="[('a', '<f4')]"), "structured"),
    "empty items": (with_fields(descr="'|V0'"), "malformed"),
    "untyped": (with_fields(descr="'|V4'"), "takes DT_FP32"),
    "bad order": (with_fields(order="1"), "malformed"),
    "negative": (with_fields(shape="(-4, 32)"), "malformed"),
    "long number": (with_fields(shape=f"({'9' * 30},)"), "malformed"),
    "wrapping size": (with_fields(shape=f"({2**62 + 4}, 32)"), "too large"),
    "terabytes": (with_fields(shape=f"({2**40},)"), "cut off"),
    "deep": (with_fields(shape=str((1,) * 40)), "dimensions"),
    "key twice": (with_header("{'shape': (), 'shape': (), 'descr': '<f4'}"), "malformed"),
    "key missing": (with_header("{'shape': (), 'descr': '<f4'}"), "malformed"),
    "open string": (with_header("{'descr': '<f4"), "malformed"),
    "open shape": (with_header("{'shape': (1,"), "malformed"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_file_is_refused_with_its_name_and_the_cause(name):
    content, cause = BAD_FILES[name]
    Path("x.npy").write_bytes(content)

    error = refusal("copy.tlir x.npy out.npy")

    assert "x.npy" in error and cause in error


@pytest.mark.parametrize("array, cause", [(X.astype(np.float64), "DT_FP32"), (X[:2], "shape")])
def test_array_that_does_not_suit_its_parameter_is_refused(array, cause):
    np.save("x.npy", array)

    assert cause in refusal("copy.tlir x.npy out.npy", status=1)


@pytest.mark.parametrize(
    "line, status, cause",
    [
        ("", 2, "usage:"),
        ("copy.tlir x.npy", 2, "out: DT_FP32 [4, 32], written"),
        ("missing.tlir", 2, "cannot read missing.tlir"),
        ("x.npy copy.tlir", 1, "cannot load x.npy"),
        ("copy.tlir missing.npy out.npy", 2, "cannot read missing.npy"),
        ("copy.tlir . out.npy", 2, "not a regular file"),
        ("copy.tlir x.npy missing/out.npy", 2, "missing/out.npy"),
        (f"copy.tlir x.npy out.npy:{2**63}x{2**63}", 2, "too large"),
        ("copy.tlir x.npy out.npy --fast", 2, "unknown option --fast"),
        ("copy.tlir x.npy out.npy --threads", 2, "needs a value"),
        ("copy.tlir x.npy out.npy --check=loud", 2, "loud"),
        ("copy.tlir x.npy out.npy --block-dim 0", 2, "positive integer"),
    ],
)
def test_bad_command_is_refused(line, status, cause):
    assert cause in refusal(line, status)


def test_help_and_version():
    assert "--block-dim" in run("--help").stdout
    version = run("--version").stdout.split()[1]
    assert f'version = "{version}"' in (ROOT / "pyproject.toml").read_text()
