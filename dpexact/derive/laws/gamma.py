"""The Gamma law."""

from dataclasses import dataclass
from math import inf

from dpexact.derive.calculus.expansion import derivative_at_zero
from dpexact.derive.calculus.primitives import read_monomial
from dpexact.derive.context import Context
from dpexact.derive.laws.kinds import Continuous, by_monomials
from dpexact.derive.laws.law import LAPLACE, Mean, Order, pass_unless_positive, registered, variance
from dpexact.derive.laws.regions import Bound
from dpexact.derive.laws.tails import heaviness
from dpexact.kernel.conditions import demand
from dpexact.kernel.facts import NONNEG, POS, End, Support
from dpexact.kernel.normal import normal
from dpexact.model.algebra import gamma, mul, natural_of, sub
from dpexact.model.errors import Undecided
from dpexact.model.mentions import mention
from dpexact.model.terms import EULER_E, ONE, ZERO, Term, fresh


@registered
@dataclass
class Gamma(Continuous):
    """Shape a and rate r: density r^a x^(a-1) exp(-r x)/Gamma(a) on (0, oo)."""

    shape: Term
    rate: Term
    tails, transform = "light", LAPLACE

    def demand_valid(self, context: Context) -> None:
        demand(self.shape, POS, context, "its shape is not positive")
        demand(self.rate, POS, context, "its rate is not positive")

    def support(self, context: Context) -> Support:
        return End(ZERO, True), None

    def heaviness(self) -> Order:
        return inf if self.rate.names else heaviness(self.shape)

    def density(self, x: Term, context: Context) -> Term:
        kernel = x ** (self.shape - 1) * EULER_E ** -(self.rate * x)
        return self.rate**self.shape * kernel / gamma(self.shape)

    def integrate_unobserved(self, term: Term, draw: Term, context: Context) -> Term:
        return by_monomials(_moment, term, draw, [ZERO], context)

    @staticmethod
    def from_moments(x: Term, mean: Mean, context: Context) -> tuple[Term, ...]:
        pass_unless_positive(x, context)
        rate = mean(x) / variance(x, mean)
        return rate * mean(x), rate


def _moment(g: Term, monomial: Term, low: Bound, high: Bound, context: Context) -> Term:
    """The integral of x^(s - 1) exp(-r x) is Gamma(s)/r^s."""
    context.use("euler_integrals")
    shape, rate = g.law.parameters
    scale, exponent, tilt, logs = read_monomial(monomial, g, context)
    s, r, t = shape + exponent, rate - tilt, fresh("t")
    whole = low is ZERO and high is None
    if not whole and (logs or not context.decide(s, POS) or not context.decide(r, POS)):
        raise Undecided(f"there is no rule for a partial mean of {mention(monomial)}")
    for positive in (s, r):
        demand(positive, POS, context, "an expectation or an integral diverges")
    value = derivative_at_zero(gamma(s + t) / r ** (s + t), t, logs)
    value = mul(scale, rate**shape, gamma(shape) ** -1, value)
    if whole:
        return value
    ends = [ONE if end is None else _gamma_distribution(s, r * end, context) for end in (high, low)]
    return value * sub(*ends)


def _gamma_distribution(shape: Term, x: Term, context: Context) -> Term:
    if x.names and not (natural_of(shape) or context.holds(x, NONNEG)):
        raise Undecided("a probability has no closed form unless some shapes are whole numbers")
    return normal(Term("gammainc", shape, x), context)
