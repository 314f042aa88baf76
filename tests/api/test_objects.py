"""The objects as SymPy sees them, and what bad arguments are told."""

import copy
import pickle

import pytest
import sympy
from sympy import Rational, Sum

import dpexact as dp

a, b, c = sympy.symbols("a b c", positive=True)
j, n = sympy.symbols("j n", integer=True, positive=True)
y = sympy.Symbol("y")
X, B = dp.Dirichlet("X", [a, b, c]), dp.Beta("B", a, b)
u = dp.Beta("u", 1, a + j, index=j)
F0 = dp.Measure("F0")


@pytest.mark.parametrize(
    "piece", [slice(1, None), slice(-2), slice(None, None, -1), slice(1, 99), slice(2, 1)]
)
def test_slices_are_pythons(piece):
    assert list(X[piece]) == list(X)[piece]


def test_vectors_work_part_by_part():
    assert list(B * X + (1, 2, 3)) == [B * part + k for k, part in enumerate(X, 1)]
    assert list(dp.Vector([B, X[1:]])) == [B, X[1], X[2]]


def test_substituting_an_index_gives_the_member():
    assert u[j + 1].subs(j, 2) == u[3] != u[2]
    assert Sum(X[j], (j, 0, 2)).doit() == sum(X)


def test_substituting_a_parameter_reaches_the_law():
    assert dp.E((B**2 + B).subs({a: 1, b: 1})) == Rational(5, 6)
    assert dp.covariance(B.subs(a, 1), B.subs(a, 1)) == dp.variance(B).subs(a, 1)
    assert dp.covariance(B.subs(a, 1), B) == 0


def test_an_observation_can_be_put_in_after_the_parameters():
    heads = dp.Binomial("h", n, B)
    values = [(a, 1), (b, 1), (n, 3), (heads, 2)]
    assert dp.E(B, heads).subs(values) == Rational(3, 5)
    assert str(dp.law(B, heads).subs(values)) == "Beta(3, 2)"
    assert dp.indicator(X[0] > a).subs([(a, 0.5), (X[0], 1)]) == 1
    assert dp.E(heads, evaluate=False).subs(heads, 2).doit() == n * a / (a + b)


def test_answers_can_be_compiled():
    heads, mass = dp.Binomial("h", n, B), F0(dp.MeasurableSet("A"))
    assert sympy.lambdify([a, b, n, heads], dp.E(B, heads), "math")(1, 1, 3, 2) == 0.6
    assert sympy.lambdify([mass, X[0]], mass / X[0], "numpy")(1, 4) == 0.25


def test_a_vector_against_a_tuple():
    counts = dp.Multinomial("N", 2, [0.5, 0.5])
    assert dp.P(sympy.Eq((2, 0), counts)) == dp.P(sympy.Eq(counts, (0, 2))) == Rational(1, 4)
    assert dp.P(sympy.Ne(counts, (2, 0))) == Rational(3, 4)


def test_each_declaration_is_a_new_variable():
    assert dp.covariance(B, dp.Beta("B", a, b)) == 0


def test_sympys_algebra_keeps_variables_whole():
    assert sympy.factor(sympy.expand((B + X[0]) ** 2)) == (B + X[0]) ** 2
    assert sympy.simplify(B * (a + 1) - B) == a * B
    assert sympy.diff(a * B**2, B) == 2 * a * B


def test_copies_keep_dependence():
    assert copy.deepcopy(B * X[0]) == B * X[0]
    assert dp.E(pickle.loads(pickle.dumps(X[0] * X[1]))) == dp.E(X[0] * X[1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dp.E("__import__('os')"), "expr is .*text is not read"),
        (lambda: dp.Beta("X", "1/2", 1), "a of Beta is '1/2'"),
        (lambda: dp.Beta("X", -1, 2), "a of Beta is -1"),
        (lambda: dp.Beta("X", 1), r"write Beta\('X', a, b\)"),
        (lambda: dp.Beta("X", float("nan"), 1), "nan"),
        (lambda: dp.Dirichlet("X", []), "at least one part"),
        (lambda: dp.DP("F", 1, 2), "base is 2, which is a number, not a measure"),
        (lambda: dp.E(dp.Beta("X", y, 1)), "positive=True"),
        (lambda: dp.E(B, B == 1), "condition is False.*Eq"),
        (lambda: dp.E(B, B > 2), "cannot happen"),
        (lambda: dp.E(B, assume=B > 0), "`B > 0` is random, and an assumption"),
        (lambda: dp.E(B, assume=[a > 2, a < 1]), "no values"),
        (lambda: dp.E(u), r"write u\[1\]"),
        (lambda: dp.E(u[y]), "integer=True"),
        (lambda: dp.E(Sum(dp.Beta("v", j, 1), (j, 1, n))), "index=j"),
        (lambda: dp.E(sympy.sin(B)), "sin is not supported"),
        (lambda: dp.E(sympy.Float(10) ** 10**9), "bits"),
        (lambda: dp.E(sympy.Symbol("s", odd=True)), "declared odd"),
        (lambda: dp.check(a, sympy.Symbol("a")), "both named a"),
        (lambda: dp.check(dp.E(B) == a), "left is False"),
        (lambda: dp.check(X, dp.Beta(a, b)), "compares a vector with"),
        (lambda: dp.check(B, 1, B > 0), "right is not a law"),
        (lambda: dp.check(1, 1, using=dp.check(1, 2)), "proved"),
        (lambda: X + X[1:], "3 and 2 parts"),
        (lambda: dp.Measure("F0", moments=1.5), "moments is 1.5; give True"),
        (lambda: dp.Measure("F0", moments=-1), "moments is -1"),
        (lambda: dp.check(F0, dp.Measure("F0", moments=2)), "both named F0"),
        (lambda: F0 + 1, "measures add and scale"),
        (lambda: F0(3), "not a set"),
        (lambda: dp.simplex_integral(y, [y, y]), "each coordinate once"),
        (lambda: dp.run("notes.md"), "give Path"),
        (lambda: dp.run("claim x = 1"), "<text>:1:7"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(dp.InputError, match=message):
        call()


@pytest.mark.parametrize("call", [lambda: X[3], lambda: X[-4], lambda: u[0], lambda: u[:n]])
def test_an_index_out_of_range(call):
    with pytest.raises(IndexError, match="out of range"):
        call()
