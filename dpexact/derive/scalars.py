"""Integrals over a Gamma, a Normal, a Uniform or a Pareto variable."""

from __future__ import annotations

from fractions import Fraction
from functools import partial

from dpexact.derive import regions, shares, tails
from dpexact.derive.expansion import derivative, expansion, termwise
from dpexact.derive.outcomes import apart, assign, holding, is_in_support, is_own, new_draw, scaled
from dpexact.derive.rules import use
from dpexact.kernel.defined import demand, demand_defined
from dpexact.kernel.facts import NONNEG, NONZERO, POS, law_name
from dpexact.kernel.normal import linear_in, normal, polynomial_in
from dpexact.kernel.scope import Scope
from dpexact.kernel.special import rising
from dpexact.model.algebra import (
    add,
    base_and_exponent,
    div,
    factors,
    gamma,
    mul,
    natural_of,
    neg,
    power,
    put,
    sub,
    vector,
)
from dpexact.model.errors import Undecided
from dpexact.model.mentions import mention
from dpexact.model.terms import EULER_E, HALF, ONE, PI, ZERO, Term, fresh, num


def integrate(term: Term, draw: Term, scope: Scope) -> Term:
    use("definition")
    rest, pins = apart(term, lambda factor: factor.op == "pin")
    if pins is not ONE:
        return _pinned(rest, pins, draw, scope)
    if law_name(draw) == "Pareto":  # the reciprocal of a Beta(shape, 1) variable
        unit = new_draw("U", "Dirichlet", vector([draw.args[1].args[1], ONE]))
        return shares.integrated(term, {draw: div(1, Term("part", unit, ONE))}, [unit], scope)
    name, first, second = draw.args[1].args
    if name == "Uniform":
        unit = new_draw("U", "Dirichlet", vector([ONE, ONE]))
        value = add(first, mul(sub(second, first), Term("part", unit, ONE)))
        return shares.integrated(term, {draw: value}, [unit], scope)
    if name == "Normal" and (first, second) != (ZERO, ONE):
        unit = new_draw("Z", "Normal", ZERO, ONE)
        return shares.integrated(term, {draw: add(first, mul(second, unit))}, [unit], scope)
    if regions.has_edges(term, draw) and (result := regions.prepared(term, draw, scope)):
        return result
    ends = [ZERO] if name == "Gamma" else []
    return regions.over_region(
        term, draw, draw, (ends, []), partial(_between, draw, scope=scope), scope
    )


def _pinned(rest: Term, pin: Term, draw: Term, scope: Scope) -> Term:
    """c + s X = t fixes X, and divides its density by |s|."""
    line = linear_in(pin.args[0], draw, scope) if pin.op == "pin" else None
    if line is None or line[0].names or line[1].names or not scope.decide(line[1], NONZERO):
        raise Undecided("there is no rule for the density of this function of a variable")
    x = div(sub(pin.args[1], line[0]), line[1])
    weight = div(_density(draw, x, pin, scope), Term("abs", line[1]))
    return weight if weight is ZERO else mul(weight, shares.integrated(rest, {draw: x}, [], scope))


def _density(draw: Term, x: Term, pin: Term, scope: Scope) -> Term:
    observed = is_own(pin.args[1], pin.args[0])
    if law_name(draw) == "Pareto":
        shape = draw.args[1].args[1]
        inside = observed or is_in_support([sub(x, 1)], pin.args[2], scope)
        return mul(shape, power(x, sub(-1, shape))) if inside else ZERO
    name, first, second = draw.args[1].args
    if name == "Normal":
        exponent = mul(Fraction(-1, 2), power(div(sub(x, first), second), 2))
        return div(power(EULER_E, exponent), mul(second, power(mul(2, PI), HALF)))
    gaps = [x] if name == "Gamma" else [sub(x, first), sub(second, x)]
    if not observed and not is_in_support(gaps, pin.args[2], scope):
        return ZERO
    if name == "Uniform":
        if observed and (first.names or second.names):
            raise Undecided("it observes a Uniform variable whose ends are random")
        return power(sub(second, first), -1)
    if not observed:
        demand_defined(Term("pow", x, sub(first, 1)), scope)
    kernel = mul(power(x, sub(first, 1)), power(EULER_E, neg(mul(second, x))))
    return div(mul(power(second, first), kernel), gamma(first))


def _between(draw: Term, term: Term, low: Term | None, high: Term | None, scope: Scope) -> Term:
    found = expansion(term if tails.has_all_moments(term) else normal(term, scope), holding(draw))
    rule = _of_gamma if law_name(draw) == "Gamma" else _of_normal

    def total() -> Term:
        means = {m: partial(rule, draw, m, low, high, scope) for m in found}
        return add(*[scaled(c, means[m], scope) for m, c in found.items()])

    return total() if len(found) == 1 else termwise(total)


