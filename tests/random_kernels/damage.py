"""Seeded mistakes in a valid kernel's source or launch. The source stays valid Python."""

import ast
import inspect
import keyword
import random
import re
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, is_dataclass

import numpy as np
import pypto_pro.language as pl

from random_kernels.generate import Case

NUMBERS = [0, -1, 1, 3, 7, 33, 255, 4096, 2**16, 2**20, 2**31, 2**32, 2**63, 2**64, -(2**63)]
ODD_VALUES = [
    *["None", "True", "'x'", "''", "b'x'", "...", "1.5", "1e39", "1e999", "1j", "10 ** 400"],
    *["[]", "[0]", "[0, 0]", "[0, 0, 0]", "[[0, 0]]", "[None, 1]", "[1.5, 'x']", "(1, 2)"],
    *["{}", "{0}", "{'a': 1}", "range(2)", "int", "len", "lambda: 0", "undefined", "pl"],
    *["pl.add", "pl.Vf", "pl.DT_FP32", "pl.DYNAMIC", "pl.MemorySpace.Acc", "pl.TileType"],
    *["pl.range(2)", "pl.section_vector()", "pl.get_block_idx()", "pl.struct('S', a=1)"],
]
USUAL_VALUES = ["0", "1", "32", "1.0", "[0, 0]", "[8, 32]", "pl.DT_FP16", "pl.PipeType.V"]
# `x` is the expression that was there, and `y` any name of the kernel.
WRAPPINGS = [
    *["[x]", "(x, y)", "[x, y][y]", "x[0]", "x[y]", "x[0, 0]", "x[0:1]", "x[y:, :y]", "x[..., 0]"],
    *["x()", "x(y)", "x.shape", "x.shape[2]", "x.dtype", "x.next()", "x.T", "x.sum()"],
    *["-x", "not x", "x + y", "x * 0.5", "x @ y", "x ** 2", "x < y", "x is None", "x in y"],
    *["x and y", "x if y else y", "len(x)", "int(x)", "abs(x)", "min(x, y)", "range(x)", "sum(x)"],
    *["f'{x}'", "{x: y}", "[i for i in x]", "[*x]", "pl.min(*x)", "pl.min(**x)"],
]
STATEMENTS = [
    *["x = y", "x += y", "x, y = y", "x[0] = y", "x[y, y] += 1", "x[:, :] = y", "x.shape = y"],
    *["x: y = 0", "del x", "assert x", "print(x)", "return", "return x", "x, *y = x"],
    *["for x in y: pass", "for x, y in pl.range(y): pass", "with x: pass", "if x: y = x"],
    *["with pl.section_cube(): x = y", "with pl.section_vector() as x: pass"],
]
KEYWORDS = ["dim", "mode", "dtype", "order", "addr", "size", "offset", "layout", "out", "typo"]


NAMESPACES = {"pl": pl, **{f"pl.{name}": getattr(pl, name) for name in ["Vf", "simt", "system"]}}
CALLS = {
    f"{prefix}.{name}": value
    for prefix, space in NAMESPACES.items()
    for name, value in inspect.getmembers(space)
    if not name.startswith("_")
    and (inspect.isfunction(value) or is_dataclass(value))
    and callable(value)
}
DTYPES = [name for name in dir(pl) if name.startswith("DT_")]
# The indent, what leads up to the code, the code, and what ends a header or a parameter.
LINE = re.compile(r"( *)((?:@|(?:el)?if |while |with |for \w+ in |\w+: )?)(.*?)([:,]?)")


@dataclass
class Damaged(Case):
    """Its `arguments` may be anything."""

    changes: list = field(default_factory=list)
    has_wrong_launch: bool = False

    def __str__(self):
        return "\n".join([*self.changes, super().__str__()])


class Unfit(Exception):
    """The line has nothing that the mistake applies to."""


class Editor:
    """Changes the line `at`. The names that it brings in are mostly from the lines before."""

    def __init__(self, source, rng):
        self.lines, self.rng = source.splitlines(), rng
        self.at = rng.choice([i for i, line in enumerate(self.lines) if line])
        self.indent, self.head, self.code, self.tail = LINE.fullmatch(self.lines[self.at]).groups()
        near = self.lines[max(self.at - rng.choice([3, 10, 10, 1000]), 0) : self.at + 1]
        words = set(re.findall(r"(?<![.\w])[a-z]\w*\b(?![=(])", "\n".join(near)))
        self.names = sorted(words - {"pl", *keyword.kwlist}) or ["pl"]

    @contextmanager
    def node(self, wanted):
        tree = ast.parse(self.code)
        nodes = [node for node in ast.walk(tree) if wanted(node)]
        if not nodes:
            raise Unfit
        yield nodes[int(len(nodes) * self.rng.random() ** 2)]  # Outer ones more often.
        self.lines[self.at] = self.indent + self.head + ast.unparse(tree) + self.tail

    def expression(self):
        return self.node(lambda n: isinstance(n, ast.expr) and ast.unparse(n) not in NAMESPACES)

    def call(self):
        return self.node(lambda node: isinstance(node, ast.Call))

    def insert(self, text):
        self.lines.insert(self.at, self.indent + text)

    def name(self):
        return self.rng.choice(self.names)

    def filled(self, template, x):
        return re.sub(r"\b[xy]\b", lambda found: x if found[0] == "x" else self.name(), template)

    def any_value(self):
        return self.rng.choice(self.rng.choice([self.names, self.names, ODD_VALUES, USUAL_VALUES]))


