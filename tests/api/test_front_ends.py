"""Text and Python build the same terms, and refuse the same mistakes for the same cause."""

import re

import pytest
import sympy
from sympy import Contains, Eq, Interval, Limit, Ne, Rational, Sum, oo

import dpexact as dp
from dpexact.api.reading import Reader
from dpexact.language.documents import read_question
from dpexact.model.sorts import bare
from dpexact.model.terms import BINDERS, Term

PRELUDE = (
    "let a, b > 0; let n natural, y real; measure F0; set A, C; X ~ Beta(a, b); u[j] ~ Beta(1, a); "
    "N ~ Binomial(n, X); F ~ DP(a, F0); "
)
a, b = sympy.symbols("a b", positive=True)
j, n = sympy.symbols("j n", integer=True, nonnegative=True)
y = sympy.Symbol("y")
F0, A, C = dp.Measure("F0"), dp.MeasurableSet("A"), dp.MeasurableSet("C")
X, u, F = dp.Beta("X", a, b), dp.Beta("u", 1, a, index=j), dp.DP("F", a, F0)
N = dp.Binomial("N", n, X)
V = dp.Vector([a, X])
ASKED = {"evaluate": False}


def shape(term, bound=()):
    """The tree, with symbols and variables by name, and bound variables by depth."""
    if not isinstance(term, Term):
        return getattr(term, "name", None) or getattr(term, "text", term)
    term = bare(term)
    if term in bound:
        return bound.index(term)
    bound += (term.variable,) if term.op in BINDERS else ()
    return term.op, *[shape(arg, bound) for arg in term.args]


TERMS = {
    "E[X^2 | N, a]": lambda: dp.E(X**2, [N, a], **ASKED),
    "Cov[X, N | N > 1]": lambda: dp.covariance(X, N, N > 1, **ASKED),
    "P[X < 1, N = 2]": lambda: dp.P([X < 1, Eq(N, 2)], **ASKED),
    "P[(a, X) != (1, 2)]": lambda: dp.P(Ne(V, (1, 2)), **ASKED),
    "density(X, a | N)": lambda: dp.density(X, a, N, **ASKED),
    "indicator(X in (0, a])": lambda: dp.indicator(Contains(X, Interval.Lopen(0, a))),
    "F(A & ~C)": lambda: F(A - C),
    "mean(a F + delta(X))": lambda: dp.mean(a * F + dp.delta(X)),
    "integral(y^2, y ~ F)": lambda: dp.integral(y**2, y, F),
    "sum(u[j], j = 1..n)": lambda: Sum(u[j], (j, 1, n)),
    "distinct(u[1..n], X)": lambda: dp.distinct([u[1 : n + 1], X]),
    "(a, X)^2/b": lambda: V**2 / b,
    "polygamma(1 + 1, X)": lambda: sympy.polygamma(2, X),
    "limit(X, a -> oo)": lambda: Limit(X, a, oo),
    "Normal(X, var = a)": lambda: dp.Normal(X, var=a),
    "Exponential(scale = a)": lambda: dp.Gamma(1, scale=a),
}


@pytest.mark.parametrize("source", TERMS)
def test_the_same_terms(source):
    typed = read_question(f"{PRELUDE}show {source}").steps[0].term
    assert shape(typed) == shape(Reader(())(TERMS[source]()))


MISTAKES = [
    ("F + 1", lambda: F + 1, "adds a measure to something else"),
    ("F F0", lambda: F * F0, "scales a measure by more than a number"),
    ("1/F", lambda: 1 / F, "`F` is a measure, where a number is due"),
    ("Gamma(F)", lambda: dp.E(sympy.gamma(F)), "`F` is a measure, where a number is due"),
    ("Var[F]", lambda: dp.variance(F), "is a measure"),
    ("F(a)", lambda: F(a), "is a number"),
    ("(a, X) + (1, 2, 3)", lambda: V + dp.Vector([1, 2, 3]), "vectors of 2 and 3 parts"),
    ("density((a, X), (1, 2, 3))", lambda: dp.density(V, (1, 2, 3)), "vectors of 2 and 3 parts"),
    ("(u[1..oo], 1)", lambda: dp.Vector([u[1:], 1]), "is endless"),
    ("P[(a, X) < (a, X) + 1]", lambda: dp.P(V < V + 1), "`<` compares numbers"),
    ("same_law(F, X)", lambda: dp.same_law(F, X), "compares a measure with a number"),
    ("u[1/2]", lambda: u[Rational(1, 2)], "`1/2` need not be an integer"),
    ("u[a]", lambda: dp.E(u[a]), "`a` need not be an integer"),
    ("sum(u[j], j = 1..a)", lambda: dp.E(Sum(u[j], (j, 1, a))), "`a` need not be an integer"),
    ("sum(u[1..j], j = 1..n)", lambda: dp.E(Sum(u[1 : j + 1], (j, 1, n))), "changes its length"),
    ("polygamma(n, a)", lambda: dp.E(sympy.polygamma(n, a)), "`n` is no order of polygamma"),
    ("E[X | a + 1]", lambda: dp.E(X, a + 1), "is not random"),
    ("assume X > 1; X", lambda: dp.E(X, assume=X > 1), "`X > 1` is random"),
    ("limit(y, y -> X)", lambda: dp.E(Limit(y, y, X)), "`X` is random or moves with y"),
    ("N ~ Binomial(n, X)", lambda: dp.check(N, dp.Binomial(n, X)), "is a random law"),
    ("X ~ DP(a, F0)", lambda: dp.check(X, dp.DP(a, F0)), "`X` is a number, where a measure"),
    ("(a, X) ~ Dir(1, 1, 1)", lambda: dp.check(V, dp.Dirichlet(1, 1, 1)), "2 and 3 parts"),
    ("G ~ DP(1, DP(a, F0))", lambda: dp.DP("G", 1, dp.DP(a, F0)), "is no base"),
    ("G ~ Dir(u[1..oo])", lambda: dp.Dirichlet("G", u[1:]), "finitely many"),
]


@pytest.mark.parametrize(("source", "call", "cause"), MISTAKES, ids=[row[0] for row in MISTAKES])
def test_the_same_mistakes(source, call, cause):
    with pytest.raises(dp.InputError, match=f"<question>:1:.*{re.escape(cause)}"):
        read_question(PRELUDE + source)
    with pytest.raises(dp.InputError, match=re.escape(cause)):
        call()
