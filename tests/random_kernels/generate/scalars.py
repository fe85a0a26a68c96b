"""Scalar expressions. Each is a run-time value, and none can overflow a float or divide by 0."""

import numpy as np

from helpers.formats import HOST
from helpers.harness import edge_values
from random_kernels.generate.documented import INTS

COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]
FLOAT_LITERALS = [0.0, -0.0, 0.1, 0.5, 1.0, -1.0, 2.0, -2.5, 3.0, 1e-3, 1e-7, 100.25]


class Expressions:
    """Over `integers` and `floats`, the names that may be read."""

    def __init__(self, rng, integers, floats):
        self.rng, self.integers, self.floats = rng, list(integers), list(floats)

    def integer(self, depth=2):
        choice = self.rng.choice
        if depth == 0 or self.rng.random() < 0.15:
            return choice(self.integers)
        a, b = self.integer(depth - 1), self.integer(depth - 1)
        literal = choice([1, 2, 3, 7, -1, -5, 255, 2**31, 2**40 + 1])
        other = choice([b, b, literal])
        match self.rng.randrange(12):
            case 0:
                divisor = f"(({b} & 15) {choice(['+ 1', '- 17'])})"
                return f"((({a} & 1023) - 512) {choice(['//', '%'])} {divisor})"
            case 1:
                return f"({a} {choice(['<<', '>>'])} ({b} & 31))"
            case 2:
                return f"pl.{choice(['min', 'max'])}({a}, {other})"
            case 3:
                return f"pl.astype({a}, pl.DT_{choice(INTS)})"
            case 4:
                return f"({choice('-~')}{a})"
            case 5:
                dtype = f"pl.DT_{choice(INTS)}"
                test = self.condition(depth - 1)
                return f"(pl.astype({a}, {dtype}) if {test} else pl.astype({b}, {dtype}))"
            case 6:
                return f"({a} + ({b} {choice(COMPARISONS)} {literal}))"
            case 7 if self.floats:
                return f"pl.astype({self.real(depth - 1)}, pl.DT_{choice(['INT32', 'INT64'])})"
            case 8:
                return f"({literal} {choice('+-*')} {a})"
        return f"({a} {choice('++--**&|^')} {other})"

    def real(self, depth=2):
        choice = self.rng.choice
        if depth == 0 or self.rng.random() < 0.15:
            return choice(self.floats)
        a = self.real(depth - 1)
        b = choice([self.real(depth - 1), choice(FLOAT_LITERALS)])
        small = f"pl.astype({self.integer(depth - 1)}, pl.DT_INT8)"
        match self.rng.randrange(8):
            case 0:
                return f"({b} {choice(['/', '/', '//', '%'])} (pl.scalar_abs({a}) + 0.5))"
            case 1:  # The docs leave open which of two zeros wins.
                return f"(pl.{choice(['min', 'max'])}({a}, {b}) + 0.0)"
            case 2:
                return f"pl.{choice(['floor', 'ceil', 'scalar_abs'])}({a})"
            case 3:
                return f"({a} {choice('+-*')} {small})"
            case 4:
                return f"({small} / {choice([3, 7, -16])})"
        return f"({a} {choice('+-*')} {b})"

    def condition(self, depth=1):
        choice = self.rng.choice
        match self.rng.randrange(6):
            case 0 if depth:
                return f"({self.condition(0)} {choice(['and', 'or'])} {self.condition(0)})"
            case 1 if depth:
                return f"(not {self.condition(0)})"
            case 2 if self.floats:
                return f"{self.real(depth)} {choice(COMPARISONS)} {self.real(0)}"
            case 3:
                return f"{self.integer(depth)} {choice(COMPARISONS)} {self.integer(0)}"
        return f"({self.integer(depth)} & {choice([1, 2, 4])}) {choice(['==', '!='])} 0"

    def count(self, mask):
        """An INT64 from 0 to `mask`."""
        return f"pl.astype({self.integer(1)} & {mask}, pl.DT_INT64)"

    def of_dtype(self, dtype):
        if dtype in INTS:
            return f"pl.astype({self.integer()}, pl.DT_{dtype})"
        return f"pl.min(pl.max({self.real()}, -1000.0), 1000.0)"

    def operand(self, dtype, nonzero=False):
        """A constant or run-time scalar that a tile of the dtype can hold."""
        if self.rng.random() < 0.5:
            if nonzero and dtype in INTS:
                return f"pl.astype({self.integer(1)} | 1, pl.DT_{dtype})"
            return self.of_dtype(dtype)
        if dtype not in INTS:
            return repr(self.rng.choice(FLOAT_LITERALS))
        least = np.iinfo(HOST[dtype]).min
        values = [*edge_values(HOST[dtype]).tolist(), *range(max(least, -4), 9)]
        return str(self.rng.choice([value for value in values if value or not nonzero]))
