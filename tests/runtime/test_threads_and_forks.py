"""Launches from several threads, and from the children of a process that has launched."""

import ast
import concurrent.futures
import gc
import itertools
import os
import signal
import sys
import threading

import numpy as np
import pytest

import tilelab
from helpers.harness import define
from helpers.hosts import KERNELS, python, write
from tilelab import errors
from tilelab.frontend.source import Source

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning")

THREADS = 4
ADD = """
    @pl.jit()
    def kernel(x: pl.Tensor[[pl.DYNAMIC, 8], pl.DT_INT32], times: pl.DT_INT64):
        row = pl.TileType(shape=[1, 8], dtype=pl.DT_INT32)
        t = pl.make_tile_group(type=row, addrs=0, mutex_ids=[0]).next()
        with pl.section_vector():
            pl.load(t, x, [pl.get_block_idx(), 0])
            for _ in pl.range(times):
                pl.add(t, t, STEP)
            pl.store(x, t, [pl.get_block_idx(), 0])
"""


def total(kernel, times=1, rows=16):
    """What each element gained, with a block for each row."""
    x = np.zeros((rows, 8), np.int32)
    with tilelab.options(threads=3):
        kernel[rows](x, times)
    (value,) = set(x.flat)
    return value


def at_once(function):
    """The results of function(0), function(1), ... on threads that often take turns."""
    start, interval = threading.Barrier(THREADS), sys.getswitchinterval()

    def run(index):
        start.wait()
        return function(index)

    sys.setswitchinterval(1e-5)
    try:
        with concurrent.futures.ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(run, range(THREADS)))
    finally:
        sys.setswitchinterval(interval)


