"""Sums of rational multiples of log, log Gamma, digamma and trigamma at positive rationals.

Most of the catalogue is such a sum or its exponential. A formula lists its terms once; the
ball, the exact zeros and the closed form all come from that list.
"""

from collections.abc import Callable, Iterable

from flint import arb, ctx, fmpq

from dpexact.reference import reduction
from dpexact.reference.deadline import check_deadline
from dpexact.reference.reduction import Term
from dpexact.reference.value import INFINITY, MINUS_INFINITY, ZERO, Value

# A logarithm: its terms, or the limit that it takes on a boundary.
Logarithm = list[Term] | Value

_SLOW_BITS = 2000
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
    total, slow = arb(0), ctx.prec > _SLOW_BITS
    for weight, function, argument in terms:
        total += _BALLS[function](arb(argument)) * weight
        if slow:
            check_deadline()
    return total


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
