"""Sums and products in the order that docs/fidelity.md gives."""

import functools

import numpy as np


def registers(x, padding):
    """Indexed by register, row and lane."""
    lanes = 256 // x.itemsize
    padded = np.pad(x, [(0, 0), (0, -x.shape[1] % lanes)], constant_values=padding)
    return padded.reshape(len(x), -1, lanes).swapaxes(0, 1)


def device_row_sums(x):
    tree = registers(x, 0).astype(np.float32)
    while tree.shape[2] > 1:
        tree = tree[..., 0::2] + tree[..., 1::2]
    return functools.reduce(np.add, tree[..., 0].astype(x.dtype))


def device_row_products(x):
    lanes = functools.reduce(np.multiply, registers(x, 1))
    while lanes.shape[1] > 1:
        lanes = np.multiply(*np.hsplit(lanes, 2))
    return lanes[:, 0]


def device_columns(combine, x):
    pairs = (functools.reduce(combine, x[r : r + 2]) for r in range(1, len(x), 2))
    return functools.reduce(combine, pairs, x[0])


def device_indices(name, x, dim):
    """Of "argmax" or "argmin". A NaN hides its register of a row, or itself below the first row."""
    lanes, worst = 256 // x.itemsize, -np.inf if name == "argmax" else np.inf
    x = x.astype(float)
    if dim:
        x[1:][np.isnan(x[1:])] = worst
    else:
        for register in np.hsplit(x, range(lanes, x.shape[1], lanes)):
            register[np.isnan(register).any(1)] = worst
    return getattr(x, name)(1 - dim)
