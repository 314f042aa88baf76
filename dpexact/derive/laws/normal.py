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
from dpexact.derive.laws.regions import Bound
from dpexact.derive.laws.tails import heaviness
from dpexact.kernel.conditions import demand
from dpexact.kernel.facts import LINE, NONNEG, POS, Support
from dpexact.kernel.functions.gammas import rising
from dpexact.kernel.normal import polynomial_in
from dpexact.model.algebra import add, base_and_exponent, gamma, mul, natural_of, power, powers_in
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
        exponent = Fraction(-1, 2) * ((x - self.mean) / self.sd) ** 2
        return EULER_E**exponent / (self.sd * (2 * PI) ** HALF)

    def integrate_unobserved(self, term: Term, draw: Term, context: Context) -> Term:
        if self.mean is ZERO and self.sd is ONE:
            return by_monomials(_moment, term, draw, [], context)
        z = new_draw("Z", "Normal", ZERO, ONE)
        return changed_variables(term, {draw: self.mean + self.sd * z}, [z], context)

    @staticmethod
    def from_moments(x: Term, mean: Mean, context: Context) -> tuple[Term, ...]:
        return mean(x), variance(x, mean) ** HALF


def _without_square(
    z: Term, monomial: Term, low: Bound, high: Bound, context: Context
) -> Term | None:
    """A factor exp(q z^2) changes the standard deviation from 1 to s = (1 - 2q)^(-1/2)."""
    for base, exponent in powers_in(monomial):
        parts = polynomial_in(exponent, z, context) if base is EULER_E else None
        if parts and len(parts) == 3:
            if not context.decide(1 - 2 * parts[2], POS):
                raise Undecided("a Gaussian integral may diverge")
            s = (1 - 2 * parts[2]) ** -HALF
            rest = monomial / base**exponent * base ** (parts[0] + parts[1] * z)
            low, high = (end and end / s for end in (low, high))
            return s * sum_of_monomials(_moment, z, assign(rest, {z: s * z}), low, high, context)
    return None


def _moment(z: Term, monomial: Term, low: Bound, high: Bound, context: Context) -> Term:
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
            return ZERO if k % 2 else power(2, k // 2) * rising(HALF, k // 2)
        return _from_zero(k, high, 1, tilt, context) - _from_zero(k, low, -1, tilt, context)

    found = expansion((z + tilt) ** exponent, holding(z))
    mean = add(*[c * moment(m) for m, c in found.items()])
    return mul(scale, EULER_E ** (HALF * tilt**2), mean)


def _from_zero(k: int, end: Term | None, side: int, tilt: Term, context: Context) -> Term:
    """The integral of z^k against the standard normal density, from 0 to an end."""
    shape, share = num(Fraction(k + 1, 2)), ONE
    if end is not None:
        end = end - tilt
        side = 1 if context.decide(end, NONNEG) else -1
        share = Term("gammainc", shape, HALF * end**2)
    half = mul(power(2, Fraction(k - 2, 2)), gamma(shape), PI ** Fraction(-1, 2))
    return mul(side ** (k + 1), half, share)
