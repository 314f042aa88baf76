"""An expression means what it means to SymPy; otherwise it is refused or undecided."""

from decimal import Decimal
from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pytest
import sympy
from sympy import Abs, Eq, Float, Idx, Product, Rational, Sum, Symbol, ff, oo, rf, stats

import dpexact as dp

a, b, c, t = sympy.symbols("a b c t", positive=True)
j, n = sympy.symbols("j n", integer=True, positive=True)
i, k = sympy.symbols("i k", integer=True)
x = Symbol("x", real=True)


@pytest.mark.parametrize(
    "traits",
    [
        *[{trait: True} for trait in ("complex", "algebraic", "transcendental", "imaginary")],
        *[{trait: True} for trait in ("extended_real", "extended_positive", "infinite", "polar")],
        *[{trait: True} for trait in ("rational", "irrational", "noninteger")],
        *[{trait: True} for trait in ("odd", "even", "prime", "composite")],
        *[{trait: False} for trait in ("real", "integer", "rational", "commutative", "finite")],
        {"integer": True, "even": False},
        {"integer": True, "positive": True, "prime": False},
    ],
    ids=str,
)
def test_assumptions_that_no_domain_can_say_are_refused(traits):
    for s in (Symbol("s", **traits), sympy.IndexedBase("s", **traits)[1]):
        with pytest.raises(dp.InputError, match="the symbol s is declared"):
            dp.check(Abs(s) ** 2, s**2)


@pytest.mark.parametrize(
    "traits",
    [
        {"finite": True},
        {"complex": True, "real": True},
        {"extended_positive": True, "finite": True},
        {"positive": False},
        {"nonnegative": False},
        {"zero": False},
        {"zero": True},
        {"integer": True, "nonzero": True},
        {"integer": True, "negative": True},
    ],
    ids=str,
)
def test_a_witness_honours_the_assumptions(traits):
    s = Symbol("s", **traits)
    value = dp.check(s + 1, 7 * s).witness[s]
    assert all(getattr(value, f"is_{trait}") == fact for trait, fact in traits.items())


def test_an_idx_keeps_its_range():
    at, below = Idx("i", (1, 3)), Idx("p", n)
    assert dp.check(at**2 > 0).status == dp.check(at**2 <= 9).status == "proved"
    assert dp.check(at**2 < 9).witness == {at: 3}
    assert dp.check(below**2 < n**2).status == "proved"
    assert dp.check(below**2 > 0).witness[below] == 0
    assert dp.check(Idx("q", (0, below)) + 1 <= n).status == "proved"
    assert dp.check(Idx("q", (2, oo)) ** 2 >= 4).status == "proved"
    assert dp.check(Idx("q") ** 2 > 0).status == "refuted"
    assert dp.evaluate(Sum(at**2, at)) == 14
    assert dp.E(dp.Beta("u", at, 1, index=at)[at]) == at / (at + 1)
    assert dp.E(dp.Beta("u", at, 1).subs(at, 2)) == Rational(2, 3)


POINTS = [Rational(value) for value in ("-3", "-3/2", "-1", "-1/2", "0", "1/2", "1", "2", "6")]
UNARY = ["gamma", "loggamma", "digamma", "trigamma", "factorial", "harmonic"]
BINARY = ["rf", "ff", "binomial", "beta", "lowergamma", "uppergamma"]


def calls(name):
    if name.startswith("betainc"):
        return product(POINTS[3:8], POINTS[3:8], [0, Rational(1, 4)], [Rational(1, 2), 2])
    return product(POINTS, repeat=1 + (name in BINARY))


@pytest.mark.parametrize("name", [*UNARY, *BINARY, "betainc", "betainc_regularized"])
def test_a_function_has_sympys_value_or_is_undecided(name):
    function, agreed = getattr(sympy, name), 0
    for arguments in calls(name):
        try:
            theirs = function(*arguments).doit().evalf(20)
        except (ValueError, ZeroDivisionError):
            theirs = sympy.nan
        with sympy.evaluate(False):
            call = function(*arguments)
        try:
            ours = dp.evaluate(call).evalf(20)
        except dp.Undecided:
            continue
        except dp.InputError:
            assert not (theirs.is_Number and theirs.is_finite), arguments
        else:
            assert abs(ours - theirs) < 1e-15 * (1 + abs(theirs)), arguments
            agreed += 1
    assert agreed >= 4


