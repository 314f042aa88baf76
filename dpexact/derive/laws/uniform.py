"""The uniform law on an interval."""

from dataclasses import dataclass

from dpexact.derive.context import Context
from dpexact.derive.laws.dirichlet.beta import new_beta
from dpexact.derive.laws.domination import changed_variables
from dpexact.derive.laws.kinds import Continuous
from dpexact.derive.laws.law import MOMENTS, Mean, Order, pass_unless, registered, variance
from dpexact.derive.laws.tails import has_all_moments, heaviness
from dpexact.kernel.conditions import demand
from dpexact.kernel.facts import POS, End, Support
from dpexact.model.terms import HALF, ONE, Term


@registered
@dataclass
class Uniform(Continuous):
    low: Term
    high: Term
    tails, transform = "bounded", MOMENTS

    def demand_valid(self, context: Context) -> None:
        demand(self.high - self.low, POS, context, "its interval is empty")

    def support(self, context: Context) -> Support:
        return End(self.low, True), End(self.high, True)

    def heaviness(self) -> Order:
        return max(heaviness(self.low), heaviness(self.high))

    def density(self, x: Term, context: Context) -> Term:
        return (self.high - self.low) ** -1

    def integrate_unobserved(self, term: Term, draw: Term, context: Context) -> Term:
        u = new_beta("U", ONE, ONE)
        value = self.low + (self.high - self.low) * u
        return changed_variables(term, {draw: value}, [u.draw], context)

    @staticmethod
    def from_moments(x: Term, mean: Mean, context: Context) -> tuple[Term, ...]:
        pass_unless(has_all_moments(x))
        radius = (3 * variance(x, mean)) ** HALF
        return mean(x) - radius, mean(x) + radius
