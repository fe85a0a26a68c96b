"""The checker against the brute-force model, on programs that are just right or just wrong.

RANDOM_PROGRAMS=5000 in the environment runs more of them.
"""

import os
import random
from collections import Counter

import pytest

from helpers.checking import ORDER_CODES, launch, may_hang, source_of
from helpers.order_model import CUBE, Core, Op, races, runs_in_program_order
from tilelab import errors

PROGRAMS = int(os.environ.get("RANDOM_PROGRAMS", "400"))
VECTOR_PIPES, CUBE_PIPES = ["S", "V", "MTE2", "MTE3"], ["S", "MTE2", "M", "FIX"]
MACHINES = {
    "one core": [Core(0, 0)],
    "two blocks": [Core(0, 0), Core(1, 0)],
    "mixed block": [Core(0, sub) for sub in (CUBE, 0, 1)],
    "two mixed blocks": [Core(block, sub) for block in (0, 1) for sub in (CUBE, 0, 1)],
}


def window(memory, first, rows, cols, pitch):
    """The bytes of fp32 elements."""
    return frozenset(
        (memory, 4 * (first + row * pitch) + byte)
        for row in range(rows)
        for byte in range(4 * cols)
    )


class Program:
    """A list of statements, each a list of the model's ops, in an order in which they can run."""

    def __init__(self, cores, seed):
        self.cores, self.rng = cores, random.Random(seed)
        self.statements, self.values, self.events = [], 0, 0
        self.focus = self.rng.sample(cores, min(len(cores), 3))
        for _ in range(self.rng.randint(3, 8)):
            self.add_work()
        self.damage()

    @property
    def ops(self):
        return [op for statement in self.statements for op in statement]

    def add_work(self):
        """Adds an access, and random syncs before it until they happen to order it."""
        work = self.work(self.rng.choice(self.focus))
        for _ in range(4):
            found = races(self.cores, self.ops + work)
            if not found:
                self.statements.append(work)
                return
            if self.events > 12:
                return
            self.statements += self.syncs(*self.rng.choice(found))

    def damage(self):
        rng, statements = self.rng, self.statements
        syncs = [each for each in statements if each[0].kind in ("post", "wait", "barrier")]
        choice = rng.random()
        if choice < 0.15 or not syncs:
            statements.append(self.work(rng.choice(self.focus)))
        elif choice < 0.75:
            taken = rng.choice(syncs)
            statements.remove(taken)
            if choice < 0.4:
                statements.insert(rng.randrange(len(statements) + 1), taken)

    def delay_posts(self):
        """Moves signals to the end of the code, so that pipes queue their work behind the waits."""
        posts = [each for each in self.statements if [op.kind for op in each] == ["post"]]
        for post in self.rng.sample(posts, min(len(posts), 2)):
            self.statements.remove(post)
            self.statements.append(post)
        return self

    def work(self, core):
        rng = self.rng
        rows, cols = rng.choice([1, 2]), rng.choice([8, 16])
        address, mutex = 8 * rng.randrange(4), rng.choice([None, None, 0, 1])
        width = rng.choice([cols, 24])
        tile = f"bare({4 * address}, {rows}, {width})"
        if mutex is not None:
            tile = f"slots({4 * address}, [{mutex}], {rows}, {width}).next()"
        row, col = rng.randrange(2), 4 * rng.randrange(5)
        on_chip = window(core, address, rows, cols, width)
        in_gm = window("gm", 64 * row + col, rows, cols, 64)
        element = window("gm", 64 * row + col, 1, 1, 0)
        self.values += 1
        value, part = -self.values, f"{tile}[:, :{cols}]"
        store = f"pl.store(x, {part}, [{row}, {col}]"
        choices = [
            Op(core, "work", "S", f"_ = x[{row}, {col}]", reads=element),
            Op(core, "work", "S", f"x[{row}, {col}] = {value}", writes=element),
        ]
        if core.sub == CUBE:
            return [rng.choice(choices)]
        first = window(core, address, 1, 1, 0)
        scalar_tile = f"bare({4 * address}, 1, 8)"
        choices += [
            Op(core, "work", "S", f"_ = pl.getval({scalar_tile}, 0)", reads=first),
            Op(core, "work", "S", f"pl.setval({scalar_tile}, 0, {value})", writes=first),
        ]
        choices += 2 * [
            Op(core, "work", "MTE2", f"pl.load({part}, x, [{row}, {col}])", (), in_gm, on_chip),
            Op(core, "work", "V", f"pl.expands({part}, {value})", writes=on_chip),
            Op(core, "work", "MTE3", f"{store})", (), on_chip, in_gm),
            Op(core, "work", "MTE3", f"{store}, atomic=AtomicAdd)", (), on_chip, in_gm, True),
        ]
        op = rng.choice(choices)
        if op.pipe == "S" or mutex is None:
            mutex = rng.choice([None, None, 2])
            if mutex is None:
                return [op]
            op.text = f"lock({op.pipe}, 2); {op.text}; unlock({op.pipe}, 2)"
        lock, unlock = (Op(core, kind, op.pipe, channel=(mutex,)) for kind in ("lock", "unlock"))
        return [lock, op, unlock]

    def pipe_near(self, core, pipe):
        pipes = CUBE_PIPES if core.sub == CUBE else VECTOR_PIPES
        return pipe if pipe in pipes and self.rng.random() < 0.8 else self.rng.choice(pipes)

    def syncs(self, first, second):
        if first.core != second.core:
            return self.between_cores(first, second)
        core, rng = first.core, self.rng
        source, target = self.pipe_near(core, first.pipe), self.pipe_near(core, second.pipe)
        if source == target or rng.random() < 0.1:
            pipe = source if source in ("MTE2", "MTE3") else "ALL"
            return [[Op(core, "barrier", pipe, f"pl.system.bar_{pipe.lower()}()")]]
        event = rng.randrange(2)
        channel, call = ("flag", source, target, event), f"({source}, {target}, {event})"
        return [
            [Op(core, "post", source, "src" + call, channel)],
            [Op(core, "wait", target, "dst" + call, channel)],
        ]

    def between_cores(self, first, second):
        a, b, rng = first.core, second.core, self.rng
        block = [core for core in self.cores if core.block == a.block]
        kin = [core for core in self.cores if (core.sub == CUBE) == (a.sub == CUBE)]
        others = [core for core in block if core not in kin]
        ways = [("MIX", self.cores, self.cores)] if len(block) > 1 else []
        if b in kin or a.block != b.block:
            ways += [("AIC_ONLY" if a.sub == CUBE else "AIV_ONLY", kin, kin)]
            ways += [("INTER_BLOCK", kin, kin)] * 2
        near = [core for core in block if core in kin]
        if b in near:
            ways += [("INTER_SUBBLOCK", near, near)] * 3
        if b in others:
            ways += [("INTRA_BLOCK", near, others), ("UNICAST_BLOCK", [a], [b])] * 2
        elif others and b not in kin:
            ways += [("INTRA_BLOCK", near, others)]
        mode, posters, waiters = rng.choice(ways)
        if mode in ("MIX", "AIV_ONLY", "AIC_ONLY"):
            text = f"pl.system.sync_all(core_type={mode})"
            return [
                [
                    Op(core, "barrier", "ALL", ""),
                    Op(core, "post", "S", text, (mode,)),
                    Op(core, "wait", "S", "", (mode,)),
                ]
                for core in posters
            ]
        self.events += 1
        channel = (mode, self.events + 16 * (mode == "UNICAST_BLOCK" and 1 in (a.sub, b.sub)))
        statements = []
        for kind, cores, pipe in (("post", posters, first.pipe), ("wait", waiters, second.pipe)):
            for core in cores:
                chosen = self.pipe_near(core, pipe)
                if (kind, chosen) == ("post", "S") and mode.startswith("INTER"):
                    statements.append([Op(core, "barrier", "ALL", "pl.system.bar_all()")])
                    chosen = "MTE2"
                event = channel[1] if core.sub == CUBE else self.events
                text = f"{kind}({chosen}, me * 0 + {event}, {mode})"
                statements.append([Op(core, kind, chosen, text, channel)])
        return statements

    def source(self):
        mixed = any(core.sub == CUBE for core in self.cores)
        sections = {False: "", True: ""}
        for core in self.cores:
            index = 2 * core.block + core.sub if mixed and core.sub != CUBE else core.block
            lines = [
                f"    {op.text}  # {number}\n"
                for number, op in enumerate(self.ops)
                if op.core == core and op.text
            ]
            sections[core.sub == CUBE] += f"if me == {index}:\n" + ("".join(lines) or "    pass\n")
        return source_of(sections[False], sections[True])


