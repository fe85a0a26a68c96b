"""Statements that call a new vector function, on registers or in SIMT threads."""

from random_kernels.generate.documented import DTYPES, INTS
from random_kernels.generate.draft import size_of
from random_kernels.generate.scalars import Expressions
from random_kernels.generate.tile_ops import COMPARISONS
from random_kernels.generate.walk import REGISTER_BYTES

# r is a register, and s a scalar.
OPERANDS = {
    **dict.fromkeys(["add", "sub", "mul", "div", "max", "min"], "rr"),
    **dict.fromkeys(["adds", "subs", "muls", "maxs", "mins"], "rs"),
    **dict.fromkeys(["abs", "neg", "relu", "sqrt"], "r"),
}
MOST_SIMT_ELEMENTS = 48  # The model takes its time over each.


def register_op(walk, dtype, registers, masks):
    draft, choice = walk.draft, walk.rng.choice

    def operand(kind):
        return choice(registers) if kind == "r" else walk.expressions.operand(dtype)

    names, kind = registers, walk.rng.randrange(6)
    if kind == 0:
        names, op, operands = masks, choice(COMPARISONS), map(operand, choice(["rr", "rs"]))
    elif kind == 1:
        names, op = masks, choice(["and_", "or_", "xor", "not_"])
        operands = [choice(masks) for _ in range(1 if op == "not_" else 2)]
    elif kind == 2:
        op, operands = "select", map(operand, "rr")
    else:
        op = choice([name for name in OPERANDS if dtype in DTYPES[f"vf.{name}"]])
        operands = map(operand, OPERANDS[op])
    call = f"pl.Vf.{op}({', '.join(operands)}, {choice(masks)})"
    if draft.chance(0.6) or names == ["live"]:
        names.append(draft.name("r" if names is registers else "k"))
    draft.add(f"{names[-1]} = {call}")


def on_registers(walk):
    draft, out = walk.draft, walk.pick()
    name, lanes = draft.name("on_registers"), REGISTER_BYTES // size_of(out.dtype)
    with (
        draft.function(name, walk.visible(), "@pl.vector_function") as parameters,
        draft.block("for r in pl.range(rows)"),
        draft.block(f"for c in pl.range(0, cols, {lanes})"),
    ):
        draft.add(f"live = pl.Vf.update_mask(cols - c, dtype=pl.DT_{out.dtype})")
        registers, masks = [draft.name("r"), draft.name("r")], ["live"]
        for register in registers:
            source = walk.pick([out.dtype])
            draft.add(f"{register} = pl.Vf.load_align({source}, r * {source.shape[1]} + c)")
        for _ in range(walk.rng.randint(1, 6)):
            register_op(walk, out.dtype, registers, masks)
        draft.add(
            "pl.Vf.mem_bar(mode=pl.MemBarMode.VLD_VST)",
            f"pl.Vf.store_align({out}, {registers[-1]}, {masks[-1]}, r * {out.shape[1]} + c)",
        )
    draft.add(f"{name}({', '.join(parameters)})")


def in_threads(walk):
    draft, out = walk.draft, walk.pick(INTS)
    if not out:
        return
    name, threads = draft.name("in_threads"), walk.rng.choice([1, 7, 32, 40])
    decorator = f'@pl.vector_function(mode="simt", max_threads={threads})'
    own = f"pl.simt.linear_thread_idx(), pl.min(rows * cols, {MOST_SIMT_ELEMENTS}), {threads}"
    expressions = Expressions(walk.rng, ["at", "u", "v", *walk.expressions.integers[:2]], [])
    with (
        draft.function(name, walk.visible(), decorator) as parameters,
        draft.block(f"for at in pl.range({own})"),
    ):
        draft.add(*(f"{x} = {walk.pick(INTS)}[at % rows, at // rows]" for x in "uv"))
        with draft.block(f"if {expressions.condition()}"):
            draft.add(f"{out}[at % rows, at // rows] = {expressions.of_dtype(out.dtype)}")
    draft.add(f"{name}[{threads}]({', '.join(parameters)})")
