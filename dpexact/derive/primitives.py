"""Integrals of a polynomial times a power, a logarithm or an exponential of one linear function."""

from __future__ import annotations

from dpexact.derive import scalars
from dpexact.derive.expansion import expansion
from dpexact.derive.outcomes import assign, holding, random_nodes
from dpexact.derive.rules import use
from dpexact.kernel.facts import NIL, NONZERO, POS
from dpexact.kernel.normal import linear_in, normal
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import add, div, gamma, mul, natural_of, neg, power, sub
from dpexact.model.errors import Undecided
from dpexact.model.terms import EULER_E, ONE, ZERO, Name, Term, num


def beta_integral(term: Term, x: Term, low: Term, high: Term, scope: Scope) -> Term | None:
    """E[term; low < x < high], for a Beta variable x; None if it is not of this kind."""
    a, b = x.args[0].args[1].args[1].args
    if not all(scope.holds(shape, POS) and (natural_of(shape) or 0) <= 60 for shape in (a, b)):
        return None
    density = mul(power(x, sub(a, 1)), power(sub(1, x), sub(b, 1)))
    integrand = normal(mul(term, density), scope)
    bases = _curved_bases(integrand, x)
    line = linear_in(bases[0] if bases else x, x, scope) if len(bases) <= 1 else None
    if line is None or not scope.holds(line[1], NONZERO):
        return None
    ends = [normal(add(line[0], mul(line[1], end)), scope) for end in (low, high)]
    if bases and not all(end is ZERO or scope.holds(end, POS) for end in ends):
        return None
    y = Term(
        "draw", Name("y", is_auxiliary=True), Term("law", "Gamma", ONE, ONE)
    )  # stands for the positive base
    changed = assign(integrand, dict.fromkeys(bases, y) | {x: div(sub(y, line[0]), line[1])})
    try:
        parts = [
            mul(c, _between(m, y, ends, scope)) for m, c in expansion(changed, holding(y)).items()
        ]
    except Undecided:
        return None
    use("calculus")
    return div(mul(add(*parts), gamma(add(a, b))), mul(line[1], gamma(a), gamma(b)))


def _curved_bases(term: Term, x: Term) -> list[Term]:
    curved = (
        t
        for t in random_nodes(term)
        if t.op == "log" or t.op == "pow" and natural_of(t.args[1]) is None
    )
    return list(dict.fromkeys(t.args[0] for t in curved if holding(x.args[0])(t.args[0])))


def _between(monomial: Term, y: Term, ends: list[Term], scope: Scope) -> Term:
    scale, exponent, tilt, logs = scalars.read_monomial(monomial, y, scope)
    if tilt is not ZERO and not scope.decide(tilt, NIL):
        if logs or natural_of(exponent) is None:
            raise Undecided("there is no elementary integral")
        values = [_with_exponential(exponent.args[0], tilt, end) for end in ends]
    else:
        values = [_with_logs(add(exponent, 1), logs, end, scope) for end in ends]
    return mul(scale, sub(values[1], values[0]))


def _with_exponential(n: int, t: Term, y: Term) -> Term:
    """The primitive of y^n exp(t y), by parts."""
    rest = mul(-n, _with_exponential(n - 1, t, y)) if n else ZERO
    return div(add(mul(power(y, n), power(EULER_E, mul(t, y))), rest), t)


def _with_logs(s: Term, k: int, y: Term, scope: Scope) -> Term:
    """The primitive of y^(s - 1) log(y)^k, by parts."""
    if y is ZERO:
        if not scope.decide(s, POS):
            raise Undecided("a primitive has no limit at 0")
        return ZERO
    log = Term("log", y)
    if scope.decide(s, NIL):
        return div(power(log, k + 1), num(k + 1))
    rest = mul(k, _with_logs(s, k - 1, y, scope)) if k else ZERO
    return div(add(mul(power(y, s), power(log, k)), neg(rest)), s)
