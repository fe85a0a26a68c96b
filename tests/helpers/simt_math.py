"""Evaluates scalar expressions in SIMT threads, and compares floats in ULP."""

import ml_dtypes
import numpy as np

from helpers.harness import PL_DTYPES, define, edge_values

THREADS = 256


def evaluate(expressions, dtype, **operands):
    """One row of `dtype` for each expression, over equally long arrays that it uses by name."""
    count = len(next(iter(operands.values())))
    blocks = -(-count // THREADS)
    size = blocks * THREADS
    arrays = {f"{name}_gm": np.resize(array, (1, size)) for name, array in operands.items()}
    arrays["out"] = np.zeros((len(expressions), size), dtype)
    parameters = ", ".join(
        f"{name}: pl.Tensor[{list(array.shape)}, pl.{PL_DTYPES[array.dtype]!r}]"
        for name, array in arrays.items()
    )
    lines = [
        f'@pl.jit(mode="simt", max_threads={THREADS})',
        f"def kernel({parameters}):",
        f"    i = pl.simt.block_idx().x * {THREADS} + pl.simt.thread_idx().x",
        *(f"    {name} = {name}_gm[0, i]" for name in operands),
        *(f"    out[{row}, i] = pl.simt.{text}" for row, text in enumerate(expressions)),
    ]
    define("\n".join(lines))[blocks, THREADS](*arrays.values())
    return arrays["out"][:, :count]


def every_value(dtype):
    return np.arange(1 << 16, dtype=np.uint16).view(dtype)


def samples(dtype, count=2048, seed=0):
    """Edge values and random bits; for floats also quarters, and numbers of moderate size."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    bits = rng.integers(0, 256, count * dtype.itemsize, np.uint8).view(dtype)
    if dtype.kind in "iu":
        shifts = rng.integers(0, 8 * dtype.itemsize, count).astype(dtype)
        return np.concatenate([edge_values(dtype), bits[::2], (bits >> shifts)[1::2]])
    near_one = 2.0 ** -np.arange(1, 25)
    moderate = [np.arange(-16, 17) / 4, 1 - near_one, near_one - 1, 2 - near_one]
    moderate += [rng.uniform(-limit, limit, count // 4) for limit in (1, 2, 10, 100)]
    return np.concatenate([edge_values(dtype), bits, np.concatenate(moderate).astype(dtype)])


def tuples(dtype, arity, count=1024):
    """`arity` arrays: edge values in every pairing, and then samples."""
    edges, rng = edge_values(dtype), np.random.default_rng(arity)
    pairs = [np.repeat(edges, len(edges)), np.tile(edges, len(edges))]
    pairs += [rng.choice(edges, len(edges) ** 2) for _ in range(arity - 2)]
    return [
        np.concatenate([pairs[k], rng.permutation(samples(dtype, count, k))]) for k in range(arity)
    ]


def ulp_error(actual, exact):
    """The largest error against float64 values. NaNs, infinities and signs must agree."""
    info, result = ml_dtypes.finfo(actual.dtype), actual.astype(np.float64)
    np.testing.assert_array_equal(np.isnan(result), np.isnan(exact))
    result, exact = result[~np.isnan(exact)], exact[~np.isnan(exact)]
    np.testing.assert_array_equal(np.signbit(result), np.signbit(exact))
    overflows = np.abs(exact) >= (float(info.max) + 2.0**info.maxexp) / 2
    np.testing.assert_array_equal(np.isinf(result), overflows)
    result, exact = result[~overflows], exact[~overflows]
    exponent = np.frexp(np.maximum(np.abs(exact), float(info.smallest_normal)))[1] - 1
    return np.max(np.abs(result - exact) / np.ldexp(1.0, exponent - info.nmant))
