"""tilelab-exec, as used from a shell. TILELAB_EXEC names another build of it."""

import io
import json
import os
import resource
import signal
import struct
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pypto_pro.language as pl
import pytest

from helpers import ROOT
from helpers.executable import EXEC, VEC, X, hear_ctrl_c, spread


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
    assert "executable.py:" in refusal(overrun, status=1)

    assert "out-of-bounds" in run(f"{overrun} --check warn").stderr
    assert_holds("each.npy", X)


@pytest.mark.parametrize(
    "line, room, unsaved",
    [
        ("spread.tlir x.npy first.npy each.npy:64x32", 4096, "each.npy"),
        ("spread.tlir x.npy first.npy each.npy:4x32 --block-dim 2", 700, "found.json"),
        ("x.npy", 10, "found.json"),
    ],
)
def test_no_output_is_saved_if_the_disk_cannot_take_one(line, room, unsaved):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    np.save("first.npy", np.ones_like(X))
    Path("found.json").write_text("an earlier report")

    error = refusal(f"{line} --json found.json", preexec_fn=limit_file_size)

    assert f"cannot write {Path(unsaved).resolve()}" in error


def start_talker(*outputs):
    """It sets each output's first element, and cannot end before its output is read."""
    declared = [f"%out{i} = tensor DT_FP32, [-1, 32]" for i in range(len(outputs))]
    code = [f"setval %out{i}, 0, 7.0" for i in range(len(outputs))]
    code += ['printf "%250d", 0'] * 1000
    lines = ["tilelab-ir 1", 'kernel "talk"', *declared, "core vector", *code]
    Path("talk.tlir").write_text("\n".join(lines))
    before = folder_content()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [EXEC, "talk.tlir", *outputs]
    process = subprocess.Popen(command, pipesize=4096, preexec_fn=hear_ctrl_c, **pipes)
    process.stdout.read(1)
    return process, before


def test_outputs_are_put_back_if_a_later_one_cannot_be_replaced():
    process, before = start_talker("x.npy", "new.npy:4x32", "last.npy:4x32")
    os.mkdir("last.npy")

    error = process.communicate(timeout=60)[1]

    assert (process.returncode, folder_content()) == (2, before)
    assert b"cannot replace" in error and b"last.npy" in error


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signal_during_the_launch_changes_no_file(number):
    process, before = start_talker("x.npy", "new.npy:4x32")

    process.send_signal(number)
    process.communicate(timeout=60)

    assert (process.returncode, folder_content()) == (-number, before)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
def test_saving_runs_to_its_end_whatever_signal_comes(number):
    names = set(os.listdir())
    words = ["spread.tlir", "x.npy", "first.npy", "each.npy:50000x32", "--check=off"]

    with subprocess.Popen([EXEC, *words]) as process:
        while process.poll() is None:
            if set(os.listdir()) != names:
                process.send_signal(number)

    assert (process.returncode, set(os.listdir()) - names) == (0, {"first.npy", "each.npy"})
    assert_holds("each.npy", np.pad(X, [(0, 49996), (0, 0)]))


def test_ctrl_c_saves_the_json_and_is_still_the_cause_of_death():
    Path("spin.tlir").write_text(
        'tilelab-ir 1\nkernel "spin"\ncore vector\nprintf "."\nagain:\njump again'
    )
    with subprocess.Popen(
        [EXEC, "spin.tlir", "--json=found.json", "--timeout=60"],
        stdout=subprocess.PIPE,
        preexec_fn=hear_ctrl_c,
    ) as process:
        process.stdout.read(1)
        process.send_signal(signal.SIGINT)

    assert process.returncode == -signal.SIGINT
    assert '"interrupted"' in Path("found.json").read_text()