def may_write_equal_bytes(a, b):
    """The model has no values, and only its scalars are known to differ."""
    in_one_block = a.core != b.core and a.core.block == b.core.block
    plain_stores = a.writes & b.writes and not (a.atomic or b.atomic)
    return in_one_block and plain_stores and "MTE3" in (a.pipe, b.pipe)


def verdict_on(program):
    """Fails unless tilelab and the model agree."""
    ops, source = program.ops, program.source()
    expected = races(program.cores, ops)
    try:
        found = launch(source, blocks=program.cores[-1].block + 1)
    except errors.Deadlock:
        assert expected is None, source
        return "hang"
    assert expected is not None, source
    blamed = {ops[int(f.place.text.split("#")[1])] for f in found if f.code in ORDER_CODES}
    assert blamed <= {op for pair in expected for op in pair}, source
    assert blamed or all(may_write_equal_bytes(*pair) for pair in expected), source
    if not runs_in_program_order(program.cores, ops):
        return "reordered"
    return "racy" if blamed else "clean"


@may_hang
@pytest.mark.parametrize("machine", MACHINES)
def test_verdicts_equal_the_models(machine):
    count = PROGRAMS // len(MACHINES)

    verdicts = Counter(verdict_on(Program(MACHINES[machine], seed)) for seed in range(count))

    print(machine, dict(verdicts))  # Shown with -s.
    assert min(verdicts["racy"], verdicts["clean"]) > count / 8
    assert verdicts["hang"] > count / 25


@may_hang
@pytest.mark.parametrize("machine", MACHINES)
def test_verdicts_equal_the_models_where_work_waits_for_later_code(machine):
    count = PROGRAMS // len(MACHINES)

    programs = (Program(MACHINES[machine], -seed).delay_posts() for seed in range(count))
    verdicts = Counter(map(verdict_on, programs))

    print(machine, dict(verdicts))
    assert verdicts["reordered"] > count / 25
