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
    keys = x.astype(float) if name == "argmax" else -x.astype(float)
    if dim:
        keys[1:][np.isnan(keys[1:])] = -np.inf
        return keys.argmax(0)
    lanes = 256 // x.itemsize
    for register in np.hsplit(keys, range(lanes, x.shape[1], lanes)):
        register[np.isnan(register).any(1)] = -np.inf
        zeros = register == 0
        has_plus = (zeros & ~np.signbit(register)).any(1, keepdims=True)
        register[zeros & np.signbit(register) & has_plus] = -1
    return keys.argmax(1)