def read_monomial(monomial: Term, x: Term, scope: Scope) -> tuple[Term, Term, Term, int]:
    """(c, p, t, k) for the monomial c x^p exp(t x) log(x)^k."""
    scale, exponent, tilt, logs = ONE, ZERO, ZERO, 0
    for factor in factors(monomial):
        base, n = base_and_exponent(factor)
        if base is x and not holding(x)(n):
            exponent = n
        elif base is Term("log", x) and natural_of(n):
            logs = n.args[0]
        elif not holding(x)(base) and scope.holds(base, POS) and (line := linear_in(n, x, scope)):
            scale = mul(scale, power(base, line[0]))
            tilt = add(tilt, mul(line[1], normal(Term("log", base), scope)))
        else:
            raise Undecided(f"there is no rule for the mean of {mention(factor)}")
    return scale, exponent, tilt, logs


def _of_gamma(g: Term, monomial: Term, low: Term | None, high: Term | None, scope: Scope) -> Term:
    """The integral of x^(s - 1) exp(-r x) is Gamma(s)/r^s."""
    use("euler_integrals")
    shape, rate = g.args[1].args[1:]
    scale, exponent, tilt, logs = read_monomial(monomial, g, scope)
    s, r, t = add(shape, exponent), sub(rate, tilt), fresh("t")
    whole = low is ZERO and high is None
    if not whole and (logs or not scope.decide(s, POS) or not scope.decide(r, POS)):
        raise Undecided(f"there is no rule for a partial mean of {mention(monomial)}")
    demand(s, POS, scope, "an expectation or an integral diverges")
    demand(r, POS, scope, "an expectation or an integral diverges")
    value = div(gamma(add(s, t)), power(r, add(s, t)))
    for _ in range(logs):
        value = derivative(value, t)
    value = mul(scale, power(rate, shape), power(gamma(shape), -1), put(value, {t: ZERO}))
    if whole:
        return value
    ends = [
        ONE if end is None else _gamma_distribution(s, mul(r, end), scope) for end in (high, low)
    ]
    return mul(value, sub(*ends))


def _gamma_distribution(shape: Term, x: Term, scope: Scope) -> Term:
    if x.names and not (natural_of(shape) or scope.holds(x, NONNEG)):
        raise Undecided("a probability has no closed form unless some shapes are whole numbers")
    return normal(Term("gammainc", shape, x), scope)


def _without_square(
    z: Term, monomial: Term, low: Term | None, high: Term | None, scope: Scope
) -> Term | None:
    """A factor exp(q z^2) changes the standard deviation from 1 to s = (1 - 2q)^(-1/2)."""
    for base, exponent in map(base_and_exponent, factors(monomial)):
        parts = polynomial_in(exponent, z, scope) if base is EULER_E else None
        if parts and len(parts) == 3:
            if not scope.decide(sub(1, mul(2, parts[2])), POS):
                raise Undecided("a Gaussian integral may diverge")
            s = power(sub(1, mul(2, parts[2])), neg(HALF))
            rest = mul(
                div(monomial, power(base, exponent)), power(base, add(parts[0], mul(parts[1], z)))
            )
            ends = [end and div(end, s) for end in (low, high)]
            return mul(s, _between(z, assign(rest, {z: mul(s, z)}), ends[0], ends[1], scope))
    return None


def _of_normal(z: Term, monomial: Term, low: Term | None, high: Term | None, scope: Scope) -> Term:
    """For a standard Z, E[f(Z) exp(t Z)] = exp(t^2/2) E[f(Z + t)]."""
    if (rescaled := _without_square(z, monomial, low, high, scope)) is not None:
        return rescaled
    scale, exponent, tilt, logs = read_monomial(monomial, z, scope)
    if logs or natural_of(exponent) is None:
        raise Undecided(f"there is no rule for the mean of {mention(monomial)}")

    def moment(shifted: Term) -> Term:
        k = natural_of(base_and_exponent(shifted)[1]) if shifted is not ONE else 0
        assert k is not None
        if low is None and high is None:
            return ZERO if k % 2 else mul(power(2, k // 2), rising(HALF, k // 2))
        return sub(_from_zero(k, high, 1, tilt, scope), _from_zero(k, low, -1, tilt, scope))

    found = expansion(power(add(z, tilt), exponent), holding(z))
    mean = add(*[mul(c, moment(m)) for m, c in found.items()])
    return mul(scale, power(EULER_E, mul(HALF, power(tilt, 2))), mean)


def _from_zero(k: int, end: Term | None, side: int, tilt: Term, scope: Scope) -> Term:
    """The integral of z^k against the standard normal density, from 0 to an end."""
    shape, share = num(Fraction(k + 1, 2)), ONE
    if end is not None:
        end = sub(end, tilt)
        side = 1 if scope.decide(end, NONNEG) else -1
        share = Term("gammainc", shape, mul(HALF, power(end, 2)))
    half = mul(power(2, Fraction(k - 2, 2)), gamma(shape), power(PI, Fraction(-1, 2)))
    return mul(side ** (k + 1), half, share)
