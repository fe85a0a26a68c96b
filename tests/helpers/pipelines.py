"""A kernel of four stages, cube and vector in turn, that computes `2 * a`; tests edit its text."""

import numpy as np

import tilelab
from helpers.harness import define

TURNS = 7
SOURCE = """
Space, SPLIT = pl.MemorySpace, pl.AccToVecMode.DualModeSplitM

def group(space, rows, address, ids, forward=None, backward=None, layout=None):
    kind = pl.TileType(shape=[rows, 32], dtype=pl.DT_FP32, target_memory=space, layout=layout)
    return pl.make_tile_group(
        type=kind, addrs=address, mutex_ids=ids, fwd_ids=forward, bwd_ids=backward)

def multiply(to, source, left, right, acc):
    lhs, sums = left.next(), acc.next()
    pl.move(lhs, source)
    pl.matmul(sums, lhs, right.current())
    pl.move(to, sums, acc_to_vec_mode=SPLIT)

@pl.pipeline.stage
def score(i, a, staged, left, right, acc, scores):
    source = staged.next()
    pl.load(source, a, [32 * i, 0])
    multiply(scores.next(), source, left, right, acc)

@pl.pipeline.stage
def weigh(i, scores, saved, packed, weights, work):
    rows, nz, half = scores.next(), packed.next(), 16 * pl.get_subblock_idx()
    pl.move(saved[i % KEPT], rows)
    pl.move(nz, rows)
    pl.insert(weights.next(), nz, [half, 0])

@pl.pipeline.stage
def project(weights, left, right, acc, results):
    multiply(results.next(), weights.next(), left, right, acc)

@pl.pipeline.stage
def update(i, results, saved, totals, out, work):
    total, half = totals.next(), 16 * pl.get_subblock_idx()
    pl.add(total, results.next(), saved[i % KEPT])
    pl.store(out, total, [32 * i + half, 0])

@pl.jit(pipeline=pl.pipeline.PipelineConfig(preload=2))
def kernel(
    a: pl.Tensor[[pl.DYNAMIC, 32], pl.DT_FP32],
    b: pl.Tensor[[pl.DYNAMIC, 32], pl.DT_FP32],
    out: pl.Tensor[[pl.DYNAMIC, 32], pl.DT_FP32],
    work: pl.Tensor[[pl.DYNAMIC, 32], pl.DT_FP32],
):
    scores = group(Space.Vec, 16, 0, [0, 1], [0, 1], [2, 3])
    weights = group(Space.Mat, 32, 0x8000, [2, 3, 30], [4, 5, 6], [7])
    results = group(Space.Vec, 16, 0x2000, [4, 5], [8, 9], [10])
    with pl.section_cube():
        staged, left = group(Space.Mat, 32, 0, [6, 7]), group(Space.Left, 32, 0, [8, 9])
        right, acc = group(Space.Right, 32, 0, [10]), group(Space.Acc, 32, 0, [11, 12])
        b_l1 = group(Space.Mat, 32, 0x4000, [13])
        pl.load(b_l1.current(), b, [0, 0])
        pl.move(right.current(), b_l1.current())
    with pl.section_vector():
        saved = group(Space.Vec, 16, 0x4000, KEPT_IDS)
        totals = group(Space.Vec, 16, 0x8000, [14])
        packed = group(Space.Vec, 16, 0xA000, [15], None, None, pl.NZ)
    for i in pl.range(TURNS):
        with pl.section_cube():
            score(i, a, staged, left, right, acc, scores)
        with pl.section_vector():
            weigh(i, scores, saved, packed, weights, work)
        with pl.section_cube():
            project(weights, left, right, acc, results)
        with pl.section_vector():
            update(i, results, saved, totals, out, work)
"""


def run_pipeline(*edits, kept=3):
    """The findings, and whether the result is right. An edit is a text and what replaces it."""
    source = SOURCE
    for old, new in edits:
        assert old in source, old
        source = source.replace(old, new)
    kernel = define(source, TURNS=TURNS, KEPT=kept, KEPT_IDS=list(range(20, 20 + kept)))
    a = np.arange(TURNS * 32 * 32, dtype=np.float32).reshape(-1, 32)
    out, work = np.zeros_like(a), np.zeros_like(a)
    report = tilelab.check(kernel, a, np.eye(32, dtype=np.float32), out, work)
    return report, bool((out == 2 * a).all())
