"""Answers through Python, against formulas written out in SymPy or numbers from Fraction."""

from fractions import Fraction
from itertools import product
from math import prod

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Contains, Eq, Interval, Product, Rational, Sum, gamma, oo

import dpexact as dp

a, b, c, M = sympy.symbols("a b c M", positive=True)
j, m = sympy.symbols("j m", integer=True, positive=True)
k, n = sympy.symbols("k n", integer=True, nonnegative=True)
t, x, y, z = sympy.symbols("t x y z")
X, B = dp.Dirichlet("X", [a, b, c]), dp.Beta("B", a, b)
F0, A, C = dp.Measure("F0"), dp.MeasurableSet("A"), dp.MeasurableSet("C")
F = dp.DP("F", M, F0)
alpha = sympy.IndexedBase("alpha", positive=True)


def rising(value, count):
    return prod(value + i for i in range(count))


def test_answers_are_factored_and_in_the_users_symbols():
    total = a + b + c
    assert dp.E(X[0] ** 2 * X[1]) == a * (a + 1) * b / (total * (total + 1) * (total + 2))
    assert dp.covariance(X[0], X[-1]) == -a * c / (total**2 * (total + 1))
    assert dp.variance(sympy.log(B)) == sympy.trigamma(a) - sympy.trigamma(a + b)
    assert list(dp.E(X)) == [a / total, b / total, c / total]


@settings(max_examples=25)
@given(
    st.lists(st.fractions(Fraction(1, 9), 5, max_denominator=9), min_size=2, max_size=3),
    st.lists(st.integers(-3, 3), min_size=3, max_size=3),
    st.integers(0, 4),
)
def test_a_power_of_a_linear_form_matches_enumeration(shapes, weights, order):
    form = sum(w * part for w, part in zip(weights, dp.Dirichlet("X", shapes), strict=False))
    expected = sum(
        prod(weights[i] for i in picks)
        * prod(rising(s, picks.count(i)) for i, s in enumerate(shapes))
        for picks in product(range(len(shapes)), repeat=order)
    )
    assert dp.E(form**order) == Fraction(expected) / rising(sum(shapes), order)


def test_numbers_are_read_exactly():
    tenth = Fraction(1, 10)
    assert dp.E(dp.Beta("u", 0.1, 1)) == tenth / (tenth + 1)
    assert dp.E(0.1 * dp.Beta("u", np.int64(1), np.float32(1))) == tenth / 2
    assert dp.E(dp.Dirichlet("u", np.array([0.5, 1.5]))[0]) == Rational(1, 4)


def test_a_conditional_result_is_piecewise():
    answer = dp.E(1 / B)
    assert answer.subs({a: 2, b: 3}) == 4
    assert answer.subs({a: Rational(1, 2), b: 3}) is sympy.nan
    assert dp.E(1 / B, assume=a > 1) == (a + b - 1) / (a - 1)


def test_density_in_both_call_shapes():
    u = dp.Beta("u", 2, 3)
    assert dp.density(u)(Rational(1, 2)) == dp.density(u, 0.5) == Rational(3, 2)
    assert dp.density(u)(t).subs(t, 2) == 0
    assert dp.density(u, Eq(dp.Bernoulli("hit", u), 1))(0.5) == Rational(15, 8)
    assert dp.density(dp.Dirichlet("u", [1, 1, 2]))(0.25, 0.25, 0.5) == 3


def test_laws_are_values():
    assert str(dp.law(X[0] + X[1])) == "Beta(a + b, c)"
    assert str(dp.Dirichlet([0.5, 3, 5])) == "Dirichlet(1/2, 3, 5)"
    assert {dp.law(X[0] + X[1])} == {dp.Beta(b + a, c)} != {dp.Beta(c, a + b)}
    assert dp.Beta(a * (b + 1), 1) == dp.Beta(a * b + a, 1) != dp.Gamma(a * b + a, rate=1)
    assert dp.DP(M, F0) == dp.DP(M * F0) != dp.DP(M + 1, F0)
    assert dp.Dirichlet(a, b) != dp.Dirichlet(a, b, c)
    assert dp.law(1 - B).parameters == (b, a)
    assert dp.E(dp.draw("again", dp.law(X[0] + X[1]))) == (a + b) / (a + b + c)


def test_conditioning_on_counts_and_draws():
    counts, roll = dp.Multinomial("N", 5, X), dp.Categorical("z", X, index=j)
    assert dp.law(X, Eq(counts, (1, 2, 2))) == dp.Dirichlet([a + 1, b + 2, c + 2])
    assert dp.P(Eq(roll[3], 1), [Eq(roll[1], 1), Eq(roll[2], 2)]) == (a + 1) / (a + b + c + 2)
    assert dp.P([Eq(roll[1], 1), Eq(roll[2], 2)]) == a * b / ((a + b + c) * (a + b + c + 1))


def test_answers_hold_the_users_own_variables():
    sticks = dp.Beta("u", 1, M + j, index=j)
    assert dp.E(dp.Binomial("h", n, B), B) == n * B
    assert dp.E(dp.Bernoulli("hit", X[1]), X) == X[1]
    heads = dp.Binomial("h", n, B)
    assert dp.E(B, heads) == (a + heads) / (a + b + n)
    assert dp.law(B, heads) == dp.Beta(a + heads, b + n - heads)
    assert dp.E(dp.Bernoulli("hit", sticks[j], index=j)[k + 1], sticks[k + 1]) == sticks[k + 1]


