"""Ctrl-C and timeouts stop an endless kernel, whatever it does, and name its line."""

import json
import signal
import subprocess
import textwrap
import time

import numpy as np
import pytest

import tilelab
from helpers.executable import EXEC, hear_ctrl_c
from helpers.harness import define
from helpers.hosts import python, write
from tilelab import errors
from tilelab.compat.timeout import DEADLINE

PRELUDE = """
import pypto_pro.language as pl

Counts = pl.Tensor[[1, 2048], pl.DT_INT32]
WIDE = pl.TileType(shape=[192, 256], dtype=pl.DT_FP32)

@pl.vector_function
def registers(t):
    mask = pl.vf.create_mask(pattern=pl.MaskPattern.ALL, dtype=pl.DT_FP32)
    for i in pl.range(1 << 60):  # registers
        r = pl.vf.full(1.0, mask, dtype=pl.DT_FP32)  # registers
        pl.vf.store_align(t, r, mask)  # registers

@pl.vector_function(mode="simt", max_threads=2048)
def threads(x):
    while True:  # threads
        x[0, pl.simt.linear_thread_idx()] += 1  # threads

@pl.vector_function(mode="simt", max_threads=2048)
def barriers(x):
    while True:  # barriers
        pl.simt.syncthreads()  # barriers

@pl.jit()
def kernel(x: Counts):
    t = pl.make_tile(WIDE, addr=0)
"""
SIGNAL = "pipe=pl.PipeType.S, event_id"

# By name: block_dim and the code. The lines that may be named end in a comment with that name.
ENDLESS = {
    "spin": (1, "while True:  # spin\n pass"),
    "tiles": (
        1,
        "with pl.section_vector():\n pl.expands(t, 1.0)\n while True:  # tiles"
        + "\n  pl.exp(t, t)  # tiles" * 2000,
    ),
    "registers": (1, "with pl.section_vector():\n registers(t)"),
    "threads": (1, "with pl.section_vector():\n threads[2048](x)"),
    "barriers": (1, "with pl.section_vector():\n barriers[2048](x)"),
    "prints": (1, "while True:  # prints\n pl.printf('%d', 1)  # prints"),
    "dumps": (1, "with pl.section_vector():\n while True:  # dumps\n  pl.dump_data(t)  # dumps"),
    "later": (8, "while pl.get_block_idx() == 5:  # later\n pass"),
    "sync_all": (32, "while True:  # sync_all\n pl.system.sync_all()  # sync_all"),
    "pair": (
        1,
        f"""
while True:  # pair
 with pl.section_cube():  # pair
  pl.system.set_cross_core({SIGNAL}=0)  # pair
  pl.system.wait_cross_core({SIGNAL}=1)  # pair
 with pl.section_vector():  # pair
  pl.system.wait_cross_core({SIGNAL}=0)  # pair
  pl.system.set_cross_core({SIGNAL}=1)  # pair""",
    ),
}
GENEROUS_SECONDS = 10  # A whole turn of "tiles" is half a million large ops.


def source_of(name):
    return PRELUDE + textwrap.indent(ENDLESS[name][1], "    ") + "\n"


def counts():
    return np.zeros((1, 2048), np.int32)


def stop_of(launch, seconds):
    started = time.monotonic()
    with (
        tilelab.options(timeout=seconds, threads=2, ignore=tilelab.FINDING_CODES),
        pytest.raises(errors.Timeout, match=f"out of time after {seconds} s") as caught,
    ):
        launch(counts())
    assert seconds <= time.monotonic() - started < GENEROUS_SECONDS
    return caught.value.span.text


@pytest.mark.parametrize("check", ["off", "warn"])
@pytest.mark.parametrize("name", ENDLESS)
def test_timeout_names_the_line(name, check, capsys):
    launch = define(source_of(name))[ENDLESS[name][0]]

    with tilelab.options(check=check):
        # On a busy machine, a short time may be up before the loop is reached.
        assert any(stop_of(launch, seconds).endswith(f"# {name}") for seconds in (0.02, 1))


def test_timeout_stops_a_great_many_short_blocks(monkeypatch):
    monkeypatch.setenv("TILELAB_TIMEOUT", "1e-3")
    kernel = define(PRELUDE + "    x[0, 0] = 1")

    with pytest.raises(errors.Timeout) as caught:
        kernel[1 << 20](counts())

    assert caught.value.core is not None


