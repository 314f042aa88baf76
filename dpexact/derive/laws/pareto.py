"""The Pareto law, which is the witness for a moment that was not declared."""

from dataclasses import dataclass

from dpexact.derive.context import Context
from dpexact.derive.laws.dirichlet.beta import new_beta
from dpexact.derive.laws.domination import changed_variables
from dpexact.derive.laws.kinds import Continuous
from dpexact.derive.laws.law import CDF, Mean, Order, pass_unless, registered
from dpexact.derive.laws.tails import power_law_heaviness
from dpexact.kernel.conditions import demand
from dpexact.kernel.facts import NONNEG, POS, End, Support
from dpexact.model.terms import ONE, Term


@registered
@dataclass
class Pareto(Continuous):
    """The law of 1/U, for U ~ Beta(shape, 1)."""

    shape: Term
    tails, transform = "heavy", CDF

    def demand_valid(self, context: Context) -> None:
        demand(self.shape, POS, context, "its shape is not positive")

    def support(self, context: Context) -> Support:
        return End(ONE, True), None

    def heaviness(self) -> Order:
        return power_law_heaviness(self.shape)

    def density(self, x: Term, context: Context) -> Term:
        return self.shape * x ** (-1 - self.shape)

    def integrate_unobserved(self, term: Term, draw: Term, context: Context) -> Term:
        u = new_beta("U", self.shape, ONE)
        return changed_variables(term, {draw: 1 / u}, [u.draw], context)

    @staticmethod
    def from_moments(x: Term, mean: Mean, context: Context) -> tuple[Term, ...]:
        pass_unless(context.holds(x - 1, NONNEG))
        return (mean(1 / x) / (1 - mean(1 / x)),)
