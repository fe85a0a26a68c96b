"""Correct kernels that need all their syncs, and ways to break one."""

import re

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


HELPERS = """\
def square(space, address, ids=None, depth=1, rows=16):
    kind = pl.TileType([rows, 16], pl.DT_FP32, space)
    return pl.make_tile_group(type=kind, addrs=address, mutex_ids=ids, depth=depth)

@pl.vector_function
def twice(out, t, staged):
    for row in pl.range(8):
        every = vf.create_mask()
        first = vf.load_align(t + 64 * row)
        vf.store_align(staged + 64 * row, first, every)
        vf.mem_bar(mode=pl.MemBarMode.VST_VLD)
        second = vf.load_align(staged + 64 * row)
        vf.store_align(out + 64 * row, second, every)
        vf.mem_bar(mode=pl.MemBarMode.VST_VST)
        total = vf.add(first, second, every)
        vf.store_align(out + 64 * row, total, every)

@pl.vector_function(mode="simt", max_threads=64)
def twice_by_threads(out, t):
    column = pl.simt.linear_thread_idx()
    for row in pl.range(8):
        out[row, column] = t[row, column] * 2.0

Mat, Left, Right = pl.MemorySpace.Mat, pl.MemorySpace.Left, pl.MemorySpace.Right
Acc, Vec = pl.MemorySpace.Acc, pl.MemorySpace.Vec
"""
FUNCTION = """
    a, b, staged = bare(0), bare(2048), bare(4096)
    for i in pl.range(8):
        pl.load(a, x, [8 * i, 0])
        src(MTE2, V, 0)
        dst(MTE2, V, 0)
        CALL
        src(V, MTE3, 0)
        dst(V, MTE3, 0)
        src(V, MTE2, 0)
        dst(V, MTE2, 0)
        pl.store(y, b, [8 * i, 0])
        src(MTE3, V, 0)
        dst(MTE3, V, 0)
"""
LOCKED_FUNCTION = """
    inputs = slots(0, [0, 1])
    outputs = slots(4096, [2, 3])
    for i in pl.range(8):
        pl.load(inputs.next(), x, [8 * i, 0])
        twice(outputs.next(), inputs.current(), bare(8192))
        pl.store(y, outputs.current(), [8 * i, 0])
"""
DOUBLE_BUFFERED = """
    inputs = pl.make_tile_group(type=pl.TileType([8, 64], pl.DT_FP32), addrs=0, depth=2)
    outputs = pl.make_tile_group(type=pl.TileType([8, 64], pl.DT_FP32), addrs=4096, depth=2)
    for k in pl.range(2):
        src(V, MTE2, k)
        src(MTE3, V, k)
    for i in pl.range(8):
        a, b = inputs.next(), outputs.next()
        dst(V, MTE2, i % 2)
        pl.load(a, x, [8 * i, 0])
        src(MTE2, V, i % 2)
        dst(MTE2, V, i % 2)
        dst(MTE3, V, i % 2)
        pl.add(b, a, a)
        src(V, MTE2, i % 2)
        src(V, MTE3, i % 2)
        dst(V, MTE3, i % 2)
        pl.store(y, b, [8 * i, 0])
        src(MTE3, V, i % 2)
    for k in pl.range(2):
        dst(V, MTE2, k)
        dst(MTE3, V, k)
"""
CUBE = """
    staged, sums = square(Mat, 0).next(), square(Acc, 0).next()
    left, right = square(Left, 0).next(), square(Right, 0).next()
    for i in pl.range(4):
        pl.load(staged, x, [16 * i, 0])
        src(MTE2, MTE1, 0)
        dst(MTE2, MTE1, 0)
        pl.move(left, staged)
        pl.move(right, staged)
        src(MTE1, MTE2, 0)
        dst(MTE1, MTE2, 0)
        src(MTE1, M, 0)
        dst(MTE1, M, 0)
        pl.matmul(sums, left, right)
        src(M, MTE1, 0)
        dst(M, MTE1, 0)
        src(M, FIX, 0)
        dst(M, FIX, 0)
        pl.store(y, sums, [16 * i, 0])
        src(FIX, M, 0)
        dst(FIX, M, 0)
"""
PRODUCER = """
    staged = square(Mat, 0, [0, 1], 2)
    left = square(Left, 0, [2, 3], 2)
    right = square(Right, 0, [4, 5], 2)
    sums = square(Acc, 0, [6, 7], 2)
    halves = square(Vec, 0, None, 2, 8)
    for i in pl.range(4):
        pl.load(staged.next(), x, [16 * i, 0])
        pl.move(left.next(), staged.current())
        pl.move(right.next(), staged.current())
        pl.matmul(sums.next(), left.current(), right.current())
        wait(FIX, 1)
        pl.move(halves.next(), sums.current(), acc_to_vec_mode=pl.AccToVecMode.DualModeSplitM)
        post(FIX, 0)
    for k in pl.range(2):
        wait(FIX, 1)
"""
CONSUMER = """
    halves = square(Vec, 0, None, 2, 8)
    for k in pl.range(2):
        post(MTE3, 1)
    for i in pl.range(4):
        wait(MTE3, 0)
        pl.store(y, halves.next(), [16 * i + 8 * pl.get_subblock_idx(), 0])
        post(MTE3, 1)
"""
# The vector cores double the rows in global memory, and the cube squares them there.
PREPARER = """
    t = slots(0, [0], 8, 16).next()
    for i in pl.range(4):
        pl.load(t, x, [16 * i + 8 * pl.get_subblock_idx(), 0])
        pl.add(t, t, t)
        pl.store(y, t, [16 * i + 8 * pl.get_subblock_idx(), 16])
        post(MTE3, 0)
"""
FINISHER = """
    staged, sums = square(Mat, 0, [0]).next(), square(Acc, 0, [1]).next()
    left, right = square(Left, 0, [2]).next(), square(Right, 0, [3]).next()
    for i in pl.range(4):
        wait(MTE2, 0)
        pl.load(staged, y, [16 * i, 16])
        pl.move(left, staged)
        pl.move(right, staged)
        pl.matmul(sums, left, right)
        pl.store(y, sums, [16 * i, 0])
"""


def without(source, pattern):
    return re.sub(rf"(?m)^( +)(?:{pattern}).*$", r"\1pass", source)


def spelt_out(source):
    """An id that is computed can be repeated only where it is written out."""
    flag = r"pl.system.sync_\1(set_pipe=\2, wait_pipe=\3, event_id=\4)"
    return re.sub(r"\b(src|dst)\((\w+), (\w+), (.*)\)", flag, source)
