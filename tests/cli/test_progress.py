"""A long launch shows its progress on a terminal, and only there."""

import contextlib
import os
import pty
import re
import runpy
import subprocess
import sys

from helpers.executable import EXEC

SCRIPT = """
import pypto_pro.language as pl

@pl.jit()
def slow(nanoseconds: pl.DT_INT64):
    with pl.section_vector():
        end = pl.get_cycle() + nanoseconds
        while pl.get_block_idx() == 2 and pl.get_cycle() < end:
            pass

if __name__ == "__main__":
    slow[3](1000)
    slow[3](3_000_000_000)
"""


def read_to_end(descriptor):
    text = b""
    with contextlib.suppress(OSError):  # How a terminal says that its writer has gone.
        while chunk := os.read(descriptor, 4096):
            text += chunk
    os.close(descriptor)
    return text


def test_progress_is_one_line_that_is_erased(tmp_path):
    script, ir = tmp_path / "slow.py", tmp_path / "slow.tlir"
    script.write_text(SCRIPT)
    runpy.run_path(str(script))["slow"].write_ir(ir)
    python, command = [sys.executable, script], [EXEC, "--block-dim", "3", ir, "3000000000"]
    line = rb"(\rtilelab: 2 of 3 blocks done, \d+ s\x1b\[K)+\r\x1b\[K"
    environment = os.environ | {"TERM": "xterm", "TILELAB_THREADS": "1"}

    runs = []
    for words, channel, expected in [
        (python, pty.openpty, line),
        (command, pty.openpty, line),
        (command, os.pipe, b""),
    ]:
        reader, writer = channel()
        runs.append((subprocess.Popen(words, stderr=writer, env=environment), reader, expected))
        os.close(writer)

    for process, reader, expected in runs:
        text = read_to_end(reader)
        assert process.wait() == 0, text
        assert re.fullmatch(expected, text)
