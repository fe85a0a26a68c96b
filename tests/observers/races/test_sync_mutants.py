"""Correct kernels, each with one of its syncs removed or misdirected. Every mutant is caught."""

import random
import re

import numpy as np
import pytest

from helpers.checking import codes, may_hang, ramp

FLAGS = """
    tiles = pl.make_tile_group(type=pl.TileType([8, 64], pl.DT_FP32), addrs=0, depth=2)
    for k in pl.range(2):
        src(MTE3, MTE2, k)
    for i in pl.range(8):
        t = tiles.next()
        dst(MTE3, MTE2, i % 2)
        pl.load(t, x, [8 * i, 0])
        src(MTE2, V, i % 2)
        dst(MTE2, V, i % 2)
        pl.add(t, t, t)
        src(V, MTE3, i % 2)
        dst(V, MTE3, i % 2)
        pl.store(y, t, [8 * i, 0])
        src(MTE3, MTE2, i % 2)
    dst(MTE3, MTE2, 0)
    dst(MTE3, MTE2, 1)
"""
LOCKS = """
    a, b = bare(0), bare(2048)
    for i in pl.range(8):
        lock(MTE2, 0)
        pl.load(a, x, [8 * i, 0])
        unlock(MTE2, 0)
        lock(V, 0)
        lock(V, 1)
        pl.add(b, a, a)
        unlock(V, 1)
        unlock(V, 0)
        lock(MTE3, 1)
        pl.store(y, b, [8 * i, 0])
        unlock(MTE3, 1)
"""
# Each stage has a group of its own on the shared bytes, so that every id is needed.
AUTO_MUTEX = """
    loaded = slots(0, [0, 1])
    inputs = slots(0, [0, 1])
    outputs = slots(4096, [2, 3])
    stored = slots(4096, [2, 3])
    for i in pl.range(8):
        pl.load(loaded.next(), x, [8 * i, 0])
        a = inputs.next()
        pl.add(outputs.next(), a, a)
        pl.store(y, stored.next(), [8 * i, 0])
"""
BARRIERS = """
    t = bare(0, 32)
    pl.load(t, x, [32 * me, 0])
    pl.system.bar_all()
    pl.store(y, t, [32 * me, 0])
    pl.system.sync_all(core_type=AIV_ONLY)
    pl.load(t, y, [32 * (1 - me), 0])
    pl.system.sync_all(core_type=AIV_ONLY)
    pl.store(y, t, [32 * me, 0])
    pl.system.bar_mte3()
    pl.store(y, t, [32 * me, 0], atomic=AtomicAdd)
    pl.system.bar_all()
    pl.add(t, t, t)
    pl.system.bar_all()
    pl.store(x, t, [32 * me, 0])
"""
# The cube counts up an element for each vector core, which copies it.
EVENTS = """
    t = slots(0, [0], 1, 8).next()
    for i in pl.range(4):
        wait(MTE2, 0)
        pl.load(t, x, [me, 0])
        post(MTE2, 1)
        pl.store(y, t, [me, 8 * i])
"""
EVENTS_CUBE = """
    for i in pl.range(4):
        x[0, 0] = x[0, 0] + 1
        x[1, 0] = x[1, 0] + 1
        pl.system.dcci(x)
        post(S, 0)
        wait(S, 1)
"""
EXCHANGE = """
    mine, theirs = slots(0, [0], 32).next(), slots(8192, [1], 32).next()
    pl.load(mine, x, [32 * me, 0])
    pl.store(y, mine, [32 * me, 0])
    post(MTE3, 0, MODE)
    wait(MTE2, 0, MODE)
    pl.load(theirs, y, [32 * (1 - me), 0])
    post(MTE2, 1, MODE)
    wait(MTE3, 1, MODE)
    pl.store(y, mine, [32 * me, 0], atomic=AtomicAdd)
"""
KERNELS = {
    "flags": (FLAGS, None, 1),
    "locks": (LOCKS, None, 1),
    "auto_mutex": (AUTO_MUTEX, None, 1),
    "barriers": (BARRIERS, None, 2),
    "subblock events": (EXCHANGE.replace("MODE", "INTER_SUBBLOCK"), "pass", 1),
    "block events": (EXCHANGE.replace("MODE", "INTER_BLOCK"), None, 2),
    "cube events": (EVENTS, EVENTS_CUBE, 1),
}
SYNC = re.compile(r" *(src|dst|lock|unlock|post|wait|pl\.system\.\w+)\(")


def mutants_of_line(line, rng, on_cube):
    """A sync on S would hold up the whole core, and so could do for the right one."""
    if ids := re.fullmatch(r" *\w+ = slots\(\d+, \[(\d), (\d)\]\)", line):
        for slot in (1, 2):
            yield line[: ids.start(slot)] + str(rng.randrange(4, 32)) + line[ids.end(slot) :]
        yield line[: ids.start(1)] + f"{ids[2]}, {ids[1]}" + line[ids.end(2) :]
    if not SYNC.match(line):
        return
    indent = " " * (len(line) - len(line.lstrip()))
    yield indent + "pass"
    if "bar_" in line:
        yield indent + "pl.system.bar_mte2()"
    if "sync_all" in line:
        yield indent + "pl.system.bar_all()"
    pipes = re.findall(r"\b(?:S|V|MTE2|MTE3)\b", line)
    for pipe in pipes:
        wrong = ["M", "FIX"] if on_cube else ["V"] if "post" in line or "wait" in line else []
        wrong = [each for each in wrong or ["V", "MTE2", "MTE3"] if each not in pipes]
        yield re.sub(rf"\b{pipe}\b", rng.choice(wrong), line)
    if pipes:
        yield re.sub(r", (\d|k|i % 2)\b", rf", \1 + {rng.randrange(2, 6)}", line)


def mutants_of(code, rng, on_cube=False):
    lines = (code or "").split("\n")
    for i, line in enumerate(lines):
        for mutant in mutants_of_line(line, rng, on_cube):
            yield "\n".join([*lines[:i], mutant, *lines[i + 1 :]])
        # Both halves of a flag, or a lock with its unlock: this leaves nothing to hang.
        if opening := re.match(r" *(src|lock|post)(\(.*)", line):
            closing = {"src": "dst", "lock": "unlock", "post": "wait"}[opening[1]]
            pair = (opening[1] + opening[2], closing + opening[2])
            if pair[1] in code:
                yield "\n".join(each for each in lines if each.strip() not in pair)


@pytest.mark.parametrize("name", KERNELS)
def test_the_original_is_right(name):
    x, y = ramp(), np.zeros((64, 64), np.float32)
    expected = 2 * ramp()
    if name == "barriers":
        expected = np.roll(expected, 32, axis=0)
    if name == "cube events":
        expected[:] = 0
        expected[:2, :32] = np.tile(x[:2, :8], 4)
        expected[:2, :32:8] += [1, 2, 3, 4]

    assert codes(*KERNELS[name], arguments=(x, y)) == []
    np.testing.assert_array_equal(y, expected)


@may_hang
@pytest.mark.parametrize("name", KERNELS)
def test_every_mutant_is_caught(name):
    vector, cube, blocks = KERNELS[name]
    rng = random.Random(0)
    mutants = [(mutant, cube) for mutant in mutants_of(vector, rng)]
    mutants += [(vector, mutant) for mutant in mutants_of(cube, rng, on_cube=True)]

    survivors = [mutant for mutant in mutants if codes(*mutant, blocks) in ([], ["unwritten"])]

    assert len(mutants) >= 12
    assert survivors == []
