"""Sums of rational multiples of log, log Gamma, digamma and trigamma at positive rationals.

Most of the catalogue is such a sum or its exponential. A formula lists its terms once; the
ball, the exact zeros and the closed form all come from that list.
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar

from flint import arb, ctx, fmpq

from dpexact.kernel.incomplete_beta import size_bits
from dpexact.kernel.precision import working_precision
from dpexact.reference import reduction
from dpexact.reference.deadline import check_deadline
from dpexact.reference.reduction import Term
from dpexact.reference.value import INFINITY, MINUS_INFINITY, ZERO, Value

# A logarithm: its terms, or the limit that it takes on a boundary.
Logarithm = list[Term] | Value

_SLOW_BITS = 2000
_SECONDS = {"log_gamma": 0.15, "digamma": 0.3, "trigamma": 2}  # for one call at 64,000 bits
_term_error: ContextVar[float] = ContextVar("term_error", default=0.0)
_BALLS: dict[str, Callable[[arb], arb]] = {
    "number": lambda x: x,
    "log": arb.log,
    "log_gamma": arb.lgamma,
    "digamma": arb.digamma,
    "trigamma": lambda x: arb(2).zeta(x),
}


def log_beta(shapes: list[fmpq], sign: int = 1) -> list[Term]:
    """sign * log B(shapes)."""
    return [(sign, "log_gamma", shape) for shape in shapes] + [(-sign, "log_gamma", sum(shapes))]


def log_rising(start: fmpq, count: fmpq | int, sign: int = 1) -> list[Term]:
    """sign * log(start (start + 1) ... (start + count - 1))."""
    return [(sign, "log_gamma", start + count), (-sign, "log_gamma", start)] if count else []


def scaled(factor: fmpq | int, terms: Iterable[Term]) -> list[Term]:
    return [(factor * weight, function, argument) for weight, function, argument in terms]


def enclose(terms: list[Term]) -> arb:
    total, slow, error = arb(0), ctx.prec > _SLOW_BITS, _term_error.get()
    if slow:
        check_deadline(sum(_seconds(*term[1:]) for term in terms))
    for weight, function, argument in terms:
        if slow:
            check_deadline(_seconds(function, argument))
        ball = _BALLS[function](arb(argument))
        total += (ball + arb(0, error) * abs(ball).max(1) if error else ball) * weight
    return total


def _seconds(function: str, argument: fmpq | int) -> float:
    """A low estimate of one call. Stirling's series is shorter at a large argument."""
    x = fmpq(argument)
    if function not in _SECONDS or (x.q == 1 and x < 5000 and function != "trigamma"):
        return 0
    return _SECONDS[function] * (ctx.prec / 64_000) ** 2.3 / (1 + size_bits(x) / 7)


def series_seconds(length: int, argument: fmpq | int) -> float:
    """A low estimate for so many Taylor coefficients of log Gamma."""
    return length * _seconds("trigamma", argument) / 20


def size_of_terms(value: Value) -> float:
    """How far a value moves, in units of e, when each of its terms is off by a relative e.

    For log B(a, b) it is |log Gamma(a)| + |log Gamma(b)| + |log Gamma(a + b)|, each at least 1.
    It is next to 0 for a value that is not made of terms.
    """
    error = 2.0**-64
    token = _term_error.set(error)
    try:
        with working_precision(160):
            ball = value.enclose()
            return float(ball.rad() / error) if ball.is_finite() else 0.0
    finally:
        _term_error.reset(token)


def sum_of(terms: Logarithm) -> Value:
    if isinstance(terms, Value):
        return terms
    return Value(
        lambda: enclose(terms),
        lambda: reduction.rational_sum(terms),
        lambda: reduction.symbolic_sum(terms),
    )


def exp_of(terms: Logarithm) -> Value:
    if isinstance(terms, Value):
        return ZERO if terms is MINUS_INFINITY else INFINITY
    return Value(
        lambda: enclose(terms).exp(),
        lambda: reduction.rational_exp(terms),
        lambda: reduction.symbolic_exp(terms),
    )