def parsed(text):
    return ast.parse(text, mode="eval").body


def replace(node, text):
    new = parsed(text)
    node.__class__, node.__dict__ = type(new), vars(new)


def wrong_number(edit):
    with edit.node(lambda n: isinstance(n, ast.Constant) and type(n.value) is int) as node:
        near = [node.value + 1, node.value - 1, node.value * 2, node.value + 32]
        replace(node, str(edit.rng.choice(edit.rng.choice([near, NUMBERS]))))


def wrong_dtype(edit):
    with edit.node(lambda n: getattr(n, "attr", "").startswith("DT_")) as node:
        node.attr = edit.rng.choice(DTYPES)


def wrong_name(edit):
    with edit.node(lambda n: getattr(n, "id", "pl") != "pl") as node:
        node.id = edit.name()


def wrong_value(edit):
    with edit.expression() as node:
        replace(node, edit.rng.choice(ODD_VALUES))


def wrong_use(edit):
    with edit.expression() as node:
        replace(node, edit.filled(edit.rng.choice(WRAPPINGS), f"({ast.unparse(node)})"))


def wrong_function(edit):
    with edit.call() as call:
        call.func = parsed(edit.rng.choice(list(CALLS)))


def wrong_arguments(edit):
    rng = edit.rng
    with edit.call() as call:
        match rng.randrange(5):
            case 0:
                call.args.insert(rng.randint(0, len(call.args)), parsed(edit.any_value()))
            case 1:
                rng.shuffle(call.args)
            case 2:
                call.keywords.append(ast.keyword(rng.choice(KEYWORDS), parsed(edit.any_value())))
            case _ if given := rng.choice([call.args, call.keywords]) or call.args:
                given.pop(rng.randrange(len(given)))


def dropped_line(edit):
    del edit.lines[edit.at]


def copied_line(edit):
    edit.insert(edit.rng.choice(edit.lines).strip())


def swapped_lines(edit):
    edit.lines.insert(edit.at - 1, edit.lines.pop(edit.at))


def stray_statement(edit):
    edit.insert(edit.filled(edit.rng.choice(STATEMENTS), edit.name()))


def stray_call(edit):
    """Any call of the language, mostly with the right number of arguments, and a use of it."""
    name = edit.rng.choice(list(CALLS))
    arguments = [
        f"{p.name}=" * (p.kind == p.KEYWORD_ONLY or p.default is not p.empty) + edit.any_value()
        for p in inspect.signature(CALLS[name]).parameters.values()
        if edit.rng.random() < (0.95 if p.default is p.empty else 0.3)
    ]
    use = edit.rng.choice(["x", "x", "y = x", edit.rng.choice(WRAPPINGS)])
    edit.insert(edit.filled(use, f"{name}({', '.join(arguments)})"))


IN_SOURCE = [
    *[wrong_number, wrong_dtype, wrong_name, wrong_value, wrong_use, wrong_function] * 2,
    *[wrong_arguments, stray_statement, stray_call, stray_call] * 2,
    *[dropped_line, copied_line, swapped_lines],
]


def wrong_argument(rng, value):
    others = [None, "x", 1.5, True, 1j, 2**70, -1, float("nan"), [1], {}, object, np.float16(1)]
    if not isinstance(value, np.ndarray) or rng.random() < 0.3:
        return rng.choice([*others, np.zeros((2, 2), np.float32), np.zeros((), np.int32)])
    read_only = value.copy()
    read_only.flags.writeable = False
    retyped = np.zeros(value.shape, rng.choice(["f8", "i1", "?", "O", "U1", ">f4", "M8[s]", "c8"]))
    reshaped = [value.ravel(), value[None], value.T, value[:0], value[1:], value[:, 1:].copy()]
    return rng.choice([*reshaped, value[::-1], value.tolist(), read_only, retyped])


def damage_launch(case, rng):
    name, other = (rng.choice(list(case.arguments)) for _ in range(2))
    arguments, case.has_wrong_launch = case.arguments, True
    match rng.randrange(8):
        case 0:
            case.blocks = rng.choice([0, -1, 2**40, 2**70, 1.5, "x", None, (), (1, 2, 3), [1], 64])
        case 1:
            del arguments[name]
        case 2:
            arguments["surplus"] = arguments[name]
        case 3:
            arguments[name], arguments[other] = arguments[other], arguments[name]
        case _:
            arguments[name] = wrong_argument(rng, arguments[name])
    case.changes.append(f"wrong launch: blocks, {name} or {other}")


def damage_source(case, rng):
    mistake = rng.choice(IN_SOURCE)
    while True:
        edit = Editor(case.source, rng)
        with suppress(Unfit, SyntaxError):  # What Python itself refuses never reaches tilelab.
            mistake(edit)
            source = "\n".join(edit.lines) + "\n"
            compile(source, "<damaged>", "exec")
            break
    case.source = source
    case.changes.append(f"{mistake.__name__} at line {edit.at + 1}")


def damaged(case, variant):
    rng = random.Random(f"{case.seed}.{variant}")
    result = Damaged(case.seed, case.source, case.blocks, dict(case.arguments))
    for _ in range(rng.choice([1, 1, 1, 2])):
        (damage_launch if rng.random() < 0.08 else damage_source)(result, rng)
    return result
