"""The sum over set partitions, for every part of the table: F = exp(A) as a power series.

With a variable for each kind of row, d! F_d sums over the partitions of the rows d the product of
the blocks' weights. When all rows differ, this is the usual recursion over subsets.
"""

from functools import lru_cache
from math import lcm, prod

import numpy as np
from flint import fmpz

from dpexact.reference.nested.problem import Advance, Numbers, Problem, objects
from dpexact.reference.nested.wide import Wide

Shape = tuple[int, ...]

_BATCH = 2**15  # products taken in one array operation
_SHORT = 1000  # bits, below which Python's integers outrun FLINT's


def exponential(series: Numbers, shape: Shape, advance: Advance) -> Numbers:
    """exp(series - 1), from F' = A' F in the first variable: k F_k = sum_i i A_i F_(k-i)."""
    if not shape:
        return series
    length, rest = shape[0], shape[1:]
    series = series.reshape(length, -1)
    slopes = series[1:] * np.arange(1, length)[:, None]
    result = series.copy()
    result[0] = exponential(series[0], rest, advance)
    for k in range(1, length):
        result[k] = _divided(_sum_of_products(slopes[:k], result[k - 1 :: -1], rest, advance), k)
    return result.reshape(-1)


def products(shape: Shape) -> int:
    """How many products `exponential` takes."""
    total, pairs = 0, 1
    for length in reversed(shape):
        total += length * (length - 1) // 2 * pairs
        pairs *= _pair_count((length,))
    return total


def whole_weights(problem: Problem, weights: np.ndarray) -> tuple[np.ndarray, fmpz]:
    """The integers A_s D^|s|, and a small D that makes them so: integers need no gcds.

    D also holds each k that `exponential` divides by, so that every F_d D^|d| is whole too.
    """
    sizes = problem.block_sizes()
    scale = fmpz(1)
    for size in range(1, problem.rows + 1):
        power = scale**size
        for denominator in {weight.q for weight in weights[sizes == size]}:
            if power % denominator:
                scale *= denominator // denominator.gcd(power)
                power = scale**size
    scale *= lcm(*range(1, max(problem.shape)))
    powers = objects([scale**size for size in range(problem.rows + 1)])[sizes]
    integer = int if scale.bit_length() * problem.rows < _SHORT else fmpz
    return objects([integer(p // w.q * w.p) for w, p in zip(weights, powers, strict=True)]), scale


def _sum_of_products(left: Numbers, right: Numbers, shape: Shape, advance: Advance) -> Numbers:
    """sum_i left[i] right[i], where each row is a series cut off at `shape`."""
    count = left.shape[0]
    work = count * _pair_count(shape)
    if work <= _BATCH or not shape:
        advance(work)
        first, second, starts = _pairs(shape)
        return _run_sums((left[:, first] * right[:, second]).sum(0), starts)
    length, size = shape[0], prod(shape[1:])
    left, right = left.reshape(count, length, size), right.reshape(count, length, size)
    result = left[0].copy()
    for k in range(length):
        lower, upper = left[:, : k + 1].reshape(-1, size), right[:, k::-1].reshape(-1, size)
        result[k] = _sum_of_products(lower, upper, shape[1:], advance)
    return result.reshape(-1)


def _pair_count(shape: Shape) -> int:
    return prod(n * (n + 1) // 2 for n in shape)


@lru_cache(maxsize=64)
def _pairs(shape: Shape) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each (s, d - s) with s <= d as flat indices, ordered by d, and where each d starts."""
    part = whole = np.zeros(1, dtype=np.intp)
    for length in shape:
        high, low = np.tril_indices(length)
        part = (part[:, None] * length + low).reshape(-1)
        whole = (whole[:, None] * length + high).reshape(-1)
    order = whole.argsort(kind="stable")
    part, whole = part[order], whole[order]
    return part, whole - part, np.flatnonzero(part == 0)


def _divided(numbers: Numbers, k: int) -> Numbers:
    return numbers // k if isinstance(numbers[0], int) else numbers / k


def _run_sums(terms: Numbers, starts: np.ndarray) -> Numbers:
    return terms.run_sums(starts) if isinstance(terms, Wide) else np.add.reduceat(terms, starts)
