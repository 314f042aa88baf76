"""The inverse Gamma law."""

from dataclasses import dataclass

from dpexact.derive.calculus.draws import draws_of, new_draw
from dpexact.derive.context import Context
from dpexact.derive.laws.domination import changed_variables
from dpexact.derive.laws.gamma import Gamma
from dpexact.derive.laws.kinds import Continuous
from dpexact.derive.laws.law import LAPLACE, Mean, Order, is_from, pass_unless, registered
from dpexact.derive.laws.tails import heaviness, power_law_heaviness
from dpexact.kernel.conditions import demand
from dpexact.kernel.facts import POS, End, Support
from dpexact.model.algebra import gamma
from dpexact.model.terms import EULER_E, ONE, ZERO, Term

RECIPROCAL = LAPLACE._replace(
    at=lambda x, t: LAPLACE.at(1 / x, t), signs=POS, words="t > 0 in the mean of exp(-t/x)"
)


@registered
@dataclass
class InverseGamma(Continuous):
    """The law of scale/G, for G ~ Gamma(shape, 1)."""

    shape: Term
    scale: Term
    tails, transform = "heavy", RECIPROCAL

    def demand_valid(self, context: Context) -> None:
        demand(self.shape, POS, context, "its shape is not positive")
        demand(self.scale, POS, context, "its scale is not positive")

    def support(self, context: Context) -> Support:
        return End(ZERO, True), None

    def heaviness(self) -> Order:
        return power_law_heaviness(self.shape) + heaviness(self.scale)

    def density(self, x: Term, context: Context) -> Term:
        kernel = x ** (-self.shape - 1) * EULER_E ** -(self.scale / x)
        return self.scale**self.shape * kernel / gamma(self.shape)

    def integrate_unobserved(self, term: Term, draw: Term, context: Context) -> Term:
        g = new_draw("G", "Gamma", self.shape, ONE)
        return changed_variables(term, {draw: self.scale / g}, [g], context)

    @staticmethod
    def from_moments(x: Term, mean: Mean, context: Context) -> tuple[Term, ...]:
        has_gammas = any(is_from(draw, Gamma, InverseGamma) for draw in draws_of(x))
        pass_unless(context.holds(x, POS) and has_gammas)
        return Gamma.from_moments(1 / x, mean, context)