def test_families_with_symbolic_ranges():
    u = dp.Beta("u", 1, M, index=j)
    assert dp.E(Product(1 - u[j], (j, 1, k))) == (M / (M + 1)) ** k
    weight = u[m] * Product(1 - u[j], (j, 1, m - 1))
    assert dp.evaluate(Sum(dp.E(weight**2), (m, 1, oo))) == 1 / (M + 1)
    assert dp.E(dp.Beta("v", 1, M + j, index=j)[3]) == 1 / (M + 4)


def test_symbolic_sizes():
    Y = dp.Dirichlet("Y", [a, dp.each(alpha[j], (j, 1, m))])
    assert Y.size == m + 1
    assert dp.E(Y[-1]).subs(m, 2).doit() == alpha[2] / (a + alpha[1] + alpha[2])
    assert dp.E(Y[1:][j]).subs({m: 2, j: 2}) is sympy.nan
    shapes = sympy.IndexedBase("w", shape=(m,), positive=True)
    first = dp.E(dp.Dirichlet("Z", shapes)[0])
    assert first.subs(m, 2).doit() == (shapes[0] / (shapes[0] + shapes[1])).subs(m, 2)


def test_a_backward_range_stays_empty_in_an_answer():
    answer = dp.evaluate(Sum(alpha[j], (j, 4, k)))
    assert answer.subs(k, 1).doit() == 0
    assert dp.check(answer, Sum(alpha[j], (j, 4, k))).status == "proved"


def test_integrals_and_limits():
    assert dp.surface_integral(x**2 * y**5 * z**3, [x, y, z]) == sympy.sqrt(3) / 332640
    assert dp.evaluate(sympy.Integral(x * y, (y, 0, x), (x, 0, 2))) == 2
    assert dp.evaluate(sympy.Limit(dp.E(B), a, oo)) == 1
    assert dp.evaluate(sympy.Limit(dp.E(B, evaluate=False), a, 0)) == 0
    point = sympy.IndexedBase("x")
    assert dp.simplex_integral(point[0] * point[1], [point[i] for i in range(3)]) == Rational(1, 24)
    density = Product(point[j] ** (alpha[j] - 1), (j, 1, m))
    normaliser = dp.simplex_integral(density, dp.each(point[j], (j, 1, m)))
    expected = gamma(alpha[1]) * gamma(alpha[2]) / gamma(alpha[1] + alpha[2])
    assert normaliser.subs(m, 2).doit() == expected


def test_measures_and_sets():
    assert dp.covariance(F(A), F(C)) == (F0(C & A) - F0(A) * F0(C)) / (M + 1)
    assert dp.law(F(A)) == dp.Beta(M * F0(A), M * F0(~A))
    assert dp.E(F) == F0
    assert dp.Normal(0, 1)(sympy.S.Reals) == 1
    mixture = dp.Uniform(0, 1) / 2 + dp.delta(3) / 2
    assert (mixture(Interval(0, 0.5) | sympy.FiniteSet(3)), dp.mean(mixture)) == (
        Rational(3, 4),
        Rational(7, 4),
    )


def test_the_posterior_process():
    draws = dp.draw("x", F, index=j)
    seen = draws[1 : n + 1]
    assert dp.law(F, seen) == dp.DP(M * F0 + Sum(dp.delta(draws[j]), (j, 1, n)))
    hits = Sum(dp.indicator(Contains(draws[j], A)), (j, 1, n))
    predicted = dp.P(Contains(draws[n + 1], A), seen)
    assert dp.check(predicted, (M * F0(A) + hits) / (M + n)).status == "proved"


def test_a_concrete_base():
    G = dp.DP("G", M, dp.Uniform(0, 1))
    draws = dp.draw("x", G, index=j)
    seen = Eq(draws[1:3], (0.25, 0.375))
    assert dp.P(Contains(draws[3], Interval(0, 0.5)), seen) == (M + 4) / (M + 2) / 2
    assert dp.variance(dp.mean(G)) == 1 / (M + 1) / 12
    assert dp.E(dp.integral((y - dp.mean(G)) ** 2, y, G)) == M / (M + 1) / 12


def test_clusters_and_hierarchies():
    draws = dp.draw("x", dp.DP("G", M, dp.Measure("H", nonatomic=True)), index=j)
    assert dp.P(Eq(dp.distinct(draws[1:4]), 1)) == 2 / ((M + 1) * (M + 2))
    groups = dp.DP("G", a, F, index=j)
    assert dp.covariance(groups[1](A), groups[2](A)) == F0(A) * (1 - F0(A)) / (M + 1)


def test_a_question_can_wait():
    question = dp.E(B**2, evaluate=False)
    assert str(question) == "E[B^2]"
    assert question.subs({a: 1, b: 1}).doit() == Rational(1, 3)
    with pytest.raises(dp.Undecided, match="evaluate=False"):
        dp.E(sympy.exp(sympy.exp(B)))
