"""A slow, plain model of the device's ordering rules: a graph of events, and sets of bytes.

Each op has three events: it is issued, it starts and it is done. Two accesses race if they share a
byte, one writes, and no path leads from the end of one to the start of the other. A program hangs
if some event can never happen.
"""

import itertools
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

CUBE = -1


class Core(NamedTuple):
    block: int
    sub: int  # CUBE, or which vector core.


@dataclass(eq=False)
class Op:
    """`kind` is work, post, wait, lock, unlock or barrier."""

    core: Core
    kind: str
    pipe: str
    text: str = ""
    channel: tuple = ()  # ("flag", from, to, id), (mode, id), or a mutex id alone.
    reads: frozenset = frozenset()  # Of (memory, byte), where a memory is "gm" or a core.
    writes: frozenset = frozenset()
    atomic: bool = False


def senders(cores, wait):
    """The cores of which the wait needs one post each."""
    mode, me = wait.channel[0], wait.core
    block = [core for core in cores if core.block == me.block]
    same_kind = [core for core in cores if (core.sub == CUBE) == (me.sub == CUBE)]
    if mode == "flag":
        return [me]
    if mode == "MIX":
        return cores
    if mode in ("INTER_BLOCK", "AIV_ONLY", "AIC_ONLY"):
        return same_kind
    if mode == "INTER_SUBBLOCK":
        return [core for core in block if core in same_kind]
    if mode == "UNICAST_BLOCK" and me.sub == CUBE:
        return [Core(me.block, wait.channel[1] // 16)]
    return [core for core in block if core not in same_kind]


def predecessors(cores, ops, waits_block_the_core):
    """For each event, those that must come first. None is an event that never happens."""
    before = {}
    posts, waits = defaultdict(list), defaultdict(int)
    for op in ops:
        if op.kind == "post":
            posts[op.core, op.channel].append((op, "done"))
    for core in cores:
        earlier, unlocks = [], {}
        for op in (op for op in ops if op.core == core):
            issued, starts, done = [], [(op, "issued")], [(op, "starts")]
            before.update({(op, "issued"): issued, (op, "starts"): starts, (op, "done"): done})
            same_pipe = [other for other in earlier if op.pipe in (other.pipe, "ALL")]
            if earlier:
                last = earlier[-1]
                scalar = last.pipe in ("S", "ALL") and last.kind not in ("post", "unlock")
                holds = (scalar and not last.writes) or (
                    waits_block_the_core and last.kind == "wait"
                )
                issued.append((last, "done" if holds else "issued"))
            starts += [(other, "starts") for other in same_pipe]
            if op.kind in ("post", "unlock"):
                done += [(other, "done") for other in same_pipe]
            if op.kind == "barrier":
                starts += [(other, "done") for other in same_pipe]
            if op.kind == "unlock":
                unlocks[op.channel] = op
            holder = unlocks.get(op.channel) if op.kind == "lock" else None
            if holder and holder.pipe != op.pipe:
                starts.append((holder, "done"))
            if op.kind == "wait":
                turn = waits[core, op.channel]
                waits[core, op.channel] += 1
                for sender in senders(cores, op):
                    sent = posts[sender, op.channel]
                    starts.append(sent[turn] if turn < len(sent) else None)
            earlier.append(op)
    return before


def ancestors(cores, ops, waits_block_the_core=False):
    """For each event, a bit set of itself and all before it; None if the program hangs."""
    pending = predecessors(cores, ops, waits_block_the_core)
    reached = {}
    while pending:
        count = len(pending)
        for event, needs in list(pending.items()):
            if all(need in reached for need in needs):
                bits = 1 << len(reached)
                for need in needs:
                    bits |= reached[need]
                reached[event] = bits
                del pending[event]
        if len(pending) == count:
            return None
    return reached


def cache_lines(op):
    return {byte // 64 for memory, byte in op.writes if memory == "gm" and op.pipe == "S"}


def conflict(a, b):
    if a.core == b.core and a.pipe == b.pipe:
        shared = a.writes & b.writes if a.pipe in ("MTE2", "MTE3") else None
    else:
        shared = a.writes & (b.reads | b.writes) or a.reads & b.writes
    if shared:
        return not (a.atomic and b.atomic)
    return a.core != b.core and bool(cache_lines(a) & cache_lines(b))


def races(cores, ops):
    """The pairs of ops that race; None if the program hangs."""
    reached = ancestors(cores, ops)
    if reached is None:
        return None

    def precedes(a, b):
        return reached[a, "done"] & ~reached[b, "starts"] == 0

    pairs = itertools.combinations([op for op in ops if op.kind == "work"], 2)
    return [(a, b) for a, b in pairs if not (precedes(a, b) or precedes(b, a)) and conflict(a, b)]


def runs_in_program_order(cores, ops):
    return ancestors(cores, ops, waits_block_the_core=True) is not None
