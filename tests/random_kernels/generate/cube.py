"""A blocked matrix product with tails, of small whole numbers, whose sums are exact."""

from helpers.formats import HOST
from random_kernels.generate.draft import size_of

FACTORS = ["INT8", "FP16", "BF16", "FP32", "FP8E4M3FN", "FP8E5M2"]


def write(draft):
    rng = draft.rng
    dtype = rng.choice(FACTORS)
    sums = "INT32" if dtype == "INT8" else "FP32"
    unit = max(16, 32 // size_of(dtype))
    m, k, n = (unit * rng.randint(1, 64 // unit) for _ in range(3))
    rows, depth, cols = (rng.choice([t, 2 * t, rng.randint(1, 3 * t)]) for t in (m, k, n))
    a, b = (
        draft.tensor(stem, dtype, shape, draft.data.integers(-4, 5, shape).astype(HOST[dtype]))
        for stem, shape in [("a", (rows, depth)), ("b", (depth, cols))]
    )
    margin = rng.randint(0, 3)
    out = draft.tensor("y", sums, (rows + 2 * margin, cols + 2 * margin))

    groups = [
        ("staged_a", [m, k], dtype, "Mat", 0),
        ("staged_b", [k, n], dtype, "Mat", 0x10000),
        ("left", [m, k], dtype, "Left", 0),
        ("right", [k, n], dtype, "Right", 0),
        ("sums", [m, n], sums, "Acc", 0),
    ]
    for i, (name, shape, element, space, address) in enumerate(groups):
        options = f"pl.MemorySpace.{space}, valid_shape=[-1, -1], compact=1"
        ids = [2 * i, 2 * i + 1][: rng.randint(1, 2)]
        draft.declarations += [
            f"kind = pl.TileType({shape}, pl.DT_{element}, {options})",
            f"{name}_group = pl.make_tile_group(type=kind, addrs={address}, mutex_ids={ids})",
        ]

    def take(name, valid):
        draft.add(f"{name} = {name}_group.next()", f"pl.set_validshape({name}, {valid})")

    own_rows = f"pl.get_block_idx() * {m}, {a}.shape[0], pl.get_block_num() * {m}"
    with (
        draft.block("with pl.section_cube()"),
        draft.block(f"for row in pl.range({own_rows})"),
        draft.block(f"for col in pl.range(0, {b}.shape[1], {n})"),
    ):
        draft.add(f"rows = pl.min({m}, {a}.shape[0] - row)")
        draft.add(f"cols = pl.min({n}, {b}.shape[1] - col)")
        take("sums", "[rows, cols]")
        with draft.block(f"for k in pl.range(0, {a}.shape[1], {k})"):
            draft.add(f"depth = pl.min({k}, {a}.shape[1] - k)")
            for staged, factor, tensor, valid, offsets in [
                ("staged_a", "left", a, "[rows, depth]", "[row, k]"),
                ("staged_b", "right", b, "[depth, cols]", "[k, col]"),
            ]:
                take(staged, valid)
                take(factor, valid)
                draft.add(f"pl.load({staged}, {tensor}, {offsets})", f"pl.move({factor}, {staged})")
            with draft.block("if k == 0"):
                draft.add("pl.matmul(sums, left, right)")
            with draft.block("else"):
                draft.add("pl.matmul_acc(sums, sums, left, right)")
        draft.add(f"pl.store({out}, sums, [row + {margin}, col + {margin}])")