@pytest.mark.parametrize(
    ("left", "right", "assume", "status"),
    [
        (rf(6, -2, evaluate=False), Rational(1, 20), None, "proved"),
        (ff(6, -2, evaluate=False), Rational(1, 56), None, "proved"),
        (rf(a, k + 1), rf(a, k) * (a + k), a + k > 0, "proved"),
        (rf(a + n, -n) * rf(a, n), 1, None, "proved"),
        (ff(a, -n) * rf(a + 1, n), 1, None, "proved"),
        (ff(a, -n) * rf(a, n), 1, None, "refuted"),
        (rf(1, -n), 0, None, "refuted"),
        (rf(x, b + 1), rf(x, b) * (x + b), [x >= 0], "undecided"),
        (sympy.uppergamma(x, 1) > 0, None, None, "undecided"),
        (sympy.uppergamma(x, 1) + sympy.lowergamma(x, 1), sympy.gamma(x), x > 0, "proved"),
        (sympy.loggamma(x), sympy.log(sympy.gamma(x)), Eq(2 * x, -3), "refuted"),
    ],
)
def test_claims_about_continued_functions(left, right, assume, status):
    assert dp.check(left, right, assume=assume).status == status


def test_continued_functions_of_random_arguments():
    U, heads = dp.Uniform("U", 0, 1), dp.Binomial("h", 3, Rational(1, 2))
    assert dp.E(sympy.betainc_regularized(2, 3, 0, U)) == Rational(3, 5)
    assert dp.E(rf(2, heads)) == Rational(1 + 3 * 2 + 3 * 6 + 24, 8)
    assert dp.E(sympy.binomial(3, heads)) == Rational(20, 8)


@pytest.mark.parametrize(
    "tenth",
    [0.1, Float(0.1), Float("0.1", 40), Float("0.1", 3), Decimal("0.1")]
    + [kind("0.1") for kind in (np.float16, np.float32, np.float64, np.longdouble)]
    + [np.array(0.1, np.float32)],
    ids=lambda value: type(value).__name__,
)
def test_a_float_is_the_decimal_that_it_prints_as(tenth):
    assert dp.check(dp.E(dp.Beta("p", 1, 9)), tenth).status == "proved"
    assert dp.E(dp.Beta("p", tenth, 1)) == Rational(1, 11)


@pytest.mark.parametrize("value", [0.1, 1 / 3, 0.1 + 0.2, 1 - 2**-53, 5e-324, 2**-30])
def test_a_float_is_one_number_inside_sympy_and_outside(value):
    assert dp.P(dp.Uniform("U", 0, 1) < value) == dp.E(value) == Fraction(repr(value))


def test_a_verdict_echoes_the_digits_that_were_read():
    assert dp.check(0.1 * a + 0.2 * a, 0.3 * a).statement == "0.30000000000000004*a = 0.3*a"
    assert list(dp.E(np.array([0.1, 0.7], np.float32))) == [Rational(1, 10), Rational(7, 10)]


def test_gamma_takes_its_second_parameter_by_name():
    assert dp.E(dp.Gamma("g", 2, scale=3)) == stats.E(stats.Gamma("g", 2, 3)) == 6
    assert dp.E(dp.Gamma("g", 2, rate=3)) == Rational(2, 3)
    assert dp.variance(dp.Gamma("g", a, scale=b * j, index=j)[2]) == 4 * a * b**2
    assert dp.Gamma(a, scale=b) == dp.Gamma(a, rate=1 / b)
    for arguments, named in [((2, 3), {}), ((2,), {}), ((2,), {"rate": 1, "scale": 1})]:
        for name in ((), ("g",)):
            with pytest.raises(dp.InputError, match="rate=r.*scale=s"):
                dp.Gamma(*name, *arguments, **named)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("Beta", (2, 3)),
        ("Normal", (2, 3)),
        ("Uniform", (2, 5)),
        ("Bernoulli", (Rational(1, 3),)),
        ("Binomial", (4, Rational(1, 3))),
    ],
)
def test_the_other_laws_take_what_sympy_stats_takes(name, parameters):
    ours, theirs = (getattr(module, name)("X", *parameters) for module in (dp, stats))
    assert (dp.E(ours), dp.E(ours**2)) == (stats.E(theirs), stats.E(theirs**2))


@pytest.mark.parametrize("kind", [Sum, Product])
@pytest.mark.parametrize(
    ("limits", "assume", "message"),
    [
        ([(i, 5, 2)], None, "runs backward"),
        ([(i, n + 2, n)], None, "runs backward"),
        ([(i, 1, -n)], None, "runs backward"),
        ([(i, oo, 1)], None, "runs backward"),
        ([(i, 5, n)], n < 4, "runs backward"),
        ([(i, j + 3, j), (j, 1, n)], None, "runs backward"),
        ([(i, Rational(1, 2), 3)], None, "whole numbers"),
        ([(i, 1, n / 2)], None, "whole numbers"),
    ],
)
def test_a_range_that_sympy_reads_otherwise_is_refused(kind, limits, assume, message):
    with pytest.raises(dp.InputError, match=message):
        dp.check(kind(i, *limits), 0, assume=assume)


