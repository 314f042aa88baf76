"""K, the number of different values among n draws from a DP or a Pitman-Yor process."""

from collections.abc import Callable
from functools import lru_cache, partial

from flint import arb, ctx, fmpq

from dpexact.kernel.incomplete_beta import size_bits
from dpexact.kernel.precision import working_precision
from dpexact.model.errors import InputError, Undecided
from dpexact.reference import partition, stirling, terms
from dpexact.reference.arguments import Count, Discount, Integer, Real, show
from dpexact.reference.catalogue import quantity
from dpexact.reference.partition import NO_DISCOUNT, check_concentration
from dpexact.reference.roots import bracket_root, rational_root
from dpexact.reference.terms import exp_of, log_rising, sum_of
from dpexact.reference.value import (
    INFINITY,
    MOST_EXTRA_BITS,
    ONE,
    ZERO,
    Value,
    Values,
    combine,
    logarithm,
)


@quantity
def pmf(k: Integer, n: Count, M: Real, d: Discount = NO_DISCOUNT) -> Value:
    """P[K = k]."""
    check_concentration(M, d)
    if not 1 <= k <= n:
        return ONE if k == n == 0 else ZERO
    if k in (1, n):  # only one partition has that many blocks
        return exp_of(partition.log_mass([n], M, d) if k == 1 else partition.log_weight(n, n, M, d))
    stirling.check_reach(n, k, d)
    count = Value(partial(stirling.number, n, k, d), partial(stirling.exact, n, k, d))
    return combine(lambda a, b: a * b, count, exp_of(partition.log_weight(k, n, M, d)))


@quantity
def logpmf(k: Integer, n: Count, M: Real, d: Discount = NO_DISCOUNT) -> Value:
    """log P[K = k]."""
    return logarithm(pmf.formula(k, n, M, d))


@quantity
def row(n: Count, M: Real, d: Discount = NO_DISCOUNT) -> Values:
    """P[K = k] for k = 0, ..., n, all at once."""
    check_concentration(M, d)
    stirling.check_reach(n, None, d)
    balls = lru_cache(maxsize=2)(lambda bits: _row_balls(n, M, d))

    def entry(k: int) -> Value:
        return Value(lambda: balls(ctx.prec)[k - 1], lambda: pmf.formula(k, n, M, d).rational())

    return Values([pmf.formula(0, n, M, d), *map(entry, range(1, n + 1))])


def _row_balls(n: int, M: fmpq, d: fmpq) -> list[arb]:
    """Spare bits make it unlikely that a single entry sends the whole row round again."""
    bits = ctx.prec + 2 * n.bit_length()
    with working_precision(bits + size_bits(abs(M)) + 16):
        weight = terms.enclose(partition.log_weight(1, n, M, d)).exp()
    with working_precision(bits):
        balls = []
        for k, count in enumerate(stirling.row(n, d), start=1):
            balls.append(weight * count)
            weight *= M + k * d
    return balls


def _growth(order: int, n: int, M: fmpq, d: fmpq) -> Value:
    """E[(K + M/d)_order] = (1 + M/d)_order (M + 1 + order d)_{n - 1}/(M + 1)_{n - 1}."""
    ratio = log_rising(M + 1 + order * d, n - 1) + log_rising(M + 1, n - 1, -1)
    return exp_of([(1, "log", 1 + M / d + step) for step in range(order)] + ratio)


def _later_chances(power: int, n: int, M: fmpq) -> Value:
    """The sum of (M/(M + i))^power for 0 < i < n. In a DP, draw i + 1 is new with that chance."""
    weight, function = (M, "digamma") if power == 1 else (-(M**2), "trigamma")
    return sum_of([(weight, function, M + n), (-weight, function, M + 1)])


@quantity
def mean(n: Count, M: Real, d: Discount = NO_DISCOUNT) -> Value:
    """E[K]."""
    check_concentration(M, d)
    if n <= 1:
        return Value.of(n)
    if d:
        return combine(lambda first, shift: first - shift, _growth(1, n, M, d), Value.of(M / d))
    return combine(lambda later: 1 + later, _later_chances(1, n, M))


@quantity
def var(n: Count, M: Real, d: Discount = NO_DISCOUNT) -> Value:
    """Var[K]."""
    check_concentration(M, d)
    if n <= 1:
        return ZERO
    if d:
        moments = _growth(1, n, M, d), _growth(2, n, M, d)
        return combine(lambda first, second: second - first - first * first, *moments)
    return combine(lambda a, b: a - b, _later_chances(1, n, M), _later_chances(2, n, M))


_mean: Callable[[int, fmpq, fmpq], Value] = mean.formula


@quantity
def concentration(mean: Real, n: Count, d: Discount = NO_DISCOUNT) -> Value:
    """The M at which E[K] is `mean`."""
    if n < 2:
        raise InputError(f"with n = {n} every M gives the same mean; n must be at least 2")
    if not 1 <= mean <= n:
        raise InputError(f"mean is {show(mean)}; it must be from 1 to {show(fmpq(n))}, which is n")
    if mean in (1, n):
        return Value.of(-d) if mean == 1 else INFINITY
    enclose = partial(_concentration_ball, mean, n, d)

    def is_root(M: fmpq) -> bool:
        return M + d > 0 and _mean(n, M, d).rational() == mean

    return Value(enclose, lambda: fmpq(0) if is_root(fmpq(0)) else rational_root(enclose, is_root))


def _concentration_ball(wanted: fmpq, n: int, d: fmpq) -> arb:
    """The mean grows with M. Search in log(M + d), on the log odds of the mean within (1, n)."""

    def at(log_shifted: arb) -> fmpq:
        return log_shifted.exp().mid().fmpq() - d

    def log_odds(log_shifted: arb) -> arb:
        found = _mean(n, at(log_shifted), d).enclose()
        return ((found - 1) / (n - found) * ((n - wanted) / (wanted - 1))).log()

    def excess(log_shifted: arb) -> tuple[arb, arb]:
        value, step = log_odds(log_shifted), arb(2) ** (-bits // 2)
        return value, (log_odds(log_shifted + step) - value) / step

    bits = ctx.prec
    scale = size_bits(n * n / min(wanted - 1, n - wanted) / (d or 1) / (1 - d)) + 2
    if 4 * scale > MOST_EXTRA_BITS:
        raise Undecided(f"the search for M would need over {MOST_EXTRA_BITS:,} bits here")
    with working_precision(2 * bits + 4 * scale):
        ends = bracket_root(excess, arb(0), arb(scale), bits)
        return arb.nan() if ends is None else arb(at(ends[0])).union(arb(at(ends[1])))
