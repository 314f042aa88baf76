"""Canonical atoms: powers, logarithms and absolute values of irreducible factors."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING

from flint import fmpz

from dpexact.kernel import normal as form
from dpexact.kernel import ranges, special
from dpexact.kernel.facts import (
    ANY,
    NIL,
    NONNEG,
    NONPOS,
    NONZERO,
    POS,
    SIGNS_OF,
    event_of,
    flipped,
    is_integer,
)
from dpexact.model.algebra import (
    add,
    base_and_exponent,
    div,
    factors,
    int_of,
    mul,
    neg,
    power,
    summands,
)
from dpexact.model.terms import EULER_E, ONE, ZERO, Rational, Term, num

if TYPE_CHECKING:
    from dpexact.kernel.scope import Scope

Powers = list[tuple[Term, Term]]


def canonical(term: Term, scope: Scope) -> Term:
    rule: Callable[..., Term] | None = _RULES.get(term.op) or special.RULES.get(term.op)
    if term.op in ("sum", "prod"):
        return ranges.canonical(term, scope)
    return rule(*term.args, scope) if rule else term


def positive_factors(term: Term, scope: Scope) -> tuple[Powers, Powers]:
    """A term as powers of positive factors (primes among them), and powers of the others."""
    coefficient, found = form.oriented_factors(term, scope)
    positive = _primes(max(coefficient, -coefficient)) if coefficient else []
    others = [] if coefficient > 0 else [(num(-1 if coefficient else 0), ONE)]
    for factor, n in found:
        base, exponent = base_and_exponent(factor)
        if scope.holds(base, POS):
            positive.append((base, mul(exponent, n)))
        else:
            others.append((factor, num(n)))
    return positive, others


def _primes(value: Rational) -> Powers:
    found = []
    for whole, sign in ((value.numerator, 1), (value.denominator, -1)):
        small = whole.bit_length() < 2000
        for prime, n in fmpz(whole).factor_smooth(15) if small else [(whole, 1)]:
            found.append((num(int(prime)), num(sign * int(n))))
    return found


def _power(base: Term, exponent: Term, scope: Scope) -> Term:
    exponent = form.expanded(exponent, scope)
    if int_of(exponent) is not None:
        return power(form.rewritten(base, scope), exponent)
    positive, others = positive_factors(base, scope)
    parts = [_positive_power(f, form.expanded(mul(n, exponent), scope), scope) for f, n in positive]
    if is_integer(exponent) or all(scope.holds(f, NONNEG) for f, _ in others):
        return mul(*parts, *[_plain_power(f, mul(n, exponent), scope) for f, n in others])
    # An even power is a power of an absolute value; what remains is not negative as a whole.
    even = [(_abs(f, scope), n) for f, n in others if n.args[0] % 2 == 0]
    odd = mul(*[power(f, n) for f, n in others if n.args[0] % 2])
    if not scope.holds(odd, NONNEG) and not all(scope.holds(f, NONZERO) for f, _ in even):
        return mul(*parts, power(mul(*[power(f, n) for f, n in others]), exponent))
    return mul(*parts, *[power(f, mul(n, exponent)) for f, n in even], power(odd, exponent))


def _positive_power(base: Term, exponent: Term, scope: Scope) -> Term:
    if base is not EULER_E:
        return power(base, exponent)
    parts = []
    for part in summands(exponent):
        logs = [factor for factor in factors(part) if factor.op == "log"]
        if len(logs) == 1:  # exp(c log x) = x^c
            parts.append(form.rewritten(power(logs[0].args[0], div(part, logs[0])), scope))
        else:
            parts.append(power(base, part))
    return mul(*parts)


def _plain_power(base: Term, exponent: Term, scope: Scope) -> Term:
    if base is num(-1):
        return form.alternating(exponent)
    if base is ZERO:
        return indicator(exponent, NIL, scope)
    if base.op == "indicator" and exponent.op != "num":
        return add(base, mul(add(1, neg(base)), indicator(exponent, NIL, scope)))
    return power(base, exponent)


def _log(argument: Term, scope: Scope) -> Term:
    positive, others = positive_factors(argument, scope)
    rest = mul(*[power(factor, n) for factor, n in others])
    logs = [mul(n, _log_of_factor(factor, scope)) for factor, n in positive]
    return add(*logs, ZERO if rest is ONE else Term("log", rest))


def _log_of_factor(factor: Term, scope: Scope) -> Term:
    if factor.op == "prod" and scope.holds((opened := scope.enter(factor))[0], POS):
        logs = Term("sum", Term("log", opened[0]), opened[1], *factor.args[2:])
        return form.rewritten(logs, scope)
    return ONE if factor is EULER_E else Term("log", factor)


def _abs(argument: Term, scope: Scope) -> Term:
    coefficient, found = form.factor_list(argument, scope)
    parts = []
    for factor, n in found:
        if n % 2 and not scope.holds(factor, NONNEG):
            factor = neg(factor) if scope.holds(factor, NONPOS) else Term("abs", factor)
        parts.append(power(factor, n))
    return mul(max(coefficient, -coefficient), *parts)


def indicator(term: Term, signs: int, scope: Scope) -> Term:
    """The indicator that a term's sign is among `signs`, through >, >= and = alone."""
    possible = scope.signs(term)
    if not possible & signs or not possible & ~signs:
        return ONE if possible & signs else ZERO
    if signs == NONZERO:
        return add(1, neg(indicator(term, NIL, scope)))
    term, signs = _essential(term, signs, scope)
    if signs & ANY in (flipped(POS), NONPOS):
        term, signs = neg(term), flipped(signs)
    return Term("indicator", event_of(term, signs))


def _essential(term: Term, signs: int, scope: Scope) -> tuple[Term, int]:
    """Drop the factors that are positive, and turn denominators into numerators."""
    coefficient, found = form.oriented_factors(term, scope)
    kept = [power(f, 1 if n % 2 else 2) for f, n in found if not scope.holds(f, POS)]
    return mul(*kept), signs if coefficient > Fraction(0) else flipped(signs)


def _indicator(event: Term, scope: Scope) -> Term:
    if event.op != "rel":
        return Term("indicator", event)
    return indicator(event.args[1], SIGNS_OF[event.args[0]], scope)


_RULES: dict[str, Callable[..., Term]] = {
    "member": lambda family, index, scope: Term("member", family, form.expanded(index, scope)),
    "pow": _power,
    "log": _log,
    "abs": _abs,
    "indicator": _indicator,
}
