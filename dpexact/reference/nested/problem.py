"""A table with its equal rows grouped, and the weight of each block that its rows can form.

A block is a vector s <= copies that says how many rows of each kind it holds. Arrays over the
blocks are flat and in C order, so that reversing one takes each block to its complement.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from math import prod
from operator import mul
from typing import Any

import numpy as np
from flint import arb, fmpq, fmpz

from dpexact.reference.nested.wide import Wide

Row = tuple[int, ...]
Scalar = Any  # an fmpz, an fmpq or an arb
Numbers = Any  # a Wide, or a NumPy array of scalars
Advance = Callable[[int], None]  # told of each batch of work done


@dataclass(frozen=True)
class Problem:
    """p[i] ~ G, G ~ DP(concentration, Dirichlet(base)); `copies[j]` rows show `kinds[j]`."""

    kinds: tuple[Row, ...]
    copies: tuple[int, ...]
    concentration: fmpq
    base: tuple[fmpq, ...]

    @staticmethod
    def grouping(rows: Sequence[Row], concentration: fmpq, base: Sequence[fmpq]) -> Problem:
        kinds, copies = zip(*reversed(Counter(rows).most_common()), strict=True)
        return Problem(kinds, copies, concentration, tuple(base))

    @cached_property
    def rows(self) -> int:
        return sum(self.copies)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(count + 1 for count in self.copies)

    @cached_property
    def blocks(self) -> int:
        return prod(self.shape)

    @cached_property
    def columns(self) -> list[Row]:
        return list(zip(*self.kinds, strict=True))

    @cached_property
    def trials(self) -> Row:
        return tuple(map(sum, self.kinds))

    @cached_property
    def mass(self) -> fmpq:
        return sum(self.base, fmpq(0))

    def total(self, column: Row) -> int:
        return sum(map(mul, column, self.copies))

    def block_sizes(self) -> np.ndarray:
        """|s| for each block."""
        return sum(np.indices(self.shape, dtype=np.int16, sparse=True), np.int16(0)).reshape(-1)

    def block_totals(self, column: Row) -> tuple[list[int], np.ndarray]:
        """The values that sum_j s_j column_j takes, and for each block the index of its own.

        The index has an axis for each kind, of length 1 where the column has a zero.
        """
        values, index = np.zeros(1, dtype=np.int64), np.zeros((), dtype=np.intp)
        for count, length in zip(column, self.shape, strict=True):
            if count:
                sums = values[:, None] + count * np.arange(length)
                values = np.unique(sums)
                index = values.searchsorted(sums)[index]
            else:
                index = index[..., None]
        return values.tolist(), index


@dataclass(frozen=True)
class Arithmetic:
    """How a rational becomes a scalar, and scalars an array."""

    scalar: Callable[[fmpq], Scalar]
    array: Callable[[list[Scalar]], Numbers]


def objects(scalars: Sequence[Scalar]) -> np.ndarray:
    return np.fromiter(scalars, dtype=object, count=len(scalars))


RATIONALS = Arithmetic(fmpq, objects)
BALLS = Arithmetic(arb, objects)
FLOATS = Arithmetic(arb, Wide.from_balls)


def rising(start: Scalar, length: int) -> Scalar:
    if isinstance(start, arb):
        return start.rising(length)
    top = prod(range(int(start.p), int(start.p + length * start.q), int(start.q)), start=fmpz(1))
    return fmpq(top, start.q**length)


def block_weights(problem: Problem, arithmetic: Arithmetic, advance: Advance) -> Numbers:
    """A_s = concentration (|s| - 1)! m(s)/s!, and 1 for the empty block.

    m(s) = prod_k (base_k)_(count of outcome k in s)/(sum of base)_(trials in s) is the chance
    that one atom gives the rows of s their outcomes, in a fixed order.
    """
    weights = _prior_weights(problem, arithmetic)
    for start, column in zip(problem.base, problem.columns, strict=True):
        if any(column):
            values, index = problem.block_totals(column)
            weights = weights * arithmetic.array(_risings(arithmetic.scalar(start), values))[index]
        advance(problem.blocks)
    values, index = problem.block_totals(problem.trials)
    totals = _risings(arithmetic.scalar(problem.mass), values)
    return (weights * arithmetic.array([1 / total for total in totals])[index]).reshape(-1)


def _prior_weights(problem: Problem, arithmetic: Arithmetic) -> Numbers:
    factorials = _risings(arithmetic.scalar(1), range(problem.rows + 1))
    inverses = arithmetic.array([1 / factorial for factorial in factorials])
    by_size = [factorials[0], *(problem.concentration * f for f in factorials[:-1])]
    sizes = problem.block_sizes().reshape(problem.shape)
    axes = (inverses[copies] for copies in np.indices(problem.shape, sparse=True))
    return reduce(mul, axes) * arithmetic.array(by_size)[sizes]


def _risings(start: Scalar, lengths: Sequence[int]) -> list[Scalar]:
    """(start)_n for increasing n from 0, each from the one before."""
    steps = (rising(start + done, length - done) for done, length in pairwise(lengths))
    return list(accumulate(steps, mul, initial=rising(start, 0)))