def test_link_that_leads_nowhere_is_kept():
    os.symlink("nowhere.npy", "link.npy")

    assert "link.npy" in refusal("copy.tlir x.npy link.npy")
    assert os.path.islink("link.npy")


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anything")
@pytest.mark.parametrize("locked", ["out/out.npy", "out"])
def test_read_only_output_is_refused(locked):
    os.mkdir("out")
    np.save("out/out.npy", -X)
    os.chmod(locked, 0o500)

    assert "cannot write" in refusal("copy.tlir x.npy out/out.npy")
    assert_holds("out/out.npy", -X)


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


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (5,), (2, 3, 4), (2, 1, 3, 1, 2, 2, 1, 3)])
def test_big_endian_fortran_array_of_any_rank_keeps_its_shape_and_values(shape, version):
    """The kernel might write to its pointer, so the array is saved again."""
    Path("keep.tlir").write_text(
        'tilelab-ir 1\nkernel "keep"\n%p = pointer DT_INT16\n%write = scalar DT_BOOL\ncore vector\n'
        "%x = make_tensor %p, [1, 1], [1, 1]\njump.unless %write, end\nsetval %x, 0, 1\nend:"
    )
    values = np.arange(300, 300 + np.prod(shape), dtype=np.int16).reshape(shape)
    Path("x.npy").write_bytes(npy_bytes(values.astype(">i2", order="F"), version))

    run("keep.tlir x.npy false")

    assert_holds("x.npy", values)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_ir_is_read_with_any_line_ends_and_a_byte_order_mark(encoding, ending):
    lines = Path("copy.tlir").read_text().splitlines()
    Path("copy.tlir").write_bytes(ending.join(lines).encode(encoding))
    Path("bad.tlir").write_bytes(ending.join([*lines, "", "typo", ""]).encode(encoding))

    run("copy.tlir x.npy out.npy")

    assert_holds("out.npy", X)
    assert f"<ir>:{len(lines) + 2}:" in refusal("bad.tlir", status=1)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_ir_in_utf_16_is_refused_by_name(encoding):
    Path("copy.tlir").write_bytes(Path("copy.tlir").read_text().encode(encoding))

    assert "UTF-16" in refusal("copy.tlir x.npy out.npy", status=1)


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
    "empty": (b"", "it is empty"),
    "text": (b"1.0,2.0\n", "not a .npy file"),
    "part of the magic": (b"\x93NU", "cut off"),
    "archive": (b"PK\x03\x04", ".npz"),
    "future": (b"\x93NUMPY\x04\x00\0\0\0\0", "version"),
    "no length": (b"\x93NUMPY\x02\x00\0\0", "cut off"),
    "huge header": (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{", "cut off"),
    "short data": (npy_bytes(X)[:-1], "cut off"),
    "two arrays": (npy_bytes(X) * 2, "too long"),
    "objects": (npy_bytes(X.astype(object)), "Python objects"),
    "complex": (npy_bytes(X.astype(complex)), "complex numbers"),
    "strings": (npy_bytes(X.astype(str)), "strings"),
    "dates": (npy_bytes(np.zeros(4, "M8[s]")), "not booleans, integers or real floats"),
    "long double": (npy_bytes(X.astype(np.longdouble)), "takes DT_FP32"),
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


@pytest.mark.parametrize(
    "array, cause",
    [(X.astype(np.float64), "DT_FP32"), (X[:2], "[2, 32]"), (X[:0], "[0, 32]"), (X[0, 0], "[]")],
)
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
        ("--json copy.tlir x.npy out.npy", 2, "--json would replace copy.tlir"),
        ("copy.tlir x.npy out.npy --json x.npy", 2, "--json would replace x.npy"),
        ("copy.tlir x.npy out --json ./out", 2, "--json would replace the array"),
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


@pytest.mark.parametrize("name", ["kernel.py", "notes.txt", "Makefile"])
def test_json_does_not_replace_a_file_of_another_kind(name):
    Path(name).write_text("the only copy")

    assert f"--json would replace {name}" in refusal(f"--json {name} copy.tlir x.npy out.npy")


def test_json_replaces_an_earlier_report_of_any_name():
    Path("report").touch()
    run("--json report copy.tlir x.npy out.npy")
    run("--json report copy.tlir x.npy out.npy --block-dim 2")

    assert "core-race" in Path("report").read_text()


def test_printing_to_a_full_disk_fails_the_run():
    @pl.jit()
    def chatty(x: pl.Tensor[[4, 32], pl.DT_FP32]):
        with pl.section_vector():
            x[0, 0] = 7.0
            pl.printf("done\n")

    chatty.write_ir("chatty.tlir")
    with open("/dev/full", "w") as full:
        done = subprocess.run([EXEC, "chatty.tlir", "x.npy"], stdout=full, stderr=subprocess.PIPE)

    assert done.returncode == 2 and b"cannot write what the kernel printed" in done.stderr
    assert_holds("x.npy", X)


@pytest.fixture
def narrowing():
    """A kernel that casts `big.npy`, which FP16 cannot hold, or `x.npy`, which it can."""

    @pl.jit(auto_mutex=True)
    def narrow(x: pl.Tensor[[4, 32], pl.DT_FP32], out: pl.Tensor[[4, 32], pl.DT_FP16]):
        wide_type = pl.TileType(shape=[4, 32], dtype=pl.DT_FP32, target_memory=VEC)
        half_type = pl.TileType(shape=[4, 32], dtype=pl.DT_FP16, target_memory=VEC)
        wide = pl.make_tile_group(type=wide_type, addrs=0, mutex_ids=[0])
        half = pl.make_tile_group(type=half_type, addrs=2048, mutex_ids=[1])
        with pl.section_vector():
            pl.load(wide.current(), x, [0, 0])
            pl.cast(half.current(), wide.current(), mode=pl.RoundMode.CAST_RINT)
            pl.store(out, half.current(), [0, 0])

    np.save("big.npy", np.full_like(X, 1e6))
    np.save("out.npy", X.astype(np.float16))
    Path("narrow.tlir").write_text(narrow.ir(X, X.astype(np.float16)))
    Path("windows.txt").write_text("# Probed.\r\ncast-saturation=none\r\n", "utf-16")


@pytest.mark.usefixtures("narrowing")
@pytest.mark.parametrize(
    "variable, options, choice, value",
    [
        ("", "", "finite", 65504),
        ("", "--assume cast-saturation=none", "none", np.inf),
        ("", "--assume windows.txt --assume ne-nan=false", "none", np.inf),
        ("", "--assume windows.txt --assume cast-saturation=all", "all", 65504),
        ("windows.txt", "--check off", "none", np.inf),
        ("cast-saturation=none", "--assume cast-saturation=finite", "finite", 65504),
    ],
)
def test_an_assumption_is_chosen_and_listed(monkeypatch, variable, options, choice, value):
    monkeypatch.setenv("TILELAB_ASSUME", variable)

    done = run(f"{options} --json report.json narrow.tlir big.npy out.npy")

    assert (np.load("out.npy") == value).all()
    (line,) = done.stderr.splitlines()
    assert f"assumed cast-saturation={choice}: " in line
    (entry,) = json.loads(Path("report.json").read_text())["assumptions"]
    assert (entry["name"], entry["choice"]) == ("cast-saturation", choice)


@pytest.mark.usefixtures("narrowing")
def test_a_run_that_meets_no_contested_value_lists_nothing():
    assert run("--assume windows.txt --json report.json narrow.tlir x.npy out.npy").stderr == ""
    assert not json.loads(Path("report.json").read_text()).get("assumptions")


@pytest.mark.usefixtures("narrowing")
@pytest.mark.parametrize(
    "options, message",
    [
        ("--assume cast=none", "no assumption"),
        ("--assume cast-saturation=on", "must be finite, all or none"),
        ("--assume missing.txt", "No such file"),
        ("--assume windows.txt --json windows.txt", "windows.txt"),
    ],
)
def test_bad_choices_are_refused(options, message):
    assert message in refusal(f"{options} narrow.tlir big.npy out.npy")
