"""The law of one category."""

from dataclasses import dataclass

from dpexact.derive.calculus.draws import is_value_of
from dpexact.derive.calculus.parts import entry
from dpexact.derive.context import Context
from dpexact.derive.laws.counts.listing import at_outcome, observed_value
from dpexact.derive.laws.kinds import checked_total, possible_parts
from dpexact.derive.laws.law import PGF, Choices, Distribution, Mean, Order, pass_unless, registered
from dpexact.kernel import atoms, vectors
from dpexact.kernel.conditions import demand
from dpexact.kernel.facts import NIL, End, Support
from dpexact.model.algebra import factors, mul, power
from dpexact.model.laws import values_of
from dpexact.model.terms import ONE, ZERO, Term, num


@registered
@dataclass
class Categorical(Distribution):
    chances: Term
    tails, transform = "bounded", PGF

    def demand_valid(self, context: Context) -> None:
        total = checked_total(self.chances, "a probability", context)
        demand(total - 1, NIL, context, "its probabilities do not add up to 1")

    def support(self, context: Context) -> Support:
        return End(ONE), End(vectors.length(self.chances))

    def heaviness(self) -> Order:
        return 0

    def is_nonatomic(self, context: Context) -> bool:
        return False

    def density(self, x: Term, context: Context) -> Term:
        """p[x], as a product where it can be, so that many of them multiply well."""
        if not vectors.is_concrete(self.chances):
            return entry(self.chances, x, context)
        hits = [atoms.indicator(x - (j + 1), NIL, context) for j in range(len(self.chances.args))]
        return mul(*map(power, self.chances.args, hits))

    def outcome(self, choices: Choices, context: Context) -> Term:
        return num(choices.choice(possible_parts(self.chances, context)) + 1)

    @staticmethod
    def from_moments(x: Term, mean: Mean, context: Context) -> tuple[Term, ...]:
        pass_unless(x.op == "draw" and values_of(x) == "category")
        hits = vectors.mapped(x.law.chances, lambda _, j: Term("indicator", Term("rel", "=", x, j)))
        return (mean(hits),)

    def integrate(self, term: Term, draw: Term, context: Context) -> Term:
        context.use("definition")
        for factor in factors(term):
            value = observed_value(factor, draw, context)
            if value is not None and is_value_of(value, draw):
                return self.density(value, context) * at_outcome(term, {draw: value}, context)

        def at(value: Term, inner: Context) -> Term:
            chance = entry(self.chances, value, inner)
            return chance if chance is ZERO else chance * at_outcome(term, {draw: value}, inner)

        return context.over_range("sum", at, ONE, vectors.length(self.chances))
