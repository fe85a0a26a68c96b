"""A vector kernel: blocks share the rows of a matrix, and run random statements on each tile."""

import numpy as np

from helpers.formats import HOST
from helpers.harness import random_bits
from random_kernels.generate import statements, tile_ops
from random_kernels.generate.documented import CASTS, INTS, NUMBERS
from random_kernels.generate.draft import round_up, size_of
from random_kernels.generate.scalars import Expressions
from random_kernels.generate.walk import Walk

SCALARS_IN_A_ROW = 16  # So that no two blocks write scalars into one cache line.


def choose_dtypes(rng):
    """One to three, often with a cast between them."""
    dtypes = [rng.choice([*NUMBERS, "FP16", "FP32", "FP32"])]
    for _ in range(rng.randint(0, 2)):
        dtypes.append(rng.choice(CASTS.get(dtypes[-1], NUMBERS) if rng.random() < 0.8 else NUMBERS))
    return list(dict.fromkeys(dtypes))


def declare_scalars(walk):
    draft, rng = walk.draft, walk.rng
    integers = [
        draft.scalar(dtype, random_bits(draft.data, HOST[dtype], (1,))[0])
        for dtype in rng.sample(INTS, 2)
    ]
    floats = [draft.scalar("FP32", np.float32(rng.gauss(0, 3)))]
    walk.expressions = Expressions(rng, [*integers, "block"], floats)
    draft.add("block = pl.get_block_idx()", "tally = 1", 'state = pl.struct("State", a=block, b=7)')
    for dtype in [rng.choice(INTS), "INT64", "INT64", "FP32"]:
        name = draft.name("s")
        first = (
            f"pl.astype(block, pl.DT_{dtype})" if draft.small else walk.expressions.of_dtype(dtype)
        )
        draft.add(f"{name} = {first}")
        walk.variables[name] = dtype
        (walk.expressions.integers if dtype in INTS else walk.expressions.floats).append(name)


def store_scalars(walk):
    for name, dtype in [*walk.variables.items(), ("block + tally + state.a - state.b", "INT64")]:
        wide = "INT64" if dtype in INTS else dtype
        tensor = walk.draft.tensor("y", wide, (walk.draft.blocks, SCALARS_IN_A_ROW))
        walk.draft.add(f"{tensor}[block, 1] = pl.astype({name}, pl.DT_{wide})")


def start_step(walk):
    """Takes and fills the tiles."""
    draft, rng, (rows, cols) = walk.draft, walk.rng, walk.step

    def take(stem, dtype, shape, valid, depth=1):
        tile, taken = walk.declare(stem, dtype, shape, depth)
        draft.add(taken)
        if stem != "line" and not draft.small and draft.chance(0.35):
            tensor, offsets = walk.own_window("x", tile)
            draft.add(f"pl.set_validshape({tile}, {list(shape)})")
            walk.transfer(f"pl.load({tile}, {tensor}, {offsets})", "mte2")
            walk.filled.append(tile)
        draft.add(f"pl.set_validshape({tile}, {valid})")
        return tile

    walk.scratch, taken = walk.declare("scratch", "UINT8", (rows, 32))
    draft.add(taken)
    dtypes = choose_dtypes(rng)[: 1 if draft.small else None]
    for dtype in dtypes:
        shapes = [(rows, walk.padded(cols, dtype))] * 2
        if len(dtypes) < 3 and not draft.small and draft.chance(0.5):
            shapes.append((rows + rng.randint(0, 1), walk.padded(cols + rng.randint(0, 20), dtype)))
        for shape in shapes:
            depth = rng.randint(1, 2 if size_of(dtype) < 8 else 1)
            walk.tiles.append(take("t", dtype, shape, "[rows, cols]", depth))
            walk.load(walk.tiles[-1])
    for dtype in rng.sample(dtypes, min(2, len(dtypes))):
        dim = rng.randrange(2)
        shape = (1, walk.padded(cols, dtype)) if dim else (walk.padded(rows, dtype), 1)
        walk.lines_by_kind[dtype, dim] = take("line", dtype, shape, ["[rows, 1]", "[1, cols]"][dim])

    dtype = rng.choice(["UINT8", "UINT8", "UINT16", "UINT32"])
    bits = 8 * size_of(dtype)
    for _ in range(1 if draft.small else rng.randint(1, 3)):
        shape = rows, (round_up(cols, 256) + rng.choice([0, 0, 256])) // bits
        walk.masks.append(take("m", dtype, shape, f"[rows, pl.ceildiv(cols, {bits})]"))
        tile_ops.compare(walk, walk.masks[-1])


def end_step(walk):
    """Stores every tile. Of the filled ones also the rest, which must be as it was."""
    for tile in walk.tiles + walk.masks:
        if tile in walk.filled:
            walk.draft.add(f"pl.set_validshape({tile}, {list(tile.shape)})")
        if tile in walk.filled or tile in walk.masks:
            tensor, offsets = walk.own_window("y", tile)
            walk.off_vector_pipe(f"pl.store({tensor}, {tile}, {offsets})")
        else:
            walk.store(tile)


def write(draft):
    walk = Walk(draft)
    rows, cols = walk.step
    sized = draft.tensor("sized", "INT8", walk.extents)
    height, width = f"{sized}.shape[0]", f"{sized}.shape[1]"
    with draft.block("with pl.section_vector()"):
        declare_scalars(walk)
        own_rows = f"block * {rows}, {height}, pl.get_block_num() * {rows}"
        with (
            draft.block(f"for row in pl.range({own_rows})"),
            draft.block(f"for col in pl.range(0, {width}, {cols})"),
        ):
            draft.add(f"rows = pl.min({rows}, {height} - row)")
            draft.add(f"cols = pl.min({cols}, {width} - col)")
            walk.expressions.integers += ["row", "col", "rows", "cols"]
            start_step(walk)
            statements.run(walk, 2 if draft.small else draft.rng.randint(3, 14))
            end_step(walk)
        if not draft.small:
            store_scalars(walk)
