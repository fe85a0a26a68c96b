"""The loops of a kernel with `pipeline=`: where each stage stands, and the rules of their form.

Each kind of core is compiled without the other's sections, so this runs once both are done.
"""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tilelab.frontend.context import Context, StageCall
from tilelab.language.pipeline import PipelineConfig

_MOST_PRELOAD = 4096  # The engine's limit. No buffer has slots for as much.
_CURSOR_METHODS = ("next", "current", "previous")


@dataclass
class _Stage:
    call: StageCall
    core_kind: str
    holder: ast.stmt  # The statement of the loop's body that it stands in.


class _Kernel:
    """The kernel's own statements, without the branches that a constant rules out."""

    def __init__(self, bodies: Sequence[Context]) -> None:
        self._ctx = bodies[0]
        self._source = bodies[0].frames[0].source
        self._branches = {node: taken for ctx in bodies for node, taken in ctx.branches.items()}
        self.tree = self._source.tree
        self.around: dict[ast.stmt, tuple[ast.stmt, ...]] = {}  # In source order; outermost first.
        self._visit(self.tree.body, ())

    def live(self, statements: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
        for statement in statements:
            if isinstance(statement, ast.If) and self._branches.get(statement) is not None:
                taken = self._branches[statement]
                yield from self.live(statement.body if taken else statement.orelse)
            else:
                yield statement

    def _visit(self, statements: Sequence[ast.stmt], around: tuple[ast.stmt, ...]) -> None:
        for statement in self.live(statements):
            self.around[statement] = around
            if isinstance(statement, ast.If | ast.For | ast.While | ast.With):
                inner = [*statement.body, *getattr(statement, "orelse", ())]
                self._visit(inner, (*around, statement))

    def within(self, outer: ast.stmt) -> list[ast.stmt]:
        return [statement for statement, around in self.around.items() if outer in around]

    def outermost_loop(self, loop: ast.For) -> ast.For:
        return next((node for node in self.around[loop] if isinstance(node, ast.For)), loop)

    def breach(self, rule: str, message: str, node: ast.stmt | ast.expr) -> None:
        emitter = self._ctx.emitter
        emitter.place = self._source.place(node.lineno)
        emitter.breach(f"pipeline-{rule}", message)


def _find_loops(
    kernel: _Kernel, bodies: Sequence[Context]
) -> tuple[dict[ast.For, list[_Stage]], bool]:
    """The stages of each loop in source order, and whether every call of a stage is among them."""
    calls: dict[ast.stmt | None, list[tuple[StageCall, str]]] = {}
    for ctx in bodies:
        for call in ctx.stage_calls:
            calls.setdefault(call.statement, []).append((call, ctx.core_kind))
    loops: dict[ast.For, list[_Stage]] = {}
    for statement, around in kernel.around.items():
        fors = [node for node in around if isinstance(node, ast.For)]
        if statement not in calls or not fors or not isinstance(statement, ast.Expr):
            continue
        call, core_kind = calls[statement][0]
        name, inside = call.function.__name__, around[around.index(fors[-1]) + 1 :]
        stages = loops.get(fors[-1], [])
        if any(isinstance(node, ast.If) for node in around):
            kernel.breach(
                "stage-branch", f"a run-time `if` decides whether `{name}` runs", statement
            )
        elif any(isinstance(node, ast.While) for node in around):
            continue
        elif len(inside) != 1:
            kernel.breach("stage-section", f"`{name}` has no section within the loop", statement)
        elif stages and stages[-1].holder is inside[0]:
            other = stages[-1].call.function.__name__
            kernel.breach("stage-section", f"`{name}` shares a section with `{other}`", statement)
        else:
            stages.append(_Stage(call, core_kind, inside[0]))
        loops[fors[-1]] = stages
    placed = sum(map(len, loops.values()))
    return loops, placed == sum(map(len, calls.values()))


def _judge_chain(kernel: _Kernel, loop: ast.For, stages: list[_Stage]) -> bool:
    """Returns whether the stages alternate, without which the device has no order for them."""
    alternate, names = True, set()
    for before, stage in itertools.pairwise([None, *stages]):
        assert stage is not None
        name = stage.call.function.__name__
        if name in names:
            kernel.breach("stage-once", f"this loop has called `{name}` already", stage.holder)
        names.add(name)
        if before is not None and before.core_kind == stage.core_kind:
            alternate = False
            both = f"`{before.call.function.__name__}` and `{name}`"
            kernel.breach(
                "stage-alternation", f"{both} are both {stage.core_kind} stages", stage.holder
            )
    body = list(kernel.live(loop.body))
    holders = {stage.holder: stage for stage in stages}
    for statement in body[body.index(stages[0].holder) : body.index(stages[-1].holder) + 1]:
        if statement not in holders:
            kernel.breach("stage-alone", "this statement stands between two stages", statement)
            continue
        for inner in kernel.within(statement):
            if inner is not holders[statement].call.statement:
                kernel.breach("stage-alone", "this statement shares a stage's section", inner)
    return alternate


def _calls_method(node: ast.AST, names: Sequence[str]) -> bool:
    return (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and node.func.attr in names
    )


def _judge_assignments(kernel: _Kernel, loop: ast.For, stages: list[_Stage]) -> None:
    """What the stages are given must be something that the device can keep for each turn."""
    passed = {
        argument.id
        for stage in stages
        if isinstance(stage.call.statement, ast.Expr)
        for argument in getattr(stage.call.statement.value, "args", ())
        if isinstance(argument, ast.Name)
    }
    outer, slots = kernel.outermost_loop(loop), set()
    for statement, around in kernel.around.items():
        if not isinstance(statement, ast.Assign):
            continue
        name, value = ast.unparse(statement.targets[0]), statement.value
        if name in passed and _calls_method(value, ["struct_array"]):
            kernel.breach("struct-argument", f"`{name}` is an array of structs", statement)
        elif name in passed and _calls_method(value, ["struct"]) and loop in around:
            kernel.breach("struct-argument", f"`{name}` is declared in the loop", statement)
        elif outer not in around or loop in around:
            continue
        elif _calls_method(value, _CURSOR_METHODS):
            if name in slots:
                kernel.breach("outer-slot", f"`{name}` is given a second slot", statement)
            slots.add(name)
        elif any(_calls_method(part, _CURSOR_METHODS) for part in ast.walk(value)):
            kernel.breach("outer-slot", "this takes a slot within a larger expression", statement)


def _judge_loop(kernel: _Kernel, loop: ast.For) -> None:
    match loop.iter:
        case ast.Call(args=[_, _, ast.UnaryOp(op=ast.USub()) as step]):
            kernel.breach("loop-step", f"its step is {ast.unparse(step)}", loop)
    for statement in kernel.within(kernel.outermost_loop(loop)):
        if isinstance(statement, ast.Return):
            kernel.breach("loop-return", "this would skip the stages that lag behind", statement)


def _judge_loops(kernel: _Kernel, loops: Sequence[ast.For]) -> bool:
    """Returns whether each loop of stages has its outermost loop to itself."""
    if not loops:
        kernel.breach("loop", "no `for` loop of this kernel calls a stage", kernel.tree)
    outer = [kernel.outermost_loop(loop) for loop in loops]
    for number, loop in enumerate(loops[1:], 1):
        kernel.breach("one-loop", "this is a further loop of stages", loop)
        if outer[number] is outer[number - 1]:
            shared = f"the loop at line {outer[number].lineno} holds another loop of stages too"
            kernel.breach("shared-loop", shared, loop)
    for node in ast.walk(kernel.tree):
        if isinstance(node, ast.Name) and node.id.startswith("_pl_"):
            kernel.breach("reserved-name", f"`{node.id}` is such a name", node)
    return len(set(outer)) == len(outer)


def _preloads(kernel: _Kernel, config: PipelineConfig, count: int) -> list[int] | None:
    """One for each loop, or None if it is not clear which is meant for which."""
    preloads = [config.preload] * count if isinstance(config.preload, int) else [*config.preload]
    if not isinstance(config.preload, int):
        kernel.breach("preload-list", f"`preload` is {preloads}", kernel.tree)
    if len(preloads) != count and count > 0:
        kernel.breach("preload-count", f"`preload` is {preloads}, for {count} of them", kernel.tree)
        return None
    return [0 if config.sync_only else min(preload, _MOST_PRELOAD) for preload in preloads]


def schedule_stages(bodies: Sequence[Context], config: PipelineConfig) -> None:
    """Open each stage, and say where it stands if the device has an order for all of them."""
    kernel = _Kernel(bodies)
    loops, is_ordered = _find_loops(kernel, bodies)
    is_ordered &= _judge_loops(kernel, list(loops))
    preloads = _preloads(kernel, config, len(loops))
    places: dict[int, dict[str, int]] = {}
    for number, (loop, stages) in enumerate(loops.items()):
        _judge_loop(kernel, loop)
        _judge_assignments(kernel, loop, stages)
        is_ordered &= not stages or _judge_chain(kernel, loop, stages)
        for position, stage in enumerate(stages if preloads is not None else ()):
            assert preloads is not None
            places[id(stage.call)] = {
                "pipeline": number,
                "position": position,
                "preload": preloads[number],
            }
    for ctx in bodies:
        for call in ctx.stage_calls:
            place = places.get(id(call)) if is_ordered else None
            ctx.emitter.emit(
                "stage.begin", [call.function.__name__] if place else [], place, into=call.start
            )
