"""The Binomial law, and the Bernoulli law of one trial."""

from dataclasses import dataclass

from dpexact.derive.context import Context
from dpexact.derive.laws.counts.listing import probability
from dpexact.derive.laws.kinds import FirstPart
from dpexact.derive.laws.law import PGF, Mean, registered, variance
from dpexact.kernel.conditions import demand, demand_integer
from dpexact.kernel.facts import NONNEG
from dpexact.kernel.normal import expanded, normal
from dpexact.model.algebra import vector
from dpexact.model.terms import ONE, Term


@registered
@dataclass
class Binomial(FirstPart):
    trials: Term
    chance: Term
    tails, transform = "bounded", PGF

    def pair(self) -> Term:
        return Term("law", "Multinomial", self.trials, vector([self.chance, 1 - self.chance]))

    def demand_valid(self, context: Context) -> None:
        demand_trials(self.trials, context)
        for gap in (self.chance, 1 - self.chance):
            demand(gap, NONNEG, context, "its probability is outside [0, 1]")

    def density(self, x: Term, context: Context) -> Term:
        cells = [(self.chance, x), (1 - self.chance, self.trials - x)]
        return probability(self.trials, cells)

    @staticmethod
    def from_moments(x: Term, mean: Mean, context: Context) -> tuple[Term, ...]:
        trials = normal(mean(x) ** 2 / (mean(x) - variance(x, mean)), context)
        return trials, mean(x) / trials


@registered
class Bernoulli(Binomial):
    def __init__(self, chance: Term) -> None:
        super().__init__(ONE, chance)

    @staticmethod
    def from_moments(x: Term, mean: Mean, context: Context) -> tuple[Term, ...]:
        return (mean(x),)


def demand_trials(trials: Term, context: Context) -> None:
    demand_integer(expanded(trials, context), "the number of trials")
    demand(trials, NONNEG, context, "its number of trials is negative")
