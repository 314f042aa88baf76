"""Integrals over (0, 1) of a vector of functions, each smooth but for kinks at simple fractions.

The signs that were asked for on the way to a value are its pattern. Between two kinks the pattern
is constant, so kinks are found by bisection, and a node with another pattern gives up the integral.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise, zip_longest
from math import cosh, exp, sinh
from typing import Any

from dpexact.recheck.numbers import Number, exact
from dpexact.recheck.polynomials import fixed
from dpexact.recheck.trial import Unknown, current, estimating, spend

Function = Callable[[Fraction], Sequence[Number]]  # a short result stands for one padded with 0
BESIDE = Fraction(1, 2**60)
HIGHEST_DEGREE = 14
REACH, TOLERANCE = 6.2, 1e-5  # of the tanh-sinh rule


def enclosed(integrals: list[Number]) -> list[Number]:
    """A kink very near an end goes unseen, so even a rational integral is not called exact."""
    from dpexact.recheck.balls import around, middle

    size = 1 + max((abs(middle(x)) for x in integrals), default=0)
    return [x + around(middle(0), 1e-13 * size) for x in integrals]


def integrate(function: Function) -> list[Number]:
    estimating("an integral that needs quadrature")
    state = current()
    signs, memo = state.signs, state.memo

    @cache
    def sample(x: Fraction) -> tuple[list[Any], list[Number]]:
        state.signs, state.memo = [], {}
        try:
            return state.signs, [fixed(value) for value in function(x)]
        finally:
            state.signs, state.memo = signs, memo

    def piece(low: Fraction, high: Fraction) -> list[Number]:
        signs.append(pattern := sample(low + BESIDE)[0])

        def scaled(t: Fraction) -> list[Number]:
            found, values = sample(low + (high - low) * t)
            if found != pattern:
                raise Unknown("an integrand with a kink that it could not place")
            return [(high - low) * value for value in values]

        integrals = _of_polynomials(scaled)
        return _tanh_sinh(scaled) if integrals is None else integrals

    ends = [Fraction(0), *_kinks(lambda x: sample(x)[0], Fraction(0), Fraction(1)), Fraction(1)]
    return [
        sum(row) for row in zip_longest(*[piece(*pair) for pair in pairwise(ends)], fillvalue=0)
    ]


def _kinks(pattern: Callable[[Fraction], Any], low: Fraction, high: Fraction) -> list[Fraction]:
    """Descend the Stern-Brocot tree, which reaches simple fractions first."""
    if pattern(low + BESIDE) == pattern(high - BESIDE):
        return []
    middle = Fraction(low.numerator + high.numerator, low.denominator + high.denominator)
    if middle.denominator > 200:
        raise Unknown("an integrand with a kink that it could not place")
    here = [middle] if pattern(middle - BESIDE) != pattern(middle + BESIDE) else []
    return [*_kinks(pattern, low, middle), *here, *_kinks(pattern, middle, high)]


def _of_polynomials(function: Function) -> list[Number] | None:
    """Exact integrals by Newton's interpolation, if two more nodes change nothing."""
    nodes: list[Fraction] = []
    differences: list[Sequence[Number]] = []  # f[x_n], f[x_n-1, x_n], ..., f[x_0, ..., x_n]
    basis: list[Number] = [Fraction(1)]  # the coefficients of (t - x_0) ... (t - x_n-1)
    integrals, unchanged = list[Number](), 0
    for n in range(1, HIGHEST_DEGREE + 4):
        x = Fraction(39 * n % 101, 101)
        row = [function(x)]
        if not all(map(exact, row[0])):
            return None
        spend(2 * n * (1 + len(row[0])))
        for node, earlier in zip(reversed(nodes), differences, strict=True):
            row.append([(y - z) / (x - node) for y, z in zip(row[-1], earlier, strict=True)])
        area = sum(c / (power + 1) for power, c in enumerate(basis))
        integrals = [s + area * c for s, c in zip_longest(integrals, row[-1], fillvalue=0)]
        if (unchanged := 0 if any(row[-1]) else unchanged + 1) == 2:
            return integrals
        nodes, differences = [*nodes, x], row
        basis = [lower - x * c for lower, c in zip([0, *basis], [*basis, 0], strict=True)]
    return None


def _tanh_sinh(function: Function) -> list[Number]:
    """The trapezium rule in t, with logit(x) = t + sinh(t)/5, which also suits a Normal tail.

    The step is halved until the sums settle. The last change and the end terms make the radius.
    """
    from dpexact.recheck.balls import around, middle, width

    @cache
    def terms(t: float) -> list[tuple[Any, Any]]:
        t += 0.03  # no node is a simple fraction
        tail = 1 / (1 + exp(abs(t + sinh(t) / 5)))
        weight = (1 + cosh(t) / 5) * tail * (1 - tail)
        values = function(Fraction(tail) if t < 0 else 1 - Fraction(tail))
        spend(6 * len(values))
        return [(weight * middle(value), weight * width(value)) for value in values]

    last: list[Any] = []
    for steps in (1, 2, 4, 8, 16):
        ks = range(-int(REACH * steps), int(REACH * steps) + 1)
        columns = list(zip(*[terms(k / steps) for k in ks], strict=True))
        sums = [sum(y for y, _ in column) / steps for column in columns]
        if last:
            sizes = [sum(abs(y) for y, _ in column) / steps for column in columns]
            errors = [
                abs(now - before) + sum(w for _, w in c) / steps + abs(c[0][0]) + abs(c[-1][0])
                for now, before, c in zip(sums, last, columns, strict=True)
            ]
            if all(error <= TOLERANCE * size for error, size in zip(errors, sizes, strict=True)):
                radii = [
                    4 * error + 1e-13 * size for error, size in zip(errors, sizes, strict=True)
                ]
                return [around(*pair) if pair[1] else 0 for pair in zip(sums, radii, strict=True)]
        last = sums
    raise Unknown("an integral that settles too slowly")
