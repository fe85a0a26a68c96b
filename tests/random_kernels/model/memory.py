"""Tensors, tiles, groups and the transfers between them."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from random_kernels.model.scalars import INT64, UINT64, Scalar, scalar

VEC_BYTES = 248 * 1024


def element(value, dtype):
    """A scalar operand as one element of a tile."""
    return np.array(scalar(value).value).astype(dtype)


class Tensor:
    def __init__(self, array):
        self.array = array
        self.shape = [Scalar(extent, INT64) for extent in array.shape]

    def __setitem__(self, index, value):
        self.array[tuple(map(int, index))] = element(value, self.array.dtype)

    def window(self, offsets, extents):
        found = self.array[tuple(slice(o, o + n) for o, n in zip(offsets, extents, strict=True))]
        assert found.shape == extents, "the generator left a tensor"
        return found


@dataclass
class TileType:
    shape: list
    dtype: np.dtype
    space: str = "Vec"
    valid_shape: list | None = None
    compact: int = 0


class Tile:
    """`array` is the declared shape, and `onwards` the buffer from the tile's address."""

    def __init__(self, array, core, onwards=None, valid=None):
        self.array, self.core, self.onwards = array, core, onwards
        self.dtype, self.valid = array.dtype, valid or array.shape

    @property
    def data(self):
        return self.over(self)

    def over(self, other):
        """The elements in the valid region of `other`."""
        return self.array[: other.valid[0], : other.valid[1]]

    def __getitem__(self, index):
        if isinstance(index[0], slice):
            return Tile(self.array[index], self.core, valid=self.data[index].shape)
        value = self.array[tuple(map(int, index))]
        widened = self.dtype.kind in "iu" and self.dtype != UINT64 and not self.core.simt.in_thread
        return Scalar(value, INT64 if widened else self.dtype)

    def __setitem__(self, index, value):
        self.array[tuple(map(int, index))] = element(value, self.dtype)


class Group:
    def __init__(self, tiles):
        self.tiles, self.cursor = tiles, len(tiles) - 1

    def next(self):
        self.cursor = (self.cursor + 1) % len(self.tiles)
        return self.tiles[self.cursor]


class Core:
    def __init__(self, blocks):
        self.block, self.blocks = 0, blocks
        self.simt = SimpleNamespace(in_thread=False)
        self.vec = np.full(VEC_BYTES, 0xA5, np.uint8)

    def make_tile(self, kind, *, addr):
        if kind.space != "Vec":  # The cube's tiles never overlap here, so layouts do not matter.
            return Tile(np.zeros(kind.shape, kind.dtype), self)
        onwards = self.vec[addr:].view(kind.dtype)
        return Tile(onwards[: np.prod(kind.shape)].reshape(kind.shape), self, onwards)

    def make_tile_group(self, *, type, addrs, mutex_ids):
        size = np.prod(type.shape) * type.dtype.itemsize
        return Group([self.make_tile(type, addr=addrs + i * size) for i in range(len(mutex_ids))])


def set_validshape(tile, shape):
    tile.valid = tuple(map(int, shape))


def load(tile, tensor, offsets):
    """The rest of a row's last 32 bytes gets the row's first element."""
    rows, cols = tile.valid
    tile.data[...] = tensor.window(offsets, tile.valid)
    tile.array[:rows, cols : cols + -cols % (32 // tile.dtype.itemsize)] = tile.data[:, :1]


def store(tensor, tile, offsets):
    tensor.window(offsets, tile.valid)[...] = tile.data


def move(out, source):
    out.data[...] = source.over(out)


CALLS = {call.__name__: call for call in (TileType, set_validshape, load, store, move)}