def holds_in_child(condition):
    child = os.fork()
    if child == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(30)
            os._exit(0 if condition() else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


def test_threads_race_to_compile_the_same_kernels_and_their_own():
    shared = [define(ADD, STEP=step) for step in range(10)]

    def launch_all(index):
        own = define(ADD, STEP=100 + index)
        return [total(kernel, index + 1) for kernel in (*shared, own)]

    expected = [[step * (i + 1) for step in (*range(10), 100 + i)] for i in range(THREADS)]
    assert at_once(launch_all) == expected


def test_thread_compiles_while_a_finalizer_holds_up_another_in_the_parser():
    first, second, thresholds = define(ADD, STEP=1), define(ADD, STEP=2), gc.get_threshold()
    collections, results = itertools.count(), []

    def let_the_other_run(*_):
        if sys._getframe(1).f_code is ast.parse.__code__ and next(collections) == 6:
            results.append(pool.submit(total, second))
            concurrent.futures.wait(results, 0.1)

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        gc.callbacks.append(let_the_other_run)
        gc.set_threshold(10, 1000, 1000)
        try:
            assert total(first) == 1
        finally:
            gc.callbacks.remove(let_the_other_run)
            gc.set_threshold(*thresholds)

    assert all(result.result() == 2 for result in results)


def test_each_thread_has_its_own_options_findings_and_errors():
    kernel = define(ADD, STEP=1)

    def outcome(index):
        x = np.zeros((2, 8), np.int32 if index != 3 else np.float32)
        blocks = 2 + index  # All but the first overrun the array.
        try:
            if index < 2:
                return [(f.code, f.count) for f in tilelab.check(kernel[blocks], x, 1)]
            with tilelab.options(check="error"):
                return kernel[blocks](x, 1)
        except tilelab.FindingError as error:
            return [(f.code, f.count) for f in error.findings]
        except errors.InvalidType:
            return "refused"

    expected = [[], [("out-of-bounds", 1)] * 2, [("out-of-bounds", 2)] * 2, "refused"]
    assert at_once(lambda i: [outcome(i) for _ in range(100)]) == [[e] * 100 for e in expected]


def test_threads_share_a_record():
    kernel = define(ADD, STEP=1)

    with tilelab.record(max_launches=10) as record:
        at_once(lambda _: [total(kernel) for _ in range(10)])

    assert (len(record.launches), record.launches_left_out) == (10, 10 * THREADS - 10)


def test_python_exits_cleanly_while_a_daemon_thread_launches(tmp_path):
    script = """
        import os, sys, threading, time, numpy as np, tilelab
        from kernels import overrun

        def launch_from_deep_in_the_stack(depth):
            if depth:
                return list(map(launch_from_deep_in_the_stack, [depth - 1]))
            with tilelab.options(threads=3):
                overrun[2**20](x)

        class SlowToGo:
            def __del__(self, sleep=time.sleep, write=os.write):
                sleep(0.3); write(1, b"waited")

        x = np.zeros((8, 64), np.float32)
        tilelab.check(overrun, x)
        before = len(os.listdir("/proc/self/task"))
        threading.Thread(target=launch_from_deep_in_the_stack, args=[60], daemon=True).start()
        while len(os.listdir("/proc/self/task")) < before + 3:
            time.sleep(0.01)
        sys.resource = SlowToGo()
    """
    write(tmp_path, {"kernels.py": KERNELS, "script.py": script})

    done = python(tmp_path, "-m", "tilelab", "run", "script.py")

    assert (done.returncode, done.stdout, done.stderr) == (0, "waited", "")


def test_child_launches_although_another_thread_was_launching():
    kernel, done = define(ADD, STEP=1), threading.Event()

    def keep_launching():
        results = {total(kernel, 2000)}
        while not done.is_set():
            results.add(total(kernel, 2000))
        return results

    def launches_on_new_helpers():
        return total(kernel, 7) == 7 and len(os.listdir("/proc/self/task")) >= 3

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        results = pool.submit(keep_launching)
        children = [holds_in_child(launches_on_new_helpers) for _ in range(10)]
        done.set()

    assert all(children) and results.result() == {2000}


@pytest.mark.parametrize("owner, step", [(Source, "_parse"), (tilelab._engine, "Program")])
def test_child_compiles_what_another_thread_was_compiling(monkeypatch, owner, step):
    kernel, original = define(ADD, STEP=5), getattr(owner, step)
    inside, forked = threading.Event(), threading.Event()

    def pausing(*args):
        if not inside.is_set():
            inside.set()
            forked.wait()
        return original(*args)

    monkeypatch.setattr(owner, step, pausing)
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        result = pool.submit(total, kernel)
        inside.wait(60)
        compiled = holds_in_child(lambda: total(kernel) + total(define(ADD, STEP=1)) == 6)
        forked.set()

    assert compiled and result.result() == 5


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_take_kernels_and_return_results_findings_and_errors(tmp_path, method):
    script = f"""
        import concurrent.futures, multiprocessing, numpy as np, tilelab
        from kernels import broken, copy, overrun

        def copied(kernel, x):
            out = np.zeros_like(x)
            kernel(x, out)
            return out

        def strictly(x):
            with tilelab.options(check="error"):
                overrun(x)

        if __name__ == "__main__":
            x = np.full((8, 64), 3, np.float32)
            copied(copy, x)
            context = multiprocessing.get_context("{method}")
            with concurrent.futures.ProcessPoolExecutor(1, context) as pool:
                print(pool.submit(copied, copy, x).result().sum())
                print(pool.submit(tilelab.check, overrun, x).result()[0].code)
                print(pool.submit(strictly, x).exception().findings[0].place.text)
                print(pool.submit(broken, x).exception().span.text)
    """
    write(tmp_path, {"kernels.py": KERNELS, "script.py": script})

    done = python(tmp_path, "-m", "tilelab", "run", "script.py")

    assert done.stdout.splitlines() == [
        "1536.0",
        "out-of-bounds",
        "pl.load(t, x, [4, 0])",
        "pl.load(undefined, x, [0, 0])",
    ], done.stderr
