"""The oracle's numbers: a `Fraction` where that is exact, and else an 80-digit float."""

from fractions import Fraction
from math import prod

import mpmath

mp = mpmath.mp.clone()
mp.dps = 80
NOISE = mp.mpf(10) ** -65


class Undefined(Exception):
    """The expression has no value here."""


class Divergent(Undefined):
    """An expectation, a series or a limit has no finite value."""


class Unknown(Exception):
    """The oracle cannot tell."""


def exact(x):
    return isinstance(x, int | Fraction)


def real(x):
    return mp.mpf(x.numerator) / x.denominator if exact(x) else x


def whole(x):
    return exact(x) and x.denominator == 1


def natural(x):
    return whole(x) and x >= 0


def snapped(x):
    """A float that is a small integer but for rounding becomes that integer."""
    if not exact(x) and 0.5 < abs(x) < 1e9 and abs(x - mp.nint(x)) < NOISE:
        return int(mp.nint(x))
    return x


def plus(x, y):
    if exact(x) and exact(y):
        return x + y
    total = real(x) + real(y)
    return 0 if abs(total) <= NOISE * abs(real(x)) else snapped(total)


def times(x, y):
    if exact(x) and exact(y):
        return x * y
    return snapped(real(x) * real(y)) if x and y else 0


def raised(x, y):
    if x == 0 and y < 0 or x < 0 and not whole(y):
        raise Undefined("a power")
    if x == 0 or y == 0 or x == 1:
        return int(y == 0 or x == 1)
    if exact(x) and whole(y) and abs(y) < 2000:
        return Fraction(x) ** int(y)
    if abs(y) > 1e60:
        raise Unknown("a huge power")
    return snapped(real(x) ** real(y))


def logarithm(x):
    if x <= 0:
        raise Undefined("a logarithm")
    return 0 if x == 1 else snapped(mp.log(real(x)))


def exponential(x):
    if abs(x) > 1e60:
        raise Unknown("a huge power")
    return snapped(mp.exp(real(x)))


def off_poles(x):
    if whole(x) and x <= 0:
        raise Undefined("a pole")
    return real(x)


def gamma(x):
    if whole(x) and 0 < x < 500:
        return prod(range(1, int(x)))
    return mp.gamma(off_poles(x))


def gamma_ratio(x, step):
    """Gamma(x + step)/Gamma(x), for positive arguments."""
    if exact(x) and whole(step) and abs(step) < 500:
        low = min(x, x + step)
        return Fraction(prod(low + i for i in range(abs(int(step))))) ** (1 if step > 0 else -1)
    return snapped(mp.gamma(real(x) + real(step)) / mp.gamma(real(x)))


def rising(x, n):
    if not natural(n):
        raise Unknown("a rising factorial of no natural length")
    if n < 500 and exact(x):
        return prod(x + i for i in range(int(n)))
    return mp.rf(real(x), real(n))


def binomial(n, k):
    return times(rising(plus(n, 1 - k), k), raised(gamma(k + 1), -1))


def beta(a, b):
    return times(times(gamma(a), gamma(b)), raised(gamma(plus(a, b)), -1))


def polygamma(order, x):
    return mp.psi(int(order), off_poles(x))


def betainc(x, a, b):
    if not (0 <= x <= 1 and a > 0 and b > 0) or max(real(a), real(b)) > 200:
        raise Unknown("betainc outside its usual range")
    if x in (0, 1):
        return x
    if whole(a) and whole(b) and exact(x):
        n = int(a + b - 1)
        return sum(binomial(n, k) * x**k * (1 - x) ** (n - k) for k in range(int(a), n + 1))
    return mp.betainc(real(a), real(b), 0, real(x), regularized=True)


def gammainc(a, x):
    if x < 0 or a <= 0:
        raise Unknown("gammainc outside its usual range")
    return mp.gammainc(real(a), 0, real(x), regularized=True)


def extrapolated(values, first):
    """The limit of values[n - first] as n grows, if it is a power series in 1/n."""
    row = [real(value) for value in values]
    for gap in range(1, len(values)):
        pairs = enumerate(zip(row, row[1:], strict=False), first)
        row = [((n + gap) * later - n * earlier) / gap for n, (earlier, later) in pairs]
    return row[0]


def series(terms):
    """The sum of a series from its first terms, by the ratio and Raabe tests and Levin's method."""
    tail, first = [real(term) for term in terms[-14:]], len(terms) - 13
    if not any(tail):
        return sum(map(real, terms))
    if not all(tail):
        raise Unknown("a series with gaps")
    ratios = [later / earlier for earlier, later in zip(tail, tail[1:], strict=False)]
    ratio = extrapolated(ratios, first)
    if abs(ratio - extrapolated(ratios[1:], first + 1)) > 1e-7:
        raise Unknown("an irregular series")
    if abs(abs(ratio) - 1) < 1e-6:
        decay = extrapolated([n * (1 - abs(r)) for n, r in enumerate(ratios, first)], first)
        if decay < (ratio > 0) + 1e-6:
            raise Divergent("a series")
    elif abs(ratio) > 1:
        raise Divergent("a series")
    sums = [_levin(terms, length) for length in (len(terms) - 8, len(terms) - 6)]
    if abs(sums[0] - sums[1]) > 1e-13 * abs(sums[1]):
        raise Unknown("a slow series")
    return sums[1]


def _levin(terms, length):
    """Levin's u transform of the last `length` partial sums."""
    top = bottom = 0
    start, partial = len(terms) - length, sum(map(real, terms[: len(terms) - length]))
    for j, term in enumerate(map(real, terms[start:])):
        if not term:
            raise Unknown("a series with gaps")
        partial += term
        weight = (-1) ** j * mp.binomial(length - 1, j) * (start + j + 1) ** (length - 3) / term
        top, bottom = top + weight * partial, bottom + weight
    return top / bottom
