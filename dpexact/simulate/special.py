"""The special functions that NumPy lacks, on arrays; NaN where they have no real value."""

import math
from collections.abc import Callable
from itertools import count

import numpy as np

from dpexact.model.errors import Undecided
from dpexact.model.work import spend
from dpexact.simulate.wide import Array

LARGEST_SHAPE = 1e7  # past it, the logarithms of the Gamma functions cancel the digits that count
HIGHEST_ORDER = 100
_TINY = 1e-300
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)  # B_2, B_4, ...


def _log_gamma(x: float) -> float:
    return math.inf if x <= 0 and x % 1 == 0 or x > 1e300 else math.lgamma(x)


def log_gamma(x: Array) -> Array:
    spend(10 + np.size(x) / 4)
    return np.vectorize(_log_gamma, otypes=[float])(x)


def _continued_fraction(first: Array, term: Callable[[int], tuple[Array, Array]]) -> Array:
    """first + a_1/(b_1 + a_2/(b_2 + ...)), by Lentz's method."""
    value = above = np.where(first == 0, _TINY, first)
    below, is_done = np.zeros_like(value), np.zeros(value.shape, dtype=bool)
    for n in count(1):
        spend(30 + value.size / 40)
        a, b = term(n)
        above, below = (np.where(x == 0, _TINY, x) for x in (b + a / above, b + a * below))
        change = above * (below := 1 / below)
        value = np.where(is_done, value, value * change)
        is_done = is_done | ~(np.abs(change - 1) > 1e-14)
        if is_done.all():
            break
    return value


def _shape(a: Array) -> Array:
    if np.any(a > LARGEST_SHAPE):
        raise Undecided("a shape is too large for floating point")
    return np.where(a > 0, a, np.nan)


def betainc(x: Array, a: Array, b: Array) -> Array:
    """The tail on the near side is x^a (1 - x)^b/(a B(a, b)) over a continued fraction."""
    a, b, x = _shape(a), _shape(b), np.where((x >= 0) & (x <= 1), x, np.nan)
    log = a * np.log(x) + b * np.log1p(-x) + log_gamma(a + b) - log_gamma(a) - log_gamma(b)
    is_far = x * (a + b + 2) > a + 1
    t, p, q = (np.where(is_far, far, near) for far, near in ((1 - x, x), (b, a), (a, b)))

    def term(n: int) -> tuple[Array, Array]:
        m = n // 2
        top = -(p + m) * (p + q + m) if n % 2 else m * (q - m)
        return t * top / (p + (n - 1)) / (p + n), 1.0

    near = np.exp(log - np.log(p)) / _continued_fraction(np.ones_like(t), term)
    return np.where(is_far, 1 - near, near)


def gammainc(a: Array, x: Array) -> Array:
    """Either tail is x^a exp(-x)/Gamma(a) over a continued fraction of its own."""
    a, x = _shape(a), np.where(x >= 0, np.minimum(x, 1e200), np.nan)
    is_far = x > a + 1

    def term(n: int) -> tuple[Array, Array]:
        lower = -(a + n // 2) * x if n % 2 else n // 2 * x
        return np.where(is_far, n * (a - n), lower), np.where(is_far, x + 2 * n + 1 - a, a + n)

    fraction = _continued_fraction(np.where(is_far, x + 1 - a, a), term)
    near = np.exp(a * np.log(x) - x - log_gamma(a)) / fraction
    return np.where(is_far, 1 - near, near)


def polygamma(order: int, x: Array) -> Array:
    """By steps to the right, and then Euler and Maclaurin's series."""
    if order > HIGHEST_ORDER:
        raise Undecided("the order of a polygamma function is too high for floating point")
    x = np.where((x <= 0) & (x % 1 == 0), np.nan, x)
    total = np.zeros_like(x)  # of x^-(order + 1) over the steps
    while np.any(is_near := x < 15 + order):
        spend(20 + x.size / 30)
        total, x = total + np.where(is_near, x ** -(order + 1.0), 0), x + is_near
    total += (x ** -float(order) / order if order else -np.log(x)) + x ** -(order + 1.0) / 2
    for k, bernoulli in enumerate(_BERNOULLI, 1):
        weight = bernoulli * math.comb(order + 2 * k - 1, order) / (2 * k)
        total += weight * x ** -(order + 2.0 * k)
    return (-1) ** (order + 1) * float(math.factorial(order)) * total
