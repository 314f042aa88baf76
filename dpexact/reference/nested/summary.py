"""From the series A and F = exp(A) to the posterior.

A_s F_(c-s)/F_c is the expected number of clusters that hold the rows s. Each answer is a moment of
s under these weights, of order at most two.
"""

from dataclasses import dataclass
from math import prod

import numpy as np
from flint import fmpq

from dpexact.reference.nested.problem import (
    RATIONALS,
    Arithmetic,
    Numbers,
    Problem,
    Scalar,
    objects,
    rising,
)
from dpexact.reference.nested.wide import Wide

Moments = dict[tuple[int, ...], Scalar]


@dataclass(frozen=True)
class Summary:
    """Rationals or balls, by kind of row."""

    means: list[np.ndarray]
    new_row: np.ndarray
    ties: dict[tuple[int, ...], Scalar]  # by kinds j <= k, for two different rows
    evidence: Scalar


def summarize(
    problem: Problem, arithmetic: Arithmetic, weights: Numbers, series: Numbers, scale: Scalar = 1
) -> Summary:
    """Each coefficient of degree n may carry a factor scale^n."""
    clusters = weights * series[::-1]
    whole = _scalar(series, -1)
    ties: Moments = {
        kinds: moment / (whole * _ordered_pairs(problem, *kinds))
        for kinds, moment in _falling_moments(clusters, problem.shape).items()
        if len(kinds) == 2
    }
    means = _means(problem, clusters * _shrinkage(problem, arithmetic))
    evidence = whole * _evidence_factor(problem, arithmetic) / scale**problem.rows
    return Summary(means, _new_row(problem, means), ties, evidence)


def _ordered_pairs(problem: Problem, j: int, k: int) -> fmpq:
    return fmpq(problem.copies[j] * (problem.copies[k] - (j == k)))


def _shrinkage(problem: Problem, arithmetic: Arithmetic) -> Numbers:
    """1/(sum of base + trials in s), up to a common factor that keeps exact sums whole."""
    values, index = problem.block_totals(problem.trials)
    inverses = [1 / arithmetic.scalar(problem.mass + trials) for trials in values]
    if arithmetic is RATIONALS:
        common = inverses[0].q
        for inverse in inverses:
            common = common.lcm(inverse.q)
        inverses = [(inverse * common).p for inverse in inverses]
    return arithmetic.array(inverses)[np.broadcast_to(index, problem.shape).reshape(-1)]


def _means(problem: Problem, shrunk: Numbers) -> list[np.ndarray]:
    """A row in the cluster s has the mean (base + sum_k s_k kind_k)/(sum of base + trials in s)."""
    moments = _falling_moments(shrunk, problem.shape)
    base, kinds = objects(problem.base), np.array(problem.kinds, dtype=object)
    means = []
    for j, kind in enumerate(kinds):
        others = objects([moments.get((min(j, k), max(j, k)), 0) for k in range(len(kinds))])
        mean = (base + kind) * moments[j,] + others @ kinds
        means.append(mean / mean.sum())
    return means


def _new_row(problem: Problem, means: list[np.ndarray]) -> np.ndarray:
    """A fresh atom with weight `concentration`, and each row's atom with weight 1."""
    fresh = objects(problem.base) * (problem.concentration / problem.mass)
    seen = sum(mean * copies for mean, copies in zip(means, problem.copies, strict=True))
    return (fresh + seen) / (problem.concentration + problem.rows)


def _evidence_factor(problem: Problem, arithmetic: Arithmetic) -> Scalar:
    """c!/(concentration)_n, times the number of orders in which the outcomes can have come."""
    one = arithmetic.scalar(1)
    factor = 1 / rising(arithmetic.scalar(problem.concentration), problem.rows)
    for kind, copies in zip(problem.kinds, problem.copies, strict=True):
        orders = rising(one, sum(kind)) / prod(rising(one, count) for count in kind if count > 1)
        factor *= rising(one, copies) * orders**copies
    return factor


def _falling_moments(weights: Numbers, shape: tuple[int, ...]) -> Moments:
    """Sums of the weights times s_j, s_j s_k and s_j (s_j - 1), keyed (j,), (j, k) and (j, j).

    The axes are summed out in turn, so all of them together take a few passes over the weights.
    """
    partial: dict[tuple[int, ...], Numbers] = {(): weights}
    for axis, length in enumerate(shape):
        partial = {
            key + (axis,) * order: _falling_sum(array.reshape(length, -1), order)
            for key, array in partial.items()
            for order in range(min(3 - len(key), length))
        }
    return {key: _scalar(array, 0) for key, array in partial.items() if key}


def _falling_sum(array: Numbers, order: int) -> Numbers:
    if order == 0:
        return array.sum(0)
    s = np.arange(order, array.shape[0])[:, None]
    return (array[order:] * (s if order == 1 else s * (s - 1))).sum(0)


def _scalar(array: Numbers, index: int) -> Scalar:
    return array.ball(index) if isinstance(array, Wide) else array[index]