@pytest.mark.parametrize("timeout", [60, float("inf")])
def test_launch_that_ends_in_time_is_left_alone(timeout, monkeypatch):
    monkeypatch.setenv("TILELAB_TIMEOUT", "1e-9")
    x = counts()
    loop = "    with pl.section_vector():\n     for i in pl.range(5000):\n      x[0, 0] += 1"

    with tilelab.options(timeout=timeout):
        define(PRELUDE + loop)(x)

    assert x[0, 0] == 5000


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), "soon", "1s"])
def test_timeout_must_be_a_positive_number(timeout):
    with pytest.raises(errors.InvalidArgument, match="seconds above 0"):
        tilelab.options(timeout=timeout)


@pytest.fixture
def ctrl_c():
    """Python's handler of SIGINT, on a timer."""
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    yield lambda: signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, previous)


@pytest.mark.parametrize("name", ["spin", "threads", "prints", "later"])
def test_keyboard_interrupt_names_the_line(name, ctrl_c, capsys):
    launch = define(source_of(name))[ENDLESS[name][0]]
    with tilelab.options(timeout=1e-3), pytest.raises(errors.Timeout):
        launch(counts())  # It is compiled now.

    with tilelab.options(threads=2), pytest.raises(KeyboardInterrupt, match=f"# {name}"):
        ctrl_c()
        launch(counts())


def test_exec_names_the_line(tmp_path):
    define(source_of("prints")).write_ir(tmp_path / "kernel.tlir")
    np.save(tmp_path / "x.npy", counts())
    command = [EXEC, "kernel.tlir", "x.npy"]
    pipes = {"cwd": tmp_path, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    timed = subprocess.run([*command, "--timeout=0.1"], timeout=60, **pipes)
    with subprocess.Popen(command, preexec_fn=hear_ctrl_c, **pipes) as child:
        child.stdout.read(1)
        child.send_signal(signal.SIGINT)
        _, complaint = child.communicate(timeout=60)

    assert (timed.returncode, child.returncode) == (124, -signal.SIGINT)
    assert "error[timeout]" in timed.stderr and "# prints" in timed.stderr
    assert "error[interrupted]" in complaint and "# prints" in complaint


def test_deadline_counts_the_time_that_compiling_took(monkeypatch):
    source = PRELUDE + "    time.sleep(0.3)\n    while True: pass"
    kernel = define(source, time=time)
    monkeypatch.setenv(DEADLINE, str(time.clock_gettime(time.CLOCK_MONOTONIC) + 0.3))

    with pytest.raises(errors.Timeout, match=r"after 0\.001 s"):  # The least that a launch gets.
        kernel(counts())


def run_with_timeout(folder, script, times=(1.5, 20)):
    """On a busy machine, a short time may be up before the script has printed `begun`."""
    write(folder, {"script.py": script})
    for seconds in times:
        flags = ("--timeout", seconds, "--json", "out.json")
        ran = python(folder, "-m", "tilelab", "run", *flags, "script.py")
        if ran.stdout == "begun\n":
            break
    return ran, json.loads((folder / "out.json").read_text())["error"]


def test_command_names_a_kernel_in_any_thread_though_its_error_is_swallowed(tmp_path):
    script = """
        import contextlib, threading, time
        from tilelab import _engine

        def launch():
            with contextlib.suppress(Exception):
                ir = 'tilelab-ir 1\\nkernel "k"\\ncore vector\\nagain:\\njump again'
                program = _engine.Program(ir)
                print("begun")
                program.launch(1, ())

        threading.Thread(target=launch).start()
        time.sleep(100)
    """

    ran, error = run_with_timeout(tmp_path, script)

    assert (ran.returncode, error["code"], error["place"]["text"]) == (124, "timeout", "jump again")
    assert "| jump again" in ran.stderr


def test_command_names_the_scripts_line_and_ends_its_children(tmp_path):
    script = """
        import subprocess
        subprocess.run("sleep 200 &", shell=True)  # An orphan.
        print("begun"); subprocess.run("sleep 200; :", shell=True)
    """

    ran, error = run_with_timeout(tmp_path, script)  # Either would keep the pipes open.

    assert (ran.returncode, ran.stdout, error["place"]["line"]) == (124, "begun\n", 4)
    assert "script.py:4: error[timeout]" in ran.stderr


def test_command_leaves_a_quick_script_alone(tmp_path):
    ran, error = run_with_timeout(tmp_path, "print('begun'); raise SystemExit(7)", times=[100])

    assert (ran.returncode, ran.stderr, error) == (7, "", None)


def test_command_leaves_no_orphan_as_a_zombie(tmp_path):
    script = """
        import os, subprocess, time
        orphan = int(subprocess.check_output("sleep 0.1 & echo $!", shell=True))
        while os.path.exists(f"/proc/{orphan}"):
            time.sleep(0.01)
    """

    assert run_with_timeout(tmp_path, script, times=[60])[0].returncode == 0