def test_ranges_on_which_both_agree():
    for expr in (Sum(i, (i, 5, 4)), Product(i, (i, n + 1, n)), sympy.Integral(x, (x, 3, 1))):
        assert dp.evaluate(expr) == expr.doit()
    assert dp.evaluate(Sum(i, (i, 1, n)), assume=n < 4) == n * (n + 1) / 2


def beta_by_quadrature(p, q, low, high):
    with mpmath.workdps(40):
        log_beta = mpmath.log(mpmath.beta(p, q))
        return float(
            mpmath.quad(
                lambda y: mpmath.exp(
                    (p - 1) * mpmath.log(y) + (q - 1) * mpmath.log1p(-y) - log_beta
                ),
                mpmath.linspace(mpmath.mpf(low), mpmath.mpf(high), 60),
            )
        )


def test_answers_at_large_shapes_have_their_digits():
    Z = dp.Beta("Z", 5000, 7000)
    below = pytest.approx(beta_by_quadrature(5000, 7000, "0.36", "0.41"), rel=1e-13)
    assert float(dp.P(Rational(41, 100) > Z)) == below
    general = dp.P(dp.Beta("Z", a, b) < t, assume=t < 1)
    assert float(general.subs({a: 5000, b: 7000, t: Rational(41, 100)})) == below
    assert general.evalf(subs={a: 5000, b: 7000, t: 0.41}) == below
    assert general.has(sympy.betainc_regularized)
    assert dp.P(Z < 0.41) == sympy.betainc_regularized(5000, 7000, 0, Rational(41, 100))
    G = dp.Gamma("G", 10**7, rate=1)
    assert float(dp.P(G < 10**7)) == pytest.approx(0.5 + 1 / 3 / (2e7 * np.pi) ** 0.5, rel=1e-9)


@pytest.mark.parametrize("shape", [101.5, 1000.5, 10**5])
@pytest.mark.parametrize("ratio", [0.5, 0.99, 1, 1.001])
def test_the_gamma_law_at_large_shapes(shape, ratio):
    end = round(shape * ratio)
    with mpmath.workdps(40):
        expected = mpmath.gammainc(shape, 0, end, regularized=True)
        assert abs(dp.P(dp.Gamma("G", shape, rate=1) < end).evalf(30) / expected - 1) < 1e-28


def test_a_far_tail_does_not_cancel_away():
    Z = dp.Beta("Z", 5000, 7000)
    for event, ends in [(Z > 0.55, ("0.55", "0.56")), (Z < 0.29, ("0.28", "0.29"))]:
        expected = beta_by_quadrature(5000, 7000, *ends)
        assert float(dp.P(event)) == pytest.approx(expected, rel=1e-9, abs=0)
    tail = dp.P(dp.Gamma("G", 120, rate=1) < 1)
    series = sum(1 / mpmath.factorial(m) for m in range(120, 140)) / mpmath.e
    assert float(tail) == pytest.approx(float(series), rel=1e-12, abs=0)
    assert 0 < tail < 1e-190
    assert dp.check(tail > 0).status == "proved"


def test_the_order_of_substitutions_does_not_matter():
    p = dp.Beta("p", a, b)
    assert dp.covariance(p.subs(a, 1).subs(b, 2), p.subs(b, 2).subs(a, 1)) == Rational(1, 18)
    variables = [
        p,
        dp.Beta("q", a + 2 * b, a * b),
        dp.Binomial("h", 3, p),
        dp.Dirichlet("X", [a, b, a + b])[1],
        dp.Beta("u", a + j, b, index=j)[2],
        dp.DP("F", a + b, dp.Measure("F0"))(dp.MeasurableSet("A")),
    ]
    for X in variables:
        first, *others = (
            X.subs(a, c).subs(b, 2),
            X.subs(b, 2).subs(a, c),
            X.subs(b, t + 1).subs(a, c).subs(t, 1),
            X.subs({a: c, b: 2}, simultaneous=True),
        )
        assert [dp.variance(first - other) for other in others] == [0, 0, 0]
        assert X.subs(a, c).subs(c, a) == X
        assert dp.covariance(first, X.subs(a, c).subs(b, 3)) == 0
