"""The Beta law."""

from dataclasses import dataclass

from dpexact.derive.calculus.draws import new_draw
from dpexact.derive.context import Context
from dpexact.derive.laws.kinds import FirstPart
from dpexact.derive.laws.law import MOMENTS, Mean, pass_unless_positive, registered, variance
from dpexact.kernel.functions.incomplete import beta_density
from dpexact.kernel.normal import normal
from dpexact.model.algebra import vector
from dpexact.model.terms import ONE, Term


@registered
@dataclass
class Beta(FirstPart):
    """The first part of a Dirichlet(a, b) vector. A shape of 0 makes it a constant."""

    a: Term
    b: Term
    tails, transform = "bounded", MOMENTS

    def pair(self) -> Term:
        return Term("law", "Dirichlet", vector([self.a, self.b]))

    def density(self, x: Term, context: Context) -> Term:
        return beta_density(x, self.a, self.b)

    @staticmethod
    def from_moments(x: Term, mean: Mean, context: Context) -> tuple[Term, ...]:
        pass_unless_positive(x, context)
        total = concentration(x, mean, context)
        return total * mean(x), total * mean(1 - x)


def concentration(x: Term, mean: Mean, context: Context) -> Term:
    """a + b = E[x] (1 - E[x])/Var[x] - 1, if x ~ Beta(a, b)."""
    return normal(mean(x) * (1 - mean(x)) / variance(x, mean) - 1, context)


def new_beta(text: str, a: Term, b: Term) -> Term:
    return Term("part", new_draw(text, "Dirichlet", vector([a, b])), ONE)
