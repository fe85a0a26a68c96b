"""The tiles of a vector kernel, as it walks over a matrix in steps of `rows` by `cols`.

Between statements, every data tile is written and valid over [rows, cols], and every mask holds
a bit for each of those elements. So any statement may follow any other, on any path.
"""

from dataclasses import dataclass

from random_kernels.generate.draft import round_up, size_of

REGISTER_BYTES = 256


@dataclass(frozen=True)
class Tile:
    name: str
    dtype: str
    shape: tuple[int, int]

    def __str__(self):
        return self.name


class Walk:
    def __init__(self, draft):
        rng = draft.rng
        self.draft, self.rng = draft, rng
        self.step = rng.choice([1, 2, 3, 4, 8, 11]), rng.choice([32, 64, 128, rng.randint(2, 300)])
        self.extents = [
            rng.choice([n, most * n, rng.randint(1, most * n), rng.randint(1, most * n)])
            for n, most in zip(self.step, (4, 2), strict=True)
        ]
        self.has_groups = draft.chance(0.8)  # Otherwise barriers order the pipes.
        self.tiles, self.masks, self.lines_by_kind = [], [], {}
        self.filled = []  # Tiles and masks that are written outside their valid region too.
        self.variables, self.expressions = {}, None
        self.scratch = None  # For xor, whose `tmp` counts as unwritten afterwards.
        self.address, self.mutex_ids = 32 * rng.randint(0, 9), 0

    def declare(self, stem, dtype, shape, depth=1):
        """Returns the tile, and the line that makes it current."""
        tile = Tile(self.draft.name(stem), dtype, tuple(shape))
        kind = f"pl.TileType(shape={list(shape)}, dtype=pl.DT_{dtype})"
        if self.has_groups:
            ids = list(range(self.mutex_ids, self.mutex_ids + depth))
            group = f"pl.make_tile_group(type={kind}, addrs={self.address}, mutex_ids={ids})"
            self.draft.declarations.append(f"{tile}_group = {group}")
            taken = f"{tile} = {tile}_group.next()"
        else:
            taken = f"{tile} = pl.make_tile({kind}, addr={self.address})"
        self.mutex_ids += depth
        # The gap keeps a register that is loaded at a tile's end out of the next tile.
        self.address += depth * shape[0] * shape[1] * size_of(dtype) + REGISTER_BYTES
        return tile, taken

    def padded(self, count, dtype):
        return round_up(count, 32 // size_of(dtype))

    def line(self, dtype, dim):
        """The tile for one value of each row (dim=0) or column."""
        return self.lines_by_kind[dtype, dim]

    def pick(self, dtypes=None):
        fitting = [tile for tile in self.tiles if dtypes is None or tile.dtype in dtypes]
        return self.rng.choice(fitting) if fitting else None

    def twin(self, tile):
        """A tile of the same type, which may be the same one."""
        same = [t for t in self.tiles if (t.dtype, t.shape) == (tile.dtype, tile.shape)]
        return self.rng.choice(same)

    def off_vector_pipe(self, *lines):
        barrier = [] if self.has_groups else ["pl.system.bar_all()"]
        self.draft.add(*barrier, *lines, *barrier)

    def transfer(self, call, pipe):
        """A mutex does not keep two transfers on one pipe in order, so a barrier does."""
        self.off_vector_pipe(*[f"pl.system.bar_{pipe}()"] * self.has_groups, call)

    def matrix(self, stem, dtype):
        """A tensor that covers the walk, maybe with a margin, and this step's offsets in it."""
        top, left, bottom, right = (self.rng.choice([0, 0, 1, 3]) for _ in range(4))
        shape = top + self.extents[0] + bottom, left + self.extents[1] + right
        return self.draft.tensor(stem, dtype, shape), f"row + {top}", left

    def load(self, tile):
        tensor, row, left = self.matrix("x", tile.dtype)
        self.transfer(f"pl.load({tile}, {tensor}, [{row}, col + {left}])", "mte2")

    def store(self, tile):
        tensor, row, left = self.matrix("y", tile.dtype)
        self.transfer(f"pl.store({tensor}, {tile}, [{row}, col + {left}])", "mte3")

    def own_window(self, stem, tile):
        """A tensor with room for the whole tile at each step, and this step's offsets in it."""
        counts = [-(-extent // n) for extent, n in zip(self.extents, self.step, strict=True)]
        if (
            tile.shape[1] == 1
        ):  # A column is moved as consecutive elements, so the steps are stacked.
            step = f"row // {self.step[0]} * {counts[1]} + col // {self.step[1]}"
            shape = [counts[0] * counts[1] * tile.shape[0], 1]
            return self.draft.tensor(stem, tile.dtype, shape), f"[({step}) * {tile.shape[0]}, 0]"
        shape = [count * n for count, n in zip(counts, tile.shape, strict=True)]
        row, col = (
            f"{name} // {step} * {n}"
            for name, step, n in zip(("row", "col"), self.step, tile.shape, strict=True)
        )
        return self.draft.tensor(stem, tile.dtype, shape), f"[{row}, {col}]"

    def visible(self):
        tiles = [*self.tiles, *self.masks, *self.lines_by_kind.values(), self.scratch]
        return [
            *map(str, tiles),
            *self.expressions.integers,
            *self.expressions.floats,
            "tally",
            "state",
        ]
