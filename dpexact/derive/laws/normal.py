"""The Normal law."""

from dataclasses import dataclass
from fractions import Fraction

from dpexact.derive.calculus.draws import assign, holding, new_draw
from dpexact.derive.calculus.expansion import expansion
from dpexact.derive.calculus.primitives import read_monomial
from dpexact.derive.context import Context
from dpexact.derive.laws.domination import changed_variables
from dpexact.derive.laws.kinds import Continuous, by_monomials, sum_of_monomials
from dpexact.derive.laws.law import MGF, Mean, Order, registered, variance
from dpexact.derive.laws.tails import heaviness
from dpexact.kernel.conditions import demand
from dpexact.kernel.facts import LINE, NONNEG, POS, Support
from dpexact.kernel.functions.gammas import rising
from dpexact.kernel.normal import polynomial_in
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
    sub,
)
from dpexact.model.errors import Undecided
from dpexact.model.mentions import mention
from dpexact.model.terms import EULER_E, HALF, ONE, PI, ZERO, Term, num


@registered
@dataclass
class Normal(Continuous):
    mean: Term
    sd: Term
    tails, transform = "light", MGF

    def demand_valid(self, context: Context) -> None:
        demand(self.sd, POS, context, "its standard deviation is not positive")

    def support(self, context: Context) -> Support:
        return LINE

    def heaviness(self) -> Order:
        return max(heaviness(self.mean), heaviness(self.sd))

    def density(self, x: Term, context: Context) -> Term:
        exponent = mul(Fraction(-1, 2), power(div(sub(x, self.mean), self.sd), 2))
        return div(power(EULER_E, exponent), mul(self.sd, power(mul(2, PI), HALF)))

    def integrate_unobserved(self, term: Term, draw: Term, context: Context) -> Term:
        if self.mean is ZERO and self.sd is ONE:
            return by_monomials(_moment, term, draw, [], context)
        z = new_draw("Z", "Normal", ZERO, ONE)
        return changed_variables(term, {draw: add(self.mean, mul(self.sd, z))}, [z], context)

    @staticmethod
    def from_moments(x: Term, mean: Mean, context: Context) -> tuple[Term, ...]:
        return mean(x), power(variance(x, mean), HALF)


def _without_square(
    z: Term, monomial: Term, low: Term | None, high: Term | None, context: Context
) -> Term | None:
    """A factor exp(q z^2) changes the standard deviation from 1 to s = (1 - 2q)^(-1/2)."""
    for base, exponent in map(base_and_exponent, factors(monomial)):
        parts = polynomial_in(exponent, z, context) if base is EULER_E else None
        if parts and len(parts) == 3:
            if not context.decide(sub(1, mul(2, parts[2])), POS):
                raise Undecided("a Gaussian integral may diverge")
            s = power(sub(1, mul(2, parts[2])), neg(HALF))
            rest = mul(
                div(monomial, power(base, exponent)), power(base, add(parts[0], mul(parts[1], z)))
            )
            ends = [end and div(end, s) for end in (low, high)]
            return mul(
                s,
                sum_of_monomials(
                    _moment, z, assign(rest, {z: mul(s, z)}), ends[0], ends[1], context
                ),
            )
    return None


def _moment(z: Term, monomial: Term, low: Term | None, high: Term | None, context: Context) -> Term:
    """For a standard Z, E[f(Z) exp(t Z)] = exp(t^2/2) E[f(Z + t)]."""
    if (rescaled := _without_square(z, monomial, low, high, context)) is not None:
        return rescaled
    scale, exponent, tilt, logs = read_monomial(monomial, z, context)
    if logs or natural_of(exponent) is None:
        raise Undecided(f"there is no rule for the mean of {mention(monomial)}")

    def moment(shifted: Term) -> Term:
        k = natural_of(base_and_exponent(shifted)[1]) if shifted is not ONE else 0
        assert k is not None
        if low is None and high is None:
            return ZERO if k % 2 else mul(power(2, k // 2), rising(HALF, k // 2))
        return sub(_from_zero(k, high, 1, tilt, context), _from_zero(k, low, -1, tilt, context))

    found = expansion(power(add(z, tilt), exponent), holding(z))
    mean = add(*[mul(c, moment(m)) for m, c in found.items()])
    return mul(scale, power(EULER_E, mul(HALF, power(tilt, 2))), mean)


def _from_zero(k: int, end: Term | None, side: int, tilt: Term, context: Context) -> Term:
    """The integral of z^k against the standard normal density, from 0 to an end."""
    shape, share = num(Fraction(k + 1, 2)), ONE
    if end is not None:
        end = sub(end, tilt)
        side = 1 if context.decide(end, NONNEG) else -1
        share = Term("gammainc", shape, mul(HALF, power(end, 2)))
    half = mul(power(2, Fraction(k - 2, 2)), gamma(shape), power(PI, Fraction(-1, 2)))
    return mul(side ** (k + 1), half, share)
